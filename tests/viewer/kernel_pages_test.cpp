// The details, source and compare pages, on real captures of testdata/workloads/kernels.cu with the full set.
#include "diff/account/compare.h"
#include "diff/wording.h"
#include "support/text/units.h"
#include "tests/viewer/driver.h"

namespace kerf::view {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kBefore = "kernels-before.kerf";
constexpr const char* kAfter = "kernels-after.kerf";

StartOptions with_kernel(StartOptions options, std::string kernel) {
  options.kernel = std::move(kernel);
  return options;
}

TEST(DetailsPage, ShowsTheTrafficThatFollowsFromTheSource) {
  Driver ui(with_kernel(on(kBefore, "details"), "scale_matrix"));
  EXPECT_THAT(ui.screen(), HasSubstr("uncoalesced-access"));
  EXPECT_THAT(ui.screen(), HasSubstr("memory-bound"));
  EXPECT_THAT(ui.screen(), HasSubstr("of its roof"));
  ui.click("Memory");
  EXPECT_THAT(ui.screen(), HasSubstr("524,288 requests"));
  EXPECT_EQ(ui.after("Global load", 2), "16,777,216");
  ui.click("Warps");
  for (const char* text : {"Memory latency", "Pipes", "Instruction mix"}) EXPECT_THAT(ui.screen(), HasSubstr(text));
}

TEST(DetailsPage, ASliderTriesAnotherLaunch) {
  Driver ui(with_kernel(on(kBefore, "details"), "smooth"));
  ui.click("Occupancy");
  EXPECT_EQ(ui.after("Theoretical"), "12.5%");
  EXPECT_EQ(ui.after("Limited by"), "shared memory");
  const ImVec2 slider = ui.find("Shared memory per block: 100 KiB");
  ui.drag(slider, slider - ImVec2(400, 0));
  EXPECT_EQ(ui.after("What if"), "100.0%");
  ui.click("Reset");
  EXPECT_EQ(ui.after("Theoretical"), "12.5%");
}

TEST(DetailsPage, RawMetricsAreSearchedAndDescribed) {
  Driver ui(with_kernel(on(kBefore, "details"), "triad"));
  ui.click("Metrics");
  ui.click("Search");
  ui.type("t_sectors global_op_ld.sum");
  const char* metric = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
  EXPECT_EQ(ui.after(metric), "4,194,304 sectors");
  EXPECT_THAT(ui.after(metric, 2), HasSubstr("global loads"));
  EXPECT_THAT(ui.screen(), Not(HasSubstr("dram__")));
  ui.click("All raw metrics");
  ui.click("Speed of light");
  EXPECT_THAT(ui.screen(), Not(HasSubstr(metric)));
}

TEST(DetailsPage, ChoosesKernelsAndShapes) {
  Driver ui(on("gpt-before.kerf", "details"));
  const std::string all = ui.after("Launches");
  ui.click(ui.find("Total") + ImVec2(0, 23));
  EXPECT_NE(ui.after("Launches"), all);
  ui.click("One shape");
  EXPECT_EQ(ui.after("Launches"), all);
  ui.click("elementwise_kernel");
  ui.type("softmax_warp_forward");
  ui.press(ImGuiKey_Enter);
  EXPECT_THAT(ui.selection().kernel, HasSubstr("softmax_warp_forward"));
  ui.click("Show on the timeline");
  EXPECT_THAT(ui.after("In range"), HasSubstr("attention"));
}

TEST(DetailsPage, ShowsTheBaselineBesideEachValue) {
  Driver ui(with_kernel(on(kAfter, "details", kBefore), "scale_matrix"));
  EXPECT_THAT(ui.after("Mean time", 2), testing::MatchesRegex("-8[0-9]\\.[0-9]%"));
  EXPECT_THAT(ui.screen(), HasSubstr("FP32, this kernel"));
  EXPECT_THAT(ui.screen(), HasSubstr("FP32, baseline"));
  ui.click("Memory");
  EXPECT_EQ(ui.after("Global load", 2), "2,097,152");
  EXPECT_EQ(ui.after("  baseline", 2), "16,777,216");
}

TEST(SourcePage, AFindingLeadsToTheLineToBlame) {
  Driver ui(on(kBefore), {.window_height = 2000});
  ui.click("uncoalesced-access");
  EXPECT_EQ(ui.selection().page, "source");
  EXPECT_EQ(ui.selection().kernel, "scale_matrix");
  EXPECT_THAT(ui.after("Line 16", 2), HasSubstr("FAULT uncoalesced"));
  EXPECT_THAT(ui.after("Global sectors"), HasSubstr("ideally 4,194,304"));
}

TEST(SourcePage, LinksLinesAndInstructionsAndFindsTheHottest) {
  Driver ui(with_kernel(on(kBefore, "source"), "scale_matrix"));
  ui.click("const int fast");
  EXPECT_THAT(ui.screen(), HasSubstr("\nLine 14\n"));
  ui.click("LDG.E");
  EXPECT_THAT(ui.after("of the kernel's time"), HasSubstr("out[i] = 2.0f * in[i];"));
  ui.press(ImGuiKey_H);
  EXPECT_THAT(ui.screen(), Not(HasSubstr("\nLine 16\n")));
  ui.click("Hottest line");
  EXPECT_THAT(ui.screen(), HasSubstr("\nLine 16\n"));
}

TEST(ComparePage, ConfirmsAFixAgainstAChosenBaseline) {
  const auto digest = [](const char* name) { return digest_run(name, read_report(test::testdata(name))); };
  const Comparison comparison = compare(digest(kBefore), digest(kAfter));
  Driver ui(on(kAfter, "compare"));
  ui.click("Choose a baseline");
  ui.type(kBefore);
  ui.press(ImGuiKey_Enter);
  EXPECT_EQ(ui.after("Verdict"), "Faster");
  EXPECT_EQ(ui.after("This report"), format_duration(comparison.steps->step_time.new_ns));
  ui.click("GPU time");
  EXPECT_EQ(ui.after("This report"), format_duration(comparison.gpu_time.new_ns));
  for (const KernelChange& kernel : comparison.kernels) {
    ui.click(ImVec2(700, ui.find(kernel.name(), ui.find(kernel.name()).x < 500 ? 1 : 0).y));
    EXPECT_EQ(ui.selection().kernel, kernel.name());
    EXPECT_THAT(ui.screen(), HasSubstr(format_delta(kernel.time.delta_ns())));
    for (const ChangeReason& reason : kernel.reasons) EXPECT_THAT(ui.screen(), HasSubstr(reason.text));
  }
  ui.click("transpose");
  EXPECT_THAT(ui.screen(), HasSubstr("Fixed: bank-conflicts"));
  ui.click("Kernel details");
  EXPECT_EQ(ui.selection().page, "details");
  EXPECT_EQ(ui.selection().kernel, "transpose");
}

TEST(ComparePage, TheWaterfallOfAStepEndsAtTheStepsTime) {
  Driver ui(on("gpt-after.kerf", "", "gpt-before.kerf"));
  ui.click("step");
  EXPECT_EQ(ui.after("This report"), ui.after("Step, was"));
}

}  // namespace
}  // namespace kerf::view
