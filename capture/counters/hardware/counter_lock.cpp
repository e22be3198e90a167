#include "capture/counters/hardware/counter_lock.h"

#include "capture/cupti/cupti.h"
#include "capture/system/host.h"
#include "support/text/formatted.h"

namespace kerf::capture {

CounterLock::CounterLock(uint32_t device) : lock_("kerf counters " + describe_device(nullptr, device).uuid) {}

std::string CounterLock::acquire(int64_t limit_ns) {
  uint32_t holder = 0;
  while (holder == 0) {  // it may let go just before it is asked for its name
    if (timed_out_ ? lock_.try_lock() : system::wait_until(limit_ns, [this] { return lock_.try_lock(); })) return {};
    timed_out_ = true;
    holder = lock_.holder();
  }
  if (holder != holder_) {
    holder_ = holder;
    const std::string name = system::read_small_file(formatted("/proc/{}/comm", holder)).value_or("");
    refusal_ = formatted("process {}{}, which Kerf is also profiling, held this GPU's counters", holder,
                         name.empty() ? "" : " (" + name.substr(0, name.find('\n')) + ")");
  }
  return refusal_;
}

}  // namespace kerf::capture
