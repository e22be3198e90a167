#pragma once

#include "format/convert/export/kernel_origins.h"

namespace kerf {

// By the same joins and checks as the full analysis. Gives the report's calls their stacks and adds what the checks
// find to its diagnostics, and leaves the rest of it as it was.
KernelOrigins find_kernel_origins(Report& report);

}  // namespace kerf
