// Steps from the NVTX ranges that mark them. An instance that was not recorded from start to end is no step.
#pragma once

#include <optional>

#include "analyze/pattern/pattern.h"
#include "analyze/steps/steps.h"

namespace kerf {

// Without a pattern, the steps are the first of these that the report has: an LLM server's labels; PyTorch's
// ProfilerStep; ranges that are named as steps; the outermost range that repeats and launches most of the work.
//
// Fills in only the recording, name and unrecorded_count, and each step's range, thread, host span and work. None if no
// range marks steps; empty if some do, but on threads that run side by side.
std::optional<std::vector<Steps>> steps_from_ranges(const Report& report, const Attribution& attribution,
                                                    const RangeTable& ranges, const KernelTable& kernels,
                                                    const Pattern* pattern);

}  // namespace kerf
