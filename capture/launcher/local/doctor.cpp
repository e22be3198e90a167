#include <cuda.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include "capture/cupti/activities.h"
#include "capture/launcher/local/injection.h"
#include "capture/launcher/local/local.h"
#include "capture/system/host.h"
#include "support/cli/terminal.h"
#include "support/error.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

constexpr const char* kGet12 =
    "get CUPTI 12 (a CUDA 12 toolkit, or: pip install nvidia-cuda-cupti-cu12) and pass --cupti PATH/libcupti.so.12";
constexpr const char* kGet13 =
    "get CUPTI 13 (a CUDA 13 toolkit, or: pip install nvidia-cuda-cupti) and pass --cupti PATH/libcupti.so.13";

class Checklist {
 public:
  void ok(const char* subject, const std::string& finding) { print("ok", subject, finding, ""); }
  // Tracing still works.
  void limit(const char* subject, const std::string& finding, const std::string& fix) {
    print("limit", subject, finding, fix);
  }
  void fail(const char* subject, const std::string& finding, const std::string& fix) {
    failed_ = true;
    print("FAIL", subject, finding, fix);
  }
  bool failed() const { return failed_; }

 private:
  static void print(const char* mark, const char* subject, const std::string& finding, const std::string& fix) {
    write_stdout(formatted("{:<6}{:<10}{}\n", mark, subject, printable(finding)));
    if (!fix.empty()) write_stdout(formatted("{:<16}Fix: {}\n", "", fix));
  }

  bool failed_ = false;
};

void check_library(Checklist& list) try {
  const system::Library library(injected_library());
  if (library) return list.ok("Kerf", library.path());
  list.fail("Kerf", library.error(), "copy kerf-capture and its library from one build");
} catch (const Error& error) {
  list.fail("Kerf", error.what(), "");
}

void check_driver(Checklist& list) {
  if (!driver()) {
    list.fail("Driver", driver().error(),
              "install NVIDIA's driver; in a container, pass --gpus all; from a laptop, use --host USER@BOX");
  } else if (driver_version() < 12000) {
    list.fail("Driver", "runs CUDA up to " + cuda_release(driver_version()), "upgrade to driver 525 or later");
  } else {
    list.ok("Driver", "runs CUDA up to " + cuda_release(driver_version()));
  }
}

std::optional<Cupti> check_cupti(Checklist& list, const Options& options) try {
  const std::string path = cupti_for(options);
  const char* remedy = driver() && driver_version() < 13000 ? kGet12 : kGet13;
  if (path.empty()) {
    list.fail("CUPTI", "none is installed, so only programs that load their own, as PyTorch does, can be traced",
              remedy);
    return std::nullopt;
  }
  Cupti cupti(path);
  const std::string finding = formatted("{}, {}", cupti.release(), path);
  if (cupti.api_version() >= kCupti13_0 && remedy == kGet12) {
    list.fail("CUPTI", finding + ", is too new for the driver", formatted("upgrade to driver 580, or {}", kGet12));
  } else {
    list.ok("CUPTI", finding);
  }
  if (!Activities::selects_calls(cupti)) {
    list.limit("CUPTI", "it records every CUDA call or none, which slows a PyTorch job more",
               "use CUPTI 12.6 or later");
  }
  return cupti;
} catch (const Error& error) {
  list.fail("CUPTI", error.what(), "");
  return std::nullopt;
}

