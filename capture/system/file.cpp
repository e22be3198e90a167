#include "capture/system/file.h"

#include <fcntl.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "capture/system/host.h"
#include "format/container/chunk_header.h"
#include "support/error.h"

namespace kerf::capture::system {
namespace {

// Locks are advisory, and on bytes that no report reaches.
constexpr off_t kAppendByte = off_t{1} << 60;
constexpr off_t kClaimByte = kAppendByte + 2;

#ifdef F_OFD_SETLK  // these belong to the descriptor; the plain kind is lost when the process closes any other
constexpr int kSetLock = F_OFD_SETLK;
constexpr int kGetLock = F_OFD_GETLK;
#else
constexpr int kSetLock = F_SETLK;
constexpr int kGetLock = F_GETLK;
#endif

struct flock lock_on(off_t byte, short type) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = byte;
  lock.l_len = 1;
  return lock;
}

bool set_lock(int descriptor, off_t byte, short type) {
  struct flock lock = lock_on(byte, type);
  return fcntl(descriptor, kSetLock, &lock) == 0;
}

}  // namespace

File::File(int descriptor) : descriptor_(descriptor) {
  if (descriptor < 0 || descriptor > STDERR_FILENO) return;
  descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(descriptor);
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::open_to_read(const std::string& path) { return File(open(path.c_str(), O_RDONLY | O_CLOEXEC)); }

File File::create_new(const std::string& path) {
  return File(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

File File::standard(int number) { return File(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)); }

std::string File::read() const {
  std::string bytes(size_t{1} << 16, '\0');
  ssize_t got = 0;
  do {
    got = ::read(descriptor_, bytes.data(), bytes.size());
  } while (got < 0 && errno == EINTR);
  bytes.resize(got < 0 ? 0 : got);
  return bytes;
}

std::optional<int64_t> File::position() const {
  const off_t offset = lseek(descriptor_, 0, SEEK_CUR);
  return offset < 0 ? std::nullopt : std::optional<int64_t>(offset);
}

void File::move_to(int64_t position) const { lseek(descriptor_, position, SEEK_SET); }

bool File::is_pipe() const {
  struct stat status{};
  return fstat(descriptor_, &status) == 0 && S_ISFIFO(status.st_mode);
}

int File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t put = ::write(descriptor_, bytes.data(), bytes.size());
    if (put < 0 && errno != EINTR) return errno;
    if (put > 0) bytes.remove_prefix(put);
  }
  return 0;
}

int File::append(std::string_view bytes) const {
  // O_APPEND is enough on a local disk. NFS needs the lock, but a holder that was stopped must not stop the rest.
  bool locked = false;
  wait_until(kSecondNs / 2, [&] {
    locked = set_lock(descriptor_, kAppendByte, F_WRLCK);
    return locked || (errno != EAGAIN && errno != EACCES);
  });
  struct stat before{};
  const bool measured = fstat(descriptor_, &before) == 0;
  const int error = write(bytes);
  // Should this fail too, readers skip the stump.
  if (error != 0 && locked && measured) std::ignore = ftruncate(descriptor_, before.st_size);
  if (locked) set_lock(descriptor_, kAppendByte, F_UNLCK);
  return error;
}

bool File::write_some(std::string& bytes) const {
  fcntl(descriptor_, F_SETFL, O_NONBLOCK);
  const ssize_t put = ::write(descriptor_, bytes.data(), bytes.size());
  if (put > 0) bytes.erase(0, put);
  return put >= 0 || errno == EAGAIN || errno == EINTR;
}

void File::claim() const { set_lock(descriptor_, kClaimByte, F_WRLCK); }

bool File::is_claimed() const {
  struct flock lock = lock_on(kClaimByte, F_RDLCK);
  return fcntl(descriptor_, kGetLock, &lock) == 0 && lock.l_type != F_UNLCK;
}

// Not poll, which on macOS does not work on terminals.
std::set<const File*> wait_for(std::initializer_list<const File*> readers, int64_t limit_ns, const File* writer) {
  const auto usable = [](const File* file) { return file != nullptr && *file && file->descriptor() < FD_SETSIZE; };
  fd_set reading;
  fd_set writing;
  FD_ZERO(&reading);
  FD_ZERO(&writing);
  for (const File* file : readers) {
    if (usable(file)) FD_SET(file->descriptor(), &reading);
  }
  if (usable(writer)) FD_SET(writer->descriptor(), &writing);
  timeval limit{static_cast<time_t>(limit_ns / kSecondNs), static_cast<suseconds_t>(limit_ns % kSecondNs / 1000)};
  std::set<const File*> ready;
  if (select(FD_SETSIZE, &reading, &writing, nullptr, &limit) <= 0) return ready;
  for (const File* file : readers) {
    if (usable(file) && FD_ISSET(file->descriptor(), &reading)) ready.insert(file);
  }
  return ready;
}

std::string make_private_folder() {
  const std::string given = variable("TMPDIR").value_or("");
  const std::string parent = given.empty() ? "/tmp" : given;
  std::string path = parent + "/kerf-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) {
    throw Error("cannot make a folder in " + parent + ": " + std::strerror(errno) + ". Set TMPDIR to another");
  }
  return path;
}

int64_t mark_of(const std::string& path) {
  const File file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::array<char, kHeaderBytes> head{};  // it holds the launcher's uid
  if (pread(file.descriptor(), head.data(), head.size(), 0) != std::ssize(head)) return 0;
  return static_cast<int64_t>(std::hash<std::string_view>()({head.data(), head.size()}) | 1);
}

int append_to(const std::string& path, int64_t mark, std::string_view bytes) {
  const File file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file) return errno;
  const int64_t found = mark == 0 || file.is_pipe() ? 0 : mark_of(path);
  return found == 0 || found == mark ? file.append(bytes) : ESTALE;
}

}  // namespace kerf::capture::system
