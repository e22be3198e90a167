// The part of kerf-capture's command line that is about hardware counters.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyze/sections/section.h"
#include "capture/settings.h"

namespace kerf {
class CommandLine;
}

namespace kerf::capture {

struct CounterOptions {
  std::vector<std::string> sections;  // ids or files
  std::vector<std::string> metrics;   // each may hold several, with commas between
  std::string replay = std::string(replay_mode::kAuto);
  bool no_source = false;
  std::string kernel;
  std::string range;
  int64_t launch_skip = 0;
  std::optional<int64_t> launch_count;
  bool timed_launches = false;
  double wait_limit_s = 5;
  bool utilization = false;
  double utilization_interval_ms = 1;

  bool list_sections = false;
  bool list_metrics = false;
  std::string chip;

  // Counters for single launches, which take passes.
  bool wanted(const std::string& set) const {
    return set == "basic" || set == "full" || !sections.empty() || !metrics.empty();
  }
};

void declare_counter_options(CommandLine& line, CounterOptions& options);
// Throws Error for options that contradict each other, or would do nothing.
void validate_counter_options(const CommandLine& line, const CounterOptions& options, const std::string& set);
// Fills in all that needs neither files nor CUPTI.
void apply_counter_options(const CounterOptions& options, const std::string& set, Settings& settings);

// What is to be collected.
struct CounterChoice {
  std::vector<Section> sections;
  std::vector<std::string> own_sections;  // the text of those from files
  std::vector<std::string> metrics;       // named one by one

  std::vector<std::string> metrics_on(std::string_view chip) const;
};

// Reads the sections' files. Throws Error for an unknown id or a file that is no section.
CounterChoice counter_choice_of(const CounterOptions& options, const std::string& set);

std::string section_listing();

}  // namespace kerf::capture
