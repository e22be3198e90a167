// Decides when operators are described, with no knowledge of steps.
//
// A stack that comes again has closed a loop, whose period is the number of calls since. Describing until it has come
// twice more takes in one whole iteration, wherever iterations begin. Loops over layers close first, and are described
// for a moment in the first step. The step's own loop closes in the second. A stack asks again only after a much longer
// period than it has had described, so a job that goes on as it began is left alone from its fifth step, and a new
// phase such as evaluation is described when it first repeats.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "capture/stacks/stack_reader.h"

namespace kerf::capture {

class OperatorSchedule {
 public:
  static constexpr uint64_t kLongestPeriod = 50'000;
  static constexpr uint64_t kMostDescribed = 300'000;  // calls in a process's life

  // For each call. Returns whether to describe what follows it.
  bool after(StackId stack) {
    ++calls_;
    if (stack != 0) meet(stack);
    return !requests_.empty() && calls_ < requests_.rbegin()->first && ++described_ <= kMostDescribed;
  }

 private:
  struct Seen {
    uint64_t last_call = 0;
    uint64_t described_period = 0;
    uint64_t deadline = 0;  // of its request, should it never come again
    int awaited = 0;
  };

  void meet(StackId stack) {
    if (stack >= stacks_.size()) stacks_.resize(stack + 1);
    Seen& seen = stacks_[stack];
    const uint64_t period = seen.last_call == 0 ? 0 : calls_ - seen.last_call;
    seen.last_call = calls_;
    const bool asks = period > 2 * seen.described_period && period <= kLongestPeriod;
    if (seen.awaited > 0) {
      --seen.awaited;
      if (seen.awaited == 0 || asks) requests_.erase({seen.deadline, stack});
    }
    if (!asks) return;
    seen = {calls_, period, calls_ + 2 * period, 2};
    requests_.emplace(seen.deadline, stack);
  }

  std::vector<Seen> stacks_;
  std::set<std::pair<uint64_t, StackId>> requests_;  // by deadline
  uint64_t calls_ = 0;
  uint64_t described_ = 0;
};

}  // namespace kerf::capture
