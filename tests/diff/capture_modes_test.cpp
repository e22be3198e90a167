// What windows of recording, NVTX domains and whole graphs mean for a comparison.
#include <gmock/gmock.h>

#include "diff/account/gate.h"
#include "tests/diff/program.h"

namespace kerf::test {
namespace {

using testing::Contains;
using testing::Not;

TEST(Windows, NeitherTheBreaksNorTheStepsThatTheyCutTurnAVerdict) {
  const std::vector<Op> step = {{"a", 100 * kUs}, {"b", 300 * kUs}};
  const Program base = {.step = step, .steps = 9, .cut_step_ops = 0, .unrecorded_ns = 10'000 * kUs};
  Program next = {.step = step, .steps = 9, .cut_step_ops = 2, .unrecorded_ns = 900'000 * kUs};
  const Comparison same = compare(base, next);
  EXPECT_EQ(same.verdict, Verdict::same);
  EXPECT_EQ(same.steps->step_time.new_ns, 402 * kUs);
  EXPECT_EQ(check_gate(same, 0.05).outcome, Gate::Outcome::passed);
  expect_parts_sum(same);

  next.step[1].ns = 400 * kUs;
  const Comparison backward = compare(next, base);
  EXPECT_EQ(backward.verdict, Verdict::faster);
  EXPECT_EQ(backward.steps->step_time.delta_ns(), -100 * kUs);
}

TEST(Windows, WithoutStepsTheSpanLeavesOutTheBreaks) {
  Program base = {.step = {{"a", 100 * kUs}}, .marks_steps = false, .unrecorded_ns = 10'000 * kUs};
  Program next = base;
  next.unrecorded_ns *= 100;
  const Comparison comparison = compare(base, next);
  EXPECT_EQ(comparison.verdict, Verdict::same);
  EXPECT_EQ(comparison.span->new_ns, 1006 * kUs);
}

TEST(Domains, RangesOfOneNameInTwoAreNotPaired) {
  const Program base = {.step = {{"a", 100 * kUs, "work"}}};
  Program next = base;
  next.domain = "library";
  const Comparison comparison = compare(base, next);
  EXPECT_EQ(range(comparison, "work").gpu_time.verdict, Verdict::removed);
  EXPECT_EQ(range(comparison, "library:work").gpu_time.verdict, Verdict::added);
  EXPECT_EQ(range(compare(next, next), "library:work").gpu_time.verdict, Verdict::same);
}

TEST(WholeGraphs, OnOneSideOnlyGetAWarning) {
  const Program nodes = {.step = {{"a", 100 * kUs}}};
  const Program whole = {.step = {{"CUDA graph 1", 100 * kUs}}, .whole_graphs = true};
  EXPECT_THAT(warning_codes(compare(nodes, whole)), Contains("different-graph-tracing"));
  EXPECT_THAT(warning_codes(compare(whole, whole)), Not(Contains("different-graph-tracing")));
}

}  // namespace
}  // namespace kerf::test
