// What the rules about the whole run share: for each process, when its GPUs worked and when it blocked on them.
#pragma once

#include <cstdint>
#include <vector>

#include "analyze/analysis.h"
#include "analyze/join/call_kind.h"

namespace kerf {

// Gaps from this length on have a cause of their own. Shorter ones are the cost of launching and waiting.
constexpr int64_t kLongGapNs = 1'000'000;

// A synchronization, allocation, release or copy that was not made by another recorded call.
struct BlockingCall {
  uint32_t position = 0;
  CallKind kind = CallKind::other;
  uint16_t launches_before = 0;  // launches and copies by its process since the last synchronization; saturates
};

// A process's GPUs count as one here: they are idle when none of them runs its work.
struct ProcessFacts {
  RecordingId recording;
  DeviceId device;  // of its first work
  int64_t start_ns = 0;
  // Its run, from its first work to the end of its last, less the gaps that cannot be trusted.
  int64_t whole_ns = 0;
  int64_t steady_ns = 0;  // the steady steps; without steps, all but the gaps of set-up
  int64_t steady_long_gaps_ns = 0;
  PackedIntervals not_idle;               // its work, and the gaps that cannot be trusted
  PackedIntervals kernels_beside_copies;  // at least those that overlap one
  size_t step_count = 0;                  // after the warm-up
  std::vector<BlockingCall> blocking;
  std::optional<TimeSpan> kernel_span;
  std::vector<IdleGap> long_gaps;  // in the steady phase, in order; those of set-up are marked as warm-up

  // The part of `span` in which the GPU waited, once its first work had begun.
  int64_t idle_ns(TimeSpan span) const;
};

class RunFacts {
 public:
  // `analysis` has all but its findings.
  RunFacts(const Report& its_report, const Attribution& its_attribution, const Analysis& its_analysis);

  const Report& report;
  const Attribution& attribution;
  const Analysis& analysis;
  const Phases phases;
  std::vector<ProcessFacts> processes;  // by recording
  size_t working_processes = 0;

  // False for a gap that the profiler, a filter or lost events may have made.
  bool trusts(const Gap& gap, const Work& next) const {
    return gap.natural && (trusts_all_ || within_range(gap, next));
  }

 private:
  bool within_range(const Gap& gap, const Work& next) const;
  void add_work();
  void add_long_gaps(std::vector<IdleGap> gaps);
  void add_calls();

  bool trusts_all_ = true;
  bool trusts_ranges_ = false;
};

// Whether events are missing from the middle of the run, so that a gap may have been filled.
bool has_holes(const Summary& summary);

}  // namespace kerf
