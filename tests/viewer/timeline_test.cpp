#include "format/writer.h"
#include "tests/viewer/driver.h"

namespace kerf::view {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr int64_t kMs = 1'000'000;

// A synthetic run of 100 ms: each of three launches in a range starts a kernel 10 ms later.
class TimelinePage : public testing::Test {
 protected:
  StartOptions write() {
    ReportBuilder builder;
    const RecordingId recording = builder.recording(
        {.pid = 42, .coverage = {.kernels = true, .calls = true, .ranges = true, .memory = true}, .ended = true});
    const DeviceId device = builder.device({.recording = recording, .name = "Synthetic GPU"});
    const StreamId stream = builder.stream({recording, device, 1, 7});
    const ThreadId thread = builder.thread({recording, 43});
    builder.add(builder.site(RangeSite{builder.string("phase"), {}, thread}), 0, 100 * kMs);
    builder.add(builder.site(MemorySite{4096, 3 << 20, recording, device, MemoryKind::device}), kMs, 0);
    builder.add(Series{recording,
                       device,
                       builder.metric({std::string(series_metric::kSmUtilization), "%"}),
                       {{0, 0}, {100 * kMs, 45}}});
    uint32_t correlation = 0;
    for (const char* name : {"alpha", "beta", "alpha"}) {
      const int64_t at_ns = 30 * kMs * correlation++;
      builder.add(builder.site(CallSite{builder.string("cudaLaunchKernel"), thread}), at_ns + kMs, 8 * kMs,
                  correlation);
      builder.add(builder.site(KernelSite{builder.string(name), stream, {4, 2, 1}, {32, 1, 1}}), at_ns + 10 * kMs,
                  15 * kMs, correlation);
    }
    builder.add(builder.site(OverheadSite{recording, thread, OverheadKind::lazy_loading}), kMs, 20 * kMs);
    builder.add(builder.site(UnrecordedSite{recording}), 86 * kMs, 14 * kMs);
    builder.add(builder.site(CallSite{builder.string("cudaEventRecord"), thread}), 10 * kMs, 9 * kMs, 7);
    builder.add(builder.site(SyncSite{recording, {}, SyncKind::event, stream, 2}), 70 * kMs, 15 * kMs, 9);
    test::write_file(scratch_ / "run.kerf", serialize_report(builder.finish()));
    return {.files = {scratch_ / "run.kerf"}, .page = "timeline"};
  }

  std::string in_view() const { return ui.after("In view: ", 0); }

