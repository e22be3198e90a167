#include "analyze/model/delays.h"

#include <algorithm>

namespace kerf {
namespace {

// For a run that has no example of its own. Both are about what a Hopper GPU takes.
constexpr int64_t kUsualQueueGapNs = 1'000;
constexpr int64_t kUsualLatencyNs = 3'000;
// A longer delay has a cause of its own, and is no example.
constexpr int64_t kLongestQueueGapNs = 10'000;
constexpr int64_t kLongestLatencyNs = 100'000;

int64_t median_or(std::vector<int64_t> values, int64_t otherwise) {
  if (values.empty()) return otherwise;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// Returns the usual gap between queued pieces of work.
int64_t find_medians(Graph& graph) {
  std::vector<int64_t> calls_ns;
  std::vector<int64_t> latencies_ns;
  std::vector<int64_t> queue_gaps_ns;
  for (size_t i = 0; i < graph.tasks.size(); ++i) {
    const Task& task = graph.tasks[i];
    if (task.launches == 1 && !task.blocks) calls_ns.push_back(task.own_ns());
    const std::span<const Edge> edges = graph.edges_of(i);
    if (edges.empty() || edges[0].kind != EdgeKind::launch) continue;
    int64_t gap_ns = INT64_MAX;
    for (const Edge& edge : edges.subspan(1)) gap_ns = std::min(gap_ns, edge.delay_ns);
    if (gap_ns >= task.start_ns - graph.tasks[edges[0].from].start_ns) {
      if (edges[0].delay_ns < kLongestLatencyNs) latencies_ns.push_back(edges[0].delay_ns);
    } else if (gap_ns < kLongestQueueGapNs && edges[0].delay_ns > gap_ns + kLongestQueueGapNs) {
      queue_gaps_ns.push_back(gap_ns);
    }
  }
  graph.launch_call_ns = median_or(std::move(calls_ns), 0);
  graph.latency_ns = median_or(std::move(latencies_ns), kUsualLatencyNs);
  return median_or(std::move(queue_gaps_ns), kUsualQueueGapNs);
}

}  // namespace

void settle_delays(Graph& graph) {
  const int64_t queue_gap_ns = find_medians(graph);
  const auto usual_ns = [&](const Edge& edge) {
    return edge.kind == EdgeKind::launch ? graph.latency_ns : edge.kind == EdgeKind::queue ? queue_gap_ns : 0;
  };
  for (size_t i = 0; i < graph.tasks.size(); ++i) {
    const std::span<Edge> edges = std::span(graph.edges).subspan(graph.tasks[i].first_edge, graph.edges_of(i).size());
    const auto binding = std::ranges::min_element(edges, {}, [&](const Edge& e) { return e.delay_ns - usual_ns(e); });
    for (Edge& edge : edges) {
      if (&edge != &*binding || edge.kind == EdgeKind::wait) edge.delay_ns = std::min(edge.delay_ns, usual_ns(edge));
    }
  }
}

}  // namespace kerf
