#include "capture/cupti/cupti.h"

#include <cupti_target.h>
#include <cupti_version.h>

#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

// The libraries of 12.0 and 12.1 give the version of 11.8, although later headers list 19 for 12.0.
constexpr uint32_t kCupti11_8 = 18;
constexpr const char* kReleasesOf12[] = {"12.0 or 12.1", "12.0", "12.2", "12.3", "12.4", "12.5",
                                         "12.6",         "12.7", "12.8", "12.9", "12.9"};
constexpr uint32_t kCupti14_0 = 140000;

constexpr const char* kRemedy =
    "Install the CUDA toolkit's CUPTI (or: pip install nvidia-cuda-cupti) and pass --cupti PATH/libcupti.so.13; "
    "kerf-capture --doctor tells which version suits this machine";

}  // namespace

Cupti::Cupti(const std::string& path) : library_(path.empty() ? "libcupti.so" : path) {
  if (!library_) {
    throw Error(formatted("{}. {}", path.empty() ? "CUPTI was not found" : library_.error(), kRemedy));
  }
  if (symbol("cuptiGetVersion") == nullptr) throw Error(formatted("{} is not CUPTI. {}", this->path(), kRemedy));
  // From 13.2, which added this function, every call needs the driver: without one it fails, or in 13.2 crashes.
  if (symbol("cuptiActivityGetStructSize") != nullptr && driver_version() < 13000) {
    throw Error(formatted(
        "{} is CUPTI 13.2 or later, which does nothing without a driver for CUDA 13, and {}. Install "
        "driver 580 or later, or name an earlier CUPTI with --cupti",
        this->path(), driver() ? "this one runs CUDA up to " + cuda_release(driver_version()) : "there is none"));
  }
  check(KERF_CUPTI(*this, cuptiGetVersion, &api_version_), "asking " + this->path() + " for its version");
  const bool too_old = api_version_ <= kCupti11_8 && library_.soname() != "libcupti.so.12";
  if (too_old || api_version_ >= kCupti14_0) {
    throw Error(formatted("{} is from a CUDA {}, and Kerf reads the records of 12 and 13. {}", this->path(),
                          too_old ? "before 12" : "after 13", kRemedy));
  }
}

std::string Cupti::release() const {
  if (api_version_ >= kCupti13_0) return formatted("{}.{}", api_version_ / 10000, api_version_ / 100 % 100);
  const uint32_t index = api_version_ - kCupti11_8;
  return index < std::size(kReleasesOf12) ? kReleasesOf12[index] : "12";
}

system::Library Cupti::companion(const std::string& name) const {
  const std::string own = path();
  system::Library beside(own.substr(0, own.rfind('/') + 1) + name);
  if (beside) return beside;
  system::Library anywhere(name);
  if (!anywhere) throw Error(name + " is not beside " + own + ": install the whole of CUPTI");
  return anywhere;
}

std::string Cupti::name_of(CUptiResult result) const {
  const char* name = nullptr;
  KERF_CUPTI(*this, cuptiGetResultString, result, &name);
  return name != nullptr ? name : formatted("CUPTI error {}", static_cast<int>(result));
}

void Cupti::check(CUptiResult result, std::string_view doing) const {
  if (result != CUPTI_SUCCESS) throw Error(formatted("{} failed with {}", doing, name_of(result)));
}

const system::Library& driver() {
  static const auto* library = new system::Library("libcuda.so.1");  // used while the process exits
  return *library;
}

int driver_version() {
  int version = 0;
  KERF_DRIVER(cuDriverGetVersion, &version);
  return version;
}

std::string driver_error(int result) {
  const char* name = nullptr;
  KERF_DRIVER(cuGetErrorName, static_cast<CUresult>(result), &name);
  return name != nullptr ? name : formatted("error {}", result);
}

std::string cuda_release(int version) { return formatted("{}.{}", version / 1000, version / 10 % 100); }

CUfunction as_function(CUfunction launched) {
  CUfunction function = nullptr;
  const auto kernel = reinterpret_cast<CUkernel>(launched);
  return KERF_DRIVER(cuKernelGetFunction, &function, kernel) == CUDA_SUCCESS ? function : launched;
}

Device describe_device(const Cupti* cupti, uint32_t ordinal) {
  Device device{.ordinal = ordinal};
  CUdevice handle = 0;
  if (KERF_DRIVER(cuDeviceGet, &handle, static_cast<int>(ordinal)) != CUDA_SUCCESS) return device;
  const auto attribute = [handle](CUdevice_attribute which) {
    int value = 0;
    return KERF_DRIVER(cuDeviceGetAttribute, &value, which, handle) == CUDA_SUCCESS ? Maybe<uint32_t>(value)
                                                                                    : Maybe<uint32_t>();
  };
  char name[256] = {};
  KERF_DRIVER(cuDeviceGetName, name, static_cast<int>(sizeof name - 1), handle);
  device.name = name;
  if (CUuuid uuid{}; KERF_DRIVER(cuDeviceGetUuid_v2, &uuid, handle) == CUDA_SUCCESS) {
    device.uuid = "GPU";
    for (int i = 0; i < 16; ++i) {
      const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
      device.uuid += formatted("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid.bytes[i]));
    }
  }
  if (size_t bytes = 0; KERF_DRIVER(cuDeviceTotalMem, &bytes, handle) == CUDA_SUCCESS) device.memory_bytes = bytes;
  device.compute_major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  device.compute_minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  device.sm_count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  device.max_threads_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  device.max_blocks_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
  device.registers_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  device.shared_bytes_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  device.max_shared_bytes_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  device.l2_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  device.sm_clock_khz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  device.memory_clock_khz = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  const uint64_t bus_bits = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH).value_or(0);
  if (const uint64_t khz = device.memory_clock_khz.value_or(0); khz * bus_bits != 0) {
    device.memory_bytes_per_s = 2 * khz * 1000 * bus_bits / 8;  // two transfers a cycle
  }
  // Answered only once the profiler API has been initialized, which a trace never does.
  CUpti_Device_GetChipName_Params chip{CUpti_Device_GetChipName_Params_STRUCT_SIZE, nullptr, ordinal};
  if (cupti != nullptr && KERF_CUPTI(*cupti, cuptiDeviceGetChipName, &chip) == CUPTI_SUCCESS && chip.pChipName) {
    device.chip = chip.pChipName;
  }
  return device;
}

}  // namespace kerf::capture
