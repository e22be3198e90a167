// --operators: PyTorch's operators in a few steps, as ranges with their inputs, sequence numbers and stacks.
#pragma once

#include <functional>

#include "capture/session/session.h"
#include "capture/stacks/stack_reader.h"

namespace kerf::capture {

// Returns what is to be told the stack of each call. Empty unless operators are asked for and can be had.
std::function<void(StackId)> start_operators(Session& session, StackReader& stacks);

}  // namespace kerf::capture