// The number of GPUs.
int check_gpus(Checklist& list, const Cupti* cupti) {
  int count = 0;
  CUresult result = KERF_DRIVER(cuInit, 0U);
  if (result == CUDA_SUCCESS) result = KERF_DRIVER(cuDeviceGetCount, &count);
  if (count == 0) {
    const auto visible = system::variable("CUDA_VISIBLE_DEVICES");
    list.fail("GPU", "CUDA finds none (" + driver_error(result) + ")",
              visible ? "CUDA_VISIBLE_DEVICES is " + printable(shell_word(*visible)) + ": unset it, or name a GPU"
                      : "see what nvidia-smi says; after a driver upgrade, reboot; under Slurm, ask for --gpus");
  }
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const Device device = describe_device(nullptr, ordinal);
    const uint32_t capability = device.compute_major.value_or(0) * 10 + device.compute_minor.value_or(0);
    const std::string finding =
        formatted("{}: {}, compute capability {}.{}", ordinal, device.name, capability / 10, capability % 10);
    if (cupti != nullptr && cupti->api_version() >= kCupti13_0 && capability < 75) {
      list.fail("GPU", finding + ", which CUPTI 13 has dropped", kGet12);
    } else if (cupti != nullptr && cupti->api_version() < kCupti12_8 && capability >= 100) {
      list.fail("GPU", finding + ", is newer than CUPTI " + cupti->release(), kGet13);
    } else if (capability < 70) {
      list.limit("GPU", finding + ", can be traced, but counters need Volta or later", "");
    } else {
      list.ok("GPU", finding);
    }
  }
  return count;
}

// Asks which counters are free, which needs the same permission as reading them, and changes nothing.
void check_counters(Checklist& list, const Cupti& cupti) {
  if (!cupti.has_counters()) {
    return list.limit("Counters", "they need CUPTI 12.6 or later; tracing works without",
                      "install a newer CUPTI, and name it with --cupti");
  }
  CUdevice device = 0;
  CUcontext context = nullptr;
  KERF_DRIVER(cuDeviceGet, &device, 0);
  if (const CUresult result = KERF_DRIVER(cuDevicePrimaryCtxRetain, &context, device); result != CUDA_SUCCESS) {
    return list.limit("Counters", "not checked, since GPU 0 gave no context (" + driver_error(result) + ")",
                      "see in nvidia-smi whether another process has it to itself, or has filled its memory");
  }
  KERF_DRIVER(cuCtxSetCurrent, context);
  CUpti_Profiler_Initialize_Params start{CUpti_Profiler_Initialize_Params_STRUCT_SIZE};
  CUptiResult result = KERF_CUPTI(cupti, cuptiProfilerInitialize, &start);
  CUpti_Profiler_GetCounterAvailability_Params available{CUpti_Profiler_GetCounterAvailability_Params_STRUCT_SIZE};
  available.ctx = context;
  if (result == CUPTI_SUCCESS) result = KERF_CUPTI(cupti, cuptiProfilerGetCounterAvailability, &available);
  std::vector<uint8_t> image(available.counterAvailabilityImageSize);
  available.pCounterAvailabilityImage = image.data();
  if (result == CUPTI_SUCCESS) result = KERF_CUPTI(cupti, cuptiProfilerGetCounterAvailability, &available);
  if (result == CUPTI_SUCCESS) {
    list.ok("Counters", "this user may read them");
  } else if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    list.limit("Counters", "the driver keeps them for administrators; tracing works without",
               "run as root (a container needs --cap-add SYS_ADMIN), or put 'options nvidia "
               "NVreg_RestrictProfilingToAdminUsers=0' in /etc/modprobe.d/nvidia-profiling.conf and reboot");
  } else if (result == CUPTI_ERROR_HARDWARE_BUSY) {
    list.limit("Counters", "another tool holds them; tracing works without",
               "stop that profiler or monitor; for DCGM: dcgmi profile --pause");
  } else {
    list.limit("Counters", "not available (" + cupti.name_of(result) + "); tracing works without",
               "keep libnvperf_host.so and libnvperf_target.so beside CUPTI; some virtual GPUs offer no counters");
  }
}

}  // namespace

int run_doctor(const Options& options) {
  Checklist list;
  check_library(list);
  check_driver(list);
  const std::optional<Cupti> cupti = check_cupti(list, options);
  const int gpus = driver() ? check_gpus(list, cupti ? &*cupti : nullptr) : 0;
  if (gpus > 0 && cupti) check_counters(list, *cupti);
  return list.failed() ? kExitOwnFailure : 0;
}

}  // namespace kerf::capture
