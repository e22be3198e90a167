#include "tests/viewer/driver.h"

namespace kerf::view {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string input(const std::string& name) { return test::source_path("tests/cases/synthetic/" + name); }

StartOptions with_stacks(std::string page = "flame") {
  return {.files = {input("stacks-base.json")}, .page = std::move(page)};
}

TEST(FlamePage, PutsCallersAboveOrBelow) {
  Driver ui(with_stacks());
  EXPECT_LT(ui.find("step").y, ui.find("load_batch").y);
  EXPECT_LT(ui.find("forward").y, ui.find("gemm_grad").y);
  ui.click("Bottom-up");
  EXPECT_GT(ui.find("forward").y, ui.find("gemm_grad").y);
}

TEST(FlamePage, ChoosesItsMeasureAndFrames) {
  Driver ui(with_stacks());
  EXPECT_THAT(ui.screen(), HasSubstr("3.00 ms\nAll\n"));
  EXPECT_THAT(ui.screen(), Not(HasSubstr("\nlinear\n")));
  ui.click("All frames");
  EXPECT_THAT(ui.screen(), HasSubstr("\nlinear\n"));
  ui.click("GPU time");
  EXPECT_THAT(ui.screen(), HasSubstr("970 µs\nAll\n"));
  EXPECT_THAT(ui.screen(), Not(HasSubstr("load_batch")));
}

TEST(FlamePage, ZoomsAndSearches) {
  Driver ui(with_stacks());
  ui.click("forward");
  EXPECT_THAT(ui.screen(), Not(HasSubstr("load_batch")));
  ui.click("All");
  EXPECT_THAT(ui.screen(), HasSubstr("load_batch"));
  ui.press(ImGuiMod_Ctrl | ImGuiKey_F);
  ui.type("gemm");
  EXPECT_THAT(ui.screen(), HasSubstr("Matches hold 900 µs (30.0%)"));
}

TEST(FlamePage, ShowsTheChangeAgainstABaseline) {
  Driver ui({.files = {input("stacks-new.json")}, .baseline = input("stacks-base.json"), .page = "flame"});
  EXPECT_THAT(ui.screen(), HasSubstr("-90.0%\nload_batch\n"));
}

TEST(FlamePage, SaysHowToGetStacks) {
  EXPECT_THAT(Driver(on("kernels-before.kerf", "flame")).screen(), HasSubstr("with_stack=True"));
}

TEST(Inspector, ShowsTheStackOfTheSelectedKernel) {
  Driver ui(with_stacks("timeline"));
  ui.click("gemm_grad");
  EXPECT_THAT(ui.screen(), HasSubstr("train.py:20 in forward"));
}

}  // namespace
}  // namespace kerf::view
