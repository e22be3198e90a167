// The library's entry points. The driver calls the first from cuInit, each user of NVTX the next two, and the
// Python package the last.
#include "capture/counters/collector.h"
#include "capture/counters/sampling/live.h"
#include "capture/counters/sampling/utilization.h"
#include "capture/inject/blocks.h"
#include "capture/inject/nvtx.h"
#include "capture/inject/stack_collector.h"
#include "capture/session/process.h"
#include "capture/trace/collectives.h"
#include "capture/trace/device_graphs.h"
#include "capture/trace/kernel_code.h"
#include "capture/trace/launch_fields.h"
#include "capture/trace/paused_calls.h"
#include "capture/trace/waits.h"

namespace kerf::capture {
namespace {

void add_collectors(Session& session) {
  start_launch_fields(session);
  start_kernel_code(session);
  start_waits(session);
  start_paused_calls(session);
  start_device_graphs(session);
  start_collectives(session);
  start_stacks(session);
  start_counters(session);
  start_utilization(session);
  start_live(session);
}

}  // namespace
}  // namespace kerf::capture

using kerf::capture::Process;

// Always reports success: a failure here would fail the program's cuInit.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() noexcept try {
  if (Process* process = Process::get()) process->start_session(&kerf::capture::add_collectors);
  return 1;
} catch (const std::exception&) {
  return 1;
}

extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(
    kerf::capture::NvtxExports exports) noexcept try {
  return Process::get() != nullptr && kerf::capture::attach_nvtx(exports) ? 1 : 0;
} catch (const std::exception&) {
  return 0;
}

extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtxExtension(
    const kerf::capture::NvtxExtension* extension) noexcept try {
  if (Process::get() == nullptr) return 0;
  kerf::capture::attach_nvtx_extension(*extension);
  return 1;
} catch (const std::exception&) {
  return 0;
}

// Returns null, or a message that lasts until the next call.
extern "C" __attribute__((visibility("default"))) const char* KerfBlock(const char* command,
                                                                        const char* argument) noexcept try {
  kerf::capture::run_block_command(command, argument, &kerf::capture::add_collectors);
  return nullptr;
} catch (const std::exception& error) {
  static auto* message = new std::string;
  return message->assign(error.what()).c_str();
}
