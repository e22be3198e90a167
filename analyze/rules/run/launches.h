// For rules that judge the kinds of kernel in the main process's steady steps, and their order. They read the model's
// tasks, and ask it at once what a fix is worth.
#pragma once

#include <optional>
#include <vector>

#include "analyze/rules/run/run_rule.h"

namespace kerf {

// What is left of a launch after a fix.
struct Remainder {
  double gpu = 1;
  double call = 1;
  double lead = 1;  // the host's work before the call
};
// Those that are removed leave no gap behind either. None is made shorter than `least_ns`.
Edit shrink(Launches launches, Remainder left, int64_t least_ns = 0);
Edit both(Edit first, Edit second);

int64_t total_ns(const Launches& launches);
// Such as "12 times per step" or, without steps, "480 times".
std::string times_text(const RunFacts& facts, size_t count);
// Such as "3.10 ms per step", or "124 ms".
std::string time_per_step_text(const RunFacts& facts, int64_t sum_ns);

// With the severity, the saving, and one of `launches` as the instance, where the fix is worth a finding.
std::optional<ProcessFinding> weigh(const RunFacts& facts, const Launches& launches, const Edit& fix);

}  // namespace kerf
