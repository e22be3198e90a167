#pragma once

#include "capture/session/session.h"
#include "capture/stacks/stack_reader.h"

namespace kerf::capture {

// Takes return addresses on the program's threads. The recorder's thread has the launcher turn them into lines.
StackReader* make_native_reader(Session& session);

}  // namespace kerf::capture
