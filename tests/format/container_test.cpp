#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "format/container/chunk_header.h"
#include "format/container/compression.h"
#include "format/reader.h"
#include "format/writer.h"
#include "tests/format/random_report.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf {
namespace {

using test::facts;
using test::random_report;
using testing::HasSubstr;

struct Sample {
  std::vector<std::string> chunks;
  std::vector<size_t> events;  // in each chunk

  std::string bytes() const {
    std::string all;
    for (const std::string& chunk : chunks) all += chunk;
    return all;
  }
};

// One recording, written in three parts.
Sample small_sample() {
  Sample sample;
  size_t in_part = 0;
  ReportWriter writer([&](std::string_view chunk) {
    sample.chunks.emplace_back(chunk);
    sample.events.push_back(parse_header(chunk)->kind == ChunkKind::data ? in_part : 0);
  });
  ReportBuilder builder(
      [&](const Report& part) {
        in_part = part.event_count();
        writer.write(part);
      },
      4);
  builder.append(random_report(5, 1, 10));
  writer.end(builder.finish());
  return sample;
}

template <class Change>
std::string with_header(const std::string& chunk, const Change& change) {
  ChunkHeader header = *parse_header(chunk);
  change(header);
  std::string changed;
  append_header(changed, header);
  return changed + chunk.substr(kHeaderBytes);
}

std::string error_of(std::string_view bytes) {
  try {
    parse_report(bytes);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::vector<std::string> codes(const Report& report) {
  std::vector<std::string> found;
  found.reserve(report.diagnostics.size());
  for (const Diagnostic& diagnostic : report.diagnostics) found.push_back(diagnostic.code);
  return found;
}

TEST(Container, ACutAtAnyByteGivesEveryWholeChunk) {
  const Sample sample = small_sample();
  const std::string bytes = sample.bytes();
  size_t start = 0;
  size_t events = 0;
  for (size_t i = 0; i < sample.chunks.size(); ++i) {
    for (size_t size = std::max<size_t>(start, 1); size < start + sample.chunks[i].size(); ++size) {
      const Report report = parse_report(std::string_view(bytes).substr(0, size));
      ASSERT_EQ(report.integrity(), Integrity::truncated) << size;
      ASSERT_EQ(report.event_count(), events) << size;
    }
    start += sample.chunks[i].size();
    events += sample.events[i];
  }
  EXPECT_EQ(events, 10);
  EXPECT_EQ(parse_report(bytes).integrity(), Integrity::complete);
}

TEST(Container, AnyFlippedBitGivesTheSameDataOrADiagnostic) {
  const Sample sample = small_sample();
  std::string bytes = sample.bytes();
  const std::string whole = serialize_report(parse_report(bytes));
  size_t start = 0;
  for (size_t i = 0; i < sample.chunks.size(); start += sample.chunks[i++].size()) {
    Sample without = sample;
    without.chunks[i].clear();
    const Report rest = parse_report(without.bytes());
    for (size_t bit = 8 * start; bit < 8 * (start + sample.chunks[i].size()); ++bit) {
      bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << bit % 8);
      const Report report = parse_report(bytes);
      if (report.diagnostics.empty()) {
        ASSERT_TRUE(serialize_report(report) == whole) << bit;
      } else {
        ASSERT_EQ(report.integrity(), Integrity::damaged) << bit;
        ASSERT_EQ(report.event_count(), rest.event_count()) << bit;
        if (bit % 61 == 0) {
          ASSERT_EQ(facts(report), facts(rest)) << bit;
        }
      }
      bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << bit % 8);
    }
  }
}

TEST(Container, DamageBehindTheChecksumsNeverCrashes) {
  const Sample sample = small_sample();
  const std::string& chunk = sample.chunks[3];
  std::string message(parse_header(chunk)->message_bytes, '\0');
  ASSERT_TRUE(Decompressor().decompress(chunk.substr(kHeaderBytes), std::as_writable_bytes(std::span(message))));
  std::mt19937 random(7);
  Compressor compressor(1);
  size_t refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string changed = message;
    for (int i = 0; i < 3; ++i) changed[random() % changed.size()] = static_cast<char>(random());
    const std::string frame = compressor.compress(changed);
    Sample damaged = sample;
    damaged.chunks[3] = with_header(chunk.substr(0, kHeaderBytes) + frame, [&](ChunkHeader& header) {
      header.compressed_bytes = static_cast<uint32_t>(frame.size());
    });
    const Report report = parse_report(damaged.bytes());
    ASSERT_GE(report.event_count(), 8);
    refused += report.integrity() == Integrity::damaged ? 1 : 0;
  }
  EXPECT_GT(refused, 100);
}

