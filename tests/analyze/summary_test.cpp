// Statistics, unions and the one-pass summary, against the slow and obvious way.
#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "analyze/batch/background_summarizer.h"
#include "analyze/render/render.h"
#include "analyze/summary/nearly_sorted.h"
#include "tests/analyze/program.h"

namespace kerf::test {
namespace {

TEST(Durations, AreExactForFewAndCloseForMany) {
  std::mt19937 random(1);
  for (const size_t count : {size_t{1}, size_t{2}, size_t{101}, Durations::kExactCount, Durations::kExactCount * 5}) {
    Durations durations;
    std::vector<int64_t> all;
    for (size_t i = 0; i < count; ++i) durations.add(all.emplace_back((1 + random() % 5000) << random() % 24));
    std::ranges::sort(all);
    const DurationStats stats = *durations.stats();
    const double slack = count <= Durations::kExactCount ? 0 : 0.002;
    const auto median = static_cast<double>(std::midpoint(all[(count - 1) / 2], all[count / 2]));
    const auto p95 = static_cast<double>(all[(count * 95 + 99) / 100 - 1]);
    EXPECT_NEAR(stats.median_ns, median, slack * median) << count;
    EXPECT_NEAR(stats.p95_ns, p95, slack * p95) << count;
    EXPECT_EQ(stats.min_ns, all.front());
    EXPECT_EQ(stats.max_ns, all.back());
    EXPECT_EQ(stats.total_ns, std::accumulate(all.begin(), all.end(), int64_t{0}));
  }
  EXPECT_FALSE(Durations().stats());
}

TEST(Durations, MergedPartsGiveWhatTheWholeDoes) {
  std::mt19937 random(2);
  for (const size_t count : {size_t{50}, Durations::kExactCount + 1, Durations::kExactCount * 4}) {
    Durations whole;
    Durations parts[3];
    for (size_t i = 0; i < count; ++i) {
      const int64_t duration_ns = random() % 100'000 << (i % 9 == 0 ? 20 : 0);
      whole.add(duration_ns);
      parts[random() % 8 % 5 % 3].add(duration_ns);
    }
    Durations merged;
    for (const Durations& part : parts) merged.add(part);
    EXPECT_EQ(merged.stats(), whole.stats()) << count;
  }
}

TEST(Copies, HaveNoTotalWithoutADuration) {
  ReportBuilder builder;
  const StreamId stream = builder.stream({builder.recording({.uid = 1})});
  builder.add(builder.site(CopySite{.bytes = 1024, .stream = stream, .timing = Timing::untimed}), 0, 0);
  EXPECT_EQ(summarize(builder.finish()).copies.at(0).total_ns, std::nullopt);
}

TEST(Unions, MatchCountingEveryNanosecond) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    std::vector<TimeSpan> spans;
    std::vector<bool> covered(5100);
    StreamingUnion streaming(1 + seed * 7);
    repeat(400, [&] {
      const auto start = static_cast<int64_t>(random() % 5000);
      const TimeSpan span = spans.emplace_back(TimeSpan{start, start + static_cast<int64_t>(random() % (2 + seed))});
      std::fill(covered.begin() + span.start_ns, covered.begin() + span.end_ns, true);
      streaming.add(span);
    });
    EXPECT_EQ(streaming.total().busy_ns(), std::ranges::count(covered, true));
    sort_nearly_sorted(spans.begin(), spans.end(), [](TimeSpan a, TimeSpan b) { return a.start_ns < b.start_ns; });
    ASSERT_TRUE(std::ranges::is_sorted(spans, {}, &TimeSpan::start_ns));
    PackedIntervals packed;
    for (const TimeSpan span : spans) packed.add(span);
    repeat(50, [&] {
      const auto from = static_cast<int64_t>(random() % 2500);
      const int64_t to = from + static_cast<int64_t>(random() % 2500);
      EXPECT_EQ(packed.covered_ns({from, to}), std::count(covered.begin() + from, covered.begin() + to, true));
    });
  }
}

