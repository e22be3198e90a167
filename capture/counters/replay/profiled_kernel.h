// A kernel that is being profiled, and what has been gathered for it so far.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "capture/counters/plan/metric_catalog.h"
#include "capture/counters/plan/selection.h"
#include "capture/counters/source/code_counts.h"

namespace kerf::capture {

struct ProfiledKernel {
  std::string symbol;
  uint32_t correlation = 0;
  int64_t duration_ns = 0;  // roughly, from its first launch
  std::string missing;      // why it is not profiled at all

  CounterImage image;
  uint32_t passes = 0;  // in the image
  std::vector<uint32_t> pass_correlations;
  CodeCounts code;
  std::string code_failure;
  std::optional<LaunchKey> node;  // which of the kernels that a graph's launch has under its correlation
};

// For carrying a kernel from one run of the program to the next. Correlations do not carry.
std::string pack_profiled_kernel(const ProfiledKernel& kernel);
std::optional<ProfiledKernel> unpack_profiled_kernel(std::string_view bytes);

}  // namespace kerf::capture
