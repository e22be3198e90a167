#include "capture/inject/blocks.h"

#include <map>

#include "capture/system/host.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

constexpr int64_t kSwitchLimitNs = 5 * system::kSecondNs;

// Those that the CUDA runtime uses, and the thread's own. It makes none.
void for_each_context(const std::function<void(CUcontext, CUdevice)>& visit) {
  CUcontext own = nullptr;
  CUdevice device = 0;
  if (KERF_DRIVER(cuCtxGetCurrent, &own) == CUDA_SUCCESS && own != nullptr &&
      KERF_DRIVER(cuCtxGetDevice, &device) == CUDA_SUCCESS) {
    visit(own, device);
  }
  int count = 0;
  KERF_DRIVER(cuDeviceGetCount, &count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    unsigned flags = 0;
    int active = 0;
    CUcontext context = nullptr;
    if (KERF_DRIVER(cuDeviceGet, &device, ordinal) != CUDA_SUCCESS ||
        KERF_DRIVER(cuDevicePrimaryCtxGetState, device, &flags, &active) != CUDA_SUCCESS || active == 0 ||
        KERF_DRIVER(cuDevicePrimaryCtxRetain, &context, device) != CUDA_SUCCESS) {
      continue;
    }
    if (context != own && KERF_DRIVER(cuCtxPushCurrent, context) == CUDA_SUCCESS) {
      visit(context, device);
      KERF_DRIVER(cuCtxPopCurrent, &context);
    }
    KERF_DRIVER(cuDevicePrimaryCtxRelease, device);
  }
}

// A fault is the program's to hear of, at its next call.
void wait_for_gpus() {
  for_each_context([](CUcontext, CUdevice) { KERF_DRIVER(cuCtxSynchronize); });
}

void flush_caches() {
  static auto* buffers = new std::map<CUcontext, CUdeviceptr>;
  for_each_context([](CUcontext context, CUdevice device) {
    int cache_bytes = 0;
    KERF_DRIVER(cuDeviceGetAttribute, &cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device);
    const size_t bytes = size_t{2} * cache_bytes;
    CUdeviceptr& buffer = (*buffers)[context];
    CUresult result = buffer == 0 ? KERF_DRIVER(cuMemAlloc, &buffer, bytes) : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS) result = KERF_DRIVER(cuMemsetD8, buffer, uint8_t{0}, bytes);
    if (result != CUDA_SUCCESS)
      throw Error("a cold cache takes GPU memory of twice the L2 cache's size, which failed with " +
                  driver_error(result));
  });
}

Process& own_process() {
  Process* process = Process::get();
  if (process == nullptr) throw Error("a process that was forked after a capture cannot capture. Start it with spawn");
  if (!process->settings().in_blocks)
    throw Error("kerf-capture is already recording this process. Run it without kerf-capture, or use --profiler-api");
  return *process;
}

bool set_recording(Process& process, bool on) {
  std::atomic<uint32_t>& order = process.control().order;
  if (order % 2 != (on ? 1 : 0)) ++order;
  process.update_schedule();
  return system::wait_until(kSwitchLimitNs, [&] { return process.session()->is_tracing() == on; });
}

void end_block(Process& process) {
  wait_for_gpus();
  set_recording(process, false);
  if (!process.session()->redirect(process.settings())) throw Error("the report could not be finished in time");
}

void begin_block(const std::string& encoded, void (*add_collectors)(Session&)) {
  const std::optional<Settings> settings = decode_settings(encoded);
  if (!settings) throw Error("kerf-capture and its library are of different versions. Install the package again");
  if (!system::variable(kSettingsVariable)) {
    Settings between_blocks = *settings;
    between_blocks.output.clear();
    Process::preset(std::move(between_blocks));
  }
  Process& process = own_process();
  wait_for_gpus();
  process.start_session(add_collectors);
  Session* session = process.session();
  if (session == nullptr) throw Error("tracing could not start: " + process.failure());
  if (!session->redirect(*settings) || !set_recording(process, true)) {
    end_block(process);
    throw Error(
        "tracing could not start: another profiler, such as torch.profiler, has taken CUPTI. Restart the process");
  }
  bool late = false;
  for_each_context([&](CUcontext context, CUdevice) {
    session->on_context_created(context);
    late = true;
  });
  if (!late) return;
  session->diagnose(
      Severity::note, "late-start",
      "CUDA was already running. Memory allocated before this block is not counted, graphs captured before "
      "the first block have no stacks, and libraries that used NVTX outside a block first have no ranges");
}

}  // namespace

void run_block_command(std::string_view command, const std::string& argument, void (*add_collectors)(Session&)) {
  if (command == "begin") return begin_block(argument, add_collectors);
  Process& process = own_process();
  if (command == "end") return end_block(process);
  if (command == "flush-cache") return flush_caches();
  wait_for_gpus();
  command == "push" ? process.ranges().push(nullptr, argument) : process.ranges().pop(nullptr);
}

}  // namespace kerf::capture
