// Fills the function table that each user of NVTX in the program holds.
#pragma once

#include <cstdint>

#include "capture/inject/nvtx_payload.h"

namespace kerf::capture {

using NvtxExports = const void* (*)(uint32_t table);

// False when the program's NVTX is of a kind that Kerf does not know.
bool attach_nvtx(NvtxExports exports);

// Only the payload extension is served. NVTX turns the functions of others into ones that do nothing.
void attach_nvtx_extension(const NvtxExtension& extension);

}  // namespace kerf::capture
