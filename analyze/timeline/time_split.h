// Where each device's time went.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyze/summary/summary.h"
#include "analyze/join/steps.h"

namespace kerf {

// All are unions. compute + exposed communication + exposed copies + idle is the span.
struct TimeSplit {
  DeviceId device;  // none for all devices as one
  TimeSpan span;
  int64_t busy_ns = 0;
  int64_t compute_ns = 0;  // kernels other than communication
  int64_t communication_ns = 0;
  int64_t copy_ns = 0;                   // copies and memsets
  int64_t exposed_communication_ns = 0;  // while no compute ran
  int64_t exposed_copy_ns = 0;           // while no kernel ran

  int64_t idle_ns() const { return span.duration_ns() - busy_ns; }
  // The share of communication during which compute also ran.
  std::optional<double> communication_overlap() const;
};

// One for each device that did timed work, from its first to the end of its last. Empty without a timeline.
std::vector<TimeSplit> split_time(const Report& report);
// The same for the work that starts within its process's steady steps. Empty without steps.
std::vector<TimeSplit> split_steady_time(const Report& report, const std::vector<Steps>& steps);

// These clip the work to `window`, which becomes the span, and cost about as much as the events inside it.
std::vector<TimeSplit> split_time(const Report& report, const Attribution& attribution, TimeSpan window);
// All devices as one: idle is when none of them works.
TimeSplit split_combined_time(const Report& report, const Attribution& attribution, TimeSpan window);

// A stretch of the timeline. The summary has the events that start in it; its span and busy time are clipped to it.
struct WindowSummary {
  Summary summary;
  std::vector<TimeSplit> devices;
};
WindowSummary summarize_window(const Report& report, const Attribution& attribution, TimeSpan window);

}  // namespace kerf
