// Small files that ask for much. Each tool gets 1 GB of address space and 10 s of processor time, which is many times
// what a refusal takes, and far less than doing what the file asks would.
#include <gmock/gmock.h>

#include "format/codec/columns.h"
#include "format/codec/encode.h"
#include "format/container/compression.h"
#include "format/convert/chrome/framing.h"
#include "format/convert/csv/reader.h"
#include "format/writer.h"
#include "support/text/formatted.h"
#include "tests/format/convert/files.h"
#include "tests/hostile/tools.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

using testing::HasSubstr;

void expect_capped(const std::string& bytes, int status, const std::string& message) {
  const Scratch scratch;
  const std::string input = scratch / "input";
  write_file(input, bytes);
  for (Command command : {Command{tool("kerf-convert"), input, "-o", scratch / "out.csv"},
                          Command{tool("kerf-analyze"), input}, Command{tool("kerf-diff"), input, input}}) {
    command.insert(command.begin(), {"bash", "-c", R"(ulimit -t 10; ulimit -v 1000000; exec "$@")", "bash"});
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, status) << command[4] << outcome.err;
    // Of a report that it can use, the diff says only that it is damaged or truncated.
    if (status != 0 || command[4] != tool("kerf-diff")) {
      EXPECT_THAT(outcome.err + outcome.out, HasSubstr(message)) << command[4];
    }
  }
}

std::string repeated(std::string_view text, size_t count) {
  std::string all;
  for (size_t i = 0; i < count; ++i) all += text;
  return all;
}

// Launches so regular that they pack to almost nothing.
Report regular_report(size_t launches, std::string_view name = "tick") {
  ReportBuilder builder;
  const RecordingId recording = builder.recording({.uid = 1, .coverage = {.kernels = true}, .ended = true});
  const auto site =
      builder.site(KernelSite{builder.string(name), builder.stream({recording, builder.device({recording})})});
  for (size_t i = 0; i < launches; ++i) builder.add(site, 10 * static_cast<int64_t>(i), 10);
  return builder.finish();
}

// Of recording 2, so that they may follow a regular_report().
std::string data_chunks(std::string_view message, uint32_t count, size_t least_frame_bytes = 0) {
  std::string frame = Compressor(3).compress(message);
  pad_frame(frame, least_frame_bytes);
  std::string chunks;
  for (uint32_t i = 0; i < count; ++i) {
    append_header(chunks, {.recording_uid = 2,
                           .sequence = i,
                           .compressed_bytes = static_cast<uint32_t>(frame.size()),
                           .message_bytes = static_cast<uint32_t>(message.size())});
    chunks += frame;
  }
  return chunks;
}

TEST(Limits, AChunkThatIsTooLargeIsNotUnpacked) {
  std::string header;
  append_header(header, {.recording_uid = 1, .compressed_bytes = UINT32_MAX, .message_bytes = UINT32_MAX - 7});
  expect_capped(header, 2, "64 MiB");
  const std::string bombs = data_chunks(std::string(kMaxChunkBytes, '\0'), 2000);
  expect_capped(bombs, 2, "256 times their packed size");
  expect_capped(serialize_report(regular_report(3)) + bombs, 0, "limits");
}

TEST(Limits, EventsThatTakeNoRoomCountTowardsAChunksSize) {
  const std::string message = encode_chunk({}, regular_report(kMaxChunkEvents)).message;
  const std::string bombs = data_chunks(message, 100, message.size() / kMaxExpansion + 1);
  expect_capped(serialize_report(regular_report(3)) + bombs, 0, "limits");
}

TEST(Limits, ListItemsThatTakeNoRoomDoToo) {
  // One segment; a root with three pointers; the third, to the devices, is a list of a million empty items.
  std::vector<uint64_t> words(size_t{1} << 19);
  words[0] = (words.size() - 1) << 32;
  words[1] = uint64_t{3} << 48;
  words[4] = 1 | uint64_t{1'000'000} << 35;
  const std::string_view message(reinterpret_cast<const char*>(words.data()), 8 * words.size());
  const std::string bombs = data_chunks(message, 100, message.size() / kMaxExpansion + 1);
  expect_capped(serialize_report(regular_report(3)) + bombs, 0, "limits");
}

