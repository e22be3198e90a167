// What gzip input needs of zlib, taken from zlib-ng where the build has it: that unpacks a trace three times as fast.
#pragma once

#ifdef KERF_ZLIB_NG
#include <zlib-ng.h>
#else
#include <zlib.h>
#endif

namespace kerf::convert::zlib {

constexpr int kGzipWindow = 16 + MAX_WBITS;

#ifdef KERF_ZLIB_NG
using Stream = zng_stream;
inline int begin(Stream& stream) { return zng_inflateInit2(&stream, kGzipWindow); }
inline int unpack(Stream& stream) { return zng_inflate(&stream, Z_NO_FLUSH); }
inline void skip_checksum(Stream& stream) { zng_inflateValidate(&stream, 0); }
inline void reset(Stream& stream) { zng_inflateReset(&stream); }
inline void end(Stream& stream) { zng_inflateEnd(&stream); }
#else
using Stream = z_stream;
inline int begin(Stream& stream) { return inflateInit2(&stream, kGzipWindow); }
inline int unpack(Stream& stream) { return inflate(&stream, Z_NO_FLUSH); }
inline void skip_checksum(Stream& stream) { inflateValidate(&stream, 0); }
inline void reset(Stream& stream) { inflateReset(&stream); }
inline void end(Stream& stream) { inflateEnd(&stream); }
#endif

}  // namespace kerf::convert::zlib
