// Two parts of one report as the sides of a comparison.
#pragma once

#include <string>

#include "diff/run/digest.h"

namespace kerf {

// Leaves only the mean launch of the kernel with this name, or with this as a part of its name. Throws Error unless
// there is one such kernel.
void keep_one_launch(RunDigest& run, const std::string& kernel);

// For a run that was filtered to a range: leaves the GPU work of the mean instance.
void keep_one_instance(RunDigest& run, double instances);

}  // namespace kerf
