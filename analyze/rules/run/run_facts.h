// What the rules about the whole run share: for each process, when its GPUs worked and when it blocked on them.
#pragma once

#include <cstdint>
#include <vector>

#include "analyze/join/call_kind.h"
#include "analyze/summary/scope.h"
#include "analyze/timeline/timeline_analysis.h"

namespace kerf {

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
  // Its run, from its first work to the end of its last, less the time that cannot be trusted.
  int64_t whole_ns = 0;
  int64_t steady_ns = 0;  // the steady steps; without steps, all but the gaps of set-up
  int64_t steady_long_gaps_ns = 0;
  PackedIntervals not_idle;               // its work, and the time that cannot be trusted
  PackedIntervals kernels_beside_copies;  // at least those that overlap one
  size_t step_count = 0;                  // after the warm-up
  LargeVector<BlockingCall> blocking;
  std::optional<TimeSpan> kernel_span;
  std::vector<IdleGap> long_gaps;  // in the steady phase, in order; those of set-up are marked as warm-up

  // The part of `span` in which the GPU waited, once its first work had begun.
  int64_t idle_ns(TimeSpan span) const;
};

class RunFacts {
 public:
  // Of the timeline it reads the ranges and steps, and the rules read the rest.
  RunFacts(const Report& its_report, const Attribution& its_attribution, const Scope& its_scope,
           const Summary& its_summary, const TimelineAnalysis& its_timeline);

  const Report& report;
  const Attribution& attribution;
  const Scope& scope;
  const Summary& summary;
  const TimelineAnalysis& timeline;
  const Phases phases;
  const Unrecorded unrecorded;
  std::vector<ProcessFacts> processes;  // by recording
  size_t working_processes = 0;

  // One for each process.
  std::vector<GapFinder> gap_finders() const;
  // The part of a gap that is the program's own doing, given the call that ended it. None of it where the profiler, a
  // filter or lost events may have made the gap.
  int64_t trusted_ns(const Gap& gap, Position next_call) const {
    if (!gap.natural || (!trusts_all_ && !within_range(gap, next_call))) return 0;
    return overheads_.empty() ? gap.span.duration_ns() : without_profiler_ns(gap, next_call);
  }

 private:
  bool within_range(const Gap& gap, Position next_call) const;
  SpanSet profilers_own(const Gap& gap, Position next_call) const;
  int64_t without_profiler_ns(const Gap& gap, Position next_call) const;
  void add_work();
  void add_long_gaps(std::vector<IdleGap> gaps, const std::vector<FirstLaunchGaps>& first_launches);
  std::vector<LargeVector<BlockingCall>> find_blocking_calls() const;

  const Overheads overheads_;
  bool trusts_all_ = true;
  bool trusts_ranges_ = false;
};

// Whether events are missing from the middle of the run, so that a gap may have been filled.
bool has_holes(const Summary& summary);

}  // namespace kerf
