// Ranges that never close, and ranges nested too deep.
//
// A missed pop in a loop leaves a range open in every turn, so each turn lies inside all earlier ones. Then no two
// turns have the same path, and there are no steps. Such a range is taken to end where its next instance starts, or
// where the range that it began in ends.
#pragma once

#include <vector>

#include "analyze/join/range_summary.h"
#include "analyze/summary/doubt.h"

namespace kerf {

// Mends a finished report so, and names each range that was open at its end.
std::vector<Doubt> close_leaked_ranges(Report& report);

std::vector<Doubt> check_depth(const RangeTable& ranges);

}  // namespace kerf
