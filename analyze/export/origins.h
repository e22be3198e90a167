#pragma once

#include "format/convert/export/kernel_origins.h"

namespace kerf {

// By the same joins and checks as the full analysis. Adds what the checks find to the report's diagnostics, and leaves
// the rest of it as it was.
KernelOrigins find_kernel_origins(Report& report);

}  // namespace kerf
