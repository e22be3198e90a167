// A steady step's wall time by NVTX range: see wall_time.h. GPU work counts for the range that launched it, and idle
// time for the range that the host was in meanwhile.
#pragma once

#include <string>
#include <vector>

#include "analyze/timeline/wall_time.h"

namespace kerf {

struct WallParts {
  int64_t gpu_ns = 0;      // the GPU ran the work
  int64_t host_ns = 0;     // it idled until the host had launched more
  int64_t latency_ns = 0;  // it idled with the next work launched

  int64_t wall_ns() const { return gpu_ns + host_ns + latency_ns; }
  void add(const WallParts& other);
};

// Times are per step, and rounded so that they add up to the mean step with the time between steps.
struct Breakdown {
  struct Row {
    std::string range;  // a path; empty for none
    WallParts parts;    // without the ranges inside it
  };

  size_t kind = 0;        // a position in the analysis's steps
  std::vector<Row> rows;  // most wall time first
  WallParts total;
};

Breakdown break_down(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                     const std::vector<Steps>& kinds, size_t kind, const CriticalPath& critical);

}  // namespace kerf
