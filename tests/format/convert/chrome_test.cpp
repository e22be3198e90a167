#include <gmock/gmock.h>

#include <random>

#include "format/convert/chrome/framing.h"
#include "format/convert/import/decimal.h"
#include "format/convert/open.h"
#include "support/text/formatted.h"
#include "tests/format/convert/files.h"
#include "tests/support/paths.h"

namespace kerf::test {
namespace {

using testing::HasSubstr;

constexpr int64_t kBaseNs = 1'790'000'000'000'000'000;
const std::string kHead = R"({"schemaVersion": 1, "deviceProperties": [
  {"id": 0, "name": "Idle GPU"}, {"id": 1, "name": "Test GPU", "computeMajor": 9, "computeMinor": 0, "numSms": 132}],
  "distributedInfo": {"rank": 3, "world_size": 8}, )";
const std::string kBase = R"("baseTimeNanoseconds": 1790000000000000000)";
const std::string kEvents = R"j("traceEvents": [
  {"ph": "X", "cat": "user_annotation", "name": "step", "pid": 50, "tid": 51, "ts": 7339746262990.000, "dur": 90},
  {"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 50, "tid": 51, "ts": 7339746262995.811, "dur": 41.604,
   "args": {"Input Dims": [[2, 3], []], "Concrete Inputs": ["}, {\"", ""]}},
  {"ph": "X", "cat": "python_function", "name": "train.py(3): f", "pid": 50, "tid": 51, "ts": 7339746262991, "dur": 5},
  {"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 50, "tid": 51, "ts": 7339746263000.001,
   "dur": 5.5, "args": {"cbid": 211, "correlation": 77}},
  {"ph": "s", "id": 77, "pid": 50, "tid": 51, "ts": 7339746263000.001, "cat": "ac2g", "name": "ac2g"},
  {"ph": "X", "cat": "kernel", "name": "void gemm<float>(float*)", "pid": 1, "tid": 7, "ts": 7339746263010.999,
   "dur": 2.003, "args": {"device": 1, "context": 1, "stream": 7, "correlation": 77, "registers per thread": 22,
   "shared memory": 1024, "blocks per SM": 0.5, "grid": [4, 2, 1], "block": [128, 1, 1]}},
  {"ph": "X", "cat": "gpu_memcpy", "name": "Memcpy HtoD (Pageable -> Device)", "pid": 1, "tid": 7,
   "ts": 7339746263020, "dur": 1.6, "args": {"device": 1, "context": 1, "stream": 7, "correlation": 78, "bytes": 2048}},
  {"ph": "X", "cat": "cuda_sync", "name": "Context Sync", "pid": 1, "tid": -1, "ts": 7339746263030, "dur": 9,
   "args": {"cuda_sync_kind": "Context Sync", "stream": 4294967295, "device": 1, "context": 1}},
  {"name": "thread_name", "ph": "M", "pid": 50, "tid": 51, "args": {"name": "thread 51 (python)"}}
])j";
const std::string kTrace = kHead + kBase + ", " + kEvents + "}";

std::string kernel(std::string_view name, int64_t start_us, std::string_view args = R"("device": 0)") {
  return formatted(
      R"({{"ph": "X", "cat": "kernel", "name": "{}", "pid": 0, "tid": 7, "ts": {}, "dur": 2, "args": {{{}}}}})", name,
      start_us, args);
}

// Long enough for several blocks, with `middle` half-way.
std::string long_trace(std::string_view middle, int kernels = 4000) {
  std::string text = "{\"traceEvents\": [\n";
  for (int i = 1; i <= kernels; ++i) {
    text += kernel("k", 10 * i) + (i == kernels / 2 && !middle.empty() ? formatted(",\n{}", middle) : "");
    text += i < kernels ? ",\n" : "\n]}";
  }
  return text;
}

TEST(Decimal, IsExactAndRoundsToNearest) {
  EXPECT_EQ(convert::parse_scaled("1695835572943623.001", 3), 1695835572943623001);
  EXPECT_EQ(convert::parse_scaled("1.6958355729436235e+15", 3), 1695835572943623500);
  EXPECT_EQ(convert::parse_scaled("2.0799999999999996000000001", 3), 2080);
  EXPECT_EQ(convert::parse_scaled("-0.0015", 3), -2);
  EXPECT_EQ(convert::parse_scaled("0e2000000000", 3), 0);
  for (const char* bad : {"", "-", ".", "1e", "1.2.3", "nan", "1e19", "9223372036854775808", "1 "}) {
    EXPECT_EQ(convert::parse_scaled(bad, 0), std::nullopt) << bad;
  }
}

