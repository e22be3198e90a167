// Any bytes as a report: the search for chunks, and recovery.
#include "format/container/chunk_header.h"
#include "format/writer.h"
#include "support/error.h"
#include "tests/format/random_report.h"
#include "tests/fuzz/harness.h"

using namespace kerf;

namespace {

// Gives every header a checksum that holds, so that its fields are looked at.
std::string with_mended_headers(std::string bytes) {
  const std::string tag = std::string(kFrameMagic) + std::string("\x20\0\0\0KERF", 8);
  for (size_t at = bytes.find(tag); at != std::string::npos && at + kHeaderBytes <= bytes.size();
       at = bytes.find(tag, at + 1)) {
    const auto field = [&]<class T>(size_t offset, T& value) {
      bytes.copy(reinterpret_cast<char*>(&value), sizeof value, at + offset);
    };
    ChunkHeader header;
    field(12, header.major);
    field(13, header.minor);
    field(14, header.kind);
    field(16, header.recording_uid);
    field(24, header.sequence);
    field(28, header.compressed_bytes);
    field(32, header.message_bytes);
    std::string mended;
    append_header(mended, header);
    bytes.replace(at, kHeaderBytes, mended);
  }
  return bytes;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const Report intact = test::random_report(99, 1, 3);
  static const std::string intact_bytes = serialize_report(intact);
  const std::string bytes(fuzz::as_text(data, size));
  if (const auto report = fuzz::try_parse(with_mended_headers(bytes))) fuzz::check_round_trip(*report);
  // Whatever comes before a good recording, it is still read.
  if (const auto joined = fuzz::try_parse(bytes + intact_bytes)) {
    KERF_ASSERT(joined->event_count() >= intact.event_count());
  }
  return 0;
}
