// Which launches are an optimizer's.
#pragma once

#include "analyze/rules/run/launches.h"

namespace kerf {

// For each launch: it was made in PyTorch's optimizer, by its range or its stack, or it is in an unbroken run of
// elementwise kernels that holds Adam's updates.
std::vector<bool> find_optimizer_launches(const RunFacts& facts);

}  // namespace kerf
