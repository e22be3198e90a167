// From the sampled launches of each shape to its LiveCounters, and to the KernelCounters that rules read.
#pragma once

#include <span>

#include "analyze/kernel/kernel_details.h"
#include "analyze/kernel/live/sharing.h"

namespace kerf {

// Takes the launches from `from_ns` on that the report still holds. Shapes that have counters by replay keep those.
void add_live_counters(const Report& report, const SampledLaunches& sampled, int64_t from_ns,
                       std::span<KernelDetails> kernels);

// By KernelSite: roof_time_per_ns() of its shape. Empty without live counters.
std::vector<RoofTime> roof_times_by_site(const Report& report, std::span<const KernelDetails> kernels);

}  // namespace kerf
