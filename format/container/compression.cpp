#include "format/container/compression.h"

#include <zstd.h>

#include <new>

#include "support/error.h"

namespace kerf {

Compressor::Compressor(int level) : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
}

std::string Compressor::compress(std::string_view message, std::span<const size_t> breaks) {
  constexpr size_t kBlockOverhead = 16;
  std::string frame(ZSTD_compressBound(message.size()) + kBlockOverhead * breaks.size(), '\0');
  ZSTD_outBuffer out{frame.data(), frame.size(), 0};
  ZSTD_inBuffer in{message.data(), message.size(), 0};
  ZSTD_CCtx_reset(context_.get(), ZSTD_reset_session_only);
  ZSTD_CCtx_setPledgedSrcSize(context_.get(), message.size());
  const auto feed = [&](size_t end, ZSTD_EndDirective directive) {
    in.size = end;
    const size_t left = ZSTD_compressStream2(context_.get(), &out, &in, directive);
    if (left != 0) throw Error(std::string("cannot compress a chunk: ") + ZSTD_getErrorName(left));
  };
  for (const size_t offset : breaks) {
    if (offset > in.size && offset < message.size()) feed(offset, ZSTD_e_flush);
  }
  feed(message.size(), ZSTD_e_end);
  frame.resize(out.pos);
  return frame;
}

// Three zero bytes are an empty block. They go after the frame's header, whose length RFC 8878 gives.
void pad_frame(std::string& frame, size_t size) {
  constexpr size_t kMagicAndDescriptorBytes = 5;
  constexpr size_t kEmptyBlockBytes = 3;
  if (frame.size() >= size) return;
  const auto descriptor = static_cast<unsigned char>(frame[4]);
  const bool single_segment = (descriptor & 0x20) != 0;
  const size_t content_size_bytes = descriptor >> 6 == 0 ? size_t{single_segment} : size_t{1} << (descriptor >> 6);
  const size_t blocks = (size - frame.size() + kEmptyBlockBytes - 1) / kEmptyBlockBytes;
  frame.insert(kMagicAndDescriptorBytes + !single_segment + content_size_bytes, blocks * kEmptyBlockBytes, '\0');
}

Decompressor::Decompressor() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!context_) throw std::bad_alloc();
}

bool Decompressor::decompress(std::string_view frame, std::span<std::byte> message) {
  constexpr char kChecksumFlag = 0x04;
  if (!frame.starts_with("\x28\xb5\x2f\xfd") || frame.size() < 5 || (frame[4] & kChecksumFlag) == 0) return false;
  return ZSTD_findFrameCompressedSize(frame.data(), frame.size()) == frame.size() &&
         ZSTD_decompressDCtx(context_.get(), message.data(), message.size(), frame.data(), frame.size()) ==
             message.size();
}

}  // namespace kerf
