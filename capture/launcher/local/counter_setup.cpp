#include "capture/launcher/local/counter_setup.h"

#include <cuda.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "capture/counters/plan/metric_catalog.h"
#include "capture/counters/plan/selection.h"
#include "capture/cupti/search.h"
#include "capture/launcher/options.h"
#include "capture/system/child.h"
#include "capture/system/host.h"
#include "support/cli/terminal.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

namespace fs = std::filesystem;

// Empty where CUPTI cannot say. The data centre's come first, as the likeliest to have any metric.
std::vector<std::string> known_chips(const std::string& cupti_path) try {
  if (cupti_path.empty()) return {};
  std::vector<std::string> chips = supported_chips(Cupti(cupti_path));
  std::ranges::stable_partition(chips, [](const std::string& chip) { return chip == "GH100" || chip == "GA100"; });
  return chips;
} catch (const Error&) {
  return {};
}

std::string either(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : name == names.back() ? " or " : ", ") + name;
  return text;
}

// The base name is corrected first, and then the suffix.
std::vector<std::string> suggestions(const MetricCatalog& catalog, const std::string& name) {
  constexpr size_t kCount = 3;
  const std::string base = name.substr(0, name.find('.'));
  const bool base_is_right = !catalog.suffixes(base).empty();
  std::vector<std::string> found;
  for (const std::string& near :
       base_is_right ? std::vector{base} : nearest_names(base, catalog.base_names(), kCount)) {
    for (const std::string& suffix : nearest_names(base == name ? ".sum" : name.substr(base.size()),
                                                   catalog.suffixes(near), base_is_right ? kCount : 1)) {
      found.push_back(near + suffix);
    }
  }
  return found;
}

void write_file(const std::string& path, const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  const system::File file = system::File::create_new(path);
  if (!file || file.write(text) != 0) throw Error("cannot write " + path + ": point TMPDIR at a folder with room");
}

std::string find_nvdisasm(const std::string& cupti) {
  std::vector<fs::path> folders = folders_in("PATH");
  for (fs::path above = fs::path(cupti).parent_path(); above.has_relative_path(); above = above.parent_path()) {
    folders.push_back(above / "bin");
  }
  for (const fs::path& folder : folders) {
    const std::string program = (folder / "nvdisasm").string();
    if (folder.is_absolute() && system::runnable_status(program) == 0) return program;
  }
  return {};
}

}  // namespace

void check_counter_choice(const CounterChoice& choice, const CounterRequest& request, const std::string& cupti_path) {
  if (!request.kernel.empty()) const Pattern checked(request.kernel);
  if (choice.metrics.empty() && choice.own_sections.empty()) return;
  const std::vector<std::string> chips = known_chips(cupti_path);
  if (chips.empty()) return;
  const Cupti cupti(cupti_path);
  std::set<std::string> unknown;
  for (const std::string& chip : chips) {
    const std::vector<std::string> names = choice.metrics_on(chip);
    unknown.insert(names.begin(), names.end());
  }
  for (const std::string& chip : chips) {
    for (const std::string& name : metrics_to_collect(builtin_sections(), chip)) unknown.erase(name);
  }
  for (const std::string& chip : chips) {
    if (unknown.empty()) return;
    try {
      const MetricCatalog catalog(cupti, chip);
      std::erase_if(unknown, [&catalog](const std::string& name) { return catalog.has(name); });
    } catch (const Error&) {
      continue;  // CUPTI lists chips that it cannot open
    }
  }
  if (unknown.empty()) return;
  const MetricCatalog catalog(cupti, chips.front());
  throw Error(formatted("there is no metric '{}'. Did you mean {}? See kerf-capture --list-metrics", *unknown.begin(),
                        either(suggestions(catalog, *unknown.begin()))));
}

std::string metric_listing(const std::string& cupti_path, std::string chip) {
  const Cupti cupti(cupti_path);
  const std::vector<std::string> chips = supported_chips(cupti);
  if (chip.empty() && KERF_DRIVER(cuInit, 0U) == CUDA_SUCCESS) chip = profiled_chip(cupti, 0);
  for (char& c : chip) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  if (std::ranges::find(chips, chip) == chips.end()) {
    throw Error((chip.empty() ? "there is no GPU here to go by" : "CUPTI knows no chip '" + chip + "'") +
                ": give --chip with " + either(chips));
  }
  const MetricCatalog catalog(cupti, chip);
  std::string text;
  for (const std::string& base : catalog.base_names()) {
    for (const char* suffix : kUsualSuffixes) {  // so that each name can be given as it stands
      if (!catalog.has(base + suffix)) continue;
      const Metric metric = catalog.describe(base + suffix);
      text += formatted("{:<88} {:<12} {}\n", metric.name, metric.unit, metric.description);
      break;
    }
  }
  return text;
}

CounterSetup::CounterSetup(const CounterChoice& choice, Settings& settings) {
  if (choice.sections.empty() && choice.metrics.empty()) return;
  CounterRequest& request = settings.counters;
  request.folder = folder_ = fs::absolute(system::make_private_folder()).string();
  request.source_level = std::ranges::any_of(choice.sections, &Section::source);
  if (request.source_level) request.nvdisasm = find_nvdisasm(settings.cupti);
  request.progress = request.progress && is_terminal(stderr);
  std::vector<std::string> chips = known_chips(settings.cupti);
  chips.emplace_back();
  for (const std::string& chip : chips) write_file(request.metrics_path(chip), choice.metrics_on(chip));
}

CounterSetup::~CounterSetup() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

int CounterSetup::make_early_runs(Settings& settings, const std::function<int(const Settings&)>& run) const {
  CounterRequest& request = settings.counters;
  if (request.replay != replay_mode::kApplication) return 0;
  const std::string discarded = folder_ + "/early.kerf";
  write_file(request.runs_path(), {});
  for (request.last_run = 1; request.run < request.last_run; ++request.run) {
    print_message(kTool, request.run == 0 ? "run 1, to find the kernels"
                                          : formatted("run {} of {}", request.run + 1, request.last_run + 1));
    Settings early = settings;
    early.output = discarded;
    early.output_mark = 0;
    write_file(discarded, {});
    run(early);
    fs::remove(discarded);
    if (const int signal = system::Interrupts::take()) return 128 + signal;
    std::istringstream needed(system::read_small_file(request.runs_path()).value_or(""));
    for (int64_t runs = 0; needed >> runs;) request.last_run = std::max(request.last_run, runs);
  }
  print_message(kTool, formatted("run {0} of {0}", request.last_run + 1));
  return 0;
}

}  // namespace kerf::capture
