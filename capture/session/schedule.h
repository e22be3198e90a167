// Decides when to record, from the clock, cudaProfilerStart, an NVTX range and orders from another terminal. It holds
// no clock of its own and takes no lock, so any thread may tell it things, also before CUDA has started.
#pragma once

#include <atomic>
#include <cstdint>

#include "capture/settings.h"

namespace kerf::capture {

class Schedule {
 public:
  // `start_ns` is Settings::start_unix_ns on the clock that update() is given.
  Schedule(const Settings& settings, int64_t start_ns);

  // The duration does not run before this.
  void set_cuda_started() { cuda_started_ = true; }
  void set_profiler_started(bool started) { profiler_started_ = started; }
  void enter_range() { ++range_depth_; }
  void leave_range() { --range_depth_; }
  // Control::order. An order overrides every other condition, and "start" begins the duration anew.
  void set_order(uint32_t order) { order_ = order; }

  // Applies what has changed, and returns is_open(). One thread at a time.
  bool update(int64_t now_ns);
  // For the time that starting to record took, which is no part of the duration. As update(), one thread at a time.
  void extend_window(int64_t by_ns);
  // When the clock alone will next change it; INT64_MAX for never.
  int64_t next_change_ns() const { return next_change_ns_; }

  bool is_open() const { return open_; }
  // Whether it has been open at any time since then.
  bool was_open_since(int64_t time_ns) const { return open_ || closed_ns_ >= time_ns; }
  uint32_t openings() const { return openings_; }
  bool was_ever_shut() const { return ever_shut_; }

 private:
  int64_t next_window_ns() const;

  const Settings& settings_;
  int64_t start_ns_;
  int64_t deadline_ns_ = INT64_MAX;
  uint32_t followed_order_ = 0;
  std::atomic<bool> cuda_started_ = false;
  std::atomic<bool> profiler_started_ = false;
  std::atomic<int32_t> range_depth_ = 0;
  std::atomic<uint32_t> order_ = 0;
  std::atomic<bool> open_ = false;
  std::atomic<bool> ever_shut_ = false;
  std::atomic<int64_t> closed_ns_ = INT64_MIN;
  std::atomic<int64_t> next_change_ns_ = INT64_MAX;
  std::atomic<uint32_t> openings_ = 0;
};

}  // namespace kerf::capture
