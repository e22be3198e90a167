// Takes the profiler's own time out of a Graph's costs, as far as the report shows it.
#pragma once

#include <optional>

#include "analyze/model/replay.h"

namespace kerf {

// What tracing added on the capturing machine, from the settings of the launcher that ran the process.
struct TracingCost {
  int64_t per_launch_ns = 0;
  int64_t per_graph_node_ns = 0;
  int64_t traced_launch_ns = 0;  // the whole of one, of which per_launch_ns is a part
  int64_t on_gpu_ns = 0;         // per kernel of a graph
};
std::optional<TracingCost> tracing_cost(const Report& report, RecordingId process);

// Without a TracingCost, that is the profiler's recorded overheads and its time in graph launches.
Costs unprofiled_costs(const Report& report, RecordingId process, const Graph& graph);

}  // namespace kerf
