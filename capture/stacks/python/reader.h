#pragma once

#include "capture/session/session.h"
#include "capture/stacks/stack_reader.h"

namespace kerf::capture {

// Throws Error, with the reason, where the process has no Python whose frames can be read.
StackReader* make_python_reader(Session& session);

}  // namespace kerf::capture
