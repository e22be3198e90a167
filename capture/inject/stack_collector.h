// --stacks: gives each recorded call its stack, and each node of a graph that of its capture.
#pragma once

#include "capture/session/session.h"

namespace kerf::capture {

// With --operators, it starts those too, since they depend on stacks.
void start_stacks(Session& session);

}  // namespace kerf::capture
