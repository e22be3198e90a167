#include "analyze/model/replay.h"

#include <algorithm>
#include <unordered_map>

#include "analyze/model/delays.h"

namespace kerf {
namespace {

// Between two kernels of a CUDA graph: see docs/performance.md.
constexpr int64_t kGraphGapNs = 120;

}  // namespace

Costs recorded_costs(const Graph& graph) {
  Costs costs;
  costs.reserve(graph.tasks.size());
  for (const Task& task : graph.tasks) costs.push_back({task.lead_ns, task.own_ns()});
  return costs;
}

std::vector<int64_t> replay(const Graph& graph, const Costs& costs) {
  std::vector<int64_t> ends_ns(graph.tasks.size());
  std::unordered_map<uint32_t, int64_t> overlapped_until_ns;  // by stream
  for (size_t i = 0; i < ends_ns.size(); ++i) {
    const Task& task = graph.tasks[i];
    const TaskCost& cost = costs[i];
    const std::span<const Edge> edges = graph.edges_of(i);
    int64_t start_ns = edges.empty() ? task.start_ns : INT64_MIN;
    for (const Edge& edge : edges) {
      int64_t delay_ns = edge.delay_ns;
      if (edge.kind == EdgeKind::host) {
        delay_ns = cost.lead_ns;
      } else if (cost.skips_wait) {
        continue;
      } else if (cost.in_graph) {
        delay_ns = std::min(delay_ns, edge.kind == EdgeKind::launch ? graph.latency_ns : kGraphGapNs);
      }
      start_ns = std::max(start_ns, leaves_at(edge, ends_ns[edge.from], costs[edge.from].own_ns) + delay_ns);
    }
    if (task.kind == TaskKind::join) {
      for (const auto& [stream, until_ns] : overlapped_until_ns) start_ns = std::max(start_ns, until_ns);
    }
    ends_ns[i] = start_ns + cost.own_ns;
    if (!cost.overlapped) continue;
    int64_t& until_ns = overlapped_until_ns.try_emplace(task.stream.index, INT64_MIN).first->second;
    until_ns = std::max(until_ns, start_ns) + cost.own_ns;
    ends_ns[i] = start_ns;
  }
  return ends_ns;
}

CriticalPath find_critical_path(const Graph& graph) {
  std::vector<CriticalPath::Piece> pieces;
  const auto add_host = [&](ThreadId thread, TimeSpan span) {
    if (span.duration_ns() <= 0 || !thread.valid()) return;
    if (!pieces.empty() && pieces.back().thread == thread && pieces.back().span.start_ns <= span.end_ns) {
      pieces.back().span.start_ns = span.start_ns;
    } else {
      pieces.push_back({span, thread});
    }
  };
  for (size_t stretch = graph.stretches.size(); stretch-- > 0;) {
    uint32_t at = graph.stretches[stretch].last_join;
    int64_t until_ns = graph.tasks[at].end_ns;
    while (!graph.edges_of(at).empty()) {
      const Task& task = graph.tasks[at];
      const auto allows_ns = [&](const Edge& edge) {
        return recorded_time(graph.tasks[edge.from], edge) +
               (edge.kind == EdgeKind::host ? task.lead_ns : edge.delay_ns);
      };
      const Edge& binding = *std::ranges::max_element(graph.edges_of(at), {}, allows_ns);
      if (task.kind == TaskKind::work) {
        pieces.push_back({{task.start_ns, std::max(task.start_ns, until_ns)}, {}, task.stream, task.work});
      } else {
        add_host(task.thread, {task.start_ns - (binding.kind == EdgeKind::host ? task.lead_ns : 0), until_ns});
      }
      at = binding.from;
      until_ns = std::min(task.start_ns, recorded_time(graph.tasks[at], binding));
    }
  }
  std::ranges::reverse(pieces);
  return {std::move(pieces)};
}

}  // namespace kerf
