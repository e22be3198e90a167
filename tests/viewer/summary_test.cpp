#include "support/text/units.h"
#include "tests/viewer/driver.h"

namespace kerf::view {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST(SummaryPage, ShowsWhatTheAnalysisComputed) {
  Driver ui(on("kernels-before.kerf"));
  const Analysis analysis = analyze(read_report(test::testdata("kernels-before.kerf")));
  EXPECT_EQ(ui.after("Kernel time"), format_duration(*analysis.summary.totals.kernel_time_ns));
  for (const KernelSummary& kernel : analysis.steady().summary.kernels.rows) {
    EXPECT_EQ(ui.after(kernel.name, 2), format_duration(kernel.total_ns)) << kernel.name;
  }
}

TEST(SummaryPage, KeepsTheNamesInTheSmallestWindow) {
  Driver ui(on("kernels-after.kerf", "summary", "kernels-before.kerf"),
            {.window_width = Settings::kMinWidth, .window_height = Settings::kMinHeight});
  EXPECT_THAT(ui.screen(), HasSubstr("\nresample\n"));
  EXPECT_THAT(ui.screen(), HasSubstr("\nChange\n"));
}

TEST(SummaryPage, SaysWhenIdleTimeIsKerfsOwn) {
  StartOptions whole_run = on("kernels-before.kerf");
  whole_run.filter.steps = "none";
  EXPECT_THAT(Driver(whole_run).screen(), HasSubstr("Kerf paused the program"));
  EXPECT_THAT(Driver(on("kernels-before.kerf")).screen(), HasSubstr("Set apart: 8.22 s of set-up and 1 warm-up step"));
  EXPECT_THAT(Driver(on("gpt-before.kerf")).screen(), Not(HasSubstr("Kerf paused the program")));
}

TEST(SummaryPage, LeadsWithTheStepAndPredictsChanges) {
  Driver ui(on("gpt-before.kerf"));
  EXPECT_LT(ui.find("step/optimizer").y, ui.find("What to fix first").y);
  EXPECT_THAT(ui.screen(), HasSubstr("saves about 30.6 ms of a 38.8 ms step"));
  ui.click("What if");
  EXPECT_EQ(ui.after("graph", 2), "8.18 ms");
  ui.click("Add a scenario");
  ui.type("kernel:.=");
  EXPECT_THAT(ui.screen(), HasSubstr("must end in a factor"));
  ui.type("100");
  EXPECT_THAT(ui.after("kernel:.=100", 0), "kernel:.=100");
  EXPECT_THAT(ui.screen(), HasSubstr("\n+1"));
}

TEST(SummaryPage, SortsSearchesAndOpensKernels) {
  Driver ui(on("kernels-before.kerf"));
  ui.click("Kernel");
  EXPECT_LT(ui.find("accumulate").y, ui.find("classify").y);
  EXPECT_LT(ui.find("triad").y, ui.find("window_sum").y);
  ui.click("Kernel");
  EXPECT_GT(ui.find("accumulate").y, ui.find("classify").y);
  ui.press(ImGuiMod_Ctrl | ImGuiKey_F);
  ui.type("TRI");
  EXPECT_THAT(ui.screen(), Not(HasSubstr("\nresample\n")));
  ui.click(ui.find("triad"), 2);
  EXPECT_EQ(ui.selection().page, "details");
  EXPECT_EQ(ui.selection().kernel, "triad");
}

TEST(SummaryPage, CopiesAndExportsItsTableAndAsksBeforeReplacing) {
  const test::Scratch scratch;
  test::write_file(scratch / "kept.csv", "earlier");
  Driver ui(on("kernels-before.kerf"));
  ui.press(ImGuiMod_Ctrl | ImGuiKey_C);
  EXPECT_THAT(ui.clipboard(), StartsWith("Kernel\tLaunches\tTotal (ns)\t"));
  EXPECT_EQ(std::ranges::count(ui.clipboard(), '\n'), 12);

  ui.click("CSV");
  ui.type(scratch / "kept.csv");
  ui.press(ImGuiKey_Enter);
  ui.press(ImGuiKey_Enter);
  EXPECT_EQ(test::read_file(scratch / "kept.csv"), "earlier");
  ui.click("Replace");
  EXPECT_THAT(test::read_file(scratch / "kept.csv"), StartsWith("Kernel,Launches,Total (ns),"));
  EXPECT_THAT(test::read_file(scratch / "kept.csv"), HasSubstr("\ntriad,"));
}

TEST(RanksPage, AFindingLeadsToTheRankThatItNames) {
  StartOptions options = on("gpt-before.kerf");
  options.files = {test::source_path("tests/cases/synthetic/sglang-merged.json")};
  Driver ui(options);
  ui.click("rank-imbalance");
  EXPECT_EQ(ui.selection().page, "ranks");
  EXPECT_EQ(ui.selection().rank, DeviceId(1));
  EXPECT_THAT(ui.screen(), HasSubstr("Waiting for a rank"));
}

TEST(RanksPage, SaysWhenThereAreNoCollectives) {
  EXPECT_THAT(Driver(on("gpt-before.kerf", "ranks")).screen(), HasSubstr("No collectives"));
}

TEST(SummaryPage, AFindingLeadsToWhyTheGpuIdles) {
  Driver ui(on("gpt-before.kerf"));
  ui.click("launch-bound");
  EXPECT_EQ(ui.selection().page, "timeline");
  EXPECT_THAT(ui.screen(), HasSubstr("GPU busy"));
  EXPECT_THAT(ui.screen(), HasSubstr("cudaLaunchKernel"));
}

}  // namespace
}  // namespace kerf::view
