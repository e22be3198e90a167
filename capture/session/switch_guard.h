// Keeps tracing from being switched while another thread is in a call that makes a context, loads code or handles a
// graph: CUPTI can crash then. Kernel launches need no guard, and would pay for one.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace kerf::capture {

class SwitchGuard {
 public:
  // Whether it is for this driver call, by its plain name.
  static bool guards(std::string_view call);

  // Around such a call. They nest.
  void enter();
  void leave();

  // One thread at a time. False when a call is taking long: try again later.
  bool begin_switch();
  void end_switch() { switching_ = false; }

 private:
  std::atomic<int32_t> threads_inside_ = 0;
  std::atomic<bool> switching_ = false;
};

}  // namespace kerf::capture
