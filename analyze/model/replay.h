// Runs a Graph with given costs. Takes time linear in its edges.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "analyze/model/graph.h"

namespace kerf {

struct TaskCost {
  int64_t lead_ns = 0;
  int64_t own_ns = 0;
  bool skips_wait = false;  // of a wait: the host goes on at once
  bool in_graph = false;    // of work: it follows what is ahead of it as closely as a graph's nodes do
  bool overlapped = false;  // of work: only the end of its step waits for it, and other such work on its stream

  bool operator==(const TaskCost&) const = default;
};
using Costs = std::vector<TaskCost>;  // by task

// A change to the program.
using Edit = std::function<void(const Graph& graph, Costs& costs)>;

Costs recorded_costs(const Graph& graph);

// When each task ends.
std::vector<int64_t> replay(const Graph& graph, const Costs& costs);

// What the end of each stretch waited for, in the recording: were any of it shorter, the run would be.
struct CriticalPath {
  struct Piece {
    TimeSpan span;
    ThreadId thread;  // none for work
    StreamId stream;
    WorkRef work;
  };
  std::vector<Piece> pieces;  // in order. The time between two is the latency of a launch, or of a wait
};
CriticalPath find_critical_path(const Graph& graph);

}  // namespace kerf
