// --stacks python: gives each recorded call its Python stack, and each node of a graph that of its capture.
#pragma once

#include "capture/session/session.h"

namespace kerf::capture {

void start_stacks(Session& session);

}  // namespace kerf::capture
