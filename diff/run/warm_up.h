// Each run finds its own warm-up, by a threshold that a first step may just pass in one run and just miss in another.
// Judged as they are, such runs would differ by that step. So all runs set apart as many steps as the one with most.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "diff/run/digest.h"

namespace kerf {

// Every run must have steps.
size_t longest_warm_up(std::span<const RunDigest> runs);

// Copies with a warm-up of `count` steps, or as near as a run's leading steps allow. None if no run would change.
std::optional<std::vector<RunDigest>> with_warm_up(std::span<const RunDigest> runs, size_t count);

}  // namespace kerf
