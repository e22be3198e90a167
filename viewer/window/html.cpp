#include "viewer/window/html.h"

#include <fstream>
#include <map>
#include <sstream>

#include "analyze/load/load.h"
#include "format/convert/open.h"
#include "format/writer.h"
#include "support/cli/terminal.h"
#include "support/own_executable.h"
#include "support/text/formatted.h"
#include "support/text/json_writer.h"
#include "support/text/utf8.h"
#include "viewer/core/browser.h"

namespace kerf::view {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTool = "kerf-view";
constexpr std::string_view kPlaceOfStart = "<!--start-->";

std::string read_whole(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t count = std::min<size_t>(bytes.size() - at, 3);
    uint32_t group = 0;
    for (size_t i = 0; i < count; ++i) group |= uint32_t{static_cast<uint8_t>(bytes[at + i])} << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i) text += i <= count ? kDigits[group >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

// The page's files, and the options that name them.
class PageFiles {
 public:
  PageFiles(const StartOptions& options, const fs::path& output) : options_(options), output_(output) {
    std::vector<std::string*> paths;
    if (!options_.baseline.empty()) paths.push_back(&options_.baseline);
    for (std::string& file : options_.files) paths.push_back(&file);
    for (const std::string* path : paths) read(*path);
    if (std::ranges::any_of(reports_, [](const auto& one) { return one.second.event_count() > kMostEventsInBrowser; }))
      narrow();
    for (std::string* path : paths) *path = add_report(*path);
    if (std::string& patterns = options_.filter.patterns; !patterns.empty()) {
      refuse_to_replace(output, to_path(patterns));
      files_["patterns.toml"] = read_whole(to_path(std::exchange(patterns, "patterns.toml")));
    }
  }

  // No text in it can end its script element.
  std::string json() const {
    std::string text;
    JsonWriter json(text);
    json.object([&] {
      json.key("arguments").array([&] {
        for (const std::string& word : start_arguments(options_)) json.value(word);
      });
      json.key("files").object([&] {
        for (const auto& [path, bytes] : files_) json.field(path, base64(bytes));
      });
    });
    std::string safe;
    for (const char letter : text) letter == '<' ? safe += "\\u003c" : safe += letter;
    return safe;
  }

 private:
  void read(const std::string& path) {
    std::error_code missing;
    std::vector<fs::path> files =
        fs::is_directory(to_path(path), missing) ? openable_files(to_path(path)) : std::vector{to_path(path)};
    for (const fs::path& file : files) refuse_to_replace(output_, file);
    if (!reports_.contains(path)) reports_[path] = read_files(files, ReportBuilder(), {});
    for (const Diagnostic& diagnostic : reports_[path].diagnostics) {
      if (diagnostic.severity != Severity::note)
        print_message(kTool, formatted("warning: {}: {}", path, describe(diagnostic)));
    }
  }

  // The filters that only cut a piece out are applied here, and no longer by the page. Times then count from the cut.
  void narrow() {
    Filter& filter = options_.filter;
    const Filter cut = {.from = std::exchange(filter.from, {}),
                        .to = std::exchange(filter.to, {}),
                        .device = filter.device,
                        .process = filter.process,
                        .rank = filter.rank};
    for (auto& [path, report] : reports_) {
      report = apply_filter(std::move(report), cut).report;
      check_fits_browser(path, report.event_count());
    }
  }

  // Of its path, the page gets only its name and its folder's, which tells two of one name apart.
  std::string add_report(const std::string& given) {
    if (const auto known = places_.find(given); known != places_.end()) return known->second;
    std::error_code missing;
    fs::path path = fs::absolute(to_path(given), missing).lexically_normal();
    if (!path.has_filename()) path = path.parent_path();
    std::string place = valid_utf8(formatted("{}/{}/{}", places_.size() + 1, from_path(path.parent_path().filename()),
                                             from_path(path.filename())));
    files_[place + (fs::is_directory(path, missing) ? "/job.kerf" : "")] = serialize_report(reports_.at(given));
    return places_[given] = place;
  }

  StartOptions options_;
  const fs::path& output_;
  std::map<std::string, Report> reports_;
  std::map<std::string, std::string> places_;
  std::map<std::string, std::string> files_;
};

}  // namespace

void write_html(const StartOptions& options, const fs::path& output, bool force) {
  const fs::path path = own_executable().parent_path().parent_path() / "share" / "kerf" / "viewer.html";
  std::string page = read_whole(path);
  const size_t place = page.find(kPlaceOfStart);
  if (place == std::string::npos) {
    throw Error(
        formatted("this build has no viewer for browsers: {} is missing. The archives and wheels of ./dev package "
                  "have it, and ./dev web builds it",
                  from_path(path)));
  }
  OutputFile file(output, force ? OutputFile::Existing::replace : OutputFile::Existing::refuse);
  const std::string json = PageFiles(options, output).json();
  file.write(
      page.replace(place, kPlaceOfStart.size(), R"(<script type="application/json" id="start">)" + json + "</script>"));
  file.commit();
}

}  // namespace kerf::view