TEST(Limits, WhatKerfWritesIsAlwaysWithinThem) {
  for (const size_t launches : {2000, 5000, 200'000}) {
    const std::string bytes = serialize_report(regular_report(launches, std::string(launches / 10, 'k')));
    const Report report = parse_report(bytes);
    EXPECT_TRUE(report.whole());
    EXPECT_EQ(report.kernels.size(), launches);
    const Scratch scratch;
    write_file(scratch / "a.zst", bytes);
    EXPECT_EQ(run({"zstd", "-tq", scratch / "a.zst"}).status, 0);
  }
}

TEST(Limits, BadChunksInsideOneAnotherTakeLinearTime) {
  constexpr uint32_t kFrameBytes = 1 << 18;
  std::string headers;
  for (const uint32_t message_bytes : {uint32_t{kMaxChunkBytes}, 8U}) {
    append_header(headers, {.recording_uid = 1, .compressed_bytes = kFrameBytes, .message_bytes = message_bytes});
  }
  expect_capped(repeated(headers, 20'000), 2, "damaged throughout");
}

TEST(Limits, ALargeRecordingIsNotCopiedForEachChunk) {
  Report large;
  large.recordings.add({.uid = 2, .command = std::vector<std::string>(100'000, "word")});
  const std::string begin = serialize_report(large);
  Report empty;
  empty.recordings.add({});
  // The first of these repeats the number of the begin chunk.
  expect_capped(serialize_report(regular_report(3)) + begin + data_chunks(encode_chunk({}, empty).message, 20'000), 0,
                "has no end");
}

TEST(Limits, ALongNameIsCut) {
  const Report report = open_bytes(
      formatted(R"([{{"ph": "X", "cat": "kernel", "name": "{}", "ts": 1, "dur": 1, "args": {{"device": 0}}}}])",
                std::string(size_t{1} << 20, 'k')));
  EXPECT_EQ(report.strings[report.kernels.site(0).name], std::string(kMaxStringBytes, 'k'));
}

TEST(Limits, GzipBombsAreRefused) {
  const std::string trace = R"({"traceEvents": [)";
  for (const auto& [start, filler] : {std::pair(trace, ' '), {"ID,Kernel Name,a__b\n", '\n'}}) {
    expect_capped(gzipped(start) + repeated(gzipped(std::string(size_t{4} << 20, filler)), 2000), 2, "unpack it first");
  }
}

TEST(Limits, JsonThatIsTooDeepOrTooLongIsRefused) {
  for (const std::string start : {R"({"a": )", R"({"traceEvents": [{"args": )"}) {
    expect_capped(start + std::string(1'000'000, '['), 2, "1024 levels");
    expect_capped(start + '"' + std::string(convert::kMaxJsonValueBytes, 'x'), 2, "32 MiB");
  }
}

TEST(Limits, ALineOfCsvThatIsTooLongIsRefused) {
  expect_capped("ID,Kernel Name,a__b\n" + std::string(convert::kMaxCsvLineBytes + 1, ','), 2, "16 MiB");
}

TEST(Limits, ASymbolThatStandsForGigabytesStaysMangled) {
  // Each parameter is a template of the one before it, twice.
  std::string symbol = "_Z1f1AIiiE";
  for (const char id : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"))
    symbol += formatted("S_IS{0}_S{0}_E", id);
  // Each of eight nested expansions repeats the next for every type of a pack.
  const std::string packs = "_Z1fIJ" + repeated("i", 20) + "EEv" + repeated("Dp1AIT_", 8) + repeated("E", 8);
  for (const std::string& name : {symbol, packs}) {
    const std::string csv = "ID,Kernel Name,gpu__time_duration.sum\n,,ns\n0," + name + ",5\n";
    expect_capped(csv, 0, "");
    const Scratch scratch;
    write_file(scratch / "input", csv);
    EXPECT_THAT(run({tool("kerf-analyze"), "--format", "csv", scratch / "input"}).out, HasSubstr(name));
  }
}

TEST(Limits, ShortRowsUnderAWideHeaderTakeLittleRoom) {
  std::string csv = "ID,Kernel Name,gpu__time_duration.sum";
  for (int column = 0; column < 10'000; ++column) csv += formatted(",a__b{}", column);
  csv += "\n,,ns" + repeated(",", 10'000) + "\n";
  for (int row = 0; row < 5000; ++row) csv += formatted("{},k,5\n", row);
  expect_capped(csv, 0, "");
}

TEST(Limits, AnExportThatListsTooManyRecordingsIsRefused) {
  expect_capped(R"({"kerf": {"recordings": [0)" + repeated(",0", 4'000'000) + R"(]}, "traceEvents": []})", 2,
                "100,000 recordings");
}

}  // namespace
}  // namespace kerf::test
