// Gives KernelSite::code. Triton, XLA and NVRTC load each variant of a kernel as a module of its own, under one name.
// CUPTI shows a module's machine code while the call that loads it runs, and its functions get the hash of that.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace kerf::capture {

class Session;

void start_kernel_code(Session& session);

// 0 for a function that the runtime has loaded.
uint32_t code_of(CUfunction function);

}  // namespace kerf::capture
