// What gzip input needs of zlib, taken from the faster zlib-ng where the build has it.
#pragma once

#ifdef KERF_ZLIB_NG
#include <zlib-ng.h>
#define KERF_ZLIB(function) zng_##function
#define KERF_ZLIB_STREAM zng_stream
#else
#include <zlib.h>
#define KERF_ZLIB(function) function
#define KERF_ZLIB_STREAM z_stream
#endif

namespace kerf::convert::zlib {

constexpr int kGzipWindow = 16 + MAX_WBITS;

using Stream = KERF_ZLIB_STREAM;
inline int begin(Stream& stream) { return KERF_ZLIB(inflateInit2)(&stream, kGzipWindow); }
inline int unpack(Stream& stream) { return KERF_ZLIB(inflate)(&stream, Z_NO_FLUSH); }
inline void skip_checksum(Stream& stream) { KERF_ZLIB(inflateValidate)(&stream, 0); }
inline void reset(Stream& stream) { KERF_ZLIB(inflateReset)(&stream); }
inline void end(Stream& stream) { KERF_ZLIB(inflateEnd)(&stream); }

}  // namespace kerf::convert::zlib

#undef KERF_ZLIB
#undef KERF_ZLIB_STREAM
