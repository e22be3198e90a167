// Tells the edges that held their tasks up from those that had time to spare.
#pragma once

#include <cmath>

#include "analyze/model/graph.h"

namespace kerf {

// When an edge leaves a task that ends at `end_ns`, having taken `own_ns`.
inline int64_t leaves_at(const Edge& edge, int64_t end_ns, int64_t own_ns) {
  return edge.issued_at == 1 ? end_ns : end_ns - std::llround((1 - edge.issued_at) * static_cast<double>(own_ns));
}
inline int64_t recorded_time(const Task& from, const Edge& edge) { return leaves_at(edge, from.end_ns, from.own_ns()); }

// Takes a graph whose edges all have the delays that were seen. Fills in its medians, and cuts to those the delay of
// each edge that did not bind.
void settle_delays(Graph& graph);

}  // namespace kerf
