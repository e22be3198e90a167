#include "support/cli/command_line.h"
#include "support/partial_files.h"
#include "viewer/window/run.h"

int main(int argc, char** argv) {
  using namespace kerf;
  remove_partial_files_on_signals();
  return run_tool("kerf-view", [&] {
    view::RunOptions options;
    std::vector<std::string> pages;
    for (const view::PageEntry& page : view::all_pages()) pages.emplace_back(page.id);
    CommandLine line("kerf-view", "Shows reports, and other profilers' files, in a window.",
                     "  kerf-view run.kerf\n"
                     "  kerf-view --baseline before.kerf after.kerf\n"
                     "  kerf-view --page source --kernel transpose --screenshot transpose.png run.kerf");
    line.positionals("FILE_OR_FOLDER", options.start.files,
                     "Reports to open, each in a tab. A folder holds the ranks of one job");
    line.choice("--page", options.start.page, pages, "The page to start on");
    line.option("--kernel", "REGEX", options.start.kernel, "Select the matching kernel with the most time");
    line.option("--baseline", "FILE", options.start.baseline, "The report to compare with");
    line.option("--screenshot", "OUT.png", options.screenshot,
                "Write a picture of the page and exit; needs no display");
    line.option("--size", "WIDTHxHEIGHT", options.size, "Of the window, in points (a screenshot's default: 1280x800)");
    line.option("--scale", "FACTOR", options.scale, "Pixels a point (default: the display's)");
    line.choice("--theme", options.theme, {"dark", "light"}, "The colours");
    add_filter_options(line, options.start.filter, "--only-kernel");
    if (line.parse(argc, argv)) view::run(options);
    return kExitSuccess;
  });
}