TEST(ChromeImport, ReadsTodaysTrace) {
  const Report report = open_bytes(kTrace);
  EXPECT_TRUE(report.whole());
  const Recording& recording = *report.recordings.begin();
  EXPECT_EQ(recording.producer, "torch.profiler");
  EXPECT_EQ(recording.rank, 3U);
  EXPECT_EQ(recording.world_size, 8U);
  EXPECT_EQ(recording.pid, 50U);
  EXPECT_EQ(recording.coverage,
            (Coverage{.kernels = true, .copies = true, .calls = true, .ranges = true, .syncs = true}));
  ASSERT_EQ(report.devices.size(), 1);
  EXPECT_EQ(report.devices.begin()->name, "Test GPU");
  EXPECT_EQ(report.devices.begin()->sm_count, 132U);
  EXPECT_FALSE(report.devices.begin()->l2_bytes);

  ASSERT_EQ(report.kernels.size(), 1);
  EXPECT_EQ(report.kernels[0].start_ns, kBaseNs + 7339746263010999);
  EXPECT_EQ(report.kernels[0].duration_ns, 2003);
  EXPECT_EQ(report.kernels[0].correlation, report.calls[0].correlation);
  const KernelSite& site = report.kernels.site(0);
  EXPECT_EQ(site.grid, (Dim3{4, 2, 1}));
  EXPECT_EQ(*site.static_shared_bytes + *site.dynamic_shared_bytes, 1024);
  EXPECT_FALSE(site.local_bytes);
  EXPECT_EQ(report.copies.site(0).source, MemoryKind::pageable);
  EXPECT_EQ(report.copies.site(0).direction, Direction::host_to_device);
  EXPECT_EQ(report.copies.site(0).bytes, 2048U);
  ASSERT_EQ(report.ranges.size(), 2);
  EXPECT_EQ(report.ranges.site(0).kind, RangeKind::push_pop);
  EXPECT_EQ(report.ranges.site(1).kind, RangeKind::operation);
  EXPECT_EQ(report.strings[report.threads[report.ranges.site(0).thread].name], "python");
  EXPECT_EQ(report.syncs.site(0).kind, SyncKind::context);
  EXPECT_FALSE(report.syncs.site(0).stream.valid());
  ASSERT_EQ(report.stacks.size(), 1);
  const Frame& frame = report.frames[report.stacks.site(0).stack];
  EXPECT_EQ(report.strings[frame.file], "train.py");
  EXPECT_EQ(frame.line, 3);
  EXPECT_EQ(diagnostic_count(report, "import-skipped"), std::nullopt);
}

TEST(ChromeImport, ReadsOverheadsAndWhatEachWaitIsFor) {
  const Report report = open_bytes(R"j([
    {"ph": "X", "cat": "overhead", "name": "Lazy Function Loading", "pid": -1, "tid": 0, "ts": 10, "dur": 67},
    {"ph": "X", "cat": "cuda_sync", "name": "Stream Wait Event", "pid": 0, "tid": 20, "ts": 90, "dur": 3, "args": {
     "wait_on_stream": 7, "wait_on_cuda_event_record_corr_id": 51, "stream": 20, "correlation": 55, "device": 0}},
    {"ph": "X", "cat": "cuda_sync", "name": "Event Sync", "pid": 0, "tid": -1, "ts": 99, "dur": 4, "args": {
     "wait_on_stream": -1, "wait_on_cuda_event_record_corr_id": -1, "stream": -1, "correlation": 56, "device": 0}}])j");
  ASSERT_EQ(report.overheads.size(), 1);
  EXPECT_EQ(report.overheads.site(0), (OverheadSite{RecordingId(0), {}, OverheadKind::lazy_loading}));
  ASSERT_EQ(report.syncs.size(), 2);
  EXPECT_EQ(report.streams[report.syncs.site(0).event_stream].number, 7);
  EXPECT_EQ(awaited_record(report.syncs.site(0), 55), 51U);
  EXPECT_EQ(report.syncs.site(1), (SyncSite{RecordingId(0), {}, SyncKind::event}));
}

