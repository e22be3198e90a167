#include "capture/launcher/counter_options.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "capture/system/host.h"
#include "support/cli/command_line.h"
#include "support/document/document.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

constexpr uintmax_t kMaxSectionBytes = 1 << 20;

std::string joined(const std::vector<std::string>& words, const char* separator) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : separator) + word;
  return text;
}

std::string read_section_file(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    throw Error("'" + path + "' is neither a section nor a file. See kerf-capture --list-sections");
  }
  if (std::filesystem::file_size(path, error) > kMaxSectionBytes) throw Error(path + " is too large for a section");
  const std::optional<std::string> text = system::read_small_file(path);
  if (!text) throw Error("cannot read " + path + ": check its permissions");
  return *text;
}

}  // namespace

void declare_counter_options(CommandLine& line, CounterOptions& options) {
  line.group("Hardware counters");
  line.repeated("--section", "ID|FILE", options.sections, "Also this section, built in or from your own TOML file");
  line.repeated("--metrics", "NAME,...", options.metrics, "Also these CUPTI metrics");
  line.choice("--replay", options.replay, {"auto", "kernel", "none", "application"},
              "Where the passes come from: replaying each kernel; the program's own repeated launches, which is far "
              "faster; or a run of the program each. auto is kernel, but for those that may wait for a peer");
  line.option("--kernel", "REGEX", options.kernel, "Profile only kernels whose name matches");
  line.option("--nvtx-range", "NAME", options.range, "Profile only launches within an NVTX range of this name");
  line.option("--launch-skip", "N", options.launch_skip, "Skip the first N of those launches");
  line.option("--launch-count", "N", options.launch_count, "Profile the next N [each kernel and launch shape once]");
  line.flag("--timed-launches", options.timed_launches,
            "Also profile launches that look timed by an autotuner, which can change what it picks");
  line.option("--wait-limit", "SECONDS", options.wait_limit_s,
              "Assume that a kernel that runs longer is waiting for something [5]");
  line.flag("--no-source", options.no_source, "Keep source text and SASS out of the report");
  line.flag("--utilization", options.utilization, "Sample SM, tensor and DRAM utilization beside a trace");
  line.option("--utilization-interval", "MS", options.utilization_interval_ms, "Time between those samples [1]");
  line.flag("--list-sections", options.list_sections, "List the built-in sections");
  line.flag("--list-metrics", options.list_metrics, "List a chip's metrics");
  line.option("--chip", "NAME", options.chip, "For --list-metrics, such as GH100; needs no GPU [this machine's]");
}

void validate_counter_options(const CommandLine& line, const CounterOptions& options, const std::string& set) {
  const auto refuse_if = [](bool wrong, const std::string& message) {
    if (wrong) throw Error(message);
  };
  refuse_if(line.given("--chip") && !options.list_metrics, "--chip goes with --list-metrics");
  for (const char* name : {"--replay", "--kernel", "--nvtx-range", "--launch-skip", "--launch-count", "--wait-limit",
                           "--timed-launches"}) {
    refuse_if(line.given(name) && !options.wanted(set),
              formatted("{} is for counters, and a trace records every kernel: add --set basic or --set full", name));
  }
  refuse_if(line.given("--kernel") && options.kernel.empty(), "--kernel is empty: is a variable unset?");
  refuse_if(line.given("--nvtx-range") && options.range.empty(), "--nvtx-range is empty: is a variable unset?");
  refuse_if(options.launch_count == 0, "a --launch-count of 0 would profile nothing");
  refuse_if(options.wait_limit_s < 0.01 || options.wait_limit_s > 86400, "--wait-limit takes 0.01 to 86400 seconds");
  refuse_if(set == "live" && options.wanted(set),
            "--set live has a fixed list of counters: use --section and --metrics with --set basic or --set full");
  refuse_if(options.utilization && (options.wanted(set) || set == "live"),
            "--utilization and kernels' counters need the same hardware: capture them in separate runs");
  refuse_if(line.given("--utilization-interval") && !options.utilization,
            "--utilization-interval goes with --utilization");
  refuse_if(options.utilization_interval_ms < 0.05 || options.utilization_interval_ms > 100,
            "--utilization-interval takes 0.05 to 100 milliseconds");
}

void apply_counter_options(const CounterOptions& options, const std::string& set, Settings& settings) {
  CounterRequest& request = settings.counters;
  if (options.utilization) {
    request.utilization_interval_ns = static_cast<int64_t>(options.utilization_interval_ms * 1e6);
    settings.describe("utilization", formatted("{}", options.utilization_interval_ms));
  }
  request.live = set == "live";
  if (!options.wanted(set)) return;
  request.timed_launches = options.timed_launches;
  request.replay = options.replay;
  request.source_text = !options.no_source;
  request.kernel = options.kernel;
  request.range = options.range;
  request.launch_skip = options.launch_skip;
  request.launch_count = options.launch_count.value_or(0);
  request.wait_limit_ns = static_cast<int64_t>(options.wait_limit_s * 1e9);
  for (const auto& [name, value] : {std::pair<const char*, std::string>{"replay", options.replay},
                                    {"section", joined(options.sections, ",")},
                                    {"metrics", joined(options.metrics, ",")},
                                    {"kernel", options.kernel},
                                    {"nvtx-range", options.range},
                                    {"launch-skip", options.launch_skip > 0 ? std::to_string(options.launch_skip) : ""},
                                    {"launch-count", options.launch_count ? std::to_string(*options.launch_count) : ""},
                                    {"timed-launches", options.timed_launches ? "yes" : ""},
                                    {"no-source", options.no_source ? "yes" : ""}}) {
    if (!value.empty()) settings.describe(name, value);
  }
}

std::vector<std::string> CounterChoice::metrics_on(std::string_view chip) const {
  std::vector<std::string> names = metrics_to_collect(sections, chip);
  for (const std::string& name : metrics) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  return names;
}

CounterChoice counter_choice_of(const CounterOptions& options, const std::string& set) {
  CounterChoice choice{sections_of_set(set)};
  for (const std::string& name : options.sections) {
    if (const auto builtin = std::ranges::find(builtin_sections(), name, &Section::id);
        builtin != builtin_sections().end()) {
      choice.sections.push_back(*builtin);
    } else {
      choice.sections.push_back(parse_section(choice.own_sections.emplace_back(read_section_file(name)), name));
    }
  }
  std::string list = joined(options.metrics, ",");
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  for (std::string name; words >> name;) choice.metrics.push_back(name);
  if (!options.metrics.empty() && choice.metrics.empty()) throw Error("--metrics is empty: is a variable unset?");
  return choice;
}

std::string section_listing() {
  TextTable table{{{"Section", Column::text}, {"Sets", Column::text}, {"Title", Column::text}}};
  for (const Section& section : builtin_sections()) {
    table.rows.push_back({section.id, joined(section.sets, ", "), section.title});
  }
  return render_text(table, {});
}

}  // namespace kerf::capture
