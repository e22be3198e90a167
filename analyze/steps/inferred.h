// Steps from the order of a process's launches and waits, for programs that do not mark them.
//
// A launch is known by its kernel's name alone, so shapes may change. Of the loops that repetition.h finds, the last
// large one is a kind of step, and so is any other but for set-up: a tuner's loop with all before it, and a loop that
// ends before the steps begin and is small or only copies, unless a range of its own marks it as a phase.
#pragma once

#include "analyze/steps/steps.h"

namespace kerf {

// Both fill in only the recording, name and source, and each step's thread, host span and work.
// With `in_one_range`, a loop counts only if a range that runs once holds all of it.
std::vector<Steps> infer_steps(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                               const KernelTable& kernels, bool in_one_range);
// Each step runs from one launch of a kernel to the next, of those whose KernelSite is flagged.
std::vector<Steps> steps_from_kernel(const Report& report, const Attribution& attribution, const KernelTable& kernels,
                                     const std::vector<bool>& sites);

// Gives each step the work that was launched in its host span.
void add_work(const Report& report, const Attribution& attribution, const KernelTable& kernels,
              std::vector<Steps>& kinds);

}  // namespace kerf
