// Where each device's time went.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyze/steps/steps.h"
#include "analyze/summary/summary.h"

namespace kerf {

// All are unions. compute + exposed communication + exposed copies + idle is span_ns().
struct TimeSplit {
  DeviceId device;
  TimeSpan span;
  int64_t busy_ns = 0;
  int64_t compute_ns = 0;  // kernels other than communication
  int64_t communication_ns = 0;
  int64_t copy_ns = 0;                   // copies and memsets
  int64_t exposed_communication_ns = 0;  // while no compute ran
  int64_t exposed_copy_ns = 0;           // while no kernel ran
  int64_t unrecorded_ns = 0;             // the gaps between windows of recording
  bool disturbed = false;                // counters were collected in it

  int64_t span_ns() const { return span.duration_ns() - unrecorded_ns; }
  int64_t idle_ns() const { return span_ns() - busy_ns; }
  // The share of communication during which compute also ran.
  std::optional<double> communication_overlap() const;
};

// One for each device that did timed work, from its first to the end of its last. Empty without a timeline.
struct TimeSplits {
  std::vector<TimeSplit> whole;
  std::vector<TimeSplit> steady;  // of the work that starts within its process's steady steps; empty without steps
  BusyTime any_device;
};
TimeSplits split_time(const Report& report, const std::vector<Steps>& steps);

// All devices as one, with the work clipped to `window`, which becomes the extent. Costs about as much as the events in
// it.
BusyTime busy_time_in(const Report& report, const Attribution& attribution, const Unrecorded& unrecorded,
                      TimeSpan window);

// A stretch of the timeline. The summary has the events that start in it; its span and busy time are clipped to it.
struct WindowSummary {
  Summary summary;
  std::vector<TimeSplit> devices;
};
WindowSummary summarize_window(const Report& report, const Attribution& attribution, TimeSpan window);

}  // namespace kerf
