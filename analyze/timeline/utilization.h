// What --utilization sampled, over the steady steps or else over a GPU's whole span.
#pragma once

#include <optional>
#include <vector>

#include "analyze/steps/steps.h"
#include "analyze/timeline/time_split.h"

namespace kerf {

struct Utilization {
  DeviceId device;
  std::optional<double> sm;  // mean fractions over the sampled time
  std::optional<double> tensor;
  std::optional<double> dram;
  int64_t sampled_ns = 0;
  int64_t missed_ns = 0;
  std::optional<TimeSpan> longest_miss;
};

// `steps` may be null.
std::vector<Utilization> measure_utilization(const Report& report, const std::vector<TimeSplit>& splits,
                                             const Steps* steps);

}  // namespace kerf
