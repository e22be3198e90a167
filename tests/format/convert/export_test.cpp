#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <random>

#include "format/convert/convert.h"
#include "format/convert/open.h"
#include "format/writer.h"
#include "support/text/formatted.h"
#include "tests/bench/synthetic/synthetic.h"
#include "tests/format/convert/files.h"
#include "tests/support/json.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kAwkwardName = "=cmd|'/c \"x\"'!A1,\n</script>'); DROP TABLE names; --\\ \u00b5";

// Two processes with every kind of event, at random times that overlap in every way.
Report tangled_report(uint32_t seed) {
  std::mt19937 random(seed);
  const auto pick = [&random](uint32_t count) { return static_cast<uint32_t>(random() % count); };
  ReportBuilder builder;
  for (const uint32_t rank : {0U, 1U}) {
    const RecordingId recording = builder.recording({.uid = rank + 1,
                                                     .producer = "kerf",
                                                     .pid = 40 + rank,
                                                     .rank = rank,
                                                     .clock = {"boot", 5},
                                                     .coverage = {.kernels = true},
                                                     .ended = true,
                                                     .tags = {{"model", kAwkwardName}}});
    const DeviceId gpu = builder.device({recording, 0, formatted("GPU-{}", rank), "Test GPU"});
    const StreamId stream = builder.stream({recording, gpu, 1, 7, builder.string(rank == 0 ? "" : "copies")});
    const ThreadId thread = builder.thread({recording, 40, builder.string("main")});
    for (uint32_t i = 1; i <= 40; ++i) {
      const auto add = [&](const auto& site, bool lasts = true) {
        builder.add(builder.site(site), 1'790'000'000'000'000'001 + pick(9000), lasts ? pick(1500) : 0, i);
      };
      const auto timing = static_cast<Timing>(pick(4));
      add(KernelSite{builder.string(pick(2) ? kAwkwardName : "void add<2>(int)"),
                     stream,
                     {i, 2, 3},
                     {32, 1, 1},
                     {pick(2) * 2, 0, 0},
                     20,
                     16,
                     {},
                     8,
                     1024,
                     timing,
                     pick(2),
                     pick(3),
                     builder.string("a\x1f"
                                    "b"),
                     uint64_t{i} << 33},
          has_duration(timing));
      add(CopySite{uint64_t{i} << 32, stream, static_cast<Direction>(pick(6)), static_cast<MemoryKind>(pick(6)),
                   MemoryKind::device, gpu, DeviceId(0)});
      add(MemsetSite{{}, stream, static_cast<MemoryKind>(pick(6))});
      add(CallSite{builder.string("cudaLaunchKernel"), thread, pick(2)});
      const auto kind = static_cast<RangeKind>(pick(4));
      add(RangeSite{builder.string(pick(2) ? kAwkwardName : "step#1"), builder.string(pick(2) ? "" : "lib"), thread,
                    kind, pick(2)},
          kind != RangeKind::mark);
      add(SyncSite{recording, pick(2) ? stream : StreamId(), static_cast<SyncKind>(pick(5)),
                   i % 2 == 0 ? builder.stream({recording, gpu, 2, 9}) : StreamId(), i % 3});
      add(OverheadSite{recording, i % 2 == 0 ? thread : ThreadId(), static_cast<OverheadKind>(i % 9)});
      add(UnrecordedSite{recording});
    }
    builder.add(builder.site(MemorySite{4096, 64, recording, gpu, MemoryKind::device}), 1'790'000'000'000'000'001, 0);
    builder.add(Series{recording, gpu, builder.metric({"clock.sm", "cycle/s"}), {{1'790'000'000'000'000'500, 1.5e9}}});
  }
  builder.add(
      KernelProfile{Id<KernelSite>(0), 1, {{builder.metric({"dram__bytes.sum", "byte"}), Collection::imported, 64}}});
  builder.add(Diagnostic{Severity::loss, "dropped-records", "records were dropped", 3, RecordingId(1)});
  Report report = builder.finish();
  for (KernelSite& site : report.kernels.sites) site.cluster.y = site.cluster.z = site.cluster.x;
  return report;
}

