// From raw metrics to what they mean. Imported reports hold other subsets, so each figure has its usual equivalents.
#pragma once

#include <span>

#include "analyze/kernel/derive/readings.h"
#include "analyze/kernel/source_view.h"
#include "analyze/sections/section.h"

namespace kerf {

// `source` may be null.
KernelCounters derive_counters(Readings readings, const Device& device, std::span<const Section* const> sections,
                               const SourceView* source);

// From here up, a unit is busy enough to be what the kernel waits for.
constexpr double kBoundLoad = 0.6;
// Sets the bound and its reason from the speed of light and the pipes.
void classify_bound(KernelCounters& counters, double bound_load = kBoundLoad);

MemoryTraffic derive_memory(const Readings& readings, Figure duration_ns);
// Reads the duration, cycles, speed of light, pipes and memory of `counters`.
Roofline derive_roofline(const Readings& readings, const KernelCounters& counters, const Device& device,
                         const SourceView* source);
std::vector<SectionValues> derive_sections(const Readings& readings, std::span<const Section* const> sections,
                                           std::string_view chip);

}  // namespace kerf
