// A named lock among all processes that see the same /dev, whoever owns them. It needs no file of its own, and the
// kernel frees it however its holder ends: it is a record lock on /dev/null. The name chooses where the locked range
// starts, and the range is as long as the holder's process id, which is how others learn that.
#pragma once

#include <cstdint>
#include <string_view>

#include "capture/system/file.h"

namespace kerf::capture::system {

class HostLock {
 public:
  explicit HostLock(std::string_view name);

  // Also true for its holder, and on a system that has no such locks.
  bool try_lock();
  void unlock();
  // The process that kept try_lock() out; 0 if it has let go since.
  uint32_t holder() const;

 private:
  File file_;
  int64_t start_;
  bool locked_ = false;
};

}  // namespace kerf::capture::system
