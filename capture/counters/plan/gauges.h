// What is sampled, and from which of a chip's metrics.
#pragma once

#include <string>
#include <vector>

#include "capture/cupti/cupti.h"
#include "format/model/profile.h"

namespace kerf::capture {

struct Gauge {
  Metric series;
  std::vector<std::string> metrics;  // chips differ; the first that fits is taken
};

std::vector<Gauge> utilization_gauges();
std::vector<Gauge> live_gauges();  // the most important first, which is the SMs' activity

struct ChosenGauges {
  std::vector<Metric> series;
  std::vector<std::string> metrics;
};

// Takes each in turn that the chip can count in one pass with those before it. Throws Error if the first is not one.
ChosenGauges choose_gauges(const Cupti& cupti, const std::string& chip, const std::vector<Gauge>& wanted);

}  // namespace kerf::capture
