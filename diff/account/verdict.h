#pragma once

#include "diff/comparison.h"

namespace kerf {

// Fills the verdict, its sentences and more_runs of a comparison that has everything else. Elapsed time decides where
// it clearly moved, and GPU time otherwise. With `by_steps`, elapsed time is that of a step after warm-up.
void conclude(Comparison& comparison);

}  // namespace kerf
