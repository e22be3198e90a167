// Memory that the launcher shares with the processes under it. It needs no disk, so it works when the report cannot be
// written; a process that cannot reach it, as on another host, records all the same.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>

namespace kerf::capture {

struct Control {
  // From --attach. 0 until the first; then it only grows, and is odd for "start" and even for "stop".
  std::atomic<uint32_t> order;
  std::atomic<uint32_t> obeyed;  // how many times a process has followed an order

  std::atomic<uint32_t> started;  // processes that initialized CUDA
  std::atomic<uint32_t> ended;    // those of them that have written their end
  std::atomic<uint32_t> failed;   // those in which tracing could not start

  std::atomic<uint32_t> troubled;    // diagnostics above a note
  std::atomic<uint64_t> unwritten;   // events that a full or slow disk cost
  std::atomic<int32_t> write_error;  // the last errno from writing the report

  // The GPUs that have had a context, by UUID.
  void add_device(std::string_view uuid) {
    for (std::atomic<size_t>& slot : devices) {
      size_t held = 0;
      if (slot.compare_exchange_strong(held, key_of(uuid)) || held == key_of(uuid)) return;
    }
  }
  bool uses_device(std::string_view uuid) const {
    return std::ranges::any_of(devices, [key = key_of(uuid)](size_t held) { return held == key; });
  }

  size_t device_count() const {
    return std::ranges::count_if(devices, [](size_t held) { return held != 0; });
  }

  static size_t key_of(std::string_view uuid) { return std::hash<std::string_view>()(uuid) | 1; }
  std::atomic<size_t> devices[64];
};

}  // namespace kerf::capture
