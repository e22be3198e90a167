#include "capture/launcher/output.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "capture/system/host.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const std::string& path, const std::string& cause) {
  throw Error(formatted("cannot write {}: {}", path, cause));
}

void require_replaceable(const std::string& path, bool force) {
  if (const system::File earlier = system::File::open_to_read(path); earlier && earlier.is_claimed()) {
    cannot_write(path, "another kerf-capture is writing it. Give each its own name, as in -o run-%h-%p.kerf");
  }
  if (!force) throw Error(path + " already exists: choose another name, or pass --force to replace it");
}

// Other files in the folder are not Kerf's to remove, but kerf-diff would take each report there for a run.
void clear_runs(const fs::path& folder, bool force) {
  std::vector<std::string> earlier;
  for (const fs::path& place : {folder, folder / "base", folder / "new"}) {
    std::error_code error;
    for (fs::directory_iterator entry(place, error), end; !error && entry != end; entry.increment(error)) {
      if (entry->path().extension() != ".kerf") continue;
      const std::string stem = entry->path().stem().string();
      if (!stem.starts_with("run-") || stem.find_first_not_of("0123456789", 4) != std::string::npos) {
        cannot_write(folder.string(),
                     formatted("it holds {}, which would be taken for one of the runs. Name a new folder",
                               entry->path().string()));
      }
      earlier.push_back(entry->path().string());
    }
  }
  for (const std::string& path : earlier) require_replaceable(path, force);
  for (const std::string& path : earlier) fs::remove(path);
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!fs::is_directory(folder)) {
    cannot_write(folder.string(),
                 fs::exists(folder) ? "it is a file, and several runs need a folder" : error.message());
  }
}

}  // namespace

std::string expand_name(const std::string& pattern) {
  std::string name;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%') {
      name += pattern[i];
      continue;
    }
    const std::string_view rest = std::string_view(pattern).substr(++i);
    if (rest.starts_with('%')) {
      name += '%';
    } else if (rest.starts_with('p')) {
      name += std::to_string(system::process_id());
    } else if (rest.starts_with('h')) {
      name += system::host_name();
    } else if (const size_t end = rest.find('}'); rest.starts_with("q{") && end != std::string_view::npos) {
      const std::string variable(rest.substr(2, end - 2));
      const std::string value = system::variable(variable).value_or("");
      if (value.empty()) throw Error(formatted("-o {} needs the variable {}, which is not set", pattern, variable));
      name += value;
      i += end;
    } else {
      throw Error(formatted("-o {}: after % comes p, h, q{{VAR}}, or another % for the sign itself", pattern));
    }
  }
  return name;
}

NewReport create_report(const std::string& path, bool force) {
  NewReport report{path};
  if (path.empty()) {
    for (int number = 1; !report.file && (number == 1 || errno == EEXIST); ++number) {
      report.path = formatted("report-{}.kerf", number);
      report.file = system::File::create_new(report.path);
    }
  } else {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (fs::is_directory(status)) cannot_write(path, "it is a folder; name a file");
    if (fs::is_other(status)) cannot_write(path, "it is a device or a pipe, and several processes must append to it");
    std::string target = path;
    if (fs::exists(fs::symlink_status(path, error))) {
      require_replaceable(path, force);
      if (fs::exists(status)) target = fs::canonical(path).string();
      if (!fs::remove(target, error)) cannot_write(path, error.message());
    }
    report.file = system::File::create_new(target);
  }
  if (!report.file) {
    if (errno == EEXIST) require_replaceable(report.path, false);
    cannot_write(report.path, errno == ENOENT ? "its folder does not exist; create it first" : std::strerror(errno));
  }
  report.file.claim();
  return report;
}

Plan plan_runs(const Options& options) {
  const std::string output = expand_name(options.output);
  if (!options.repeat && options.versus.empty()) return {.runs = {{output, options.command}}};
  Plan plan{output};
  for (int number = 1; plan.folder.empty(); ++number) {
    if (const std::string name = formatted("runs-{}", number); !fs::exists(name)) plan.folder = name;
  }
  const fs::path folder = plan.folder;
  make_folder(folder);
  clear_runs(folder, options.force);
  const int64_t count = options.repeat.value_or(1);
  for (int number = 1; number <= count; ++number) {
    const std::string name = formatted("run-{:0{}}.kerf", number, count < 100 ? 2 : 3);
    if (options.versus.empty()) {
      plan.runs.push_back({(folder / name).string(), options.command, number});
      continue;
    }
    plan.runs.push_back({(folder / "base" / name).string(), options.command, number, "base"});
    plan.runs.push_back({(folder / "new" / name).string(), {"/bin/sh", "-c", options.versus}, number, "new"});
    // The sides take turns to go first, so that a GPU that is warming up favours neither.
    if (number % 2 == 0) std::swap(plan.runs.back(), plan.runs[plan.runs.size() - 2]);
  }
  if (!options.versus.empty()) std::ranges::for_each(std::array{folder / "base", folder / "new"}, make_folder);
  return plan;
}

}  // namespace kerf::capture
