#include "viewer/core/settings.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>

#include "support/output_file.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf::view {
namespace {

constexpr size_t kMaxRecent = 10;
constexpr int kMinZoomPercent = 50;
constexpr int kMaxZoomPercent = 200;

std::optional<std::filesystem::path> path_from(const char* variable) {
#ifdef _WIN32
  // getenv() would give it in the user's code page.
  const wchar_t* value = _wgetenv(to_path(variable).c_str());
#else
  const char* value = std::getenv(variable);
#endif
  if (value == nullptr || *value == 0) return std::nullopt;
  return value;
}

void read_number(std::string_view text, int least, int most, int& target) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size() && value >= least && value <= most) target = value;
}

}  // namespace

void Settings::zoom_by(int percent) {
  zoom_percent = std::clamp(zoom_percent + percent, kMinZoomPercent, kMaxZoomPercent);
}

void Settings::remember(const std::filesystem::path& file) {
  std::error_code error;
  const std::string path = from_path(std::filesystem::absolute(file, error).lexically_normal());
  if (error || path.find_first_of("\r\n") != std::string::npos) return;
  std::erase(recent, path);
  recent.insert(recent.begin(), path);
  if (recent.size() > kMaxRecent) recent.pop_back();
}

std::optional<std::filesystem::path> settings_path() {
  if (auto chosen = path_from("KERF_VIEW_SETTINGS")) return chosen;
  std::optional<std::filesystem::path> folder = path_from("XDG_CONFIG_HOME");
  if (!folder) folder = path_from("APPDATA");
#ifdef __APPLE__
  const char* const under_home = "Library/Application Support";
#else
  const char* const under_home = ".config";
#endif
  if (const auto home = path_from("HOME"); home && !folder) folder = *home / under_home;
  if (!folder) return std::nullopt;
  return *folder / "kerf" / "view.ini";
}

Settings load_settings(const std::filesystem::path& path) {
  Settings settings;
  std::ifstream file(path, std::ios::binary);
  for (std::string text; std::getline(file, text);) {
    std::string_view line = text;
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    if (line.ends_with('\r')) line.remove_suffix(1);
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view key = line.substr(0, equals);
    const std::string_view value = line.substr(equals + 1);
    if (key == "theme") settings.dark = value != "light";
    if (key == "zoom") read_number(value, kMinZoomPercent, kMaxZoomPercent, settings.zoom_percent);
    if (key == "width") read_number(value, Settings::kMinWidth, 16384, settings.window_width);
    if (key == "height") read_number(value, Settings::kMinHeight, 16384, settings.window_height);
    if (key == "recent" && !value.empty() && settings.recent.size() < kMaxRecent) settings.recent.emplace_back(value);
  }
  return settings;
}

void save_settings(const Settings& settings, const std::filesystem::path& path) {
  std::error_code ignored;  // OutputFile says what is wrong
  std::filesystem::create_directories(path.parent_path(), ignored);
  OutputFile file(path, OutputFile::Existing::replace);
  file.write(formatted("theme={}\nzoom={}\nwidth={}\nheight={}\n", settings.dark ? "dark" : "light",
                       settings.zoom_percent, settings.window_width, settings.window_height));
  for (const std::string& recent : settings.recent) file.write("recent=" + recent + "\n");
  file.commit();
}

}  // namespace kerf::view