  test::Scratch scratch_;
  Driver ui{write()};
};

TEST_F(TimelinePage, AWaitLeadsToTheRecordOfItsEvent) {
  ui.click("Wait for an event");
  EXPECT_EQ(ui.after("Event recorded on"), "Stream 7");
  ui.click("Go to the event's record");
  EXPECT_EQ(ui.after("API call"), "cudaEventRecord");
}

TEST_F(TimelinePage, AnOverheadShowsItsThread) {
  ui.click("Lazy kernel loading");
  EXPECT_EQ(ui.after("Thread"), "43");
}

TEST_F(TimelinePage, HasEveryKindOfTrack) {
  for (const char* name :
       {"GPU 0 · Synthetic GPU", "SM use", "Memory", "steady at 3.00 MiB", "NVTX on GPU", "Stream 7", "Process 42",
        "Thread 43", "CUDA API", "Overhead", "Not recorded", "Between capture windows"}) {
    EXPECT_THAT(ui.screen(), HasSubstr(name));
  }
  ui.click("Process 42");
  EXPECT_THAT(ui.screen(), Not(HasSubstr("CUDA API")));
}

TEST_F(TimelinePage, TracksArePinnedHiddenAndResized) {
  const auto choose = [this](const char* track, const char* item) {
    ui.click(ui.find(track), 1, ImGuiMouseButton_Right);
    ui.click(item);
  };
  choose("CUDA API", "Pin to the top");
  EXPECT_LT(ui.find("cudaEventRecord").y, ui.find("beta").y);
  choose("NVTX on GPU", "Hide");
  EXPECT_THAT(ui.screen(), Not(HasSubstr("NVTX on GPU")));
  ui.click("1 hidden track");
  EXPECT_THAT(ui.screen(), HasSubstr("NVTX on GPU"));

  const float below = ui.find("Process 42").y;
  const float edge = 2 * ui.find("beta").y - ui.find("Stream 7").y + 9;
  for (int offset = -8; edge + static_cast<float>(offset) < below && ui.find("Process 42").y == below; offset += 2) {
    const float y = edge + static_cast<float>(offset);
    ui.drag({60, y}, {60, y + 30});
  }
  EXPECT_NEAR(ui.find("Process 42").y, below + 30, 2);
}

TEST_F(TimelinePage, ATooltipAndAClickDescribeAKernelAndLeadToItsLaunch) {
  ui.move(ui.find("beta"));
  EXPECT_EQ(ui.after("Duration"), "15.0 ms");
  EXPECT_EQ(ui.after("Grid"), "4 × 2");
  ui.click("beta");
  EXPECT_EQ(ui.selection().kernel, "beta");
  ui.click("Go to its launch");
  EXPECT_EQ(ui.after("Start"), "31.000 000 ms");
  ui.click("Go to its work");
  EXPECT_EQ(ui.after("Start"), "40.000 000 ms");
  ui.press(ImGuiKey_3);
  EXPECT_THAT(ui.screen(), HasSubstr("\nbeta\n"));
}

TEST_F(TimelinePage, TheWheelZoomsUnderTheCursor) {
  const std::string all = in_view();
  const ImVec2 at = ui.find("beta");
  ui.wheel(at, 20);
  EXPECT_THAT(in_view(), HasSubstr("µs"));
  ui.click(at);
  EXPECT_EQ(ui.selection().kernel, "beta");
  ui.press(ImGuiKey_Home);
  EXPECT_EQ(in_view(), all);
}

TEST_F(TimelinePage, KeysSwipesDragsAndTheMinimapMoveTheView) {
  const std::string all = in_view();
  ui.press(ImGuiKey_W, 8);
  EXPECT_NE(in_view(), all);
  const ImVec2 at = ui.find("beta");
  ui.drag(at, at + ImVec2(50, 0));
  EXPECT_NEAR(ui.find("beta").x, at.x + 50, 1);
  ui.wheel(at, 0, -1);
  EXPECT_LT(ui.find("beta").x, at.x);
  const float swiped = ui.find("beta").x;
  ui.press(ImGuiKey_A, 3);
  EXPECT_GT(ui.find("beta").x, swiped);
  ui.click(ImVec2(1200, ui.find("Whole run").y));
  EXPECT_LT(ui.find("beta").x, swiped);
  ui.press(ImGuiKey_S, 60);
  EXPECT_EQ(in_view(), all);
}

TEST_F(TimelinePage, SearchStepsThroughItsMatchesAndWraps) {
  ui.press(ImGuiKey_Slash);
  ui.type("ALP");
  EXPECT_THAT(ui.screen(), HasSubstr("2 matches"));
  ui.press(ImGuiKey_Enter);
  EXPECT_EQ(ui.after("Start"), "10.000 000 ms");
  ui.press(ImGuiKey_N);
  EXPECT_EQ(ui.after("Start"), "70.000 000 ms");
  ui.click("→");
  EXPECT_EQ(ui.after("Start"), "10.000 000 ms");
  ui.press(ImGuiMod_Shift | ImGuiKey_N);
  EXPECT_EQ(ui.after("Start"), "70.000 000 ms");
}

TEST_F(TimelinePage, ADraggedRangeHasItsStatistics) {
  ui.drag(ui.find("cudaLaunchKernel", 0), ui.find("cudaLaunchKernel", 2), true);
  EXPECT_EQ(ui.after("GPU busy"), "30.0 ms");
  EXPECT_EQ(ui.after("Launches"), "2");
}

TEST_F(TimelinePage, ListsTheIdleGaps) {
  ui.click("Longest idle gaps");
  ui.click("15.0 ms");
  EXPECT_NE(in_view(), "In view: 104 ms");
  ui.click("Selection");
  EXPECT_EQ(ui.after("Selected"), "15.0 ms");
  EXPECT_EQ(ui.after("GPU busy"), "0 ns");
}

}  // namespace
}  // namespace kerf::view