TEST(ChromeImport, ReadsTheNamesOf2021) {
  const Report report = open_bytes(R"j([
    {"ph": "X", "cat": "Operator", "name": "ProfilerStep#6", "pid": 9, "tid": "9", "ts": 1623142623460100, "dur": 90},
    {"ph": "X", "cat": "Runtime", "name": "cudaMemsetAsync", "pid": 9, "tid": "9", "ts": 1623142623460111, "dur": 2},
    {"ph": "X", "cat": "Kernel", "name": "_Z1fv", "pid": 2, "tid": "stream 13", "ts": "1623142623460120", "dur": 0},
    {"ph": "X", "cat": "Memset", "name": "Memset (Device)", "pid": 2, "tid": "stream 13", "ts": 1623142623460130, "dur": 1}])j");
  EXPECT_EQ(report.ranges.site(0).kind, RangeKind::push_pop);
  EXPECT_EQ(report.calls.site(0).thread, report.ranges.site(0).thread);
  EXPECT_EQ(report.strings[report.kernels.site(0).name], "f()");
  EXPECT_EQ(report.kernels.site(0).timing, Timing::measured);
  EXPECT_FALSE(report.kernels.site(0).grid.known());
  EXPECT_EQ(report.streams[report.kernels.site(0).stream].number, 13);
  EXPECT_EQ(report.devices.begin()->ordinal, 2);
  EXPECT_FALSE(report.memsets.site(0).bytes);
  EXPECT_EQ(report.recordings.begin()->clock.unix_offset_ns, 0);
}

TEST(ChromeImport, GivesTheSameHoweverItWasSaved) {
  const std::vector<std::string> expected = contents(open_bytes(kTrace));
  const std::string members_last = "{" + kEvents + ", " + kHead.substr(1) + kBase + "}";
  std::string utf16 = "\xff\xfe";
  for (const char c : kTrace) (utf16 += c) += '\0';
  for (const std::string& variant :
       {gzipped(kTrace), gzipped(kTrace.substr(0, 700)) + gzipped(kTrace.substr(700)), members_last,
        gzipped(members_last), "\xef\xbb\xbf" + replaced(kTrace, "\n", "\r\n"), utf16,
        replaced(kTrace, "\n]", ",\n]")}) {
    const Report report = open_bytes(variant);
    EXPECT_EQ(contents(report), expected);
    EXPECT_EQ(report.recordings.begin()->rank, 3U);
    EXPECT_TRUE(report.whole());
  }
}