std::string exported(const Scratch& scratch, const Report& report, const std::string& name) {
  write_report(report, scratch / "in.kerf", OutputFile::Existing::replace);
  convert_files({{scratch / "in.kerf"}, scratch / name, "", OutputFile::Existing::replace});
  return scratch / name;
}

TEST(ChromeExport, ImportsAgainToTheNanosecond) {
  const Scratch scratch;
  for (uint32_t seed = 0; seed < 4; ++seed) {
    Report report = seed == 0 ? synthetic::make_report({.events = 3000}) : tangled_report(seed);
    const Report again = open_report(exported(scratch, report, "out.json"));
    report.profiles.clear();
    EXPECT_EQ(contents(again), contents(report));
    EXPECT_EQ(again.tags(), report.tags());
    EXPECT_EQ(again.devices.size(), report.devices.size());
    EXPECT_EQ(again.recordings.begin()->producer, report.recordings.begin()->producer);
    EXPECT_EQ(diagnostic_count(again, "dropped-records"), diagnostic_count(report, "dropped-records"));
    EXPECT_EQ(again.integrity(), Integrity::complete);
  }
}

// Perfetto's rules: slices on one thread nest, and an arrow's ends lie in slices.
TEST(ChromeExport, KeepsEventsAtBothEndsOfTime) {
  ReportBuilder builder;
  const ThreadId thread = builder.thread({builder.recording({.uid = 1, .producer = "kerf", .ended = true}), 40});
  const auto site = builder.site(RangeSite{.name = builder.string("far"), .thread = thread});
  for (const int64_t start_ns : {-kMaxTimeNs, int64_t{1}, kMaxTimeNs}) builder.add(site, start_ns, kMaxDurationNs);
  const Report report = builder.finish();
  EXPECT_EQ(contents(open_report(exported(Scratch(), report, "out.json"))), contents(report));
}

TEST(ChromeExport, SlicesNestAndArrowsJoinThem) {
  const Scratch scratch;
  const Json trace = Json::parse(read_file(exported(scratch, tangled_report(7), "out.json")));
  const auto ns = [](const Json& us) { return std::llround(us.number() * 1000); };
  std::map<int64_t, std::vector<TimeSpan>> slices;
  std::map<int64_t, std::string> lane_names;
  std::map<int64_t, std::string> arrows;
  for (const Json& event : trace["traceEvents"].items()) {
    const std::string& phase = event["ph"].text();
    const int64_t tid = event["tid"].integer();
    if (event["name"].text() == "thread_name") lane_names[tid] = event["args"]["name"].text();
    if (phase == "X") {
      const TimeSpan span{ns(event["ts"]), ns(event["ts"]) + ns(event["dur"])};
      for (const TimeSpan& earlier : slices[tid]) {
        ASSERT_LE(earlier.start_ns, span.start_ns);
        ASSERT_TRUE(earlier.end_ns <= span.start_ns || span.end_ns <= earlier.end_ns);
      }
      slices[tid].push_back(span);
    } else if (phase == "s" || phase == "f") {
      EXPECT_THAT(slices[tid], Contains(testing::Field(&TimeSpan::start_ns, ns(event["ts"]))));
      EXPECT_THAT(lane_names[tid], HasSubstr(phase == "s" ? "thread 40" : "stream 7"));
      arrows[event["id"].integer()] += phase;
    }
  }
  EXPECT_GT(arrows.size(), 50);
  for (const auto& [id, ends] : arrows) EXPECT_EQ(ends, "sf");
}

