// What waited for what in one process, as a graph of tasks that can be replayed with other costs.
//
// A task starts when the last of its edges allows, and lasts its own time. The edge that held a task up in the
// recording carries the delay that was seen there, and any other the delay that is usual for its kind. A replay with
// the recorded costs therefore gives the recorded times, and one with other costs finds which edge binds then.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analyze/steps/steps.h"

namespace kerf {

enum class TaskKind : uint8_t {
  call,    // for a copy that blocks, only up to where it has been issued
  wait,    // the host waits for the GPU. It starts once that is done, so its own time is the return
  work,    // a kernel, copy or memset, without the part in which it waited for the one ahead of it
  marker,  // the host begins or ends a step
  join,    // the host has ended a step, and the GPU its work. Nothing waits for it
};

struct Task {
  TaskKind kind = TaskKind::call;
  bool starts_step = false;  // of a marker
  bool blocks = false;       // of a call: a wait follows, which is the rest of it
  bool frees = false;        // of a wait: its own time is the freeing of memory
  uint32_t launches = 0;     // of a call: how many pieces of work
  int64_t start_ns = 0;      // as recorded, like the next two
  int64_t end_ns = 0;
  int64_t lead_ns = 0;  // what its thread did since the task before
  Position call;        // itself, or the one that launched it. None for a wait that is only inferred
  WorkRef work;
  ThreadId thread;  // none for work and joins
  StreamId stream;  // for work only
  RangeId range;
  uint32_t first_edge = 0;

  int64_t own_ns() const { return end_ns - start_ns; }
};

// When its thread came to it, which for a wait is before it starts. The lead ends there.
inline int64_t arrival_ns(const Report& report, const Task& task) {
  return task.kind == TaskKind::wait && task.call ? report.calls.start_ns(*task.call) : task.start_ns;
}

enum class EdgeKind : uint8_t {
  host,    // from the task before on its thread, or on the thread that handed over to it. The lead comes after it
  launch,  // from the point of a call at which it issues the work
  queue,   // from work ahead on the stream, or on another one that an event or a graph orders
  wait,    // from work to the host
};

struct Edge {
  EdgeKind kind = EdgeKind::host;
  uint32_t from = 0;  // always an earlier task
  int64_t delay_ns = 0;
  double issued_at = 1;  // as a share of the own time of `from`
};

struct GraphStep {
  uint32_t kind = 0;   // a position in the analysis's steps
  uint32_t start = 0;  // these three are tasks: its marker, its join, and the join before that
  uint32_t join = 0;
  uint32_t previous_join = 0;
};

// A part of the run with no hole in it. A task without edges keeps its recorded start.
struct Stretch {
  uint32_t first_join = 0;
  uint32_t last_join = 0;
  double weight = 1;  // over 1 where it stands for parts that were left out
};

struct Graph {
  std::vector<Task> tasks;
  std::vector<Edge> edges;
  std::vector<GraphStep> steps;
  std::vector<Stretch> stretches;
  // Medians.
  int64_t launch_call_ns = 0;  // of a call that launches one piece of work
  int64_t latency_ns = 0;      // from a launch to its work, on an idle stream

  std::span<const Edge> edges_of(size_t task) const {
    const size_t end = task + 1 < tasks.size() ? tasks[task + 1].first_edge : edges.size();
    return std::span(edges).subspan(tasks[task].first_edge, end - tasks[task].first_edge);
  }
};

}  // namespace kerf
