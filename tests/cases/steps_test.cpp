// Steps, their breakdown and predictions, through the tools as users run them.
#include <gmock/gmock.h>

#include "tests/cases/tools.h"

namespace kerf::test {
namespace {

using testing::HasSubstr;

TEST(Steps, AServersLabelsGiveDecodeAndPrefill) {
  for (const char* name : {"sglang-steps.json", "sglang-fixed-bs.json"}) {
    const Json steps = analyzed({input(name)}).json["steps"];
    ASSERT_EQ(steps.size(), 2) << name;
    EXPECT_EQ(steps.find("name", "decode")["instances"].size(), 18);
    EXPECT_EQ(steps.find("name", "prefill")["instances"].size(), 2);
    EXPECT_EQ(steps.at(0)["source"].text(), "range");
    EXPECT_TRUE(steps.at(0)["unprofiled_ns"].is_null());
  }
}

TEST(Steps, ASlowerDecodeShowsPerStep) {
  const auto [status, diff] =
      run_for_json("kerf-diff", {input("sglang-steps.json"), input("sglang-steps-slower.json"), "--per", "step"});
  EXPECT_EQ(status, 0);
  EXPECT_EQ(diff["steps"]["name"].text(), "decode");
  EXPECT_NEAR(diff["steps"]["step_gpu_time"]["change"].number(), 0.25, 1e-6);
  EXPECT_EQ(diff["other_steps"].find("name", "prefill")["gpu_time"]["verdict"].text(), "same");
}

TEST(Steps, TheGptDiffPutsTheOptimizerFirst) {
  const Json diff = run_for_json("kerf-diff", {testdata("gpt-before.kerf"), testdata("gpt-after.kerf")}).json;
  const Json& first = diff["breakdown"].at(0);
  EXPECT_EQ(first["range_path"].text(), "step/optimizer");
  EXPECT_NEAR(first["idle_delta_ns"].number(), -12e6, 0.5e6);
  int64_t sum_ns = 0;
  for (const Json& part : diff["breakdown"].items()) sum_ns += part["delta_ns"].integer();
  EXPECT_NEAR(sum_ns, diff["steps"]["step_time"]["delta_ns"].integer(), 1);
}

TEST(Steps, WhatIfIsRepeatableAndSaysWhatItCannotPredict) {
  const std::string report = testdata("gpt-before.kerf");
  const Json what_if =
      analyzed({report, "--what-if", "graph", "--what-if", "kernel:absent=0.5", "--what-if", "line:a.py:1=0"})
          .json["what_if"];
  ASSERT_EQ(what_if.size(), 3);
  EXPECT_LT(what_if.at(0)["step_ns"].integer(), what_if.at(0)["baseline_step_ns"].integer() / 4);
  EXPECT_TRUE(what_if.at(1)["step_ns"].is_null());
  EXPECT_THAT(what_if.at(2)["remark"].text(), HasSubstr("no stacks"));
  const Outcome wrong = run({tool("kerf-analyze"), report, "--what-if", "faster"});
  EXPECT_EQ(wrong.status, 2);
  EXPECT_THAT(wrong.err, HasSubstr("choose from"));
}

TEST(Steps, SetUpIsOutOfPeoplesTablesAndInTheSumsForPrograms) {
  const std::string report = testdata("frameworks-0.1/jax.kerf");
  const std::string text = run({tool("kerf-analyze"), report}).out;
  EXPECT_THAT(text, HasSubstr("Set apart"));
  EXPECT_THAT(text, HasSubstr("inferred"));
  EXPECT_THAT(text, testing::Not(HasSubstr("Redzone")));
  EXPECT_THAT(run({tool("kerf-analyze"), report, "--steps", "none", "--top", "0"}).out, HasSubstr("Redzone"));
  const Json kernel = analyzed({report}).json["kernels"].find("name", "gemm_fusion_dot_general_3");
  EXPECT_EQ(kernel["launches"].integer(), 34);
  EXPECT_EQ(kernel["steady_launches"].integer(), 0);
}

}  // namespace
}  // namespace kerf::test
