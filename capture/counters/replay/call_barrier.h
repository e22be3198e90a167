// Lets one thread have the GPU to itself for a measurement. Without it, a restore would undo another thread's copy, and
// another thread's kernel would be counted.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "capture/system/host.h"

namespace kerf::capture {

class CallBarrier {
 public:
  // Whether a driver call, by its plain name, starts GPU work or changes what memory there is.
  static bool stops(std::string_view call) {
    for (const std::string_view start :
         {"cuLaunch",           "cuGraphLaunch",        "cuGraphUpload",      "cuMemcpy",
          "cuMemset",           "cuMemAlloc",           "cuMemFree",          "cuMemMap",
          "cuMemUnmap",         "cuMemHostAlloc",       "cuMemHostRegister",  "cuMemHostUnregister",
          "cuMemPrefetch",      "cuMemPoolTrim",        "cuArrayDestroy",     "cuStreamWrite",
          "cuStreamBatchMemOp", "cuStreamBeginCapture", "cuStreamEndCapture", "cuModuleLoad",
          "cuModuleUnload",     "cuLibraryUnload",      "cuCtxDestroy",       "cuDevicePrimaryCtxRe",
          "cuEventRecord"}) {
      if (call.starts_with(start)) return call != "cuDevicePrimaryCtxRetain";
    }
    return false;
  }

  // Each such call takes its turn on entry. It then either goes through at once, and leaves when it returns, or keeps
  // its turn until then, and so keeps all others out.
  std::timed_mutex turn;
  void go_through() {
    ++inside_;
    turn.unlock();
  }
  void leave() { --inside_; }

  // For the thread whose turn it is.
  bool wait_until_alone(int64_t limit_ns) const {
    return system::wait_until(limit_ns, [this] { return inside_ == 0; });
  }

 private:
  std::atomic<int32_t> inside_ = 0;
};

}  // namespace kerf::capture
