// Finds GPU work whose times cannot be true. Each test leaves room for the GPU's clock being off from the host's.
#pragma once

#include "analyze/join/attribution.h"

namespace kerf {

struct ImpossibleTimes {
  // In order of start. Such work:
  // - starts long before its own launch;
  // - outlasts later pieces of work on its stream, outside graphs, or repeats the one before it exactly;
  // - goes on long after the host has waited for the device;
  // - lasts longer than the whole recording;
  // - copies faster than any memory; or
  // - is a kernel that takes no time, where a coarse clock does not explain that.
  std::vector<WorkRef> work;
  // How far a GPU's clock is at least off from the host's; 0 if that is too little to matter.
  int64_t skew_ns = 0;
};

ImpossibleTimes find_impossible_work(const Report& report, const Attribution& attribution);

}  // namespace kerf
