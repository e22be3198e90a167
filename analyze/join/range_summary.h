// GPU time by the NVTX range, and by the framework operator, that launched it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyze/join/attribution.h"

namespace kerf {

// Sums of durations.
struct WorkTotals {
  uint64_t kernel_launches = 0;
  int64_t kernel_ns = 0;
  uint64_t copies = 0;  // and memsets
  int64_t copy_ns = 0;

  int64_t gpu_ns() const { return kernel_ns + copy_ns; }
  void add(const Work& work);
  void add(const WorkTotals& other);
};

// All instances of one name under one chain of parents.
struct RangeSummary {
  std::string name;  // range_label()
  Id<RangeSummary> parent;
  uint32_t depth = 0;
  uint64_t instances = 0;  // 0 for one that is known only from a graph's capture
  uint64_t unclosed = 0;
  int64_t host_ns = 0;
  WorkTotals self;
  WorkTotals total;  // with the ranges inside it
};
using RangeId = Id<RangeSummary>;

// The work that an operator launched itself, not through another operator.
struct OperatorSummary {
  std::string name;
  uint64_t instances = 0;
  WorkTotals self;
};

struct RangeTable {
  // False when GPU work, or the calls that tie it to ranges, were not recorded. Then the work here is unknown, not
  // zero.
  bool has_work = true;
  Table<RangeSummary> rows;                // depth first; siblings in order of first appearance
  WorkTotals outside;                      // launched in no NVTX range, or by a call that was not recorded
  std::vector<OperatorSummary> operators;  // most GPU time first; only those that launched something

  std::vector<RangeId> row_of_range;  // by position; for an operator, the NVTX range around it
  std::unordered_map<uint64_t, RangeId> graph_rows;

  // A graph's kernel is under the range of the graph's launch, and there under those of its capture.
  RangeId row_of(const Report& report, const Attribution& attribution, WorkRef work) const;
  RangeId row_of_call(const Attribution& attribution, uint32_t call) const;
  WorkTotals all_work() const;
  // Such as "step/forward/attention"; empty for none.
  std::string path(RangeId row) const;
};

// The name without what numbers an instance: "ProfilerStep#12" gives "ProfilerStep", and "step 3" gives "step".
std::string_view range_label(std::string_view name);
// Whether a label says that its range is one turn of the main loop.
bool names_a_step(std::string_view label);

RangeTable summarize_ranges(const Report& report, const Attribution& attribution);

}  // namespace kerf
