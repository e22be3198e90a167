#include "capture/counters/hardware/checkpoint.h"

#include "capture/counters/plan/parameters.h"

namespace kerf::capture {

using namespace NV::Cupti::Checkpoint;

Checkpoint::Checkpoint(const Cupti& cupti, CUcontext context)
    : cupti_(cupti), library_(cupti.companion("libcheckpoint.so")) {
  handle_.structSize = CUpti_Checkpoint_STRUCT_SIZE;
  handle_.ctx = context;
  handle_.reserveDeviceMB = 1024;  // for the launch itself, which may have its code and local memory still to load
  handle_.reserveHostMB = 1024;
  check_counters(cupti_, KERF_CUPTI(library_, cuptiCheckpointSave, &handle_), "saving the GPU's memory for a replay");
}

Checkpoint::~Checkpoint() { KERF_CUPTI(library_, cuptiCheckpointFree, &handle_); }

void Checkpoint::restore() {
  check_counters(cupti_, KERF_CUPTI(library_, cuptiCheckpointRestore, &handle_), "restoring the GPU's memory");
}

}  // namespace kerf::capture
