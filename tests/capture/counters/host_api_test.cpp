// Against the real CUPTI, whose host API needs no GPU.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>

#include "analyze/sections/section.h"
#include "capture/counters/plan/counter_plan.h"
#include "support/text/formatted.h"
#include "tests/capture/harness/real_cupti.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::capture {
namespace {

using test::real_cupti;
using testing::HasSubstr;
using HostApi = test::WithCounterApi;
using CounterOptions = test::WithCounterApi;

test::Outcome capture(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {test::tool("kerf-capture"), "--cupti", test::real_cupti_path()});
  return test::run(arguments);
}

class Family : public test::WithCounterApi, public testing::WithParamInterface<const char*> {
  void SetUp() override {
    WithCounterApi::SetUp();
    if (!IsSkipped() && GetParam() == std::string("blackwell") && real_cupti().api_version() < kCupti12_8) {
      GTEST_SKIP() << "Blackwell needs CUPTI 12.8";
    }
  }
};

TEST_P(Family, EveryBuiltInMetricResolvesOrIsDeclaredAbsent) {
  size_t chips = 0;
  for (const std::string& chip : supported_chips(real_cupti())) {
    if (chip_family(chip) != GetParam() || chip == "GV11B") continue;  // CUPTI lists that one, and cannot open it
    ++chips;
    const MetricCatalog catalog(real_cupti(), chip);
    for (const std::string& name : metrics_to_collect(builtin_sections(), chip)) {
      EXPECT_TRUE(catalog.has(name)) << name << " on " << chip;
    }
  }
  EXPECT_GT(chips, 0);
}

TEST_P(Family, AReplayOpensWithTwoPassesThatWarmTheCaches) {
  const std::vector<std::string> chips = supported_chips(real_cupti());
  const auto chip = std::ranges::find(chips, GetParam(), [](const std::string& name) { return chip_family(name); });
  ASSERT_NE(chip, chips.end());
  const CounterPlan plan(real_cupti(), *chip, metrics_to_collect(sections_of_set("basic"), *chip));
  EXPECT_EQ(plan.replay().schedule.passes, plan.passes() + 2);
}

INSTANTIATE_TEST_SUITE_P(Chips, Family, testing::Values("volta", "turing", "ampere", "ada", "hopper", "blackwell"));

TEST_F(HostApi, TheManualGivesEachSetsPasses) {
  const std::string manual = test::read_file(test::source_path("docs/counters.md"));
  if (!real_cupti().release().starts_with("13.0")) GTEST_SKIP() << "the manual's figures are CUPTI 13.0's";
  for (const char* chip : {"GV100", "TU104", "GA100", "GA102", "AD102", "GH100", "GB100", "GB202"}) {
    const auto passes = [chip](const char* set) {
      return MetricCatalog(real_cupti(), chip).schedule(metrics_to_collect(sections_of_set(set), chip)).passes;
    };
    const std::string row = formatted("{} | {} | {} |", chip, passes("basic"), passes("full"));
    EXPECT_NE(manual.find(row), std::string::npos) << row;
  }
}

TEST_F(HostApi, UnitsAreBaseUnits) {
  const MetricCatalog catalog(real_cupti(), "GH100");
  EXPECT_EQ(catalog.describe("gpu__time_duration.sum").unit, "ns");
  EXPECT_EQ(catalog.describe("sm__cycles_elapsed.avg.per_second").unit, "cycle/s");
  EXPECT_EQ(catalog.describe("l1tex__t_sectors.sum").unit, "sector");
  EXPECT_EQ(catalog.describe("l1tex__t_sectors.avg.per_cycle_active").unit, "sector/cycle");
  EXPECT_EQ(catalog.describe("dram__bytes_read.sum.pct_of_peak_sustained_elapsed").unit, "%");
  EXPECT_EQ(catalog.describe("sm__throughput.avg.pct_of_peak_sustained_elapsed").unit, "%");
}

TEST_F(HostApi, APlanLeavesOutWhatTheChipLacksAndKnowsItsPatchedPasses) {
  const CounterPlan plan(real_cupti(), "GH100",
                         {"dram__bytes_read.sum", "no__such.sum", "smsp__sass_inst_executed.sum"});
  EXPECT_THAT(plan.names(), testing::ElementsAre("dram__bytes_read.sum", "smsp__sass_inst_executed.sum"));
  EXPECT_EQ(plan.passes(), 2);
  EXPECT_EQ(plan.patched_passes(), 1);
}

TEST_F(CounterOptions, AMisspeltMetricIsRefusedBeforeTheProgramStarts) {
  const test::Scratch scratch;
  test::write_file(scratch / "mine.toml",
                   "id = 'mine'\ntitle = 'Mine'\n[[rows]]\nlabel = 'Read'\nmetric = 'dram__bytes_read.sun'\n");
  for (const auto& [option, value] :
       {std::pair<std::string, std::string>{"--metrics", "sm__cycles_active.avg,dram__byte_read.sum"},
        {"--metrics", "dram__bytes_read"},
        {"--section", scratch / "mine.toml"}}) {
    const test::Outcome outcome = capture({"-o", scratch / "out.kerf", option, value, "touch", scratch / "ran"});
    EXPECT_EQ(outcome.status, 125);
    EXPECT_THAT(outcome.err, HasSubstr("Did you mean dram__bytes_read.sum"));
    EXPECT_FALSE(std::filesystem::exists(scratch / "ran") || std::filesystem::exists(scratch / "out.kerf"));
  }
}

TEST_F(CounterOptions, ListsSectionsAndMetrics) {
  EXPECT_THAT(capture({"--list-sections"}).out, testing::ContainsRegex("source +full"));
  const test::Outcome listed = capture({"--list-metrics", "--chip", "ga100"});
  EXPECT_EQ(listed.status, 0);
  EXPECT_THAT(listed.out, testing::ContainsRegex("\ndram__bytes_read.sum +byte +# of bytes"));
  EXPECT_THAT(capture({"--list-metrics", "--chip", "H100"}).err, HasSubstr("give --chip with"));
}

TEST_F(CounterOptions, RefusesWhatWouldDoNothing) {
  EXPECT_THAT(capture({"--kernel", "gemm", "true"}).err, HasSubstr("add --set basic"));
  EXPECT_THAT(capture({"--set", "basic", "--kernel", "gemm(", "true"}).err, HasSubstr("not a regular expression"));
  EXPECT_THAT(capture({"--set", "basic", "--utilization", "true"}).err, HasSubstr("separate runs"));
  EXPECT_THAT(capture({"--section", "memroy", "true"}).err, HasSubstr("--list-sections"));
}

}  // namespace
}  // namespace kerf::capture
