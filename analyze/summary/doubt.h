// What a report's contradictions put in doubt. A gate or a budget has no answer when it rests on such a figure, and is
// not held up by doubt about any other.
#pragma once

#include <set>
#include <string>

#include "format/model/diagnostic.h"

namespace kerf {

struct Doubt {
  enum Figures : unsigned {
    run_totals = 1,  // sums, spans and findings of the whole run
    step_time = 2,
    kernel_totals = 4,
    kernel_statistics = 8,  // of single launches
    range_work = 16,
    range_host_time = 32,
    peak_memory = 64,
  };
  using Names = std::set<std::string, std::less<>>;

  Diagnostic diagnostic;
  std::string reason;    // a clause, such as "15 of 30 launches have no GPU work"
  unsigned figures = 0;  // in doubt for every kernel or range
  // These are in doubt only for the kernels with these names, and the ranges with these paths or labels.
  unsigned named_figures = 0;
  Names kernels;
  Names range_paths;
  Names range_labels;
  bool at_edge = false;  // it is about an edge of the recording, which whole steps do not touch
  bool slight = false;   // it cannot move the run's GPU time enough to matter to a comparison
};

// A job that lacks ranks can still be compared with one that lacks the same.
constexpr std::string_view kMissingRanksCode = "missing-ranks";
// Durations hold, but not elapsed times that have one end on the host and one on the GPU.
constexpr std::string_view kClockSkewCode = "clock-skew";

}  // namespace kerf
