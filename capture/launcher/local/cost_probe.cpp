#include "capture/launcher/local/cost_probe.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "capture/control.h"
#include "capture/cupti/cupti.h"
#include "capture/system/file.h"
#include "capture/system/host.h"
#include "capture/system/linux/threads.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

constexpr const char* kEmptyKernel =
    ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry empty() { ret; }\n";
constexpr int64_t kLimitNs = 15 * system::kSecondNs;
constexpr int kRounds = 20;
constexpr int kLaunches = 200;  // few enough that they never wait for room in the queue
constexpr int kGraphLaunches = 5;

void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw Error(driver_error(result));
}

// `measure` gives one time.
template <class Measure>
int64_t best_median_ns(int count, CUstream stream, const Measure& measure) {
  int64_t best_ns = INT64_MAX;
  for (int round = 0; round < kRounds; ++round) {
    std::vector<int64_t> times_ns(count);
    std::ranges::generate(times_ns, measure);
    check(KERF_DRIVER(cuStreamSynchronize, stream));
    std::ranges::sort(times_ns);
    best_ns = std::min(best_ns, times_ns[count / 2]);
  }
  return best_ns;
}

template <class Call>
int64_t time_ns(const Call& call) {
  const int64_t start_ns = system::now_ns();
  check(call());
  return system::now_ns() - start_ns;
}

void use_device(uint64_t key) {
  int count = 0;
  check(KERF_DRIVER(cuInit, 0U));
  check(KERF_DRIVER(cuDeviceGetCount, &count));
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (Control::key_of(describe_device(nullptr, ordinal).uuid) != key) continue;
    CUdevice device = 0;
    CUcontext context = nullptr;
    check(KERF_DRIVER(cuDeviceGet, &device, ordinal));
    check(KERF_DRIVER(cuDevicePrimaryCtxRetain, &context, device));
    return check(KERF_DRIVER(cuCtxSetCurrent, context));
  }
  throw Error("the program's GPU is not visible");
}

}  // namespace

int run_cost_probe(uint64_t device_key) {
  system::start_thread("kerf-limit", [] {
    system::sleep_ns(kLimitNs);
    std::_Exit(1);
  });
  use_device(device_key);
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CUstream stream = nullptr;
  check(KERF_DRIVER(cuModuleLoadData, &module, static_cast<const void*>(kEmptyKernel)));
  check(KERF_DRIVER(cuModuleGetFunction, &kernel, module, "empty"));
  check(KERF_DRIVER(cuStreamCreate, &stream, 0U));
  const auto launch_kernel = KERF_LOOK_UP(driver(), cuLaunchKernel);
  const auto launch = [&] { return launch_kernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr); };
  ProbeTimes times = {best_median_ns(kLaunches, stream, [&] { return time_ns(launch); })};

  CUgraph graph = nullptr;
  CUgraphExec instance = nullptr;
  check(KERF_DRIVER(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (int i = 0; i < kLaunches; ++i) check(launch());
  check(KERF_DRIVER(cuStreamEndCapture, stream, &graph));
  check(KERF_DRIVER(cuGraphInstantiateWithFlags, &instance, graph, 0ULL));
  const auto launch_graph_ns = [&] { return time_ns([&] { return KERF_DRIVER(cuGraphLaunch, instance, stream); }); };
  const auto wait_ns = [&] { return time_ns([&] { return KERF_DRIVER(cuStreamSynchronize, stream); }); };
  times.graph_node_ns = best_median_ns(kGraphLaunches, stream, [&] {
    wait_ns();
    return launch_graph_ns() / kLaunches;
  });
  times.gpu_node_ns = best_median_ns(kGraphLaunches, stream, [&] {
    launch_graph_ns();
    return wait_ns() / kLaunches;
  });
  return system::File::standard(1).write({reinterpret_cast<const char*>(&times), sizeof times}) == 0 ? 0 : 1;
}

}  // namespace kerf::capture
