// A capture's runs, one after another.
#pragma once

#include <functional>

#include "capture/launcher/output.h"

namespace kerf::capture {

// Runs each of the plan's runs through `capture`, which returns its exit status, until one fails or is interrupted.
int run_plan(const Plan& plan, const std::function<int(const PlannedRun&)>& capture);

// To be called before each start of the program. It gives every run the standard input that the first had, or says
// once that it cannot.
void renew_input();

}  // namespace kerf::capture
