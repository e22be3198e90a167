// What follows from the order of a report's events and from their joins, and so needs all of them at hand.
#pragma once

#include <algorithm>
#include <vector>

#include "analyze/flops/throughput.h"
#include "analyze/ranks/collectives.h"
#include "analyze/timeline/breakdown.h"
#include "analyze/timeline/idle.h"
#include "analyze/timeline/memory_use.h"
#include "analyze/timeline/time_split.h"
#include "analyze/timeline/utilization.h"

namespace kerf {

// Unless the Scope has all work, idle time means "other work or idle", and there are no gaps.
struct TimelineAnalysis {
  std::vector<TimeSplit> time_split;
  std::vector<TimeSplit> steady_split;  // of the steps after the warm-up; empty without steps
  std::vector<LaunchLatency> launch_latency;
  std::vector<IdleGap> gaps;  // the longest few
  RangeTable ranges;
  std::vector<Steps> steps;
  std::vector<MemoryUse> memory;
  std::vector<Breakdown> breakdowns;  // for each kind of step of the main process; none unless the Scope has all work
  Collectives collectives;
  std::vector<Throughput> throughput;
  std::vector<Utilization> utilization;

  // Summary::paused_by_counters(), for the steps after the warm-up.
  bool steady_steps_paused() const { return std::ranges::any_of(steady_split, &TimeSplit::disturbed); }
  // There is one, and it is of steps that counters left alone.
  bool has_natural_breakdown() const {
    return !breakdowns.empty() && (steps[breakdowns.front().kind].has_natural_steps || !steady_steps_paused());
  }
};

}  // namespace kerf
