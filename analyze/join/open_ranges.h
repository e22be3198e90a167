// Finds the range around each call and each range, in one sweep over both in order of time. Each thread has a stack of
// its open ranges.
//
// One rule covers what has no open range on its own thread, be it a call, an operator or an NVTX range: a helper thread
// borrows the NVTX range of the thread that waits for it, as PyTorch's main thread waits for its backward pass. The
// lender is the only other thread of the process that has a range of its own open; if there are several, the only one
// that launches work. A thread is a helper unless it runs beside its lender, and then it never borrows. That shows only
// in the sweep, when the lender launches between the thread's launches, or uses CUDA during the thread's ranges, or has
// a range of the same name open. The sweep is then repeated without those threads as helpers.
#pragma once

#include <vector>

#include "analyze/join/attribution.h"

namespace kerf {

// Fills in range_of_call and parent_of_range. It needs `launches`.
void find_open_ranges(const Report& report, Attribution& attribution);

}  // namespace kerf
