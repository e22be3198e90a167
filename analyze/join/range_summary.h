// GPU time by the NVTX range, and by the framework operator, that launched it.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <functional>
#include "analyze/join/attribution.h"
#include "analyze/join/host_spans.h"

namespace kerf {

// Sums of durations.
struct WorkTotals {
  uint64_t kernel_launches = 0;
  int64_t kernel_ns = 0;
  uint64_t copies = 0;  // and memsets
  int64_t copy_ns = 0;

  int64_t early_ns = 0;  // the part of kernel_ns that kernels are not charged: see summary/early_start.h

  uint64_t pieces() const { return kernel_launches + copies; }
  int64_t gpu_ns() const { return kernel_ns + copy_ns; }
  int64_t added_kernel_ns() const { return kernel_ns - early_ns; }
  int64_t added_gpu_ns() const { return gpu_ns() - early_ns; }
  void add(const WorkTotals& other);
};

// Work of one kind, next to each other in its table, that was launched in one range instance.
struct WorkRun {
  Position range;
  StringId graph_ranges;
  WorkTotals totals;
  std::optional<TimeSpan> span;  // none without a duration
  bool disturbed = false;
};

// All work, kernels first. Runs are usually long, so what `visit` costs hardly counts.
void for_each_run(const Report& report, const Attribution& attribution, const KernelTable& kernels,
                  const std::function<void(const WorkRun&)>& visit, int64_t from_ns = kAllTime.start_ns);

// All instances of one name and domain under one chain of parents.
struct RangeSummary {
  std::string name;  // range_label(); "DOMAIN:LABEL" outside NVTX's default domain
  Id<RangeSummary> parent;
  uint32_t depth = 0;
  uint64_t instances = 0;  // 0 for one that is known only from a graph's capture
  uint64_t unclosed = 0;   // those that were not recorded from start to end
  int64_t host_ns = 0;     // as far as it was recorded
  WorkTotals self;
  WorkTotals total;  // with the ranges inside it
  std::string domain;

  std::string_view label() const { return std::string_view(name).substr(domain.empty() ? 0 : domain.size() + 1); }
};
using RangeId = Id<RangeSummary>;

// The work that an operator launched itself, not through another operator.
struct OperatorSummary {
  std::string name;
  uint64_t instances = 0;
  WorkTotals self;
};

// Ranges nested deeper than this count for the one around them, which keeps paths short whatever a program pushes.
constexpr uint32_t kMostRangeLevels = 64;

struct RangeTable {
  // False when GPU work, or the calls that tie it to ranges, were not recorded. Then the work here is unknown, not
  // zero.
  bool has_work = true;
  Table<RangeSummary> rows;                // depth first; siblings in order of first appearance
  WorkTotals outside;                      // launched in no NVTX range, or by a call that was not recorded
  std::vector<OperatorSummary> operators;  // most GPU time first; only those that launched something

  uint64_t too_deep = 0;  // instances past kMostRangeLevels
  std::set<std::string, std::less<>> too_deep_labels;

  LargeVector<RangeId> row_of_range;  // by position; for an operator, the NVTX range around it
  std::unordered_map<uint64_t, RangeId> graph_rows;

  // A graph's kernel is under the range of the graph's launch, and there under those of its capture.
  RangeId row_of(const Report& report, const Attribution& attribution, WorkRef work) const {
    const RangeId row = row_at(attribution.range_of(work));
    const StringId captured = work.kind == WorkKind::kernel ? report.kernels.site(work.index).graph_ranges : StringId();
    return captured.empty() ? row : graph_row(row, captured);
  }
  RangeId row_of_call(const Attribution& attribution, uint32_t call) const {
    return row_at(attribution.range_of_call[call]);
  }
  RangeId row_at(Position range) const { return range ? row_of_range[*range] : RangeId(); }
  RangeId graph_row(RangeId launch_row, StringId captured) const;
  WorkTotals all_work() const;
  // Such as "step/forward/attention"; empty for none.
  std::string path(RangeId row) const;
};

// The run from some time on. Calls come before their work, so each has its own start.
struct RunPart {
  int64_t calls_from_ns = kAllTime.start_ns;
  int64_t work_from_ns = kAllTime.start_ns;
};

// Of a part, it has only the rows and their sums.
RangeTable summarize_ranges(const Report& report, const Attribution& attribution, const KernelTable& kernels,
                            RunPart part = {});

}  // namespace kerf
