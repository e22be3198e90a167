// The header before every chunk: a zstd skippable frame with its own checksum. docs/format.md has the byte table.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kerf {

constexpr uint8_t kFormatMajor = 1;
constexpr uint8_t kFormatMinor = 2;

constexpr std::string_view kFrameMagic = "\x5e\x2a\x4d\x18";
constexpr size_t kHeaderBytes = 40;
constexpr size_t kMaxHeaderBytes = 256;              // a later version's may be longer
constexpr size_t kMaxChunkBytes = size_t{64} << 20;  // compressed or not

// A chunk unpacks to no more than this many times its frame's size, so that a small file cannot ask for much memory.
// What it unpacks to is its message, and this many bytes for each event.
constexpr size_t kMaxExpansion = 256;
constexpr size_t kUnpackedEventBytes = 20;

enum class ChunkKind : uint16_t { begin = 1, data, pending, end };

struct ChunkHeader {
  uint8_t major = kFormatMajor;
  uint8_t minor = kFormatMinor;
  ChunkKind kind = ChunkKind::data;
  uint64_t recording_uid = 0;
  uint32_t sequence = 0;  // counts the recording's chunks from 0
  uint32_t compressed_bytes = 0;
  uint32_t message_bytes = 0;
  size_t header_bytes = kHeaderBytes;
};

void append_header(std::string& out, const ChunkHeader& header);

// The header that `bytes` starts with, if it is whole and its checksum holds. Of a higher major version, only the
// version is filled in.
std::optional<ChunkHeader> parse_header(std::string_view bytes);

// Whether `bytes` could be the start of a header that was cut short.
bool is_cut_header(std::string_view bytes);

// Whether a file that starts with `bytes` was meant to be a report, even if a little of it is damaged.
bool looks_like_report(std::string_view bytes);

}  // namespace kerf
