// The shipped launcher and library on a GPU that gives no counters.
#include <cupti_result.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "capture/system/linux/host_lock.h"
#include "tests/capture/harness/capturing.h"

namespace kerf::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using NoCounters = Capturing;

TEST_F(NoCounters, TheTraceLandsWithTheCauseAndTheRemedy) {
  for (const auto& [error, remedy] : {std::pair{CUPTI_ERROR_INSUFFICIENT_PRIVILEGES, "RestrictProfilingToAdminUsers=0"},
                                      std::pair{CUPTI_ERROR_HARDWARE_BUSY, "dcgmi profile --pause"}}) {
    for (const auto& [options, code] : {std::pair{"--set basic", "counters-unavailable"},
                                        std::pair{"--set full --replay none", "counters-unavailable"},
                                        std::pair{"--set basic --replay application", "counters-unavailable"},
                                        std::pair{"--utilization", "no-utilization"}}) {
      SCOPED_TRACE(options);
      const Captured run =
          capture("tick 100 sync", std::string("--force ") + options, "FAKE_COUNTER_ERROR=" + std::to_string(error));
      EXPECT_EQ(run.status, 0);
      EXPECT_THAT(run.err, HasSubstr(remedy));
      EXPECT_EQ(run.report.integrity(), Integrity::complete);
      EXPECT_EQ(launches(run.report), (Counts{{"tick", 100}}));
      EXPECT_THAT(diagnostic_codes(run.report), ElementsAre(code));
    }
  }
}

TEST(HostLock, HasOneHolderWhomOthersCanName) {
  const std::string name = "test " + std::to_string(getpid());
  capture::system::HostLock first(name);
  capture::system::HostLock second(name);
  ASSERT_TRUE(first.try_lock());
  EXPECT_TRUE(first.try_lock() && capture::system::HostLock(name + " other").try_lock());
  EXPECT_FALSE(second.try_lock());
  EXPECT_EQ(second.holder(), getpid());
  first.unlock();
  EXPECT_EQ(second.holder(), 0);
  EXPECT_TRUE(second.try_lock());
}

// GPU 1, so that the tests beside this one, which use GPU 0, are not kept waiting.
TEST_F(NoCounters, TheProcessThatHoldsThemIsNamed) {
  capture::system::HostLock lock("kerf counters GPU-a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1");
  ASSERT_TRUE(lock.try_lock());
  const Captured run = capture("device 1 tick 100 sync", "--utilization");
  EXPECT_EQ(std::pair(run.status, launches(run.report)), std::pair(0, Counts{{"tick", 100}}));
  EXPECT_THAT(run.err, HasSubstr("process " + std::to_string(getpid()) + " (counters_test), which Kerf is also"));
}

TEST_F(NoCounters, ACuptiThatMaySampleTheWrongGpuSamplesNone) {
  EXPECT_THAT(capture("tick 1 sync", "--utilization", "FAKE_CUPTI_VERSION=24").err, HasSubstr("name 12.8 or later"));
}

TEST_F(NoCounters, AFilterThatMatchesNothingIsPointedOut) {
  EXPECT_THAT(diagnostic_codes(capture("tick 3 sync", "--set basic --kernel tock").report),
              ElementsAre("nothing-profiled"));
}

}  // namespace
}  // namespace kerf::test
