// What the launcher asks the library to count. It is part of Settings.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kerf::capture {

namespace replay_mode {
constexpr std::string_view kAuto = "auto";  // as kKernel, but for kernels that may wait for a peer or the host
constexpr std::string_view kKernel = "kernel";
constexpr std::string_view kNone = "none";
constexpr std::string_view kApplication = "application";
}  // namespace replay_mode

struct CounterRequest {
  // The launcher's scratch folder; empty when no kernel is to be profiled. Only the library learns which chip it runs
  // on, so the folder holds a list of metrics for each: see metrics_path().
  std::string folder;
  std::string replay;
  bool source_level = false;
  bool source_text = true;  // and SASS
  std::string nvdisasm;

  std::string kernel;  // a POSIX extended regular expression
  std::string range;
  int64_t launch_skip = 0;
  int64_t launch_count = 0;  // 0 for each distinct launch once

  bool timed_launches = false;  // also those that the program seems to be timing for an autotuner

  int64_t wait_limit_ns = 0;
  int64_t run = 0;       // under application replay, from 0
  int64_t last_run = 0;  // known from the second run on
  bool progress = false;

  int64_t utilization_interval_ns = 0;  // 0 for no sampling
  bool live = false;

  // One metric a line. A chip that CUPTI does not list gets the file of the chip "".
  std::string metrics_path(std::string_view chip) const { return folder + "/metrics-" + std::string(chip); }
  // Under application replay, each process of the first run appends how many further runs it needs, one number a line.
  std::string runs_path() const { return folder + "/runs"; }

  bool operator==(const CounterRequest&) const = default;
};

template <class AnyRequest, class Visit>
void for_each_counter_setting(AnyRequest& r, const Visit& visit) {
  visit(r.folder, r.replay, r.source_level, r.source_text, r.nvdisasm, r.kernel, r.range, r.launch_skip);
  visit(r.launch_count, r.wait_limit_ns, r.run, r.last_run, r.progress, r.utilization_interval_ns);
  visit(r.timed_launches, r.live);
}

}  // namespace kerf::capture
