#pragma once

#include "analyze/join/attribution.h"

namespace kerf {

// The second half of attribute(): fills in range_of_call and parent_of_range, given call_of_work.
void find_open_ranges(const Report& report, Attribution& attribution);

}  // namespace kerf
