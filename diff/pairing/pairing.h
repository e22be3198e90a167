// Finds out which kernel of one side is which of the other. Linear in kernels and launches, and the same whichever
// side is the base.
//
// Names come first, in ever looser forms. What they leave is paired by position. A cell is one pair's launches in one
// range, and a cell with as many launches on both sides is an anchor. The launches between two anchors form a gap, and
// what fills a gap on one side took the place of what fills it on the other. Cells that share a gap are joined into
// groups; a group with both lost and gained launches is a substitution, and a one-to-one match in every gap a rename.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "diff/comparison.h"
#include "format/model/sites.h"

namespace kerf {

constexpr uint32_t kNoKernel = UINT32_MAX;
constexpr uint32_t kNoRange = 0;

// One side's kernels, and where they were launched. Both sides number the ranges alike.
struct LaunchPlan {
  struct Kernel {
    std::string name;  // short, and distinct
    double launches = 0;
    Dim3 grid;  // of the shape with the most time
    Dim3 block;
    std::string label;
    // Of a variant after the first, whose number says nothing from one run to the next: its name without that number,
    // and its KernelSite::code.
    std::optional<std::pair<std::string, uint32_t>> later_variant;
  };
  struct Launch {
    uint32_t kernel = kNoKernel;  // none marks a break, as between two streams
    uint32_t range = kNoRange;

    bool operator==(const Launch&) const = default;
  };
  // All launches of one kernel directly in one range.
  struct Place : Launch {
    double launches = 0;
    double total_ns = 0;  // the time that they add: see analyze/summary/early_start.h
    double early_ns = 0;  // the rest of their durations
  };

  std::vector<Kernel> kernels;
  std::vector<Place> places;
  std::vector<Launch> order;  // a stretch of the run
};

struct KernelPair {
  uint32_t base = kNoKernel;
  uint32_t next = kNoKernel;
  Pairing how = Pairing::none;
};

// Places that lost launches, with those that gained them.
struct Substitution {
  uint32_t range = kNoRange;
  std::vector<uint32_t> pairs;
};

// Every kernel is in exactly one pair. `overrides` are like "OLD=NEW", each a name or a part that only one name has;
// Error is thrown for one that cannot be followed.
std::vector<KernelPair> pair_by_name(const LaunchPlan& base, const LaunchPlan& next,
                                     const std::vector<std::string>& overrides);

// By its name, a part that only its name has, or else its label in the same way. Throws Error unless there is one.
uint32_t find_kernel(const LaunchPlan& plan, std::string_view name);

// Joins a removed and an added kernel that are launched equally often and stand in each other's place.
std::vector<KernelPair> infer_renames(const LaunchPlan& base, const LaunchPlan& next, std::vector<KernelPair> pairs);

std::vector<Substitution> infer_substitutions(const LaunchPlan& base, const LaunchPlan& next,
                                              const std::vector<KernelPair>& pairs);

// Whether two counts of launches, which are means, stand for the same number.
bool same_count(double a, double b);

// How many times as often the typical paired kernel is launched on the new side: 1 unless the runs differ in length.
double length_ratio(const LaunchPlan& base, const LaunchPlan& next, const std::vector<KernelPair>& pairs);

}  // namespace kerf
