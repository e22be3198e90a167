#include "capture/counters/plan/parameters.h"

#include "support/error.h"

namespace kerf::capture {

void check_counters(const Cupti& cupti, CUptiResult result, std::string_view function) {
  switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      throw Error(
          "the driver denies this user the GPU's counters (ERR_NVGPUCTRPERM). Capture as root, or in a container with "
          "--cap-add=SYS_ADMIN, or have the nvidia module loaded with NVreg_RestrictProfilingToAdminUsers=0");
    case CUPTI_ERROR_HARDWARE_BUSY:
    case CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED:
      throw Error(
          "another tool or process holds the GPU's counters. Stop it, or for DCGM run 'dcgmi profile --pause', and "
          "capture again");
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      throw Error("this virtual GPU gives no counters. Ask its host's administrator to enable profiling for the guest");
    case CUPTI_ERROR_API_NOT_IMPLEMENTED:
      throw Error("CUPTI " + cupti.release() + " lacks " + std::string(function) +
                  ". Counters need CUPTI 12.6 or later: name one with --cupti");
    default:
      cupti.check(result, function);
  }
}

}  // namespace kerf::capture
