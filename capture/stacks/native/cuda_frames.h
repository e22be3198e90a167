// The frames between a program's CUDA call and Kerf's callback, which are no part of the program.
#pragma once

#include <string_view>
#include <vector>

#include "capture/stacks/stack_tree.h"

namespace kerf::capture {

bool is_driver_or_tool(std::string_view module_path);

// The runtime is usually linked into the program, and nvcc gives each kernel a host function of the kernel's own name
// and line. `frames` has the innermost first, with their names as the linker spells them.
void drop_runtime_frames(std::vector<NamedFrame>& frames);

}  // namespace kerf::capture
