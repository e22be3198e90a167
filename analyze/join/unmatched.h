// Launches without GPU work, and work without a launch, sorted into those that have an innocent cause and the rest.
//
// A launch has no work if it failed, if it was captured into a graph, or if it came so near an edge of the recording
// that its work ran outside. A copy or memset of no bytes does no work either. Such memsets are common, and are
// not judged; copies are only where many lack their work.
//
// Work has no launch if it was queued before the recording began. Such a *backlog* runs without a pause from the start,
// ahead of the first launched work of its stream.
#pragma once

#include <vector>

#include "analyze/join/work.h"
#include "analyze/summary/intervals.h"

namespace kerf {

struct Attribution;

struct Unmatched {
  // Positions of calls, in order.
  LargeVector<uint32_t> lost_launches;
  LargeVector<uint32_t> cut_launches;  // at an edge

  LargeVector<WorkRef> work_without_launch;  // but for the backlog
  LargeVector<WorkRef> backlog;              // by kind, and then by position
  std::vector<SpanSet> backlog_spans;        // by recording; empty without a backlog

  bool is_backlog(WorkRef work) const { return !backlog.empty() && find_in_backlog(work); }

 private:
  bool find_in_backlog(WorkRef work) const;
};

// It needs call_of_work, launches and longest_work_ns. Where everything matches, it takes one quick pass over each.
Unmatched find_unmatched(const Report& report, const Attribution& attribution);

// False for a recording whose calls cannot be held against its work: it lacks them, was cut short, or mixes processes.
std::vector<bool> matchable_recordings(const Report& report);

}  // namespace kerf
