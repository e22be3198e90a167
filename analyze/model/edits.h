// The changes that rules and scenarios ask the model about.
#pragma once

#include <functional>

#include "analyze/model/replay.h"

namespace kerf {

using TaskTest = std::function<bool(const Task&)>;

inline int64_t scaled(int64_t duration_ns, double factor) {
  constexpr double kLongestNs = 1e13;  // keeps a sum of all tasks far from overflow
  const double result = static_cast<double>(duration_ns) * factor;
  return factor <= 1 || result < kLongestNs ? static_cast<int64_t>(result)
                                            : std::max(duration_ns, static_cast<int64_t>(kLongestNs));
}

// Calls `change` with each task that `chosen` passes, and its cost.
Edit for_tasks(TaskTest chosen, std::function<void(const Task&, TaskCost&)> change);

// Multiplies the time of the chosen work.
Edit scale_work(TaskTest chosen, double factor);

// The host goes on without waiting. A chosen copy is still made.
Edit skip_waits(TaskTest chosen);

// The chosen launches between two waits of a step become one graph launch, and the host's work between them goes.
// With `kept_from_ns`, any such work of that length stays, and a graph may hold many steps of a few launches.
Edit launch_as_graph(TaskTest chosen, int64_t kept_from_ns = INT64_MAX);

// Communication kernels hold up nothing but each other and the end of their step. No program does better.
Edit overlap_communication(const Report& report);

}  // namespace kerf
