// CUPTI and the CUDA driver, opened at run time so that one binary serves CUDA 12 and 13 and starts without either.
//
//   cupti.check(KERF_CUPTI(cupti, cuptiActivityEnable, kind), "enabling kernels");
//   if (auto get = KERF_LOOK_UP(driver(), cuCtxGetDevice)) get(&device);
#pragma once

#include <cupti_result.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "capture/system/linux/library.h"
#include "format/model/recording.h"

namespace kerf::capture {

class Cupti {
 public:
  // Throws Error, with the remedy, for a path that is empty, cannot be loaded or is not CUPTI 12 or 13.
  explicit Cupti(const std::string& path);

  void* symbol(const char* name) const { return library_.symbol(name); }
  std::string path() const { return library_.path(); }
  uint32_t api_version() const { return api_version_; }  // as CUPTI_API_VERSION
  std::string release() const;                           // such as "12.9"
  bool has_counters() const;                             // whether it is 12.6 or later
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