TEST(ChromeImport, MendsWhatPyTorchWritesWrongly) {
  for (const std::string& odd :
       {kernel("C:\\Users\\me", 5), kernel("two\nlines\t", 5), kernel("caf\xe9", 5), kernel("a}, {\\\"b", 5),
        kernel("k", 5, R"("blocks per SM": inf, "Process Group Ranks": N/A, "stream": 7)"),
        kernel("k", 5, R"("Process Group Description": , "stream": 7,)"), kernel(std::string(600'000, 'x'), 5)}) {
    const Report report = open_bytes(long_trace(odd));
    EXPECT_EQ(report.kernels.size(), 4001) << odd.substr(0, 100);
    EXPECT_TRUE(report.whole()) << odd.substr(0, 100);
  }
  const Report report = open_bytes(long_trace(kernel("C:\\Users\\me", 5)));
  EXPECT_EQ(report.strings[report.kernels.site(0).name], "C:\\Users\\me");
}

TEST(ChromeImport, LosesOnlyTheEventThatIsGarbled) {
  for (const std::string& garbled :
       {kernel("k", 5, R"("a": "one " quote")"), kernel("k", 5, R"("a": 1 "b": 2)"), std::string("{\"ph\": [}")}) {
    const Report report = open_bytes(long_trace(garbled));
    EXPECT_EQ(report.kernels.size(), 4000) << garbled;
    EXPECT_EQ(report.integrity(), Integrity::damaged) << garbled;
  }
}

TEST(ChromeImport, ACutTraceGivesEveryWholeEvent) {
  const std::string text = long_trace("");
  std::mt19937 random(1);
  for (int i = 0; i < 12; ++i) {
    const std::string cut = text.substr(0, i < 2 ? text.size() - 1 - i : 20 + random() % (text.size() - 24));
    size_t whole = 0;
    for (size_t at = 0; (at = cut.find(": 0}}", at)) != std::string::npos; ++at) ++whole;
    const Report report = open_bytes(cut);
    EXPECT_EQ(report.kernels.size(), whole) << cut.size();
    EXPECT_EQ(report.integrity(), Integrity::truncated) << cut.size();
  }
}

TEST(ChromeImport, ATraceCutBeforeItsKernelsDoesNotSayThatNoneRan) {
  const auto knows_kernels = [](const char* cut_at) {
    return open_bytes(kTrace.substr(0, kTrace.find(cut_at))).recordings.begin()->coverage.kernels;
  };
  EXPECT_FALSE(knows_kernels("gemm"));
  EXPECT_TRUE(knows_kernels("Memcpy"));
}

TEST(ChromeImport, NoticesACutOrDamagedGzipFile) {
  std::string packed = gzipped(long_trace(""));
  const Report cut = open_bytes(packed.substr(0, packed.size() / 2));
  EXPECT_EQ(cut.integrity(), Integrity::truncated);
  EXPECT_GT(cut.kernels.size(), 1000);
  EXPECT_LT(cut.kernels.size(), 4000);
  packed[packed.size() - 6] ^= 1;
  EXPECT_EQ(open_bytes(packed).integrity(), Integrity::damaged);
}

TEST(ChromeImport, CountsAKernelWithoutTimesButGivesItNoDuration) {
  for (const char* times :
       {R"("ts": 0, "dur": 0)", R"("ts": 5, "dur": -3)", R"("ts": 1e300, "dur": 1)", R"("ts": 5)"}) {
    const Report report =
        open_bytes(long_trace(formatted(R"({{"ph": "X", "cat": "kernel", "name": "u", {}}})", times), 4));
    EXPECT_EQ(report.kernels.size(), 5) << times;
    EXPECT_EQ(kernel_time_ns(report), 8000) << times;
    EXPECT_EQ(report.bounds()->start_ns, 10'000) << times;
    EXPECT_EQ(diagnostic_count(report, "import-untimed"), 1) << times;
  }
}

TEST(ChromeImport, AnUntimedFirstKernelLeavesTheClockAlone) {
  const Report report = open_bytes(R"([{"ph": "X", "cat": "kernel", "name": "u", "ts": 0, "dur": 0}, )" +
                                   kernel("k", 1623142623460120) + "]");
  EXPECT_EQ(report.kernels.size(), 2);
  EXPECT_EQ(report.bounds()->duration_ns(), 2000);
  EXPECT_EQ(report.recordings.begin()->clock.unix_offset_ns, 0);
}

TEST(ChromeImport, SaysWhatWasNotRecorded) {
  const Report report = open_bytes(R"({"traceEvents": [{"ph": "X", "cat": "cpu_op", "name": "a", "ts": 1, "dur": 1}],
      "WARNING": ["Exceeded max GPU buffer count (33 > 32) - terminating tracing"]})");
  EXPECT_EQ(report.recordings.begin()->coverage, Coverage{.ranges = true});
  EXPECT_FALSE(report.whole());
}

TEST(ChromeImport, RanksShareATimelineAndAFileCountsOnce) {
  const Scratch scratch;
  write_file(scratch / "a", kTrace);
  write_file(scratch / "b",
             replaced(replaced(kTrace, "\"rank\": 3", "\"rank\": 4"), "1790000000000000000", "1790000000000000500"));
  ReportBuilder builder;
  for (const char* name : {"a", "b", "a"}) open_into(scratch / name, builder);
  const Report report = builder.finish();
  ASSERT_EQ(report.kernels.size(), 2);
  EXPECT_EQ(report.kernels[1].start_ns - report.kernels[0].start_ns, 500);
  EXPECT_EQ(report.recordings[report.recording_of(report.kernels.site(1))].rank, 4U);
  EXPECT_EQ(diagnostic_count(report, "repeated-file"), 1);
  EXPECT_EQ(report.recordings.begin()->uid, open_bytes(kTrace).recordings.begin()->uid);
}

TEST(ChromeImport, StreamsAndCanBeCancelled) {
  const Scratch scratch;
  write_file(scratch / "a", long_trace(""));
  size_t most = 0;
  size_t all = 0;
  ReportBuilder builder(
      [&](const Report& part) { most = std::max(most, part.kernels.size()), all += part.kernels.size(); }, 100);
  open_into(scratch / "a", builder);
  builder.finish();
  EXPECT_EQ(most, 100);
  EXPECT_EQ(all, 4000);
  EXPECT_THROW(open_report(scratch / "a", [](double share) { return share < 0.5; }), Cancelled);
}

TEST(ChromeImport, RefusesOtherJson) {
  EXPECT_THAT(refusal(R"({"reports": []})"), HasSubstr("no \"traceEvents\""));
  EXPECT_THAT(refusal(R"([{"ph": "B", "cat": "v8", "name": "a", "ts": 1}])"), HasSubstr("not torch.profiler's"));
  EXPECT_THAT(refusal(kHead), HasSubstr("ends before its first event"));
  EXPECT_THAT(refusal("[{\"name\": \"" + std::string(convert::kMaxJsonValueBytes, 'x')), HasSubstr("32 MiB"));
}

TEST(ChromeImport, ALongLogStillSaysThatRecordsWereDropped) {
  const Report report = open_bytes(R"({"WARNING": [")" + std::string(2 << 20, 'x') +
                                   R"(", "Exceeded max GPU buffer count"], "traceEvents": []})");
  EXPECT_FALSE(report.whole());
}

}  // namespace
}  // namespace kerf::test
