// Times the viewer on one report, with no window: loading, and building frames while the mouse works on them.
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <thread>

#include "support/cli/command_line.h"
#include "support/cli/terminal.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/app/offscreen.h"

namespace kerf::view {
namespace {

constexpr double kFrameTargetMs = 8;
constexpr double kFirstPictureTargetS = 1;
constexpr double kBytesTarget = 32;

double peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
  return static_cast<double>(usage.ru_maxrss);
#else
  return static_cast<double>(usage.ru_maxrss) * 1024;
#endif
}

double thread_cpu_ms() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

class Bench {
 public:
  Bench(const std::string& path, int width, int height)
      : viewer_({.files = {path}, .page = "timeline"}, {.window_width = width, .window_height = height}, 1),
        middle_(static_cast<float>(width) * 0.55F, static_cast<float>(height) * 0.35F) {}

  void run() {
    load();
    zoom_through("Timeline, at every zoom");
    press(ImGuiKey_Slash);
    ImGui::GetIO().AddInputCharactersUTF8("kernel");
    viewer_.settle();
    press(ImGuiKey_Enter);
    press(ImGuiKey_Home);
    zoom_through("The same, searching for \"kernel\"");
    for (const PageEntry& page : all_pages()) {
      if (page.id == "timeline") continue;
      viewer_.app().workspace().selection.page = page.id;
      viewer_.settle();
      std::vector<double> times_ms(60);
      std::ranges::generate(times_ms, [&] { return timed_frame(); });
      print_frames(std::string(page.title), std::move(times_ms));
    }
    print_memory("Peak memory, after searching");
  }

 private:
  const OpenFile& file() { return viewer_.app().workspace().current->file; }

  void print(const std::string& what, const std::string& figure, std::optional<bool> met = {}) {
    write_stdout(formatted("{:<36} {}{}\n", what, figure, met == false ? "  MISSED" : ""));
  }

  void print_elapsed(const char* what, std::optional<double> target_s) {
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    print(what,
          formatted("{:.2f} s elapsed, {:.2f} s of CPU", seconds, static_cast<double>(std::clock()) / CLOCKS_PER_SEC),
          target_s ? std::optional(seconds < *target_s) : std::nullopt);
  }

  void print_memory(const char* what) {
    const double each = peak_bytes() / static_cast<double>(file().contents()->report->event_count());
    print(what, formatted("{}, {:.1f} bytes an event", format_bytes(peak_bytes()), each), each <= kBytesTarget);
  }

  void print_frames(const std::string& what, std::vector<double> times_ms) {
    std::ranges::sort(times_ms);
    print(what,
          formatted("{:.2f} ms a frame, {:.2f} ms at worst, of {}", times_ms[times_ms.size() / 2], times_ms.back(),
                    times_ms.size()),
          times_ms.back() < kFrameTargetMs);
  }

  void load() {
    do {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      viewer_.frame();
      if (!viewer_.app().problem().empty()) throw Error(viewer_.app().problem());
    } while (!file().contents());
    print_elapsed("First picture of the timeline", kFirstPictureTargetS);
    while (!file().contents()->insights && viewer_.app().problem().empty()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      viewer_.frame();
    }
    viewer_.settle();
    print_elapsed("Analysis finished", std::nullopt);
    print("Events", format_count(file().contents()->report->event_count()));
    print_memory("Peak memory");
  }

  double timed_frame() {
    const double before_ms = thread_cpu_ms();
    viewer_.frame();
    return thread_cpu_ms() - before_ms;
  }

  void press(ImGuiKey key) {
    ImGui::GetIO().AddKeyEvent(key, true);
    ImGui::GetIO().AddKeyEvent(key, false);
    viewer_.settle();
  }

  // In to the nanosecond and out again, drifting sideways so that each frame meets other events.
  void zoom_through(const std::string& what) {
    std::vector<double> times_ms;
    for (const float wheel : {0.25F, -0.25F}) {
      for (int i = 0; i < 360; ++i) {
        ImGui::GetIO().AddMousePosEvent(middle_.x + static_cast<float>(i % 60) * 3, middle_.y);
        times_ms.push_back(timed_frame());
        ImGui::GetIO().AddMouseWheelEvent(0, wheel);
        times_ms.push_back(timed_frame());
      }
    }
    print_frames(what, std::move(times_ms));
  }

  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Offscreen viewer_;
  ImVec2 middle_;
};

}  // namespace
}  // namespace kerf::view

int main(int argc, char** argv) {
  return kerf::run_tool("kerf-view-bench", [&] {
    std::vector<std::string> files;
    int64_t width = 1920;
    int64_t height = 1080;
    kerf::CommandLine line("kerf-view-bench", "Times the viewer on a report.", "  kerf-view-bench synthetic.kerf");
    line.positionals("FILE", files, "The report");
    line.option("--width", "POINTS", width, "Of the window");
    line.option("--height", "POINTS", height, "Of the window");
    if (!line.parse(argc, argv)) return kerf::kExitSuccess;
    if (files.size() != 1) throw kerf::Error("name one report");
    kerf::view::Bench(files.front(), static_cast<int>(width), static_cast<int>(height)).run();
    return kerf::kExitSuccess;
  });
}
