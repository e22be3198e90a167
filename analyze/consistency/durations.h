// Finds GPU work whose times cannot be true. Each test leaves room for the GPU's clock being off from the host's.
#pragma once

#include "analyze/join/attribution.h"

namespace kerf {

// In order of start. Such work:
// - starts long before its own launch;
// - outlasts several later pieces of work on its stream, outside graphs;
// - goes on long after the host has waited for the device;
// - lasts longer than the whole recording;
// - copies faster than any memory; or
// - is a kernel that takes no time, as most of its process's kernels do.
std::vector<WorkRef> find_impossible_work(const Report& report, const Attribution& attribution);

}  // namespace kerf
