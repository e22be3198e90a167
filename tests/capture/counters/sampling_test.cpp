#include <gmock/gmock.h>

#include "capture/counters/plan/burst_schedule.h"
#include "capture/counters/plan/gauges.h"
#include "capture/counters/plan/timed_launches.h"
#include "capture/system/host.h"
#include "tests/capture/harness/real_cupti.h"

namespace kerf::capture {
namespace {

using Need = BurstSchedule::Need;
using system::kSecondNs;
using Gauges = test::WithCounterApi;

TEST(BurstSchedule, ALaunchWaitsOnceIfItRecursUnsampled) {
  BurstSchedule schedule;
  std::vector<Need> needs(10);
  for (Need& need : needs) need = schedule.on_launch(1, false, 0);
  using enum Need;
  EXPECT_THAT(needs, testing::ElementsAre(none, none, soon, soon, soon, soon, soon, now, soon, soon));
  for (int i = 0; i < 20; ++i) EXPECT_NE(schedule.on_launch(2, i == 4, 0), now);
  schedule.on_wait(kSecondNs);
  for (int i = 0; i < 20; ++i) EXPECT_NE(schedule.on_launch(3, false, 0), now);
}

TEST(BurstSchedule, ADayHasFewBurstsAndANewKernelGetsOne) {
  BurstSchedule schedule;
  constexpr int64_t kDayNs = 86'400 * kSecondNs;
  for (int64_t now_ns = 1; now_ns < kDayNs; now_ns += kSecondNs) {
    if (schedule.on_launch(1, false, now_ns) == Need::none) continue;
    schedule.on_burst(now_ns);
    schedule.on_launch(1, true, now_ns);
  }
  EXPECT_THAT(schedule.bursts(), testing::AllOf(testing::Gt(50), testing::Lt(200)));
  for (int i = 0; i < 2; ++i) schedule.on_launch(2, false, kDayNs);
  EXPECT_EQ(schedule.on_launch(2, false, kDayNs), Need::soon);
}

TEST(BurstSchedule, LongWorkGetsCoarseBurstsEverMoreRarely) {
  BurstSchedule schedule;
  std::string grains;
  for (int i = 0; i < 26; ++i) {
    const bool is_fine = schedule.on_burst(0) == Grain::fine;
    if (is_fine) schedule.on_long_work();
    grains += is_fine ? 'f' : 'C';
  }
  EXPECT_EQ(grains, "fCCCfffCCCffffffffffffCCCf");
}

TEST(BurstSchedule, AWaitingLaunchGoesAheadOfCoarseBursts) {
  BurstSchedule schedule;
  schedule.on_burst(0);
  EXPECT_FALSE(schedule.owes_coarse_burst());
  schedule.on_long_work();
  while (schedule.on_launch(1, false, 0) != Need::now) continue;
  EXPECT_EQ(schedule.on_burst(0), Grain::fine);
  EXPECT_TRUE(schedule.owes_coarse_burst());
  EXPECT_EQ(schedule.on_burst(0), Grain::coarse);
}

TEST(BurstSchedule, LongWorkIsActivityWithoutADip) {
  EXPECT_FALSE(has_long_work(std::vector(1000, 0.0)));
  for (const double level : {0.75, 97.0}) {  // one block, and a full GPU
    std::vector sm_active(1000, level);
    sm_active[300] = level / 2;
    EXPECT_TRUE(has_long_work(sm_active));
    sm_active[650] = level / 2;
    EXPECT_FALSE(has_long_work(sm_active));
  }
}

TEST(TimedLaunches, AreThoseOfATunerAndNotOfATimedStep) {
  TimedLaunches timed;
  const auto spared = [&timed](int launches) {
    int count = 0;
    timed.on_timestamp();
    for (int i = 0; i < launches; ++i) count += timed.on_launch() ? 1 : 0;
    timed.on_timestamp();
    timed.on_wait();
    return count;
  };
  EXPECT_FALSE(timed.on_launch());
  EXPECT_THAT((std::array{spared(10), spared(1), spared(500), spared(500), spared(1), spared(1)}),
              testing::ElementsAre(10, 1, 16, 0, 0, 1));
  EXPECT_FALSE(timed.on_launch());
}

TEST_F(Gauges, HopperSamplesThemAllAndOtherChipsTheMostImportant) {
  EXPECT_EQ(choose_gauges(test::real_cupti(), "GH100", live_gauges()).series.size(), live_gauges().size());
  for (const char* chip : {"GH100", "GA100", "GA102", "AD102"}) {
    std::vector<std::string> names;
    for (const Metric& series : choose_gauges(test::real_cupti(), chip, live_gauges()).series)
      names.push_back(series.name);
    EXPECT_THAT(names, testing::IsSupersetOf({live_metric::kDramRead, live_metric::kDramWrite,
                                              live_metric::kTensorActive, live_metric::kInstructions}))
        << chip;
    EXPECT_EQ(choose_gauges(test::real_cupti(), chip, utilization_gauges()).series.size(), 3) << chip;
  }
}

}  // namespace
}  // namespace kerf::capture
