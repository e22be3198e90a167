// Reports that were written once, and must give the same facts in every later release.
#include <gmock/gmock.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "format/reader.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

using simdjson::minify;
using simdjson::dom::element;
using testing::HasSubstr;

// Where `actual` first lacks what `expected` says; empty when it has all. Objects may have more keys, and lists of
// objects more items, in any order.
std::string missing(element expected, element actual);

std::string missing_from_object(simdjson::dom::object expected, element actual) {
  for (const auto [key, value] : expected) {
    element found;
    const std::string where = actual[key].get(found) ? " is gone" : missing(value, found);
    if (!where.empty()) return "." + std::string(key) + where;
  }
  return {};
}

std::string missing_from_list(simdjson::dom::array expected, simdjson::dom::array actual) {
  std::vector<element> unused(actual.begin(), actual.end());
  for (const element item : expected) {
    const auto found = std::ranges::find_if(unused, [item](element other) { return missing(item, other).empty(); });
    if (found != unused.end()) {
      unused.erase(found);
      continue;
    }
    // The item with the same first value, mostly its name, shows best what differs.
    const auto [key, value] = *simdjson::dom::object(item).begin();
    for (const element other : unused) {
      element own;
      if (!other[key].get(own) && missing(value, own).empty()) return "[" + minify(value) + "]" + missing(item, other);
    }
    return " lacks " + minify(value);
  }
  return {};
}

std::string missing(element expected, element actual) {
  if (expected.is_object()) return missing_from_object(expected, actual);
  if (expected.is_array() && actual.is_array() && expected.at(0).is_object())
    return missing_from_list(expected, actual);
  const bool same = expected.type() == simdjson::dom::element_type::DOUBLE && actual.is_number()
                        ? std::abs(double(actual) - double(expected)) <= 1e-9 * std::abs(double(expected))
                        : minify(expected) == minify(actual);
  return same ? "" : " was " + minify(expected) + ", and is " + minify(actual);
}

std::string missing_text(const std::string& expected, const std::string& actual) {
  simdjson::dom::parser first;
  simdjson::dom::parser second;
  return missing(first.parse(expected), second.parse(actual));
}

TEST(Frozen, TheComparisonAllowsAdditionsAlone) {
  const std::string was = R"({"a": [{"name": "x", "n": 1, "grid": [2, 3]}, {"name": "y", "n": 0.5}]})";
  const auto now = [&was](const std::string& items) { return missing_text(was, R"({"b": 1, "a": [)" + items + "]}"); };
  const std::string y = R"({"name": "y", "n": 0.5, "more": 1}, {"name": "z"})";
  EXPECT_EQ(now(y + R"(, {"name": "x", "n": 1, "grid": [2, 3]})"), "");
  EXPECT_EQ(now(y + R"(, {"name": "x", "n": 2, "grid": [2, 3]})"), R"(.a["x"].n was 1, and is 2)");
  EXPECT_THAT(now(y + R"(, {"name": "x", "n": 1, "grid": [3, 2]})"), HasSubstr("grid was"));
  EXPECT_THAT(now(y + R"(, {"name": "x", "n": 1})"), HasSubstr("grid is gone"));
  EXPECT_THAT(now(y), HasSubstr(R"(lacks "x")"));
}

class FrozenReport : public testing::TestWithParam<const char*> {};

