// The metrics asked for, as one chip can collect them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "capture/counters/plan/metric_catalog.h"

namespace kerf::capture {

// A value or, where there is none, why.
struct Reading {
  Metric metric;
  double value = 0;
  std::string missing;
};

class CounterPlan {
 public:
  CounterPlan(const Cupti& cupti, const std::string& chip, const std::vector<std::string>& asked);

  const std::vector<std::string>& names() const { return names_; }  // those that the chip has
  const std::vector<uint8_t>& config() const { return schedule_.config; }
  uint32_t passes() const { return schedule_.passes; }
  // Those of the passes that count by patching the kernel's code, and so run it far slower.
  uint32_t patched_passes() const { return patched_passes_; }

  // For CUPTI's replay. Its first two passes find the caches emptied and the others find them warm, and a quotient
  // across the two kinds would be wrong. So this opens with two more passes, which only warm the caches.
  struct Replay {
    std::vector<std::string> names;
    MetricCatalog::Schedule schedule;
  };
  const Replay& replay() const;

  // Every metric asked for, from the image of one launch. `incomplete` says why passes are missing, if any are.
  std::vector<Reading> read(const CounterImage& image, const std::string& incomplete = {}) const;

 private:
  const Cupti& cupti_;
  std::string chip_;
  MetricCatalog catalog_;
  std::vector<std::string> names_;
  std::vector<Reading> readings_;
  MetricCatalog::Schedule schedule_;
  uint32_t patched_passes_ = 0;
  mutable std::optional<Replay> replay_;  // made on first use, since that takes a second catalog of 100 MB
};

// A percentage is a quotient of counts from different passes, which jitter. Up to 2 points over what is possible it
// reads 100; beyond that the passes did not see the same work, and it is missing.
void bound_percentage(Reading& reading);

}  // namespace kerf::capture