TEST(BoundedUnion, GivesTheExactLengthOrSaysThatItCannot) {
  size_t exact_count = 0;
  for (uint32_t seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    StreamingUnion bounded(4, 2 + seed % 7);
    StreamingUnion whole;
    for (int64_t i = 0; i < 300; ++i) {
      const auto start_ns = 10 * i - static_cast<int64_t>(random() % (1 + seed));
      const TimeSpan interval{start_ns, start_ns + static_cast<int64_t>(random() % (i % 50 == 0 ? 300 : 12))};
      bounded.add(interval);
      whole.add(interval);
    }
    if (!bounded.exact()) continue;
    ++exact_count;
    EXPECT_EQ(bounded.total().busy_ns(), whole.total().busy_ns()) << seed;
  }
  EXPECT_GT(exact_count, 50);
  EXPECT_LT(exact_count, 200);
}

TEST(Unions, HoldGapsAndLengthsOfAnySize) {
  PackedIntervals packed;
  int64_t end_ns = -kMaxTimeNs;
  int64_t covered_ns = 0;
  for (int bits = 0; bits < 60; ++bits) {
    const int64_t size = int64_t{1} << bits;
    packed.add({end_ns + size, end_ns + size + size / 32});
    end_ns += size + size / 32;
    covered_ns += size / 32;
    EXPECT_EQ(packed.covered_ns(kAllTime), covered_ns) << bits;
  }
}

TEST(Summary, BusyTimeIsAUnionAndKernelTimeASum) {
  const Totals totals = summarize(record([](Program& p) {
                          p.launch("a", 100 * kUs);  // from 5 to 105 us
                          p.stream = 2;
                          p.launch("b", 100 * kUs);  // from 10 to 110
                          p.now_ns = 195 * kUs;
                          p.launch("a", 10 * kUs);  // from 200 to 210
                        })).totals;
  EXPECT_EQ(totals.kernel_launches, 3);
  EXPECT_EQ(totals.kernel_time_ns, 210 * kUs);
  EXPECT_EQ(totals.gpu_busy_ns, 115 * kUs);
  EXPECT_EQ(totals.gpu_span_ns, 205 * kUs);
}

TEST(Summary, ADisturbedLaunchCountsAtTheMeanOfTheOthers) {
  const Summary summary = summarize(record([](Program& p) {
    repeat(3, [&] { p.launch("k", 10 * kUs); });
    p.timing = Timing::disturbed;
    p.launch_ns = 500 * kMs;
    p.launch("k", 40 * kUs);
  }));
  const KernelSummary& kernel = *summary.kernels.find("k");
  EXPECT_EQ(kernel.total_ns, 40 * kUs);
  EXPECT_EQ(kernel.durations->max_ns, 10 * kUs);
  EXPECT_EQ(summary.paused_ns, 500 * kMs);
  EXPECT_EQ(summary.calls.at(0).durations.total_ns, 15 * kUs);
}

TEST(Summary, UntimedKernelsHaveNoTimeRatherThanZero) {
  const Totals totals = summarize(record([](Program& p) {
                          p.timing = Timing::untimed;
                          p.launch("k", 0);
                        })).totals;
  EXPECT_EQ(totals.kernel_launches, 1);
  EXPECT_FALSE(totals.kernel_time_ns);
  EXPECT_FALSE(totals.gpu_busy_ns);
}

TEST(Summary, StreamingGivesWhatLoadingDoes) {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    const Report report = random_program(seed);
    Summarizer summarizer;
    ReportBuilder builder([&](const Report& batch) { summarizer.add(batch); }, 17);
    builder.append(report);
    const Summary streamed = summarizer.finish(builder.finish());
    const Summary loaded = summarize(report);
    EXPECT_EQ(streamed.totals.gpu_busy_ns, loaded.totals.gpu_busy_ns);
    EXPECT_EQ(streamed.totals.gpu_span_ns, loaded.totals.gpu_span_ns);
    ASSERT_EQ(streamed.kernels.rows.size(), loaded.kernels.rows.size());
    for (const KernelSummary& kernel : loaded.kernels.rows) {
      EXPECT_EQ(streamed.kernels.find(kernel.name)->durations, kernel.durations);
    }
  }
}

