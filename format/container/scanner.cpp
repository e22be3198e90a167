#include "format/container/scanner.h"

#include <algorithm>

#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf {

// At least `wanted` bytes unless the input ends, and often more.
std::string_view ChunkScanner::peek(size_t wanted) {
  constexpr size_t kReadAhead = size_t{1} << 16;
  if (buffer_.size() - offset_ < wanted && !exhausted_) {
    buffer_.erase(0, offset_);
    offset_ = 0;
    const size_t held = buffer_.size();
    buffer_.resize(wanted + std::max(kReadAhead, wanted / 2));
    const size_t got = source_(std::span(buffer_).subspan(held));
    exhausted_ = held + got < buffer_.size();
    buffer_.resize(held + got);
  }
  return std::string_view(buffer_).substr(offset_);
}

void ChunkScanner::advance(size_t bytes) {
  offset_ += bytes;
  position_ += bytes;
}

// Takes the chunk at the current position if it is good. Notes when the input ends inside it.
bool ChunkScanner::take_chunk() {
  const std::string_view start = peek(kMaxHeaderBytes);
  const std::optional<ChunkHeader> header = parse_header(start);
  if (!header) {
    ends_inside_chunk_ |= is_cut_header(start);
    return false;
  }
  saw_header_ = true;
  if (header->major > kFormatMajor) {
    throw Error(formatted("it is too new: it has format version {}.{}, and this Kerf reads up to {}.x. Upgrade Kerf",
                          header->major, header->minor, kFormatMajor));
  }
  if (header->compressed_bytes > kMaxChunkBytes || header->message_bytes > kMaxChunkBytes ||
      header->message_bytes > kMaxExpansion * header->compressed_bytes) {
    ++oversized_chunks_;
    return false;
  }
  // Bad chunks can be made to lie one inside the other, so that trying them all would take quadratic time.
  if (header->message_bytes % sizeof(uint64_t) != 0 || tried_in_vain_ > kMaxExpansion * position_ + kMaxChunkBytes)
    return false;
  const size_t size = header->header_bytes + header->compressed_bytes;
  const std::string_view chunk = peek(size);
  if (chunk.size() < size) {
    ends_inside_chunk_ = true;
    return false;
  }
  message_.resize(header->message_bytes / sizeof(uint64_t));
  if (!decompressor_.decompress(chunk.substr(header->header_bytes, header->compressed_bytes),
                                std::as_writable_bytes(std::span(message_)))) {
    tried_in_vain_ += std::max(header->compressed_bytes, header->message_bytes);
    return false;
  }
  header_ = *header;
  advance(size);
  return true;
}

bool ChunkScanner::next() {
  // A chunk that seems cut short may still have good ones inside its claimed length, as when a killed writer's file
  // was appended to. Its bytes count as damage only then.
  uint64_t cut_bytes = 0;
  while (!peek(1).empty()) {
    if (take_chunk()) {
      skipped_bytes_ += cut_bytes;
      ends_inside_chunk_ = false;
      return true;
    }
    const std::string_view bytes = peek(1);
    const size_t step = std::min(bytes.find(kFrameMagic[0], 1), bytes.size());
    (ends_inside_chunk_ ? cut_bytes : skipped_bytes_) += step;
    advance(step);
    if (!saw_header_ && position_ > kMaxChunkBytes) break;
  }
  return false;
}

}  // namespace kerf
