// A replayed kernel finds in L2 what its last pass left there, which the program's own launch may not. This says when
// that can have changed its DRAM traffic or its bound.
#pragma once

#include <string>

#include "analyze/kernel/derive/readings.h"
#include "format/model/recording.h"

namespace kerf {

struct CacheDoubt {
  std::string reason;  // empty where there is none
  bool of_bound = false;
};

// `natural_ns` is the median duration of the launches that counters did not disturb.
CacheDoubt doubt_cache_state(const KernelCounters& counters, Figure natural_ns, const Device& device);

// Takes the values of DRAM traffic and L2 hits away.
void withhold_cache_figures(const CacheDoubt& doubt, Readings& readings);

}  // namespace kerf