std::optional<Summary> summarize_in_background(const std::function<void(ReportBuilder&)>& fill, StreamingUnion busy) {
  BackgroundSummarizer summarizer(std::move(busy));
  bool exact = true;
  ReportBuilder builder([&](const Report& batch) { exact = summarizer.add(batch); }, 17);
  fill(builder);
  std::optional<Summary> summary = summarizer.finish(builder.finish());
  EXPECT_TRUE(exact || !summary);
  return summary;
}

TEST(Summary, InTheBackgroundIsTheSame) {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    const Report report = random_program(seed);
    const auto json = [&](Summary summary) {
      Batch batch;
      batch.reports.push_back({"run.kerf", {}, analyze_summary(std::move(summary), report, {})});
      return render_json(batch);
    };
    const auto fill = [&](ReportBuilder& builder) { builder.append(report); };
    Summarizer at_once;
    at_once.add(report);
    EXPECT_EQ(json(summarize_in_background(fill, StreamingUnion()).value()), json(at_once.finish(report))) << seed;
  }
}

TEST(Summary, InTheBackgroundFollowsNewKernelsStreamsAndThreads) {
  const auto fill = [](ReportBuilder& builder) {
    Program program(builder);
    for (uint32_t i = 1; i <= 100; ++i) {
      program.stream = program.thread = i;
      program.launch("kernel" + std::to_string(i), i * kUs);
      program.call("call" + std::to_string(i), kMs);
    }
  };
  const Summary summary = summarize_in_background(fill, StreamingUnion()).value();
  ASSERT_EQ(summary.kernels.rows.size(), 100);
  for (uint32_t i = 1; i <= 100; ++i) EXPECT_EQ(summary.kernels.find("kernel" + std::to_string(i))->total_ns, i * kUs);
  EXPECT_EQ(summary.calls.size(), 101);
  EXPECT_EQ(summary.totals.gpu_busy_ns, 5050 * kUs);
}

TEST(Summary, InTheBackgroundGivesNothingAfterWorkThatCameTooLate) {
  for (const int launches_after : {0, 100}) {
    for (const bool late : {false, true}) {
      const auto fill = [&](ReportBuilder& builder) {
        Program program(builder);
        repeat(200, [&] { program.launch("early", kUs); });
        if (late) program.now_ns = 0;
        program.stream = 2;
        repeat(1 + launches_after, [&] { program.launch("last", kUs); });
      };
      EXPECT_EQ(summarize_in_background(fill, StreamingUnion(4, 4)).has_value(), !late) << launches_after;
    }
  }
}

TEST(Summary, ReportsLargeEnoughForASecondThreadHaveTheirKnownTotals) {
  constexpr int kSteps = 30;
  constexpr int kLaunches = 10'000;
  const Report report = record([](Program& program) {
    repeat(kSteps, [&] { program.range("step", [&] { repeat(kLaunches, [&] { program.launch("k", kUs); }); }); });
  });
  BackgroundSummarizer summarizer(StreamingUnion::bounded());
  ReportBuilder builder([&](const Report& batch) { EXPECT_TRUE(summarizer.add(batch)); },
                        BackgroundSummarizer::kBatchEvents);
  builder.append(report);
  const Analysis analysis = analyze(report);
  for (const Totals& totals : {summarizer.finish(builder.finish()).value().totals, analysis.summary.totals}) {
    EXPECT_EQ(totals.kernel_launches, kSteps * kLaunches);
    EXPECT_EQ(totals.gpu_busy_ns, kUs * kSteps * kLaunches);
  }
  ASSERT_EQ(analysis.timeline->steady_split.size(), 1);
  const auto steady_steps = static_cast<int64_t>(kSteps - analysis.timeline->steps.at(0).warm_up_count);
  EXPECT_EQ(analysis.timeline->steady_split[0].busy_ns, kUs * steady_steps * kLaunches);
}

}  // namespace
}  // namespace kerf::test
