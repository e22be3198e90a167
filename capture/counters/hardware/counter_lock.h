// A GPU's counters serve one process at a time, and CUPTI does not always refuse a second one cleanly. So the processes
// that Kerf is in take turns, also when they belong to different captures.
#pragma once

#include <string>

#include "capture/system/linux/host_lock.h"

namespace kerf::capture {

class CounterLock {
 public:
  explicit CounterLock(uint32_t device);

  // Waits up to the limit. Once that has passed in vain, later calls do not wait. Returns why it failed, with the
  // holder's name, or else nothing.
  std::string acquire(int64_t limit_ns);
  void release() { lock_.unlock(); }

 private:
  system::HostLock lock_;
  bool timed_out_ = false;
  uint32_t holder_ = 0;
  std::string refusal_;  // for that holder
};

}  // namespace kerf::capture
