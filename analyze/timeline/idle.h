// Why devices waited.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analyze/steps/steps.h"
#include "analyze/summary/durations.h"
#include "analyze/summary/host_line.h"

namespace kerf {

// Gaps from this length on have a cause of their own. Shorter ones are the cost of launching and waiting.
constexpr int64_t kLongGapNs = 1'000'000;

struct Gap {
  TimeSpan span;           // of no length where there is no gap
  Position previous_call;  // that launched the work before it
  // False beside a launch that was disturbed or has no times: the gap may then be the profiler's, or no gap at all.
  bool natural = true;
};

// Takes work in order of start, and gives the gap before each piece. An unrecorded stretch is no gap.
class GapFinder {
 public:
  explicit GapFinder(const SpanSet& unrecorded) : unrecorded_(&unrecorded) {}

  Gap add(const Work& work, Position call = {}) {
    const bool measured = work.timing == Timing::measured;
    if (!measured) natural_ = false;
    if (!has_duration(work.timing) || work.end_ns < end_ns_) return {};
    const int64_t from_ns = std::exchange(end_ns_, work.end_ns);
    const bool found =
        from_ns != INT64_MIN && from_ns < work.start_ns && !unrecorded_->overlaps({from_ns, work.start_ns});
    return {{found ? from_ns : work.start_ns, work.start_ns},
            std::exchange(call_, call),
            std::exchange(natural_, measured)};
  }

  // INT64_MIN before the first work.
  int64_t busy_until_ns() const { return end_ns_; }

 private:
  const SpanSet* unrecorded_;
  int64_t end_ns_ = INT64_MIN;
  Position call_;  // of the work that ends then
  bool natural_ = true;
};

// The one rule for idle time before a kernel's first launch, which loading, compiling and tuning cause only once. It is
// the gap before that launch; the gap before the last copy or memset, since a library often clears a workspace first;
// and every long gap since the last kernel.
class FirstLaunchGaps {
 public:
  // Takes timed work in order of start, with what a GapFinder gave for it.
  void add(const Work& work, TimeSpan gap, const KernelTable& kernels) {
    const KernelId kernel = kernel_of(work, kernels);
    if (kernel.index < launched_.size() && launched_[kernel.index] != 0) return since_kernel_.clear();
    add_other(gap, kernel);
  }

  const SpanSet& gaps() const { return gaps_; }

 private:
  void add_other(TimeSpan gap, KernelId first_launch_of);

  std::vector<uint8_t> launched_;
  std::vector<TimeSpan> since_kernel_;
  SpanSet gaps_;
};

// What the name of a range, a function or a file says that the host is doing. A later one says more.
enum class HostWork { unknown, loading_input, waiting_for_workers, compiling };
HostWork host_work_of(std::string_view name);

// A stretch in which a device ran nothing, between two pieces of its work.
struct IdleGap {
  DeviceId device;
  TimeSpan span;
  WorkRef next;  // the work that ended it
  std::string next_name;
  std::string range;  // the innermost NVTX range that covers most of it, as a path; may be empty
  std::string
      host_activity;  // the overhead, call, operator or function that covers most of it; empty when there is none
  int64_t host_activity_ns = 0;
  bool warm_up = false;  // before the first steady step
  RangeId range_row;
  bool queued = false;  // the next work had been launched already, so the host was not what it waited for
  std::optional<OverheadKind> overhead;  // where that is what `host_activity` names
  std::optional<HostLine> host_source;
  HostWork host_work = HostWork::unknown;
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
struct Waits {
  std::vector<LaunchLatency> latencies;
  std::vector<IdleGap> longest_gaps;        // longest first, and not yet explained; without those that counters made
  std::vector<IdleGap> longest_later_gaps;  // likewise, of those that start from `later_ns` on
};
Waits measure_waits(const Report& report, const Attribution& attribution, size_t gap_count,
                    int64_t later_ns = INT64_MAX);

// A first step may begin before its device has done any work. That wait joins the longest gaps, of which `count` stay.
void add_leading_gaps(const Report& report, const std::vector<Steps>& steps, size_t count, std::vector<IdleGap>& gaps);

// Fills in all but the device, span and next work of each gap. Takes a pass over the ranges, and over the calls near
// the gaps.
void explain_gaps(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                  const std::vector<Steps>& steps, std::vector<IdleGap>& gaps);

}  // namespace kerf
