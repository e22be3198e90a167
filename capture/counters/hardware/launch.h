// A kernel launch, as seen from the driver's callback.
#pragma once

#include <cuda.h>
#include <cupti_callbacks.h>

#include <optional>

#include <memory>
#include <vector>
#include "capture/counters/plan/selection.h"

namespace kerf::capture {

struct GraphSteps;

// It points into the program's arguments, so it is good only until the launch call returns.
struct Launch {
  LaunchKey key;
  uint32_t correlation = 0;
  CUcontext context = nullptr;
  CUfunction function = nullptr;
  void** arguments = nullptr;
  void** extra = nullptr;
  bool cooperative = false;
  const CUlaunchConfig* config = nullptr;  // from cuLaunchKernelEx only

  // For the launch of a graph, which has only a correlation and a context besides.
  std::shared_ptr<const GraphSteps> graph;
  std::vector<size_t> chosen_kernels;  // of GraphSteps::kernels
};

// None for any other call.
std::optional<Launch> read_launch(CUpti_CallbackId id, const CUpti_CallbackData& call);

// Loads the kernel's code and its module's variables now, where CUDA would do so within the launch.
void preload(const Launch& launch);

// Runs it again on the default stream, and waits for it. Throws Error.
void relaunch(const Launch& launch);

// Whether an argument points into host memory or another GPU's, through which a kernel can wait for someone.
bool reaches_outside(const Launch& launch);

// Whether it is the current GPU's.
bool is_own_memory(CUdeviceptr address);

// None past the last argument.
std::optional<size_t> argument_size(CUfunction function, size_t index);
// All arguments in one buffer, which is the driver's other way to take them.
std::string_view packed_arguments(void** extra);

// Throws Error("DOING failed with CUDA_ERROR_...").
void check_driver(CUresult result, std::string_view doing);

}  // namespace kerf::capture
