// The runs of both sides, brought to one numbering of kernels a side and one of ranges.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "diff/pairing/place_index.h"
#include "diff/run/digest.h"
#include "diff/statistics/judge.h"

namespace kerf {

struct Side {
  struct Kernel {
    const RunDigest::Kernel* digest = nullptr;  // from the first run with counters for it, else the first with it
    std::vector<double> total_ns;               // by run, like the next
    std::vector<double> launches;
    double early_ns = 0;  // the mean over runs
    double stray_ns = 0;  // the largest of any run, on the basis
  };

  std::span<const RunDigest> runs;
  std::vector<Kernel> kernels;  // numbered as in `plan`
  // Its counts and times are means over the runs. Only ranges that both sides have appear in it: any other counts as
  // the one around it.
  LaunchPlan plan;
  std::vector<double> place_ns;  // for each of the plan's places, one for each run
  PlaceIndex place_index;
};

struct Sides {
  struct Range {
    std::string name;
    uint32_t parent = kNoRange;  // always earlier
    RunValues gpu_ns;            // with the ranges inside it, like the next three
    RunValues pageable_ns;
    double kernel_ns[2] = {};  // by side, as means
    double launches[2] = {};
    double early_ns[2] = {};
  };

  Basis basis = Basis::run;
  Side base;
  Side next;
  std::vector<Range> ranges;  // the one at kNoRange holds everything

  std::string path(uint32_t range) const;

  // `value` is given each RunDigest.
  template <class Value>
  RunValues per_run(const Value& value) const {
    RunValues values;
    for (const RunDigest& run : base.runs) values.base.push_back(static_cast<double>(value(run)));
    for (const RunDigest& run : next.runs) values.next.push_back(static_cast<double>(value(run)));
    return values;
  }
  template <class Test>
  bool every_run(const Test& test) const {
    return std::ranges::all_of(base.runs, test) && std::ranges::all_of(next.runs, test);
  }
};

// The digests must outlive the result.
Sides gather_sides(std::span<const RunDigest> base, std::span<const RunDigest> next, Basis basis);

}  // namespace kerf