TEST(Container, SaysWhetherAFileIsEmptyForeignOrTooNew) {
  EXPECT_THAT(error_of(""), HasSubstr("empty"));
  EXPECT_THAT(error_of("just some text, ^ and more"), HasSubstr("not a Kerf report"));
  EXPECT_THAT(error_of(with_header(small_sample().chunks[0], [](ChunkHeader& header) { header.major = 2; })),
              HasSubstr("too new: it has format version 2."));
  std::string begin = small_sample().chunks[0];
  begin[0] ^= 1;
  EXPECT_THAT(error_of(begin), HasSubstr("damaged throughout"));
}

TEST(Container, ErrorsNameTheFile) {
  const test::Scratch scratch;
  EXPECT_THAT([&] { read_report(scratch / "gone.kerf"); },
              testing::ThrowsMessage<Error>(HasSubstr("gone.kerf: there is no such file")));
  EXPECT_THAT([&] { read_report(scratch.path()); }, testing::ThrowsMessage<Error>(HasSubstr("it is a folder")));
  test::write_file(scratch / "a.kerf", small_sample().bytes());
  EXPECT_THROW(read_report(scratch / "a.kerf", [](double) { return false; }), Cancelled);
}

TEST(Container, ReadsALaterMinorVersion) {
  Sample sample = small_sample();
  sample.chunks[1] = with_header(sample.chunks[1], [](ChunkHeader& header) {
    header.minor = 3;
    header.header_bytes = 64;
  });
  sample.chunks[2] = with_header(sample.chunks[2], [](ChunkHeader& header) { header.kind = ChunkKind{77}; });
  const Report report = parse_report(sample.bytes());
  EXPECT_EQ(report.integrity(), Integrity::complete);
  EXPECT_EQ(report.event_count(), 10 - sample.events[2]);
  EXPECT_THAT(codes(report), testing::ElementsAre("newer-format", "unknown-chunks"));
}

TEST(Container, ConcatenatesAndReadsRepeatsOnce) {
  const std::string first = small_sample().bytes();
  const std::string second = serialize_report(random_report(6, 2, 30));
  EXPECT_EQ(parse_report(first + second).event_count(), 40);
  EXPECT_TRUE(parse_report(first + second).whole());
  EXPECT_EQ(parse_report(first + first).event_count(), 10);
  EXPECT_THAT(codes(parse_report(first + first)), testing::ElementsAre("repeated-chunks"));
}

TEST(Container, FindsChunksAfterOneThatWasCut) {
  const Sample sample = small_sample();
  const std::string second = serialize_report(random_report(6, 1, 30));
  for (size_t kept = 1; kept < sample.chunks[1].size(); kept += 7) {
    const Report report = parse_report(sample.chunks[0] + sample.chunks[1].substr(0, kept) + second);
    ASSERT_EQ(report.event_count(), 30) << kept;
    ASSERT_FALSE(report.whole());
  }
}

TEST(Container, TakesPendingEventsOnlyAtARecordingsEnd) {
  const Report part = random_report(8, 1, 6);
  std::string bytes;
  ReportWriter writer([&bytes](std::string_view chunk) { bytes += chunk; });
  writer.write_pending(part);
  writer.write_pending(part);
  EXPECT_EQ(parse_report(bytes).event_count(), 6);
  writer.end(part);
  EXPECT_EQ(parse_report(bytes).event_count(), 0);
}

TEST(Container, StockToolsDecodeAReport) {
  const test::Outcome outcome =
      test::run({"sh", "-c", R"(zstd -dc "$0" | "$1" decode --short "$2" Chunk)", test::testdata("kernels-before.kerf"),
                 KERF_CAPNP, test::source_path("format/kerf.capnp")});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("kind = begin"));
  EXPECT_THAT(outcome.out, HasSubstr("scale_matrix(float const*, float*)"));
  EXPECT_THAT(outcome.out, HasSubstr("gridX = 16, gridY = 4096, gridZ = 1, blockX = 256"));
  EXPECT_THAT(outcome.out, HasSubstr("kind = end"));
}

TEST(OutputFile, LeavesAnEarlierFileIntactUntilCommitted) {
  const test::Scratch scratch;
  const std::string path = scratch / "out";
  test::write_file(path, "earlier");
  EXPECT_THAT([&] { OutputFile(path, OutputFile::Existing::refuse); },
              testing::ThrowsMessage<Error>(HasSubstr("--force")));
  OutputFile(path, OutputFile::Existing::replace).write("abandoned");
  EXPECT_EQ(test::read_file(path), "earlier");
  OutputFile file(path, OutputFile::Existing::replace);
  file.write("later");
  file.commit();
  EXPECT_EQ(test::read_file(path), "later");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
  EXPECT_THAT([&] { OutputFile(scratch / "no/out", OutputFile::Existing::replace); },
              testing::ThrowsMessage<Error>(HasSubstr("folder does not exist")));
}

}  // namespace
}  // namespace kerf
