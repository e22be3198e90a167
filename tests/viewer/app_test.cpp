#include <imgui_internal.h>

#include <fstream>
#include <random>
#include <set>

#include "format/writer.h"
#include "tests/bench/synthetic/synthetic.h"
#include "tests/viewer/driver.h"

namespace kerf::view {
namespace {

using testing::HasSubstr;
using testing::Not;

void on_every_page(Driver& ui, const std::function<void(std::string_view)>& check) {
  for (const PageEntry& page : all_pages()) {
    SCOPED_TRACE(page.id);
    ui.click(page.title);
    ASSERT_EQ(ui.selection().page, page.id);
    check(page.id);
  }
}

TEST(App, OpensFromTheDialogAndThenFromTheRecentFiles) {
  Driver ui({});
  ui.click("Open a report");
  ui.type(test::source_path("testdata"));
  ui.press(ImGuiKey_Enter);
  ui.click(ui.find("gpt-before.kerf"), 2);
  EXPECT_EQ(ui.app().title(), "gpt-before.kerf - Kerf");
  ui.press(ImGuiMod_Ctrl | ImGuiKey_W);
  EXPECT_EQ(ui.app().title(), "Kerf");
  ui.click("gpt-before.kerf");
  EXPECT_THAT(ui.screen(), HasSubstr("GPU span"));
}

TEST(App, TheSelectionFollowsFromReportToReport) {
  Driver ui({.files = {test::testdata("kernels-before.kerf"), test::testdata("kernels-after.kerf")},
             .page = "details",
             .kernel = "^smo+th"});
  EXPECT_EQ(ui.after("Shared memory"), "100 KiB");
  ui.click("kernels-after.kerf");
  EXPECT_THAT(ui.screen(), HasSubstr("\nsmooth\n"));
  EXPECT_NE(ui.after("Shared memory"), "100 KiB");
  ui.press(ImGuiKey_Comma);
  EXPECT_EQ(ui.app().title(), "kernels-before.kerf - Kerf");
}

TEST(App, InfoHasTheCommandSettingsVersionsAndDevice) {
  Driver ui(on("kernels-after.kerf", "info", "kernels-before.kerf"), {.window_height = 1200});
  EXPECT_THAT(ui.after("Command"), HasSubstr("kernels-after"));
  EXPECT_THAT(ui.after("Command", 2), HasSubstr("kernels-before"));
  EXPECT_EQ(ui.after("Setting: set"), "full");
  EXPECT_THAT(ui.screen(), HasSubstr("Version: cupti"));
  EXPECT_EQ(ui.after("Compute capability"), "9.0");
}

TEST(App, ABadFileGivesAMessageInTheWindow) {
  const test::Scratch scratch;
  test::write_file(scratch / "empty.kerf", "");
  Driver ui({.files = {scratch / "empty.kerf", scratch / "missing.kerf"}});
  EXPECT_THAT(ui.screen(), HasSubstr("empty.kerf cannot be shown"));
  EXPECT_THAT(ui.app().problem(), HasSubstr("is empty"));
  EXPECT_THAT(ui.screen(), HasSubstr(ui.app().problem()));
  ui.click("missing.kerf");
  EXPECT_THAT(ui.screen(), HasSubstr("missing.kerf cannot be shown"));
}

TEST(App, LostDataPutsABannerOnEveryPage) {
  const test::Scratch scratch;
  Report report = synthetic::make_report({.events = 3000});
  report.diagnostics.push_back({Severity::loss, "dropped-records", "records were dropped", 17});
  test::write_file(scratch / "lossy.kerf", serialize_report(report));
  Driver ui({.files = {scratch / "lossy.kerf"}});
  on_every_page(
      ui, [&](std::string_view) { EXPECT_THAT(ui.screen(), HasSubstr("Incomplete data: records were dropped")); });
}

TEST(App, FollowsAReportUntilItEnds) {
  const test::Scratch scratch;
  synthetic::write_file({.events = 200'000}, scratch / "whole.kerf");
  const std::string bytes = test::read_file(scratch / "whole.kerf");
  const auto append = [&](size_t from, size_t count) {
    std::ofstream(scratch / "live.kerf", std::ios::binary | std::ios::app) << bytes.substr(from, count);
  };
  const size_t part = bytes.size() * 2 / 5;
  append(0, part);
  Driver ui({.files = {scratch / "live.kerf"}, .page = "info"});
  const std::string first = ui.after("Diagnostics");
  EXPECT_THAT(first, HasSubstr("truncated"));
  append(part, part);
  ui.wait(1000);
  EXPECT_THAT(ui.screen(), HasSubstr("still being written"));
  EXPECT_NE(ui.after("Diagnostics"), first);
  append(2 * part, bytes.size());
  ui.wait(1000);
  EXPECT_EQ(ui.after("Diagnostics"), "200,000 events; the file is complete");
  EXPECT_THAT(ui.screen(), Not(HasSubstr("still being written")));
  EXPECT_EQ(ui.app().idle_wait_s(), std::nullopt);
}

TEST(App, LoadingCanBeCancelledAndTriedAgain) {
  const test::Scratch scratch;
  synthetic::write_file({.events = 1'000'000}, scratch / "large.kerf");
  Driver ui({});
  OpenFile& file = ui.app().workspace().open(scratch / "large.kerf").file;
  file.cancel();
  ui.wait(1);
  EXPECT_THAT(ui.screen(), HasSubstr("Loading was cancelled"));
  ui.press(ImGuiMod_Ctrl | ImGuiKey_R);
  EXPECT_THAT(ui.screen(), HasSubstr("GPU span"));
}

TEST(App, AsksForNoFramesWhileIdle) {
  Driver ui(on("kernels-after.kerf", "", "kernels-before.kerf"));
  on_every_page(ui, [&](std::string_view) {
    EXPECT_EQ(ui.app().idle_wait_s(), std::nullopt);
    EXPECT_FALSE(ui.app().poll(1e6));
  });
}

TEST(App, APageWithoutDataNamesTheCaptureOption) {
  Driver ui(on("gpt-before.kerf", "details"));
  EXPECT_THAT(ui.screen(), HasSubstr("kerf-capture --set full"));
  ui.click("Source");
  ui.click("Copy");
  EXPECT_THAT(ui.clipboard(), testing::MatchesRegex("kerf-capture --set full .*train_gpt.py.*"));
}

TEST(App, AReportWithNoEventsHasEveryPage) {
  const test::Scratch scratch;
  ReportBuilder builder;
  builder.recording({.ended = true});
  test::write_file(scratch / "none.kerf", serialize_report(builder.finish()));
  Driver ui({.files = {scratch / "none.kerf"}, .baseline = test::testdata("kernels-before.kerf")});
  on_every_page(ui, [&](std::string_view page) {
    if (page == "timeline" || page == "details" || page == "source") {
      EXPECT_THAT(ui.screen(), HasSubstr("kerf-capture"));
    }
  });
}

TEST(App, AnyNameIsJustText) {
  const test::Scratch scratch;
  Report report = read_report(test::testdata("kernels-before.kerf"));
  const std::string odd = "%s%n##hidden\xff\xc0\x1b" + std::string(4096, 'W');
  for (size_t i = 1; i < report.strings.size(); ++i) report.strings.texts[i] = std::to_string(i) + odd;
  for (SourceFile& file : report.source_files) file.text = odd + "\n" + odd;
  for (Device& device : report.devices) device.name = odd;
  const StringId name = report.kernels.site(0).name;
  const FrameId stack = report.frames.add({{}, FrameKind::python, name, name, 1, name});
  for (CallSite& site : report.calls.sites) site.stack = stack;
  report.kernels.sites[Id<KernelSite>(0)].group = name;
  report.strings.texts[report.kernels.sites[Id<KernelSite>(0)].name.index].insert(0, "nccl");
  test::write_file(scratch / "%s##.kerf", serialize_report(report));
  Driver ui({.files = {scratch / "%s##.kerf"}, .baseline = test::testdata("kernels-after.kerf")},
            {.window_width = Settings::kMinWidth, .window_height = Settings::kMinHeight});
  on_every_page(ui, [&](std::string_view) {
    ui.move(ui.find("%s%n##hidden"));
    ui.wait(1);
    EXPECT_THAT(ui.screen(), HasSubstr("%s%n##hidden"));
    EXPECT_THAT(ui.screen(), HasSubstr("%s##.kerf"));
  });
}

TEST(App, TheThemeAndTheHelpAnswerToCmdOnMacOs) {
  Driver ui(on("kernels-before.kerf"));
  ImGui::GetIO().ConfigMacOSXBehaviors = true;
  EXPECT_LT(ui.viewer().picture().rgb[0], 64);
  ui.press(ImGuiMod_Super | ImGuiKey_T);
  EXPECT_GT(ui.viewer().picture().rgb[0], 192);
  ui.press(ImGuiKey_F1);
  EXPECT_EQ(ui.after("Cmd+O"), "Open a report");
  ui.press(ImGuiKey_Escape);
  EXPECT_THAT(ui.screen(), Not(HasSubstr("Cmd+O")));
}

TEST(App, SurvivesRandomInput) {
  Driver ui(on("kernels-after.kerf", "", "kernels-before.kerf"), {.window_width = 1000, .window_height = 640});
  std::mt19937 random(6);
  const auto somewhere = [&] {
    return ImVec2(static_cast<float>(random() % 1000), static_cast<float>(44 + random() % 596));
  };
  const ImGuiKey keys[] = {ImGuiKey_1,
                           ImGuiKey_2,
                           ImGuiKey_3,
                           ImGuiKey_4,
                           ImGuiKey_5,
                           ImGuiKey_6,
                           ImGuiKey_7,
                           ImGuiKey_N,
                           ImGuiKey_H,
                           ImGuiKey_Period,
                           ImGuiKey_RightBracket,
                           ImGuiKey_DownArrow,
                           ImGuiKey_Escape,
                           ImGuiKey_Escape};
  std::set<std::string> pages;
  for (int i = 0; i < 500; ++i) {
    const auto action = random() % 6;
    const ImVec2 at = somewhere();
    if (action < 2) ui.click(at, 1 + static_cast<int>(action));
    if (action == 2) ui.drag(at, somewhere(), i % 2 == 0);
    if (action == 3) ui.wheel(at, static_cast<float>(random() % 13) - 8);
    // A dialog is left at once, so that nothing is saved.
    if (action > 3) ui.press(keys[random() % std::size(keys)]);
    if (ImGui::GetTopMostPopupModal() != nullptr) ui.press(ImGuiKey_Escape);
    pages.insert(ui.selection().page);
  }
  EXPECT_EQ(pages.size(), all_pages().size());
}

}  // namespace
}  // namespace kerf::view
