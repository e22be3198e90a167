// PyTorch's autograd thread has no Python frames of its own until it calls back into Python, as it does for a compiled
// or custom backward function. Such a stack starts inside PyTorch, and lacks the line that called backward().
#pragma once

#include "analyze/stacks/host_stacks.h"

namespace kerf {

// Puts those stacks, of calls, spans and graph nodes, below the one that the main thread was in. For a node, that is at
// the first launch of its graph.
void adopt_callbacks(Report& report, const HostStacks& stacks);

}  // namespace kerf
