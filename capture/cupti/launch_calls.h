// The driver's calls that launch a kernel, and what they launch.
#pragma once

#include <cupti.h>

#include <cstddef>
#include <vector>

namespace kerf::capture {

// The _ptsz forms' parameter structs have the same members as the plain ones.
inline std::vector<CUpti_CallbackId> kernel_launch_calls() {
  return {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
          CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
          CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
          CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
          CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
          CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz};
}

inline bool is_extended_launch(CUpti_CallbackId id) {
  return id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx || id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz;
}

inline bool is_graph_launch(CUpti_CallbackId id) {
  return id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch || id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz;
}

inline CUfunction launched_by(CUpti_CallbackId id, const void* parameters) {
  static_assert(offsetof(cuLaunchKernel_params, f) == 0 && offsetof(cuLaunchCooperativeKernel_params, f) == 0);
  return is_extended_launch(id) ? static_cast<const cuLaunchKernelEx_params*>(parameters)->f
                                : *static_cast<const CUfunction*>(parameters);
}

}  // namespace kerf::capture