TEST(SqliteExport, HoldsTheReport) {
  const Scratch scratch;
  const Report report = tangled_report(1);
  const std::string path = exported(scratch, report, "out.sqlite");
  EXPECT_THAT(query(path, "SELECT count(*), sum(duration_ns) FROM kernels"),
              ElementsAre(formatted("80|{}", kernel_time_ns(report))));
  EXPECT_THAT(query(path, "SELECT DISTINCT name FROM kernels ORDER BY 1"), ElementsAre(kAwkwardName, "add<2>"));
  EXPECT_THAT(query(path, "SELECT count(duration_ns), count(start_ns) FROM kernels WHERE timing = 'untimed'"),
              ElementsAre("0|0"));
  EXPECT_THAT(query(path, "SELECT count(dynamic_shared_bytes), min(static_shared_bytes) FROM kernels"),
              ElementsAre("0|16"));
  EXPECT_THAT(query(path, "SELECT max(bytes), count(*) FROM copies"),
              ElementsAre(formatted("{}|80", uint64_t{40} << 32)));
  EXPECT_THAT(query(path, "SELECT DISTINCT event_stream, event_record_correlation FROM syncs WHERE correlation = 8"),
              ElementsAre("9|6"));
  EXPECT_THAT(
      query(path, "SELECT count(event_stream), count(event_record_correlation) FROM syncs WHERE correlation = 3"),
      ElementsAre("0|0"));
  EXPECT_THAT(query(path, "SELECT recording, thread, kind FROM overheads WHERE correlation = 2 ORDER BY 1"),
              ElementsAre("0|40|lazy_loading", "1|40|lazy_loading"));
  EXPECT_THAT(query(path, "SELECT count(thread), count(*) FROM overheads"), ElementsAre("40|80"));
  EXPECT_THAT(query(path, "SELECT count(duration_ns) FROM unrecorded"), ElementsAre("80"));
  EXPECT_THAT(query(path, "SELECT key, value FROM tags WHERE recording = 1"),
              ElementsAre(formatted("model|{}", kAwkwardName)));
  EXPECT_THAT(query(path, "SELECT metric, value, unit FROM counters"), ElementsAre("dram__bytes.sum|64.0|byte"));
  EXPECT_THAT(query(path, "SELECT time_ns FROM samples"), ElementsAre("499", "499"));
  EXPECT_THAT(query(path, "SELECT value FROM about WHERE key = 'origin_unix_ns'"), ElementsAre("1790000000000000006"));
  EXPECT_THAT(query(path, "SELECT recording, count FROM diagnostics"), ElementsAre("1|3"));
  EXPECT_THAT(refusal(read_file(path)), HasSubstr("Kerf's SQLite export"));
}

TEST(SqliteExport, TheManualNamesEveryTable) {
  const Scratch scratch;
  const std::string path = exported(scratch, tangled_report(1), "out.sqlite");
  const std::string manual = read_file(source_path("docs/other-tools.md"));
  for (const std::string& name :
       query(path, "SELECT name FROM sqlite_master WHERE type != 'index' AND name NOT LIKE 'sqlite%'")) {
    EXPECT_THAT(manual, HasSubstr("`" + name + "`"));
  }
}

TEST(CsvExport, TextCannotActAsAFormula) {
  const Scratch scratch;
  const Report report = tangled_report(1);
  const std::string text = read_file(exported(scratch, report, "out.csv"));
  size_t rows = 0;
  size_t cells = 0;
  size_t header_cells = 0;
  bool quoted = false;
  for (size_t i = 0; i + 2 < text.size(); ++i) {
    quoted ^= text[i] == '"';
    if (quoted || (text[i] != ',' && text[i] != '\n')) continue;
    ++cells;
    ASSERT_EQ(std::string_view("=+-@").find(text[i + 1 + (text[i + 1] == '"')]), std::string_view::npos) << i;
    if (text[i] != '\n') continue;
    if (rows++ == 0) header_cells = cells;
    ASSERT_EQ(std::exchange(cells, 0), header_cells);
  }
  EXPECT_EQ(rows, report.event_count());
  EXPECT_THAT(text, HasSubstr("'=cmd|"));
  EXPECT_THAT(refusal(text), HasSubstr("Kerf's CSV export"));
}

TEST(ConvertTool, MergesAFolderReproducibly) {
  const Scratch scratch;
  const std::string folder = scratch / "two runs";
  std::filesystem::create_directory(folder);
  write_file(folder + "/a.json.gz", gzipped(read_file(exported(scratch, tangled_report(1), "a.json"))));
  synthetic::write_file({.events = 500}, folder + "/b.kerf");
  write_file(folder + "/notes.txt", "not a profile");
  for (const char* name : {"one.kerf", "two.kerf"}) {
    const Outcome outcome = run({tool("kerf-convert"), folder, "-o", scratch / name});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("1,140 events from 2 files"));
    EXPECT_THAT(outcome.err, HasSubstr("warning: records were dropped"));
  }
  EXPECT_EQ(read_file(scratch / "one.kerf"), read_file(scratch / "two.kerf"));
  EXPECT_EQ(open_report(scratch / "one.kerf").event_count(), 1140);
}

