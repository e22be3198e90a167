// A small CUDA program, which the launcher runs as its own child with and without tracing.
#pragma once

#include <cstdint>

namespace kerf::capture {

constexpr const char* kProbeOption = "--probe-cost";

// Each is the median in the fastest of several rounds, since a host's speed varies.
struct ProbeTimes {
  int64_t launch_ns = 0;      // of the host, for an empty kernel
  int64_t graph_node_ns = 0;  // of the host, in a graph's launch
  int64_t gpu_node_ns = 0;    // of the GPU, from one empty node of a graph to the next
};

// On the GPU that has this Control::key_of(). Writes the bytes of its ProbeTimes to standard output. Throws Error.
int run_cost_probe(uint64_t device_key);

}  // namespace kerf::capture
