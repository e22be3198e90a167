#include "analyze/model/profiler_cost.h"

#include <algorithm>
#include <charconv>

#include "analyze/model/edits.h"

namespace kerf {
namespace {

// A graph's launch takes about as long as a kernel's. CUPTI adds microseconds for each node that it traces.
constexpr int64_t kGraphLaunchNs = 10'000;
// A launch that is this slow, while the GPU has a hundred times as much to do, waits for room in the queue.
constexpr int64_t kSlowLaunchNs = 20'000;
constexpr int64_t kFullQueueFactor = 100;
// These are explained in docs/steps.md.
constexpr double kRefillWeight = 0.8;
constexpr double kMostShare = 0.27;
constexpr int64_t kColdFactor = 12;
constexpr double kRealNodeFactor = 3;
// More than this was measured beside other work.
constexpr int64_t kMostGpuCostNs = 300;

std::optional<int64_t> setting_ns(const Recording& recording, std::string_view key) {
  for (const auto& [name, text] : recording.settings) {
    uint32_t value = 0;
    if (name == key && std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc()) return value;
  }
  return std::nullopt;
}

// Takes it from the call's own time, down to a tenth or a graph's launch, and the rest from the time before it.
void subtract(TaskCost& cost, int64_t added_ns) {
  const int64_t inside_ns = std::clamp<int64_t>(added_ns, 0, cost.own_ns - std::min(cost.own_ns / 10, kGraphLaunchNs));
  cost.own_ns -= inside_ns;
  cost.lead_ns -= std::clamp<int64_t>(added_ns - inside_ns, 0, std::max<int64_t>(cost.lead_ns, 0));
}

// What tracing takes of this much host time, if it has the same share as in the probe's launches, within a limit.
// With nothing of it left in the CPU's caches, it gets no dearer.
int64_t share_of(const TracingCost& cost, int64_t duration_ns) {
  if (duration_ns <= 0 || cost.traced_launch_ns <= cost.per_launch_ns) return 0;
  const double share = static_cast<double>(cost.per_launch_ns) / static_cast<double>(cost.traced_launch_ns);
  return std::min(scaled(duration_ns, std::min(share, kMostShare)), kColdFactor * cost.per_launch_ns);
}

// A real node on a busy host costs more to trace than the probe's at its best, as far as the call's length shows it.
int64_t graph_cost_ns(const TracingCost& cost, uint32_t nodes, int64_t call_ns) {
  const int64_t least_ns = cost.per_graph_node_ns * nodes;
  return std::clamp(call_ns - kGraphLaunchNs, least_ns, scaled(least_ns, kRealNodeFactor));
}

bool is_graph_kernel(const Report& report, const Task& task) {
  return task.kind == TaskKind::work && task.work.kind == WorkKind::kernel &&
         report.kernels.site(task.work.index).graph != 0;
}

}  // namespace

std::optional<TracingCost> tracing_cost(const Report& report, RecordingId process) {
  for (const Recording& recording : report.recordings) {
    const std::optional<int64_t> per_launch_ns = setting_ns(recording, "cost-per-launch-ns");
    const std::optional<int64_t> per_node_ns = setting_ns(recording, "cost-per-graph-node-ns");
    if (per_launch_ns && per_node_ns && recording.host == report.recordings[process].host)
      return TracingCost{*per_launch_ns, *per_node_ns, setting_ns(recording, "cost-of-traced-launch-ns").value_or(0),
                         std::min(setting_ns(recording, "cost-on-gpu-ns").value_or(0), kMostGpuCostNs)};
  }
  return std::nullopt;
}

Costs unprofiled_costs(const Report& report, RecordingId process, const Graph& graph) {
  Costs costs = recorded_costs(graph);
  const std::optional<TracingCost> known = tracing_cost(report, process);
  const Overheads overheads(report);
  const auto profilers_ns = [&](ThreadId thread, TimeSpan span) {
    return overheads.may_be_profilers(span) ? overheads.profilers_own(thread, span).covered_ns(span) : 0;
  };
  for (size_t i = 0; i < costs.size(); ++i) {
    const Task& task = graph.tasks[i];
    TaskCost& cost = costs[i];
    if (known && is_graph_kernel(report, task)) cost.own_ns -= std::min(known->on_gpu_ns, cost.own_ns / 2);
    if (!task.thread.valid()) continue;
    cost.own_ns -= profilers_ns(task.thread, {task.start_ns, task.end_ns});
    const int64_t arrived_ns = arrival_ns(report, task);
    if (task.lead_ns > 0) cost.lead_ns -= profilers_ns(task.thread, {arrived_ns - task.lead_ns, arrived_ns});
    // Between calls, the program's code and the tracing's push each other out of the caches.
    const int64_t refill_ns = known && task.call ? share_of(*known, scaled(cost.lead_ns, kRefillWeight)) : 0;
    cost.lead_ns -= refill_ns;
    if (task.launches == 0) continue;

    const bool traces_nodes = task.launches > 1 && report.strings[report.calls.site(*task.call).name].starts_with("cu");
    const int64_t backlog_ns = graph.tasks[i + 1].start_ns - task.end_ns;  // its first work follows it
    if (cost.own_ns > kSlowLaunchNs && backlog_ns / kFullQueueFactor > cost.own_ns) {
      cost.own_ns = std::min(graph.launch_call_ns, kSlowLaunchNs / 2);
    } else if (known) {
      // An empty launch's cost is the least for the call and the time before it together.
      subtract(cost, traces_nodes ? graph_cost_ns(*known, task.launches, cost.own_ns)
                                  : std::max(known->per_launch_ns - refill_ns, share_of(*known, cost.own_ns)));
    } else if (traces_nodes) {
      cost.own_ns = std::min(cost.own_ns, kGraphLaunchNs);
    }
  }
  return costs;
}

}  // namespace kerf