TEST(ConvertTool, NeverLosesAFile) {
  const Scratch scratch;
  const std::string input = scratch / "in.kerf";
  synthetic::write_file({.events = 100}, input);
  write_file(scratch / "bad", "not a profile");
  const auto refused = [&](std::vector<std::string> arguments, const char* cause) {
    arguments.insert(arguments.begin(), tool("kerf-convert"));
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  };
  for (const std::string& format : output_formats()) {
    const std::string output = scratch / ("out." + format);
    write_file(output, "earlier");
    refused({input, "-o", output}, "--force");
    refused({input, scratch / "bad", "-o", output, "--force"}, "bad: it is not a Kerf report");
    EXPECT_EQ(read_file(output), "earlier");
    EXPECT_EQ(run({tool("kerf-convert"), input, "-o", output, "--force"}).status, 0);
    EXPECT_NE(read_file(output), "earlier");
  }
  refused({input, "-o", input, "--force"}, "both an input and the output");
  refused({input, "-o", scratch / "out.txt"}, "names no format");
  refused({input}, "-o trace.kerf");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 2 + output_formats().size());
}

TEST(Open, NamesWhatAFileIsInstead) {
  EXPECT_THAT(refusal(gzipped(gzipped("{}"))), HasSubstr("Unpack it first"));
  EXPECT_THAT(refusal(gzipped(std::string(257, '\0') + "ustar")), HasSubstr("Unpack it first"));
  EXPECT_THAT(refusal("PK\3\4"), HasSubstr("Unpack it first"));
  EXPECT_THAT(refusal("version https://git-lfs.github.com/spec/v1\nsize 9\n"), HasSubstr("git lfs pull"));
  EXPECT_THAT(refusal("// mine\n{\"traceEvents\": []}"), HasSubstr("below other text"));
  EXPECT_THAT(refusal("Time (%),Total Time (ns),Instances,Name\n"), HasSubstr("SQLite export"));
}

TEST(Open, RecoversAReportWhoseStartIsGone) {
  const std::string bytes = serialize_report(synthetic::make_report({.events = 500}));
  for (const std::string& start : {std::string(50, '\0'), std::string(100'000, 'x') + "\n"}) {
    const Report report = open_bytes(start + bytes.substr(50));
    EXPECT_EQ(report.event_count(), 500);
    EXPECT_EQ(report.integrity(), Integrity::damaged);
  }
}

TEST(PythonExample, ReadsWhatKerfWrote) {
  const char* python = std::getenv("KERF_EXAMPLE_PYTHON");
  if (!python) GTEST_SKIP() << "./dev test sets KERF_EXAMPLE_PYTHON to a Python with pycapnp";
  const Scratch scratch;
  const Report report = synthetic::make_report({.events = 2000, .kernel_names = 3});
  // Damage, and a second copy of every chunk, change nothing.
  write_file(scratch / "a.kerf", serialize_report(report) + "\x5e\x2a\x4d\x18 damage" + serialize_report(report));
  const Outcome outcome =
      run({python, source_path("docs/examples/read_report.py"), source_path("format/kerf.capnp"), scratch / "a.kerf"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  std::map<StringId, std::array<int64_t, 3>> expected;
  for (const auto kernel : report.kernels) {
    auto& [launches, total_ns, first_ns] = expected[report.kernels.site(kernel).name];
    if (launches++ == 0) first_ns = kernel.start_ns;
    total_ns += kernel.duration_ns;
  }
  ASSERT_EQ(expected.size(), 3);
  for (const auto& [name, row] : expected) {
    EXPECT_THAT(outcome.out,
                HasSubstr(formatted("\n{}\t{}\t{}\t'{}'\n", row[0], row[1], row[2], report.strings[name])));
  }
}

}  // namespace
}  // namespace kerf::test
