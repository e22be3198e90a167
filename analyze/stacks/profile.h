// One process's time by the stack that caused it, over its steady steps or else its whole run.
//
// Every moment of wall time goes to exactly one stack: see timeline/wall_time.h. While the GPU works, that is the stack
// that launched the work. While it idles, it is what the launching thread was in, up to the launch that ends the gap,
// and from there on, or where that is not known, the stack of that launch. A long wait after the launch has no stack.
#pragma once

#include <optional>
#include <vector>

#include "analyze/kernel/live_counters.h"
#include "analyze/summary/host_line.h"
#include "analyze/summary/scope.h"
#include "analyze/timeline/wall_time.h"

namespace kerf {

struct StackCost {
  int64_t wall_ns = 0;
  int64_t idle_ns = 0;    // the part of that in which the GPU had nothing to do
  int64_t gpu_ns = 0;     // the added times of the kernels, copies and memsets
  int64_t wait_ns = 0;    // the host spent it waiting for the GPU
  uint64_t launches = 0;  // of kernels
  RoofTime roofs;

  void add(const StackCost& other);
};

struct LineCost {
  std::optional<HostLine> place;  // none for what has no stack. A function or module has the line of its most time
  StackCost cost;
};

// Its costs are sums over all that it covers: divide by `steps`.
struct StackProfile {
  // A frame that has any cost in or below it, or else as a leaf, the GPU work that a frame launched.
  struct Node {
    Position parent;  // always earlier
    HostLine place;   // of work, `function` is its name
    FrameKind kind = FrameKind::unknown;
    bool is_work = false;
    bool is_users = false;  // its file is the user's, or chosen by --code
    StackCost self;
  };

  RecordingId process;
  size_t steps = 0;         // the steady ones; 0 for a whole run
  bool knows_idle = true;   // false under a filter that leaves out work
  bool exact_lines = true;  // false where lines are only where their functions start
  std::vector<Node> nodes;  // their costs and `no_stack` add up to all
  StackCost no_stack;       // idle time and waits only: work without a stack is a node with no parent
  // Most wall time first. The first two are by the user's line, and add up to all. A module holds those inside it.
  std::vector<LineCost> lines;
  std::vector<LineCost> functions;
  std::vector<LineCost> modules;
  std::vector<std::vector<LineCost>> lines_of_kernel;  // by KernelId; most GPU time first

  double per_step(double sum) const { return steps == 0 ? sum : sum / static_cast<double>(steps); }
};

// Of the process whose steps stand for the run, or else the one with most GPU work. None if no call has a stack.
// `user_frames` is from find_user_frames(), and `roofs` from roof_times_by_site().
std::optional<StackProfile> profile_stacks(const Report& report, const Attribution& attribution,
                                           const KernelTable& kernels, const std::vector<Steps>& steps,
                                           const CriticalPath& critical, const Scope& scope,
                                           const std::vector<FrameId>& user_frames,
                                           const std::vector<RoofTime>& roofs = {});

// The stack that launched the work, or in which it was captured into a graph; may be none.
inline FrameId stack_of(const Report& report, const Attribution& attribution, WorkRef work) {
  if (work.kind == WorkKind::kernel && report.kernels.site(work.index).graph_stack.valid())
    return report.kernels.site(work.index).graph_stack;
  const Position call = attribution.call_of(work);
  return call ? report.calls.site(*call).stack : FrameId();
}

}  // namespace kerf
