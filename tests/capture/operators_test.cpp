#include <gmock/gmock.h>

#include <cstdlib>
#include <random>

#include "analyze/analysis.h"
#include "analyze/load/load.h"
#include "capture/stacks/operators/schedule.h"
#include "tests/capture/harness/capturing.h"

namespace kerf::test {
namespace {

using capture::StackId;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

// For each step, how many of its calls were made while describing. `extra` calls of their own stacks go into the first.
std::vector<size_t> described_calls(const std::vector<StackId>& step, size_t extra) {
  capture::OperatorSchedule schedule;
  std::vector<size_t> counts(30);
  bool describing = false;
  for (size_t& count : counts) {
    for (const StackId stack : step) count += std::exchange(describing, schedule.after(stack));
    for (; extra > 0; --extra) describing = schedule.after(static_cast<StackId>(1000 + extra));
  }
  return counts;
}

TEST(OperatorSchedule, OneWholeStepIsDescribedAndNoneAfterTheFourth) {
  std::mt19937 random(1);
  for (int i = 0; i < 200; ++i) {
    std::vector<StackId> step;
    StackId stacks = 0;
    for (auto parts = 1 + random() % 4; parts > 0; --parts) {
      const auto width = static_cast<StackId>(1 + random() % 20);
      for (auto layers = 1 + random() % 30; layers > 0; --layers) {
        for (StackId k = 1; k <= width; ++k) step.push_back(stacks + k);
      }
      stacks += width;
    }
    step.insert(step.begin() + static_cast<ptrdiff_t>(random() % step.size()), stacks + 1);  // such as the wait
    const std::vector<size_t> counts = described_calls(step, i % 2 * 5000);
    ASSERT_EQ(counts[2], step.size()) << i;
    ASSERT_THAT(std::span(counts).subspan(4), testing::Each(0)) << i;
  }
}

TEST_F(Capturing, OperatorsWithoutPyTorchGetANote) {
  const Captured captured = capture("tick 3 sync", "--operators");
  EXPECT_EQ(captured.report.kernels.size(), 3);
  EXPECT_THAT(diagnostic_codes(captured.report), ElementsAre("no-operators"));
}

// `./dev torch-test` runs these with several releases.
class RealTorch : public Capturing {
 protected:
  void SetUp() override {
    if (std::getenv("KERF_TEST_TORCH") == nullptr) GTEST_SKIP() << "KERF_TEST_TORCH is not set";
  }

  static std::string command(const std::string& argument = "") {
    return R"("$KERF_TEST_TORCH" ')" + source_path("tests/capture/torch_job.py") + "' " + argument;
  }
};

TEST_F(RealTorch, OperatorsHaveTheirInputsAndEveryBackwardKernelItsForwardLine) {
  const Captured captured = capture_script("capture -q -o out.kerf --operators " + command());
  ASSERT_EQ(captured.status, 0) << captured.err;
  EXPECT_EQ(captured.out, shell(command()).out);
  EXPECT_THAT(diagnostic_codes(captured.report), IsEmpty());
  const ScopedReport scoped = prepare(captured.report, {});
  const Report& report = scoped.report;
  std::vector<Words> operators;
  for (const RangeSite& site : report.ranges.sites) {
    Words& words = operators.emplace_back();
    for (const StringId id : {site.name, site.shapes, site.types, site.values}) words.emplace_back(report.strings[id]);
  }
  EXPECT_THAT(operators, Contains(ElementsAre("aten::mm", "[[32,8],[8,8]]", R"(["float","float"])", R"(["",""])")));
  EXPECT_THAT(operators,
              Contains(ElementsAre("aten::convolution", testing::StartsWith("[[2,3,9,17],[4,3,3,3],"), testing::_,
                                   R"(["","","","[2, 2]","[0, 0]","[1, 1]","False","[0, 0]","1"])")));

  const Analysis analysis = analyze(scoped);
  const Steps& steps = analysis.timeline->steps.at(0);
  EXPECT_GE(steps.warm_up_count, 4);
  EXPECT_TRUE(std::ranges::all_of(std::span(steps.steps).subspan(4), &Step::is_natural));
  Counts per_step;
  for (const LineCost& line : analysis.stacks->lines) {
    if (line.cost.launches > 0 && line.place->text.find('#') != std::string::npos)
      per_step[line.place->text.substr(line.place->text.find('#'))] = line.cost.launches / analysis.stacks->steps;
  }
  EXPECT_EQ(per_step, (Counts{{"# first", 5}, {"# second", 5}, {"# head", 1}}));
}

TEST_F(RealTorch, ATensorWithoutSizesCostsOnlyTheShapes) {
  const Captured captured = capture_script("capture -q -o out.kerf --operators " + command("nested"));
  ASSERT_EQ(captured.status, 0) << captured.err;
  EXPECT_EQ(captured.out, shell(command("nested")).out);
  EXPECT_THAT(diagnostic_codes(captured.report), ElementsAre("no-shapes"));
}

}  // namespace
}  // namespace kerf::test
