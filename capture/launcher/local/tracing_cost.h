// What tracing costs on this machine, from which the analysis estimates a step without it.
#pragma once

#include <string>
#include <vector>

#include "capture/control.h"
#include "capture/settings.h"

namespace kerf::capture {

// As entries for Recording::settings; none if it is not known. For the first GPU that the program has used, once that
// has ended. Measuring takes a few seconds, so the result is kept in the user's cache for a day.
std::vector<std::pair<std::string, std::string>> tracing_cost(const Control& control, const Settings& settings,
                                                              bool may_measure);

}  // namespace kerf::capture
