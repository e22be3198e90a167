#include <gmock/gmock.h>

#include "diff/account/compare.h"
#include "tests/diff/program.h"

namespace kerf::test {
namespace {

struct Line {
  uint32_t number = 0;
  std::string text;
  int64_t gpu_ms = 1;
};

// A run whose function `step` has these lines.
RunDigest run_with(const std::string& file, const std::vector<Line>& lines) {
  RunDigest run = digest({.step = {{"k", 100 * kUs}}});
  run.stacks = {.steps = 1};
  for (const Line& line : lines) {
    const int64_t gpu_ns = line.gpu_ms * 1000 * kUs;
    const LineCost row = {HostLine{file, line.number, "step", line.text},
                          {.wall_ns = gpu_ns, .gpu_ns = gpu_ns, .launches = 1}};
    run.stacks->lines.push_back(row);
    run.stacks->functions.push_back(row);
  }
  return run;
}

using Numbers = std::pair<uint32_t, uint32_t>;  // 0 on the side that lacks it

std::vector<Numbers> pairs_of(const std::vector<Line>& base, const std::vector<Line>& next) {
  std::vector<Numbers> pairs;
  for (const CodeChange& change :
       kerf::compare(run_with("/a/train.py", base), run_with("/b/train.py", next)).host_lines)
    pairs.emplace_back(change.base_place.value_or(HostLine()).line, change.new_place.value_or(HostLine()).line);
  std::ranges::sort(pairs);
  return pairs;
}

TEST(CodeDiff, FollowsLinesThatAnEditMoved) {
  EXPECT_EQ(pairs_of({{10, "a()"}, {11, "b()"}}, {{11, "new()"}, {12, "a()"}, {13, "b()"}}),
            (std::vector<Numbers>{{0, 11}, {10, 12}, {11, 13}}));
  EXPECT_EQ(pairs_of({{10, "a()"}, {11, "b()"}}, {{10, "b()"}, {11, "a()"}}),
            (std::vector<Numbers>{{10, 11}, {11, 10}}));
  EXPECT_EQ(pairs_of({{10, "a()"}, {11, "b()"}}, {{10, "b()"}}), (std::vector<Numbers>{{10, 0}, {11, 10}}));
}

TEST(CodeDiff, PairsALineThatWasEditedInPlaceOrHasNoText) {
  EXPECT_EQ(pairs_of({{10, "a()"}, {11, "b()"}}, {{20, "a()"}, {21, "b(fused=True)"}}),
            (std::vector<Numbers>{{10, 20}, {11, 21}}));
  EXPECT_EQ(pairs_of({{10}, {11}}, {{11}}), (std::vector<Numbers>{{10, 0}, {11, 11}}));
}

TEST(CodeDiff, TheLargestChangeComesFirstAndTheFunctionHasTheSum) {
  const Comparison comparison = kerf::compare(run_with("t.py", {{1, "a()", 5}, {2, "b()", 9}}),
                                              run_with("t.py", {{1, "a()", 5}, {2, "b()", 2}, {3, "c()", 1}}));
  ASSERT_EQ(comparison.host_lines.size(), 3);
  EXPECT_EQ(comparison.host_lines[0].place().text, "b()");
  EXPECT_EQ(comparison.host_lines[0].gpu_time.verdict, Verdict::faster);
  EXPECT_EQ(comparison.host_lines[1].wall_time.verdict, Verdict::added);
  EXPECT_EQ(comparison.host_lines[2].wall_time.verdict, Verdict::same);
  ASSERT_EQ(comparison.functions.size(), 1);
  EXPECT_EQ(comparison.functions[0].wall_time.delta_ns(), -6000 * kUs);
}

TEST(CodeDiff, ATinyShareOfTheWallTimeIsNotJudged) {
  const Comparison comparison = kerf::compare(run_with("t.py", {{1, "a()", 1000}, {2, "b()", 2}}),
                                              run_with("t.py", {{1, "a()", 1000}, {2, "b()", 1}}));
  EXPECT_EQ(comparison.host_lines.at(0).wall_time.verdict, Verdict::inconclusive);
}

TEST(CodeDiff, NeedsStacksInEveryRun) {
  const Comparison comparison = kerf::compare(run_with("t.py", {{1, "a()"}}), digest({.step = {{"k", 100 * kUs}}}));
  EXPECT_TRUE(comparison.host_lines.empty());
}

}  // namespace
}  // namespace kerf::test
