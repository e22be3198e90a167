#include "capture/session/switch_guard.h"

#include <algorithm>

#include "capture/system/host.h"

namespace kerf::capture {
namespace {

// Longer than a graph launch takes. Other threads' calls wait meanwhile, so it is no longer than that needs.
constexpr int64_t kCallLimitNs = 50 * system::kMillisecondNs;
// A switch takes milliseconds, unless it is waiting for the very call that waits for it.
constexpr int64_t kSwitchLimitNs = system::kSecondNs;

constexpr std::string_view kGuardedCalls[] = {"cuDevicePrimaryCtxRe", "cuCtxCreate",       "cuCtxDestroy",
                                              "cuModuleLoad",         "cuModuleUnload",    "cuLibraryLoad",
                                              "cuLibraryUnload",      "cuGraphLaunch",     "cuGraphInstantiate",
                                              "cuGraphUpload",        "cuGraphExecUpdate", "cuGraphExecDestroy"};

thread_local int call_depth = 0;

}  // namespace

bool SwitchGuard::guards(std::string_view call) {
  return std::ranges::any_of(kGuardedCalls, [call](std::string_view start) { return call.starts_with(start); });
}

void SwitchGuard::enter() {
  if (call_depth++ > 0) return;
  for (++threads_inside_; switching_; ++threads_inside_) {
    --threads_inside_;
    if (system::wait_until(kSwitchLimitNs, [this] { return !switching_; })) continue;
    ++threads_inside_;
    return;
  }
}

void SwitchGuard::leave() {
  if (call_depth == 0) return;  // the call began before Kerf listened
  if (--call_depth == 0) --threads_inside_;
}

bool SwitchGuard::begin_switch() {
  switching_ = true;
  const bool alone = system::wait_until(kCallLimitNs, [this] { return threads_inside_ == 0; });
  switching_ = alone;
  return alone;
}

}  // namespace kerf::capture
