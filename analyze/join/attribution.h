// Joins GPU work to the call that launched it, and that call to the range that was open when it was made. Takes time
// linear in the events, and keeps 4 bytes for each.
//
// A call and its work share a recording and a correlation. Where several calls do, because a runtime call made a
// driver call or because the number wrapped, it is the outermost of those that began last before the work did.
//
// A call's range is the one on its thread that opened last and is still open, or else one that its thread borrows: see
// open_ranges.h.
#pragma once

#include <cstdint>
#include <vector>

#include "analyze/join/unmatched.h"
#include "analyze/join/work.h"

namespace kerf {

// A position in one of a report's event tables.
using Position = Maybe<uint32_t>;

struct Attribution {
  LargeVector<Position> call_of_work[3];  // by WorkKind, then position
  LargeVector<Position> range_of_call;    // the innermost, which may be an operator; never a mark
  LargeVector<Position> parent_of_range;  // the innermost that holds all of it; always at an earlier position
  int64_t longest_work_ns = 0;            // how far to look back for work that reaches into a window
  int64_t longest_call_ns = 0;

  std::vector<bool> launches;  // by call: some work is its own
  Unmatched unmatched;
  // By kernel, up to the last that started early: see summary/early_start.h. Most reports have none.
  LargeVector<int64_t> early_ns_of_kernel;

  int64_t early_ns(WorkRef work) const {
    return work.index < early_ns_of_kernel.size() && work.kind == WorkKind::kernel ? early_ns_of_kernel[work.index] : 0;
  }
  Position call_of(WorkRef work) const { return call_of_work[static_cast<int>(work.kind)][work.index]; }
  Position range_of(WorkRef work) const {
    const Position call = call_of(work);
    return call ? range_of_call[*call] : Position();
  }
};

Attribution attribute(const Report& report);

// The work that a call started: none, one, or many for a graph. Takes a pass over the work that starts after it.
std::vector<WorkRef> work_of_call(const Report& report, const Attribution& attribution, uint32_t call);

// The innermost NVTX range at or around `range`, which passes over operators.
Position enclosing_nvtx_range(const Report& report, const Attribution& attribution, Position range);

// A range as a device saw it: from the first work launched inside it to the end of the last.
struct ProjectedRange {
  TimeSpan span;
  uint32_t range = 0;  // its position
  DeviceId device;
};
// NVTX ranges only, by start and then the longer first.
std::vector<ProjectedRange> project_ranges(const Report& report, const Attribution& attribution);

}  // namespace kerf