TEST_P(FrozenReport, StillGivesWhatItHolds) {
  const std::string stem = testdata("frozen/") + GetParam();
  const Outcome outcome = run({tool("kerf-analyze"), "--format", "json", stem + ".kerf"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(missing_text(read_file(stem + ".json"), outcome.out), "");
}

INSTANTIATE_TEST_SUITE_P(Version1, FrozenReport, testing::Values("trace", "counters", "killed", "newer-minor"));
INSTANTIATE_TEST_SUITE_P(Version1_1, FrozenReport, testing::Values("waits", "windows"));
INSTANTIATE_TEST_SUITE_P(Version1_2, FrozenReport,
                         testing::Values("operators", "native", "graph", "live", "collectives"));

TEST(Frozen, Version1_1KeepsItsEventRecordsOverheadsAndWindows) {
  const Report waits = read_report(testdata("frozen/waits.kerf"));
  ASSERT_EQ(waits.syncs.size(), 11);
  const SyncSite& site = waits.syncs.site(0);
  EXPECT_EQ(awaited_record(site, waits.syncs[0].correlation), 4);
  EXPECT_EQ(std::pair(waits.streams[site.stream].number, waits.streams[site.event_stream].number),
            std::pair(uint64_t{14}, uint64_t{13}));
  ASSERT_EQ(waits.overheads.size(), 8);
  EXPECT_EQ(waits.overheads.site(7).kind, OverheadKind::lazy_loading);
  EXPECT_EQ(waits.overheads[7].duration_ns, 90'903);

  const Report windows = read_report(testdata("frozen/windows.kerf"));
  ASSERT_EQ(windows.unrecorded.size(), 4);
  EXPECT_EQ(windows.unrecorded[0].duration_ns, 883'582'325);
}

template <class Site, class Test>
size_t count_events(const EventTable<Site>& table, const Test& test) {
  size_t count = 0;
  for (const Event<Site> event : table) count += test(table.site(event)) ? 1 : 0;
  return count;
}

TEST(Frozen, Version1_2KeepsItsStacksAndOperators) {
  const auto has_stack = [](const auto& site) { return site.stack.valid(); };
  const Report operators = read_report(testdata("frozen/operators.kerf"));
  EXPECT_EQ(operators.frames.size(), 2878);
  EXPECT_EQ(operators.stacks.size(), 458);
  EXPECT_EQ(count_events(operators.calls, has_stack), 14'152);
  EXPECT_EQ(count_events(operators.ranges, has_stack), 3215);
  EXPECT_EQ(count_events(operators.ranges, [](const RangeSite& site) { return !site.shapes.empty(); }), 13'134);

  const Report native = read_report(testdata("frozen/native.kerf"));
  EXPECT_EQ(count_events(native.calls, has_stack), 8909);
  EXPECT_TRUE(std::ranges::any_of(native.frames, [&native](const Frame& frame) {
    return frame.line == 37 && native.strings[frame.function] == "main" &&
           native.strings[frame.file].ends_with("host_faults.cu");
  }));

  const Report graph = read_report(testdata("frozen/graph.kerf"));
  EXPECT_EQ(count_events(graph.kernels, [](const KernelSite& site) { return site.graph_stack.valid(); }), 5760);
}

TEST(Frozen, Version1_2KeepsItsCollectivesAndLiveSamples) {
  const Report report = read_report(testdata("frozen/collectives.kerf"));
  std::vector<uint64_t> bytes;
  for (const Event<KernelSite> kernel : report.kernels) {
    const KernelSite& site = report.kernels.site(kernel);
    if (report.strings[site.collective] != "allreduce") continue;
    EXPECT_EQ(report.strings[site.group], "fb157701afc9750b");
    EXPECT_EQ(site.group_size, 1U);
    bytes.push_back(*site.collective_bytes);
  }
  EXPECT_THAT(bytes, testing::ElementsAre(4000, 600, 28));

  const Report live = read_report(testdata("frozen/live.kerf"));
  size_t samples = 0;
  for (const Series& series : live.series) samples += series.samples.size();
  EXPECT_EQ(samples, 37'936);
}

TEST(Frozen, ANewerMajorVersionIsRefusedByName) {
  const Scratch scratch;
  const std::string input = testdata("frozen/newer-major.kerf");
  for (const std::vector<std::string>& command : {std::vector{tool("kerf-analyze"), input},
                                                  {tool("kerf-diff"), input, input},
                                                  {tool("kerf-convert"), input, "-o", scratch / "out.json"}}) {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 2) << command[0];
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("format version 200.0"), HasSubstr("Upgrade"))) << command[0];
  }
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

}  // namespace
}  // namespace kerf::test
