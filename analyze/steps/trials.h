// Finds where an autotuner tries out the variants of a kernel, as Triton's and TorchInductor's do.
//
// A trial begins with a variant's first launch, holds no other work but a cache flush or a helper, and times the
// variant between events. It ends with the wait for those, unless another round of timed launches alone follows.
// Trials differ too much in length and order to be found as a loop. They are a tuner's if a kernel has several, and is
// launched again after the last.
#pragma once

#include <span>

#include "analyze/steps/repetition.h"

namespace kerf {

struct TrialClues {
  std::span<const uint32_t> first_calls;              // of each variant, in order
  std::function<uint32_t(uint32_t token)> kernel_of;  // the same for a kernel's variants, and 0 for any other token
  std::function<bool(uint32_t from_call, uint32_t until_call)> has_event_record;
};

// In order.
std::vector<Iteration> find_trials(const LargeVector<Symbol>& symbols, const TrialClues& clues);

}  // namespace kerf
