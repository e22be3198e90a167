#include "viewer/window/run.h"

#include <charconv>

#include "analyze/load/load.h"
#include "analyze/pattern/pattern.h"
#include "support/cli/terminal.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"
#include "viewer/app/offscreen.h"
#include "viewer/window/html.h"
#include "viewer/window/window.h"

namespace kerf::view {
namespace {

constexpr const char* kTool = "kerf-view";
constexpr int kMaxPoints = 4096;

Settings with_options(Settings settings, const RunOptions& options) {
  if (options.size.empty()) return settings;
  const char* end = options.size.data() + options.size.size();
  int width = 0;
  int height = 0;
  const char* next = std::from_chars(options.size.data(), end, width).ptr;
  if (next != end && *next == 'x') next = std::from_chars(next + 1, end, height).ptr;
  if (next != end || width < Settings::kMinWidth || height < Settings::kMinHeight || width > kMaxPoints ||
      height > kMaxPoints) {
    throw Error(formatted("--size must be like 1280x800, from {}x{} to {}x{}", Settings::kMinWidth,
                          Settings::kMinHeight, kMaxPoints, kMaxPoints));
  }
  settings.window_width = width;
  settings.window_height = height;
  return settings;
}

void save_screenshot(const Image& image, App& app, const std::string& path) {
  if (const std::string problem = app.problem(); !problem.empty()) throw Error(problem);
  bool unusable = false;
  for (const auto& document : app.workspace().documents()) {
    for (const Diagnostic& diagnostic : document->file.contents()->diagnostics()) {
      if (diagnostic.severity == Severity::note) continue;
      unusable = unusable || diagnostic.code == kUnusableFilesCode;
      print_message(kTool, formatted("warning: {}: {}", from_path(document->file.path()), describe(diagnostic)));
    }
  }
  write_png(image, to_path(path));
  if (unusable) throw Error(path + " shows only the files that could be read");
}

void take_screenshot(const RunOptions& options, std::optional<float> scale) {
  // Only a picture is ever replaced, so that a forgotten name cannot cost a report.
  std::error_code missing;
  const std::filesystem::path path = to_path(options.screenshot);
  if (std::filesystem::is_regular_file(path, missing) && std::filesystem::file_size(path, missing) > 0 &&
      InputFile(path).head(4) != "\x89PNG") {
    throw Error(options.screenshot + " exists and is not a PNG file: give --screenshot another name");
  }
  const Settings settings = with_options({}, options);
  StartOptions start = options.start;
  if (start.page.empty() && start.baseline.empty()) start.page = "summary";
  try {
    Window window(start, settings, scale);
    save_screenshot(window.capture(), window.app(), options.screenshot);
  } catch (const NoWindow& cause) {
    if (may_have_display()) print_message(kTool, formatted("{}: drawing the picture without a window", cause.what()));
    Offscreen offscreen(start, settings, scale.value_or(1));
    offscreen.settle();
    save_screenshot(offscreen.picture(), offscreen.app(), options.screenshot);
  }
}

void show_window(const RunOptions& options, std::optional<float> scale) try {
  const std::optional<std::filesystem::path> path = settings_path();
  Window window(options.start, with_options(path ? load_settings(*path) : Settings(), options), scale);
  window.run();
  try {
    if (path) save_settings(window.app().workspace().settings, *path);
  } catch (const Error& error) {
    print_message(kTool, formatted("warning: the settings were not saved: {}", error.what()));
  }
} catch (const NoWindow& cause) {
  throw Error(
      formatted("{}. Write a page for any browser with --html OUT.html, or a picture with --screenshot OUT.png, or "
                "read the report here with kerf-analyze",
                cause.what()));
}

}  // namespace

void run(const RunOptions& options) {
  validate(options.start.filter);
  const Pattern checked(options.start.kernel, "--kernel");
  if (options.html) {
    if (!options.screenshot.empty()) throw Error("--html and --screenshot each write one file: give one of them");
    return write_html(options.start, to_path(*options.html), options.force);
  }
  if (options.scale && (*options.scale < 0.5 || *options.scale > 4)) throw Error("--scale must be from 0.5 to 4");
  const std::optional<float> scale = options.scale;
  options.screenshot.empty() ? show_window(options, scale) : take_screenshot(options, scale);
}

}  // namespace kerf::view
