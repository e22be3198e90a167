#include "capture/system/linux/host_lock.h"

#include <fcntl.h>

#include <cerrno>
#include <functional>
#include <utility>

#include "capture/system/host.h"

namespace kerf::capture::system {
namespace {

struct flock range(short type, int64_t start, int64_t length) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = start;
  lock.l_len = length;
  return lock;
}

}  // namespace

HostLock::HostLock(std::string_view name)
    : file_(open("/dev/null", O_WRONLY | O_CLOEXEC)),
      start_(static_cast<int64_t>(std::hash<std::string_view>()(name) >> 34 << 32)) {}

bool HostLock::try_lock() {
  struct flock lock = range(F_WRLCK, start_, process_id());
  locked_ = locked_ || fcntl(file_.descriptor(), F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
  return locked_;
}

void HostLock::unlock() {
  struct flock lock = range(F_UNLCK, start_, process_id());
  if (std::exchange(locked_, false)) fcntl(file_.descriptor(), F_OFD_SETLK, &lock);
}

uint32_t HostLock::holder() const {
  struct flock lock = range(F_WRLCK, start_, 1);
  const bool held = fcntl(file_.descriptor(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  return held ? static_cast<uint32_t>(lock.l_len) : 0;
}

}  // namespace kerf::capture::system
