// CUPTI and the CUDA driver, opened at run time so that one binary serves CUDA 12 and 13 and starts without either.
//
//   cupti.check(KERF_CUPTI(cupti, cuptiActivityEnable, kind), "enabling kernels");
//   if (auto get = KERF_LOOK_UP(driver(), cuCtxGetDevice)) get(&device);
#pragma once

#include <cuda.h>
#include <cupti_result.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "capture/system/linux/library.h"
#include "format/model/recording.h"

namespace kerf::capture {

// Values of CUPTI_API_VERSION. Until CUDA 13 it was a count; since then it spells the release.
constexpr uint32_t kCupti12_6 = 24;
constexpr uint32_t kCupti12_8 = 26;
constexpr uint32_t kCupti13_0 = 130000;  // Update 1 is 130001
constexpr uint32_t kCupti13_1 = 130100;

class Cupti {
 public:
  // Throws Error, with the remedy, for a path that is empty, cannot be loaded, is not CUPTI 12 or 13, or cannot
  // work without a newer driver.
  explicit Cupti(const std::string& path);

  void* symbol(const char* name) const { return library_.symbol(name); }
  std::string path() const { return library_.path(); }
  uint32_t api_version() const { return api_version_; }  // as CUPTI_API_VERSION
  std::string release() const;                           // such as "12.9"
  bool has_counters() const { return api_version_ >= kCupti12_6; }
  // A library that ships beside it. Throws Error when that is missing.
  system::Library companion(const std::string& name) const;

  std::string name_of(CUptiResult result) const;
  // Throws Error("DOING failed with CUPTI_ERROR_...").
  void check(CUptiResult result, std::string_view doing) const;

 private:
  system::Library library_;
  uint32_t api_version_ = 0;
};

// libcuda.so.1; false where there is none.
const system::Library& driver();
// The newest CUDA that the driver runs, such as 13000; 0 without a driver. Does not initialize CUDA.
int driver_version();
std::string driver_error(int result);   // the name of a CUresult
std::string cuda_release(int version);  // 12090 gives "12.9"

// The runtime passes a kernel's handle to a launch where the driver's signature says function.
CUfunction as_function(CUfunction launched);

// Asks the driver, which must be initialized. What it does not answer stays absent.
Device describe_device(const Cupti* cupti, uint32_t ordinal);

template <class Result, class... Parameters, class... Arguments>
Result call_if_present(Result (*function)(Parameters...), Result otherwise, Arguments... arguments) {
  return function != nullptr ? function(arguments...) : otherwise;
}

}  // namespace kerf::capture

// These look the function up by name at each call. On a hot path, keep what KERF_LOOK_UP gives.
#define KERF_CUPTI(cupti, function, ...)                          \
  ::kerf::capture::call_if_present(KERF_LOOK_UP(cupti, function), \
                                   CUPTI_ERROR_API_NOT_IMPLEMENTED __VA_OPT__(, ) __VA_ARGS__)
#define KERF_DRIVER(function, ...)                                                    \
  ::kerf::capture::call_if_present(KERF_LOOK_UP(::kerf::capture::driver(), function), \
                                   CUDA_ERROR_NOT_FOUND __VA_OPT__(, ) __VA_ARGS__)
