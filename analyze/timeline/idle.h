// Why devices waited.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analyze/summary/durations.h"
#include "analyze/join/steps.h"

namespace kerf {

struct Gap {
  TimeSpan span;
  WorkRef previous;
  // False beside a launch that was disturbed or has no times: the gap may then be the profiler's, or no gap at all.
  bool natural = true;
};

// Takes work in order of start, and gives the gap before each piece that has one.
class GapFinder {
 public:
  // Null for none. It lasts until the next call.
  const Gap* add(const Work& work) {
    const bool measured = work.timing == Timing::measured;
    natural_ = natural_ && measured;
    if (!has_duration(work.timing) || work.end_ns < end_ns_) return nullptr;
    const bool found = end_ns_ != INT64_MIN && work.start_ns > end_ns_;
    gap_.span.start_ns = end_ns_;
    gap_.span.end_ns = work.start_ns;
    gap_.previous.kind = std::exchange(last_.kind, work.ref.kind);
    gap_.previous.index = std::exchange(last_.index, work.ref.index);
    gap_.natural = std::exchange(natural_, measured);
    end_ns_ = work.end_ns;
    return found ? &gap_ : nullptr;
  }

 private:
  Gap gap_;
  WorkRef last_;  // to end
  int64_t end_ns_ = INT64_MIN;
  bool natural_ = true;
};

// A stretch in which a device ran nothing, between two pieces of its work.
struct IdleGap {
  DeviceId device;
  TimeSpan span;
  WorkRef next;  // the work that ended it
  std::string next_name;
  std::string range;          // the innermost NVTX range that covers most of it, as a path; may be empty
  std::string host_activity;  // the call or operator that covers most of it; empty when there is none
  int64_t host_activity_ns = 0;
  bool warm_up = false;  // before the first steady step
  RangeId range_row;
  bool queued = false;  // the next work had been launched already, so the host was not what it waited for
};

// What the host did meanwhile, as a phrase such as "in cudaMalloc for 12.0 ms".
std::string describe_host(const IdleGap& gap);

// Kernels only, and of a graph only the first.
struct LaunchLatency {
  DeviceId device;
  // From the start of the launch call to the start of the kernel.
  std::optional<DurationStats> all;
  // The same for launches onto an idle device, which leaves out waiting in the queue.
  std::optional<DurationStats> when_idle;
};
std::vector<LaunchLatency> measure_launch_latency(const Report& report, const Attribution& attribution);

// Fills in all but the device, span, next work and warm-up of each gap. Takes a pass over the calls and ranges.
void explain_gaps(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                  std::vector<IdleGap>& gaps);

// Longest first. Gaps that counter collection made are left out.
std::vector<IdleGap> longest_gaps(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                                  const std::vector<Steps>& steps, size_t count);

}  // namespace kerf
