// kerf-capture's command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "capture/launcher/counter_options.h"
#include "capture/settings.h"

namespace kerf::capture {

constexpr const char* kTool = "kerf-capture";
constexpr int kExitOwnFailure = 125;

struct Options {
  std::vector<std::string> command;
  std::string output;
  bool force = false;
  bool quiet = false;
  std::string set = "trace";
  std::string graphs = "nodes";
  std::string stacks = "auto";
  bool operators = false;
  std::vector<std::string> tags;  // KEY=VALUE
  std::string cupti;
  bool no_cost = false;
  bool all_calls = false;
  bool unified_memory = false;
  CounterOptions counters;

  double delay_s = 0;
  std::optional<double> duration_s;
  std::optional<double> every_s;
  bool profiler_api = false;
  std::string capture_range;
  bool start_paused = false;
  std::optional<int64_t> attach;

  std::optional<int64_t> repeat;
  std::string versus;

  std::string host;
  std::string remote_kerf = kTool;
  std::string ssh = "ssh";
  bool serve = false;
  bool served = false;             // this runs under --serve, and the machine that asked sums the report up
  std::vector<std::string> words;  // the options as typed, without the command

  bool doctor = false;
  bool prepare_block = false;
};

// Whether they ask for a report, rather than for a check, a list or an order.
bool makes_report(const Options& options);

// None once --help or --version has been answered. Throws Error for wrong usage.
std::optional<Options> parse_options(int argc, char** argv);

// All that the options alone decide.
Settings settings_of(const Options& options);

}  // namespace kerf::capture
