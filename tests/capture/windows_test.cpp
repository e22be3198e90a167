// Recording in windows.
#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "capture/session/schedule.h"
#include "capture/session/switch_guard.h"
#include "capture/trace/paused_calls.h"
#include "tests/capture/harness/capturing.h"

namespace kerf::test {
namespace {

using testing::ElementsAre;
using Windows = Capturing;

// When it opens and closes, for a process that starts CUDA at `begin_ns`, following the schedule's own next change.
std::vector<int64_t> changes(int64_t begin_ns, size_t count) {
  const capture::Settings settings{.duration_ns = 20, .period_ns = 100};
  capture::Schedule schedule(settings, 1000);
  schedule.set_cuda_started();
  std::vector<int64_t> times;
  for (int64_t now_ns = begin_ns; times.size() < count; now_ns = schedule.next_change_ns()) {
    if (schedule.update(now_ns) == (times.size() % 2 == 0)) times.push_back(now_ns);
  }
  return times;
}

TEST(Schedule, ProcessesThatStartAtDifferentTimesShareTheirLaterWindows) {
  EXPECT_THAT(changes(900, 5), ElementsAre(1000, 1020, 1100, 1120, 1200));
  EXPECT_THAT(changes(1033, 5), ElementsAre(1033, 1053, 1100, 1120, 1200));
  EXPECT_THAT(changes(1090, 3), ElementsAre(1090, 1110, 1200));
}

TEST(SwitchGuard, NoSwitchOverlapsAGuardedCall) {
  capture::SwitchGuard guard;
  std::atomic<int> inside = 0;
  std::atomic<int> calls = 0;
  const std::jthread caller([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++calls) {
      guard.enter();
      guard.enter();
      ++inside;
      guard.leave();
      std::this_thread::yield();
      --inside;
      guard.leave();
    }
  });
  for (int switches = 0; switches < 50 || calls < 50; std::this_thread::yield()) {
    if (!guard.begin_switch()) continue;
    std::this_thread::yield();
    EXPECT_EQ(inside, 0);
    guard.end_switch();
    ++switches;
  }
  guard.enter();
  EXPECT_FALSE(guard.begin_switch());
  guard.leave();
}

TEST(PausedCalls, AreToldFromOthersWhileCorrelationsWrap) {
  std::mt19937 random(3);
  capture::PausedCalls launches;
  std::vector<std::pair<uint32_t, bool>> recent;
  uint32_t correlation = 0;
  for (int stretch = 0; stretch < 300; ++stretch) {
    if (recent.size() > 20) recent.erase(recent.begin(), recent.end() - 20);
    // Some are longer than all the numbers.
    for (uint32_t left = random() % 10 == 0 ? 10'000 : 1 + random() % 5; left > 0; --left) {
      correlation += 1 + random() % 1'000'000;
      launches.note(correlation, stretch % 2 == 1);
      recent.emplace_back(correlation, stretch % 2 == 1);
    }
    for (size_t i = recent.size() - std::min<size_t>(recent.size(), 20); i < recent.size(); ++i) {
      ASSERT_EQ(launches.contains(recent[i].first), recent[i].second) << stretch;
    }
  }
}

TEST_F(Windows, RecurAndTheTimeBetweenThemIsMarked) {
  const Report report =
      capture("tick 1 sleep 1700 tick 20 sleep 1500 tick 300 sleep 1500 tick 4000 sync", "--every 3 --duration 1.2")
          .report;
  EXPECT_EQ(launches(report), (Counts{{"tick", 301}}));
  ASSERT_EQ(report.unrecorded.size(), 2);  // the second is the last window's edge
  EXPECT_GT(report.unrecorded[0].start_ns, report.kernels[0].end_ns());
  EXPECT_LT(report.unrecorded[0].end_ns(), report.kernels[1].start_ns);
  EXPECT_GT(report.unrecorded[0].duration_ns, 1e9);
}

TEST_F(Windows, KindsThatAreUnsafeToDisableStayOnAndAreFiltered) {
  const std::string actions =
      "node instantiate tick 1 graph 1 push on tick 20 graph 2 pop tick 300 graph 4 push on "
      "tick 4000 graph 8 pop tick 5 graph 16 sync";
  const Captured early = capture(actions, "--capture-range on", "FAKE_CUPTI_VERSION=130000");
  EXPECT_EQ(std::pair(early.status, launches(early.report)), std::pair(0, Counts{{"tick", 4030}}));
  const Captured twelve = capture(actions, "--capture-range on", "FAKE_CUPTI_VERSION=24 FAKE_DISABLING_DEADLOCKS=1");
  EXPECT_EQ(std::pair(twelve.status, launches(twelve.report)), std::pair(0, Counts{{"tick", 4030}}));
  const Captured whole = capture(actions, "--capture-range on --graphs whole");
  EXPECT_EQ(std::pair(whole.status, launches(whole.report)),
            std::pair(0, Counts{{"tick", 4020}, {"CUDA graph 2", 10}}));
  EXPECT_THAT(twelve.err, testing::HasSubstr("cannot be paused safely"));
  EXPECT_THAT(whole.err, testing::Not(testing::HasSubstr("cannot be paused safely")));
  for (const Captured* run : {&early, &twelve, &whole}) {
    EXPECT_EQ(calls(run->report), (Counts{{"cudaLaunchKernel", 4020}, {"cudaGraphLaunch", 10}}));
  }
}

}  // namespace
}  // namespace kerf::test
