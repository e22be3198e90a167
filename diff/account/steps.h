// Whether runs have the same steps, and where the change in a step's time is.
#pragma once

#include "diff/account/standards.h"

namespace kerf {

// Inferred steps are the same only if they are the same unit of work: one run's step must not be another's layer.
bool have_common_steps(std::span<const RunDigest> base, std::span<const RunDigest> next);

// Fills in the breakdown and the other kinds of Comparison::steps, if there is that.
void account_for_steps(const Sides& sides, const Standards& standards, Comparison& comparison);

}  // namespace kerf
