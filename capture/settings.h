// What the launcher tells the injected library. It travels in one environment variable, so children inherit it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/counter_request.h"

namespace kerf::capture {

constexpr const char* kSettingsVariable = "KERF_CAPTURE";

struct Settings {
  std::string output;       // the report's absolute path
  int64_t output_mark = 0;  // system::mark_of() it
  std::string control;      // the launcher's shared page
  std::string cupti;        // the CUPTI to open where the program has loaded none
  bool cupti_forced = false;
  bool all_calls = false;
  bool unified_memory = false;
  bool whole_graphs = false;
  std::string stacks = "none";  // as --stacks
  bool stack_source = true;     // the text of their lines
  std::string symbol_socket;    // where the launcher names native frames
  bool operators = false;

  int64_t start_unix_ns = 0;  // no recording before this
  int64_t duration_ns = 0;    // 0 for no limit
  int64_t period_ns = 0;      // between the starts of windows, counted from start_unix_ns; 0 for one window
  bool start_paused = false;
  bool in_blocks = false;  // of kerf.capture() in Python: each is a report of its own, and there is no launcher
  bool profiler_api = false;
  std::string capture_range;

  CounterRequest counters;

  // Names and values in turn, which every recording repeats as its Recording::settings.
  std::vector<std::string> described;
  std::vector<std::string> tags;  // likewise, for Recording::tags

  void describe(const std::string& name, const std::string& value) { described.insert(described.end(), {name, value}); }
  bool operator==(const Settings&) const = default;
};

// Every field, once. Each is a bool, an int64_t, a string or a vector of strings.
template <class AnySettings, class Visit>
void for_each_setting(AnySettings& s, const Visit& visit) {
  visit(s.output, s.output_mark, s.control, s.cupti, s.cupti_forced, s.all_calls, s.unified_memory, s.whole_graphs);
  visit(s.stacks, s.stack_source, s.symbol_socket, s.operators);
  visit(s.start_unix_ns, s.duration_ns, s.period_ns, s.start_paused, s.in_blocks, s.profiler_api, s.capture_range,
        s.described, s.tags);
  for_each_counter_setting(s.counters, visit);
}

std::string encode_settings(const Settings& settings);
// None for text that this version did not write.
std::optional<Settings> decode_settings(std::string_view text);

// Words of any bytes as one text, each behind its length, and back.
std::string pack_words(const std::vector<std::string>& words);
std::optional<std::vector<std::string>> unpack_words(std::string_view text);

}  // namespace kerf::capture
