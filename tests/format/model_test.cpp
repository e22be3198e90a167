#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "format/reader.h"
#include "format/writer.h"
#include "tests/format/random_report.h"
#include "tests/support/paths.h"

namespace kerf {
namespace {

using test::facts;
using test::random_report;
using testing::HasSubstr;

Report one_kernel(uint64_t uid, const Clock& clock, int64_t start_ns, const std::string& uuid = "GPU-a") {
  ReportBuilder builder;
  const RecordingId recording = builder.recording({.uid = uid, .host = clock.name, .clock = clock, .ended = true});
  const StreamId stream = builder.stream({recording, builder.device({recording, 0, uuid})});
  builder.add(builder.site(KernelSite{builder.string("k"), stream}), start_ns, 10);
  return builder.finish();
}

TEST(EventRows, SortMatchesAStableSortOnRunsOfAnyShape) {
  std::mt19937 random(3);
  for (int round = 0; round < 60; ++round) {
    EventTable<CallSite> table;
    std::vector<Event<CallSite>> expected;
    int64_t now = 0;
    const uint32_t run_length = 1 + random() % 600;
    for (uint32_t i = 0, count = random() % 3000; i < count; ++i) {
      now += random() % run_length == 0 ? -static_cast<int64_t>(random() % 900) : static_cast<int64_t>(random() % 3);
      expected.push_back({now, static_cast<int64_t>(random() % 3) << 30, i, Id<CallSite>(0)});
      table.append(now, expected.back().duration_ns, i, 0);
    }
    table.sort();
    std::ranges::stable_sort(expected, {}, [](const auto& e) { return std::pair(e.start_ns, -e.duration_ns); });
    ASSERT_TRUE(std::ranges::equal(table, expected)) << "round " << round;
  }
}

TEST(RoundTrip, KeepsEveryField) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const Report report = random_report(seed, 1 + seed % 3, size_t{seed} * 40);
    const Report read = parse_report(serialize_report(report));
    ASSERT_EQ(facts(read), facts(report)) << "seed " << seed;
    ASSERT_TRUE(read.diagnostics.empty());
  }
}

TEST(RoundTrip, SpansChunksAndStreams) {
  const Report report = random_report(1, 1, 70'000);
  const test::Scratch scratch;
  write_report(report, scratch / "a.kerf", OutputFile::Existing::refuse);

  std::string copy;
  ReportWriter writer([&copy](std::string_view chunk) { copy += chunk; });
  size_t largest = 0;
  ReportBuilder builder(
      [&](const Report& part) {
        largest = std::max(largest, part.event_count());
        writer.write(part);
      },
      9000);
  read_into(scratch / "a.kerf", builder);
  const Report rest = builder.finish();
  writer.end(rest);
  EXPECT_EQ(largest, 9000);
  EXPECT_EQ(rest.event_count(), 0);
  EXPECT_TRUE(facts(parse_report(copy)) == facts(report));
}

TEST(RoundTrip, KeepsDiagnosticsAndIntegrity) {
  const std::string whole = serialize_report(random_report(2, 1, 50));
  const Report cut = parse_report(whole.substr(0, whole.size() - 5));
  const Report again = parse_report(serialize_report(cut));
  EXPECT_EQ(again.integrity(), Integrity::truncated);
  EXPECT_EQ(again.diagnostics, cut.diagnostics);
}

TEST(Merging, AlignsHostsByWallClockAndOneHostExactly) {
  const Report merged = parse_report(serialize_report(one_kernel(1, {"a", 1000, 3}, 50)) +
                                     serialize_report(one_kernel(2, {"a", 1007, 3}, 60)) +
                                     serialize_report(one_kernel(3, {"b", 5000, 4}, 70, "GPU-b")) +
                                     serialize_report(one_kernel(4, {"b", 5009, 4}, 80, "GPU-b")));
  std::vector<int64_t> starts;
  for (const auto kernel : merged.kernels) starts.push_back(kernel.start_ns);
  EXPECT_THAT(starts, testing::ElementsAre(50, 60, 4070, 4080));
  EXPECT_EQ(merged.devices.size(), 2);
  ASSERT_EQ(merged.diagnostics.size(), 1);
  EXPECT_THAT(merged.diagnostics[0].message, HasSubstr("up to 7 ns"));
  EXPECT_EQ(facts(parse_report(serialize_report(merged))), facts(merged));
}

TEST(Merging, WarnsOfClocksWithNoTie) {
  ReportBuilder builder;
  builder.append(one_kernel(1, {"a", 1000}, 50));
  builder.append(one_kernel(2, {}, 60));
  const Report merged = builder.finish();
  ASSERT_EQ(merged.diagnostics.size(), 1);
  EXPECT_EQ(merged.diagnostics[0].code, "clocks-unrelated");
}

TEST(Merging, AFirstRecordingWithNoTieLeavesTheOthersAligned) {
  const Report merged =
      parse_report(serialize_report(one_kernel(1, {}, 10)) + serialize_report(one_kernel(2, {"a", 1000, 3}, 50)) +
                   serialize_report(one_kernel(3, {"b", 5000, 4}, 70, "GPU-b")));
  EXPECT_EQ(merged.kernels[2].start_ns - merged.kernels[1].start_ns, 4020);
  EXPECT_EQ(facts(parse_report(serialize_report(merged))), facts(merged));
}

TEST(Builder, RefusesImpossibleTimes) {
  EXPECT_THROW(one_kernel(1, {}, INT64_MAX), Error);
  ReportBuilder builder;
  EXPECT_THROW(builder.add(Id<CallSite>(0), 0, -1), Error);
}

TEST(Builder, TurnsValuesThatAreNoNumbersIntoMissingOnes) {
  ReportBuilder builder;
  const MetricId metric = builder.metric({"m"});
  builder.add(KernelProfile{.values = {{metric, Collection::no_replay, NAN}}});
  const Report report = builder.finish();
  EXPECT_TRUE(report.profiles.at(0).values.empty());
  EXPECT_EQ(report.profiles.at(0).missing.at(0).metric, metric);
}

}  // namespace
}  // namespace kerf
