// All that a comparison needs of one run: a projection of its Analysis, with the work summed by kernel, range and
// phase. Its size follows the number of kernels, ranges and steps, not of events.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyze/analysis.h"
#include "diff/comparison.h"
#include "diff/pairing/pairing.h"
#include "diff/run/conditions.h"

namespace kerf {

constexpr std::string_view kMemsetsLabel = "memsets";

struct RunDigest {
  struct Kernel {
    std::string name;
    std::vector<std::string> full_names;
    KernelDetails details;
    double stray_ns = 0;  // how far its longest launch exceeds the others of its shape
    bool only_disturbed = false;
    std::string plain_name;  // without a variant's number
    double instances = 1;    // that its times are the mean of
  };

  // Position kNoRange stands for all that is outside ranges. A parent comes before its children.
  struct Range {
    std::string name;
    uint32_t parent = kNoRange;
  };

  // GPU work over a stretch of the run. A launch that counters disturbed counts as the mean undisturbed launch of its
  // shape, where there is one.
  struct Slice {
    std::vector<LaunchPlan::Place> places;
    std::vector<LaunchPlan::Launch> order;
    std::map<std::string, double> transfer_ns;  // by label, such as "host to device copies"
    std::vector<double> transfer_ns_by_range;
    std::vector<double> pageable_ns_by_range;  // the copies to or from pageable memory, whose pace the host sets
    double overlap_ns = 0;                     // the sum of durations less their union
    std::optional<double> idle_ns;             // none without a timeline
    bool disturbed = false;                    // then idle time holds the profiler's own work

    double kernel_ns() const;
    double early_ns() const;  // in none of the other times: see LaunchPlan::Place
    double gpu_ns() const;
    double pageable_ns() const;
    std::optional<double> span_ns() const;
    // Replaces each count and time by what `change` makes of it.
    void transform(const std::function<double(double)>& change);
  };

  struct Steps {
    std::string name;
    std::vector<int64_t> lengths_ns;
    size_t warm_up_count = 0;
    int64_t warm_up_ns = 0;
    double mean_step_ns = 0;     // after warm-up, with the time between steps
    int64_t median_step_ns = 0;  // Steps::steady
    double outside_early_ns = 0;
    double warm_up_gpu_ns = 0;
    double outside_gpu_ns = 0;  // before the first step and after the last
    double outside_kernel_ns = 0;
    double outside_pageable_ns = 0;
    double warm_up_idle_ns = 0;  // these two are parts of the whole run's idle time
    double outside_idle_ns = 0;
    // Some work is of steps that an edge of the recording cut. It counts in the whole run alone.
    bool has_partial_steps = false;
    Slice mean;  // the work in Steps::steady_spans, divided by the steps in them
    // The first few of those, each up to the start of the next, for warm_up.h.
    struct Leading {
      Slice work;
      int64_t length_ns = 0;
    };
    std::vector<Leading> leading;
    bool inferred = false;
    // The work before them is a tuner's, or mostly their own kernels being tried out.
    bool follows_tuning = false;
    std::optional<Breakdown> breakdown;
    // The same process's other kinds, by their mean steady step.
    struct Other {
      std::string name;
      double step_ns = 0;
      double gpu_ns = 0;
    };
    std::vector<Other> others;

    // Warm-up's GPU work beyond that of as many later steps.
    double warm_up_work_ns() const { return warm_up_gpu_ns - static_cast<double>(warm_up_count) * mean.gpu_ns(); }
  };

  std::string path;
  Integrity integrity = Integrity::complete;
  std::vector<std::string> losses;  // why its totals may be too low, by its own account
  std::vector<Doubt> doubts;
  std::vector<std::pair<std::string, std::string>> tags;
  RunConditions conditions;
  std::vector<Kernel> kernels;
  std::vector<Range> ranges = std::vector<Range>(1);
  Slice whole;
  std::optional<Steps> steps;
  // The part of the whole run's idle time that ends in some kernel's first launch: loading, compiling and tuning. It
  // stands in for warm-up where there are no steps. None unless most launches are repeats.
  std::optional<double> first_launch_idle_ns;
  std::vector<Finding> warnings;
  std::optional<StackProfile> stacks;  // with only its lines and functions

  // Why its totals cannot be compared, as a clause; empty if they can.
  std::string lack() const;
  const Slice& slice(Basis basis) const { return basis == Basis::step ? steps->mean : whole; }
};

// `path` only labels the run.
RunDigest digest_run(std::string path, const Report& report, const Attribution& attribution, Analysis analysis);
RunDigest digest_run(std::string path, const Report& report);

}  // namespace kerf
