// Holds a report's launches and its GPU work against each other.
#pragma once

#include <functional>
#include <vector>

#include "analyze/consistency/durations.h"
#include "analyze/join/range_summary.h"
#include "analyze/steps/steps.h"
#include "analyze/summary/doubt.h"

namespace kerf {

// What a filter keeps. Faults in the rest raise no doubt.
struct KeptEvents {
  std::function<bool(uint32_t)> call = [](uint32_t) { return true; };
  std::function<bool(const Work&)> work = [](const Work&) { return true; };
};

std::vector<Doubt> check_work(const Report& report, const Attribution& attribution, const ImpossibleTimes& impossible,
                              const KernelTable& kernels, const RangeTable& ranges, const KeptEvents& kept = {});

// Finds steps in which the host did what it does in the others, and yet nothing was launched.
std::vector<Doubt> check_steps(const std::vector<Steps>& processes);

}  // namespace kerf
