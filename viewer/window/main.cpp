#include "support/cli/command_line.h"
#include "support/partial_files.h"
#include "viewer/window/run.h"

int main(int argc, char** argv) {
  using namespace kerf;
  remove_partial_files_on_signals();
  return run_tool("kerf-view", [&] {
    view::RunOptions options;
    CommandLine line("kerf-view", "Shows reports, and other profilers' files, in a window or a browser.",
                     "  kerf-view run.kerf\n"
                     "  kerf-view --baseline before.kerf after.kerf\n"
                     "  kerf-view --html run.html run.kerf\n"
                     "  kerf-view --page source --kernel transpose --screenshot transpose.png run.kerf");
    view::add_start_options(line, options.start, [&] {
      line.option("--html", "OUT.html", options.html,
                  "Write the viewer and the reports as one page, and exit; needs no display");
      line.flag("-f,--force", options.force, "Replace that page if it exists");
      line.option("--screenshot", "OUT.png", options.screenshot,
                  "Write a picture of the page and exit; needs no display");
      line.option("--size", "WIDTHxHEIGHT", options.size,
                  "Of the window, in points (a screenshot's default: 1280x800)");
      line.option("--scale", "FACTOR", options.scale, "Pixels per point (default: the display's)");
    });
    if (line.parse(argc, argv)) view::run(options);
    return kExitSuccess;
  });
}
