// Sampled counters, from a simulated GPU whose kernels' counts are known.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "analyze/analysis.h"
#include "analyze/kernel/live/sharing.h"
#include "analyze/load/filter.h"
#include "analyze/tables/tables.h"
#include "format/model/builder.h"

namespace kerf {
namespace {

using testing::HasSubstr;

constexpr int64_t kIntervalNs = 2048;
constexpr double kPeakBytesPerNs = 3000;
constexpr uint32_t kGrid = 10'000;

struct Made {
  std::string name;
  int64_t duration_ns = 0;
  double read_bytes = 0;
  double threads = 32;   // per instruction
  double issue = 0.1;    // of the slots
  double skew = 1;       // by a share s of its time, it has done s to this power of its work
  uint64_t stream = 1;   // another's kernel starts together with the one before it
  bool recorded = true;  // false for another process's
};

Report simulate(const std::vector<Made>& round, int rounds, uint32_t seed = 1, int64_t gap_ns = 600) {
  ReportBuilder builder;
  const RecordingId recording =
      builder.recording({.producer = "synthetic", .coverage = {.kernels = true}, .ended = true});
  const DeviceId device = builder.device({.recording = recording,
                                          .compute_major = 9,
                                          .compute_minor = 0,
                                          .sm_count = 132,
                                          .memory_bytes_per_s = static_cast<uint64_t>(kPeakBytesPerNs * 1e9)});
  std::mt19937 random(seed);
  std::vector<LiveAmounts> samples;
  int64_t now_ns = 5000;
  int64_t start_ns = 0;
  for (int i = 0; i < rounds; ++i) {
    for (const Made& made : round) {
      if (made.stream == 1) start_ns = now_ns + gap_ns + static_cast<int64_t>(random() % 200);
      now_ns = std::max(now_ns, start_ns + made.duration_ns);
      const KernelSite site = {.name = builder.string(made.name),
                               .stream = builder.stream({recording, device, 0, made.stream}),
                               .grid = {kGrid, 1, 1},
                               .block = {256, 1, 1}};
      if (made.recorded) builder.add(builder.site(site), start_ns, made.duration_ns);
      samples.resize(now_ns / kIntervalNs + 2);
      const auto duration = static_cast<double>(made.duration_ns);
      const auto elapsed = [&](int64_t sample) {
        return std::clamp(static_cast<double>(sample * kIntervalNs - start_ns) / duration, 0.0, 1.0);
      };
      for (int64_t s = start_ns / kIntervalNs; s <= now_ns / kIntervalNs; ++s) {
        const double work = std::pow(elapsed(s + 1), made.skew) - std::pow(elapsed(s), made.skew);
        const double active_ns = (elapsed(s + 1) - elapsed(s)) * duration;
        const double instructions = work * made.issue * 4 * 132 * duration;
        using namespace live_metric;
        for (const auto& [metric, amount] : {std::pair(kSmActive, 100 * active_ns / kIntervalNs),
                                             {kActiveCycles, 132 * active_ns},
                                             {kWarpsActive, 50 * active_ns / kIntervalNs},
                                             {kBlocks, work * kGrid},
                                             {kDramRead, work * made.read_bytes},
                                             {kInstructions, instructions},
                                             {kThreadInstructions, instructions * made.threads}}) {
          samples[s][live_index(metric)] += amount;
        }
      }
    }
  }
  const auto add = [&](std::string_view name, const auto& value_of) {
    Series series{recording, device, builder.metric({std::string(name), name.ends_with("_active") ? "%" : ""})};
    for (const LiveAmounts& sample : samples)
      series.samples.push_back({(std::ssize(series.samples) + 1) * kIntervalNs, value_of(sample)});
    builder.add(std::move(series));
  };
  add(live_metric::kInterval, [](const LiveAmounts&) { return static_cast<double>(kIntervalNs); });
  for (const std::string_view name : kLiveMetrics)
    add(name, [name](const LiveAmounts& sample) { return sample[live_index(name)]; });
  return builder.finish();
}

const KernelDetails& kernel(const Analysis& analysis, std::string_view name) {
  const KernelTable& table = analysis.summary.kernels;
  return analysis.details.at(table.rows.id_of(*table.find(name)).index);
}

const std::vector<Made> kLayer = {{"stream", 13'000, 33.5e6}, {"tiny", 1500, 60e3}, {"branchy", 200'000, 1e6, 8, 0.9}};

TEST(Live, AShortKernelDoesNotGetItsNeighboursTraffic) {
  const Analysis analysis = analyze(simulate(kLayer, 60));
  EXPECT_NEAR(kernel(analysis, "stream").live->dram_read_bytes->value, 33.5e6, 0.005 * 33.5e6);
  EXPECT_NEAR(kernel(analysis, "tiny").live->dram_read_bytes->value, 60e3, 30e3);  // by time alone, over 500,000
  EXPECT_EQ(kernel(analysis, "stream").counters->bound, Bound::memory);
  EXPECT_EQ(kernel(analysis, "tiny").counters->bound, Bound::latency);
  EXPECT_THAT(kernel(analysis, "tiny").counters->bound_reason, HasSubstr("no sampled unit"));
  EXPECT_EQ(kernel(analysis, "branchy").counters->bound, Bound::compute);
  EXPECT_NEAR(kernel(analysis, "branchy").live->occupancy->value, 0.5, 0.001);
}

TEST(Live, FeedsTheRules) {
  const std::vector<Finding> findings = analyze(simulate(kLayer, 5)).findings;
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(std::tie(findings[0].rule, findings[0].kernel, findings[0].severity),
            std::tuple("divergence", "branchy", Severity::warning));
}

TEST(Live, TheTruthLiesWithinTheUncertainty) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    std::vector<Made> round;
    for (int i = 0; i < 6; ++i) {
      const auto duration_ns = static_cast<int64_t>(1000 + random() % (i % 2 == 0 ? 3000 : 30'000));
      round.push_back({std::to_string(i), duration_ns, static_cast<double>(duration_ns * (random() % 3) * 1400), 32,
                       0.1, 0.3 + static_cast<double>(random() % 30) / 10});
    }
    const Analysis analysis = analyze(simulate(round, 1 << seed % 6, seed, seed % 2 * 800));
    for (const Made& made : round) {
      const Estimate read = *kernel(analysis, made.name).live->dram_read_bytes;
      EXPECT_LE(std::abs(read.value - made.read_bytes), read.uncertainty + 1)
          << "seed " << seed << ", kernel " << made.name;
    }
  }
}

// Leaves fine bursts of 1 ms until `from_ns`, and one coarse burst after it.
Report with_two_intervals(Report report, int64_t from_ns) {
  constexpr size_t kFinePerCoarse = 16;
  for (Series& series : report.series) {
    const bool is_mean = report.metrics[series.metric].unit == "%";
    std::vector<Sample> kept;
    Sample sum;
    size_t summed = 0;
    for (const Sample& sample : series.samples) {
      if (sample.time_ns < from_ns - 10'000 && sample.time_ns % 1'100'000 < 1'000'000) kept.push_back(sample);
      if (sample.time_ns < from_ns) continue;
      sum = {sample.time_ns, sum.value + sample.value / (is_mean ? kFinePerCoarse : 1)};
      if (++summed % kFinePerCoarse == 0) kept.push_back(std::exchange(sum, {}));
    }
    series.samples = std::move(kept);
  }
  return report;
}

TEST(Live, CoarseBurstsCoverALongKernelAndBlurNoShortOne) {
  std::vector<Made> round = kLayer;
  round.push_back({.name = "long", .duration_ns = 3'000'000, .read_bytes = 8e9, .skew = 3});
  const Analysis analysis = analyze(with_two_intervals(simulate(round, 60), 100'000'000));
  EXPECT_NEAR(kernel(analysis, "long").live->dram_read_bytes->value, 8e9, 0.005 * 8e9);
  const auto first_share = [&round](int rounds) {
    return share_samples(with_two_intervals(simulate(round, rounds), 99'700'000)).launches.at(0).share;
  };
  EXPECT_EQ(first_share(60), first_share(31));  // which ends as the coarse burst begins

  const Analysis coarse = analyze(with_two_intervals(simulate(round, 30), 0));
  const Estimate read = *kernel(coarse, "stream").live->dram_read_bytes;
  EXPECT_LE(std::abs(read.value - 33.5e6), read.uncertainty);
}

TEST(Live, SaysThatAKernelIsTooLong) {
  const Analysis analysis = analyze(with_two_intervals(simulate({{"endless", 70'000'000}}, 3), INT64_MAX));
  EXPECT_THAT(kernel(analysis, "endless").live->absent_reason, HasSubstr("longer than any burst"));
}

TEST(Live, LaunchesOfOneShapeWithUnequalWorkHaveABound) {
  const Analysis analysis =
      analyze(simulate({{"product", 100'000, 1e7, 32, 0.9}, {"product", 500'000, 5e7, 32, 0.9}}, 2));
  EXPECT_EQ(kernel(analysis, "product").counters->bound, Bound::compute);
  EXPECT_NEAR(kernel(analysis, "product").live->dram_read_bytes->value, 3e7, 3e5);
}

TEST(Live, IsWithheldBesideOtherWork) {
  const Analysis analysis =
      analyze(simulate({{"a", 20'000, 1e7}, {.name = "b", .duration_ns = 9000, .stream = 2}, {"c", 20'000, 2e7}}, 9));
  for (const char* name : {"a", "b"}) {
    EXPECT_FALSE(kernel(analysis, name).live->dram_read_bytes);
    EXPECT_THAT(kernel(analysis, name).live->absent_reason, HasSubstr("ran beside it"));
  }
  EXPECT_NEAR(kernel(analysis, "c").live->dram_read_bytes->value, 2e7, 4e5);
}

TEST(Live, IsWithheldWhenAnotherProcessUsesTheGpu) {
  for (const uint64_t stream : {1, 2}) {  // between its kernels, and hidden within them
    const Analysis analysis = analyze(simulate(
        {{"a", 40'000, 1e7}, {.name = "other", .duration_ns = 20'000, .stream = stream, .recorded = false}}, 9));
    EXPECT_THAT(kernel(analysis, "a").live->absent_reason, HasSubstr("another process"));
    EXPECT_EQ(kernel(analysis, "a").counters->bound, Bound::unknown);
  }
}

TEST(Live, AFilterChangesNoValue) {
  const Analysis whole = analyze(simulate(kLayer, 9));
  const Analysis part = analyze(apply_filter(simulate(kLayer, 9), {.kernel = "tiny"}));
  EXPECT_EQ(part.details.at(0).live->dram_read_bytes->value, kernel(whole, "tiny").live->dram_read_bytes->value);
}

TEST(Live, TheRoofsFollowFromTrafficAndTime) {
  const Analysis analysis = analyze(simulate({{"half", 20'000, 10'000 * kPeakBytesPerNs}, {"none", 20'000}}, 30));
  const DataTable table = roofs_table({analysis});
  EXPECT_EQ(text_table(table, {"sampled_share", "memory_roof_share"}).rows.at(0).at(1).text, "25.0%");
}

TEST(Live, ItsTableShowsAnUncertaintyWhereItMatters) {
  const Analysis analysis = analyze(simulate(kLayer, 2, 1, 0));
  const TextTable table = text_table(live_table({analysis}), {"kernel", "dram_read_bytes", "bound"});
  EXPECT_EQ(std::tie(table.rows.at(0)[0].text, table.rows[0][2].text), std::tuple("branchy", "compute"));
  EXPECT_THAT(table.rows.at(2)[1].text, testing::AnyOf(HasSubstr("±"), HasSubstr("<")));
}

TEST(Live, AnySamplesGiveFiniteValuesOrNone) {
  const double odd[] = {0, -1, 1e300, NAN, INFINITY, 1e-300, 5};
  for (uint32_t seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    Report report = simulate(kLayer, 2);
    for (int i = 0; i < 40; ++i) {
      std::vector<Sample>& samples = report.series[random() % report.series.size()].samples;
      Sample& sample = samples[random() % samples.size()];
      sample.value = odd[random() % std::size(odd)];
      if (random() % 40 == 0) sample.time_ns = random() % 2 == 0 ? INT64_MIN : INT64_MAX;
    }
    for (const KernelDetails& details : analyze(report).details) {
      for (const LiveField& field : kLiveFields) {
        const LiveCounters::Value& estimate = (*details.live).*field.value;
        EXPECT_TRUE(!estimate || std::isfinite(estimate->value + estimate->uncertainty)) << seed << field.key;
      }
    }
  }
}

TEST(Utilization, SaysWhatItMissed) {
  ReportBuilder builder;
  const RecordingId recording = builder.recording({.coverage = {.kernels = true}, .ended = true});
  const DeviceId device = builder.device({recording});
  builder.add(builder.site(KernelSite{builder.string("k"), builder.stream({recording, device})}), 0, 1000);
  builder.add(Series{recording,
                     device,
                     builder.metric({std::string(series_metric::kSmUtilization), "%"}),
                     {{100, 0}, {200, 80}, {500, series_metric::kNotSampled}, {800, 40}}});
  const Utilization row = analyze(builder.finish()).timeline->utilization.at(0);
  EXPECT_DOUBLE_EQ(*row.sm, 0.5);
  EXPECT_EQ(std::tuple(row.sampled_ns, row.missed_ns, *row.longest_miss), std::tuple(400, 600, TimeSpan{200, 500}));
}

}  // namespace
}  // namespace kerf
