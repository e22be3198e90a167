#include "support/large_vector.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <new>

#include "support/file_backing.h"
#include "support/in_background.h"

#ifndef _WIN32
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace kerf {
namespace {

constexpr size_t kLeastHeapBytes = 256;
constexpr size_t kLeastFileBytes = size_t{4} << 20;  // smaller vectors are too many to give each a file
// A pass reads about 20 MB in this time, but one that skips through a file maps far more.
constexpr std::chrono::milliseconds kUnmapPeriod(4);

std::atomic<size_t> heap_limit = SIZE_MAX;
std::atomic<size_t> heap_in_use = 0;
std::mutex mappings_mutex;
std::map<void*, size_t> mappings;

}  // namespace

#ifdef _WIN32

class LargeBuffer::File {
 public:
  bool grow(void*& /*data*/, size_t& /*capacity*/, size_t /*used*/) { return false; }
};

static void unmap_pages() {}

#else

class LargeBuffer::File {
 public:
  File() {
    const char* chosen = std::getenv("TMPDIR");
    folder_ = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
    std::string name = folder_ + "/kerf-XXXXXX";
    descriptor_ = mkstemp(name.data());
    if (descriptor_ >= 0) unlink(name.c_str());
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (claimed_.valid()) claimed_.wait();
    remap(nullptr, 0);
    if (descriptor_ >= 0) close(descriptor_);
  }

  // Maps more than `capacity` bytes that start with the `used` at `data`. False, with both as they were, if it cannot.
  bool grow(void*& data, size_t& capacity, size_t used) {
    const size_t bytes = claimed_.valid() ? claimed_.get() : claim(0, capacity);
    void* mapped = bytes == 0 ? MAP_FAILED : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
    if (mapped == MAP_FAILED) return false;
    const bool first = mapped_ == nullptr;
    remap(mapped, bytes);
    // Fresh pages cost more than filling them does, so another thread gets the next ones ready.
    claimed_ = in_background(true, [this, bytes] { return claim(bytes, bytes); });
    if (first) std::memcpy(mapped, data, used);
    data = mapped;
    capacity = bytes;
    return true;
  }

 private:
  static constexpr size_t kWriteBytes = size_t{2} << 20;  // a huge page
  static constexpr size_t kMostStepBytes = size_t{32} << 20;
  static constexpr uintmax_t kBytesLeftFree = uintmax_t{1} << 30;  // for everyone else on the disk

  // Lengthens the file from `size` to some way past `least`. Returns its new size, or 0.
  size_t claim(size_t size, size_t least) const {
    static char zeros[kWriteBytes];
    const size_t wanted = least + std::min(least / 4, kMostStepBytes);
    std::error_code error;
    if (std::filesystem::space(folder_, error).available < wanted - size + kBytesLeftFree || error) return 0;
    for (; size < wanted; size += kWriteBytes) {
      if (pwrite(descriptor_, zeros, kWriteBytes, static_cast<off_t>(size)) != ssize_t{kWriteBytes}) return 0;
    }
    return size;
  }

  void remap(void* mapped, size_t bytes) {
    const std::lock_guard lock(mappings_mutex);
    if (const auto old = mappings.extract(std::exchange(mapped_, mapped))) munmap(old.key(), old.mapped());
    if (mapped != nullptr) mappings[mapped] = bytes;
  }

  std::string folder_;
  int descriptor_ = -1;
  void* mapped_ = nullptr;
  std::future<size_t> claimed_;
};

static void unmap_pages() {
  const std::lock_guard lock(mappings_mutex);
  for (const auto& [address, bytes] : mappings) madvise(address, bytes, MADV_DONTNEED);
}

#endif

LargeBuffer::~LargeBuffer() {
  if (file_ == nullptr) {
    std::free(data_);
    heap_in_use -= capacity_;
  }
  delete file_;
}

void LargeBuffer::swap(LargeBuffer& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(capacity_, other.capacity_);
  std::swap(file_, other.file_);
}

bool LargeBuffer::belongs_in_file(size_t bytes) const {
  return file_ != nullptr || (bytes >= kLeastFileBytes && heap_in_use + (bytes - capacity_) > heap_limit);
}

// realloc moves large blocks without holding two copies.
void LargeBuffer::grow_on_heap(size_t used, size_t bytes) {
  void* grown = std::realloc(file_ != nullptr ? nullptr : data_, bytes);
  if (grown == nullptr) throw std::bad_alloc();
  if (file_ != nullptr) std::memcpy(grown, data_, used);
  heap_in_use += bytes - (file_ != nullptr ? 0 : capacity_);
  delete std::exchange(file_, nullptr);
  data_ = grown;
  capacity_ = bytes;
}

void LargeBuffer::reserve(size_t bytes) {
  if (bytes > capacity_ && !belongs_in_file(bytes)) grow_on_heap(capacity_, bytes);
}

void LargeBuffer::grow(size_t used) {
  const size_t bytes = capacity_ + std::max(capacity_ / 2, kLeastHeapBytes);
  if (file_ != nullptr && file_->grow(data_, capacity_, used)) return;
  if (file_ == nullptr && belongs_in_file(bytes)) {
    LargeBuffer moved;
    moved.file_ = new File();
    moved.data_ = data_;
    moved.capacity_ = capacity_;
    if (moved.file_->grow(moved.data_, moved.capacity_, used)) return swap(moved);
  }
  grow_on_heap(used, bytes);
}

FileBacking::FileBacking(size_t heap_bytes)
    : unmapping_(in_background(true, [stopped = stop_.get_future()] {
        while (stopped.wait_for(kUnmapPeriod) == std::future_status::timeout) unmap_pages();
      })) {
  heap_limit = heap_bytes;
}

FileBacking::~FileBacking() {
  heap_limit = SIZE_MAX;
  stop_.set_value();
}

size_t FileBacking::bytes_in_files() {
  const std::lock_guard lock(mappings_mutex);
  size_t sum = 0;
  for (const auto& [address, bytes] : mappings) sum += bytes;
  return sum;
}

}  // namespace kerf
