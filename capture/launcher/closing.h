// What kerf-capture says at the end, on standard error, since standard output is the program's.
#pragma once

#include <string>

#include "capture/launcher/options.h"

namespace kerf::capture {

// The report's diagnostics and, unless `brief`, its top kernels; then its path. A report too large to read in a moment
// gets its path only, and the answer is false.
bool print_closing(const std::string& path, bool brief);

}  // namespace kerf::capture
