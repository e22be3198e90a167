// The change of the whole: its totals, the parts that add up to it, its ranges and its steps.
#pragma once

#include "diff/account/standards.h"

namespace kerf {

// Fills the totals, waterfall, ranges and steps of a comparison that has its kernels.
void account_for_totals(const Sides& sides, const Standards& standards, Comparison& comparison);

}  // namespace kerf
