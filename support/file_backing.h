// Bounds the memory that LargeVectors take.
//
// While a FileBacking exists and LargeVectors hold more than `heap_bytes` between them, a large one that grows moves to
// a file of its own, which has no name and is mapped into memory. A thread unmaps those files' pages many times a
// second, so the process holds only what it has just touched. That is safe at any moment: the pages stay in the
// system's cache or on disk, and come back when they are next read. It suits passes in order, not a viewer's random
// access.
//
// The files are in $TMPDIR, else in /var/tmp, since /tmp is often memory. Their room is claimed by writing it, so a
// full disk shows as a failed write, and the vector then goes back to the heap. Windows has only the heap.
#pragma once

#include <cstddef>
#include <future>

namespace kerf {

class FileBacking {
 public:
  // Enough for five million events, so that most reports never touch the disk.
  static constexpr size_t kHeapBytes = size_t{160} << 20;

  // One at a time.
  explicit FileBacking(size_t heap_bytes = kHeapBytes);
  ~FileBacking();

  // The size of the files that are mapped now.
  static size_t bytes_in_files();

 private:
  std::promise<void> stop_;
  std::future<void> unmapping_;
};

}  // namespace kerf
