#include "capture/counters/hardware/launch.h"

#include <cupti.h>

#include <cstring>
#include <vector>

#include "capture/cupti/cupti.h"
#include "capture/trace/kernel_code.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

template <class Shape>
Launch with_shape(const CUpti_CallbackData& call, CUfunction function, const Shape& shape, void** arguments) {
  return {.key = {.symbol = call.symbolName != nullptr ? call.symbolName : "",
                  .context = reinterpret_cast<uintptr_t>(call.context),
                  .code = code_of(function),
                  .grid = {shape.gridDimX, shape.gridDimY, shape.gridDimZ},
                  .block = {shape.blockDimX, shape.blockDimY, shape.blockDimZ},
                  .shared_bytes = shape.sharedMemBytes},
          .correlation = call.correlationId,
          .context = call.context,
          .function = function,
          .arguments = arguments};
}

// These tie a launch to the program's streams and events, which a replay must leave alone.
bool orders_work(const CUlaunchAttribute& attribute) {
  return attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION ||
         attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
         attribute.id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT;
}

CUresult submit(const Launch& launch) {
  const Dim3& grid = launch.key.grid;
  const Dim3& block = launch.key.block;
  if (launch.config != nullptr) {
    std::vector<CUlaunchAttribute> attributes(launch.config->attrs, launch.config->attrs + launch.config->numAttrs);
    std::erase_if(attributes, orders_work);
    CUlaunchConfig config = *launch.config;
    config.hStream = nullptr;
    config.attrs = attributes.data();
    config.numAttrs = static_cast<unsigned>(attributes.size());
    return KERF_DRIVER(cuLaunchKernelEx, &config, launch.function, launch.arguments, launch.extra);
  }
  if (launch.cooperative) {
    return KERF_DRIVER(cuLaunchCooperativeKernel, launch.function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                       launch.key.shared_bytes, nullptr, launch.arguments);
  }
  return KERF_DRIVER(cuLaunchKernel, launch.function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                     launch.key.shared_bytes, nullptr, launch.arguments, launch.extra);
}

bool is_outside(CUdeviceptr address, CUdevice device) {
  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  void* answers[] = {&type, &managed, &ordinal};
  if (KERF_DRIVER(cuPointerGetAttributes, 3U, asked, answers, address) != CUDA_SUCCESS || managed != 0) return false;
  return type == CU_MEMORYTYPE_HOST || (type == CU_MEMORYTYPE_DEVICE && ordinal != device);
}

// Whether any word of these bytes does.
bool points_outside(std::string_view bytes, CUdevice device) {
  constexpr CUdeviceptr kLowestAddress = CUdeviceptr{1} << 24;
  for (CUdeviceptr word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    if (word >= kLowestAddress && is_outside(word, device)) return true;
  }
  return false;
}

}  // namespace

std::string_view packed_arguments(void** extra) {
  const char* buffer = nullptr;
  size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const size_t*>(extra[1]);
  }
  return buffer != nullptr ? std::string_view(buffer, size) : std::string_view();
}

std::optional<size_t> argument_size(CUfunction function, size_t index) {
  size_t offset = 0;
  size_t size = 0;
  if (KERF_DRIVER(cuFuncGetParamInfo, function, index, &offset, &size) != CUDA_SUCCESS) return std::nullopt;
  return size;
}

void check_driver(CUresult result, std::string_view doing) {
  if (result != CUDA_SUCCESS) throw Error(formatted("{} failed with {}", doing, driver_error(result)));
}

// The _ptsz forms' parameter structs have the same members as the plain ones.
std::optional<Launch> read_launch(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  switch (id) {
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz: {
      const auto& given = *static_cast<const cuLaunchKernel_params*>(call.functionParams);
      Launch launch = with_shape(call, given.f, given, given.kernelParams);
      launch.extra = given.extra;
      return launch;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz: {
      const auto& given = *static_cast<const cuLaunchCooperativeKernel_params*>(call.functionParams);
      Launch launch = with_shape(call, given.f, given, given.kernelParams);
      launch.cooperative = true;
      return launch;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz: {
      const auto& given = *static_cast<const cuLaunchKernelEx_params*>(call.functionParams);
      if (given.config == nullptr) return std::nullopt;
      Launch launch = with_shape(call, given.f, *given.config, given.kernelParams);
      launch.extra = given.extra;
      launch.config = given.config;
      return launch;
    }
    default:
      return std::nullopt;
  }
}

void preload(const Launch& launch) { KERF_DRIVER(cuFuncLoad, as_function(launch.function)); }

void relaunch(const Launch& launch) {
  check_driver(submit(launch), "replaying the kernel");
  check_driver(KERF_DRIVER(cuCtxSynchronize), "the replayed kernel");
}

bool is_own_memory(CUdeviceptr address) {
  CUdevice device = 0;
  unsigned type = 0;
  return KERF_DRIVER(cuCtxGetDevice, &device) == CUDA_SUCCESS && !is_outside(address, device) &&
         KERF_DRIVER(cuPointerGetAttribute, static_cast<void*>(&type), CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) ==
             CUDA_SUCCESS;
}

bool reaches_outside(const Launch& launch) {
  CUdevice device = 0;
  if (KERF_DRIVER(cuCtxGetDevice, &device) != CUDA_SUCCESS) return false;
  if (launch.arguments == nullptr) return points_outside(packed_arguments(launch.extra), device);
  CUfunction function = as_function(launch.function);
  for (size_t i = 0; const std::optional<size_t> size = argument_size(function, i); ++i) {
    if (points_outside({static_cast<const char*>(launch.arguments[i]), *size}, device)) return true;
  }
  return false;
}

}  // namespace kerf::capture
