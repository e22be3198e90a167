// When the recent pauses between windows were, so that the calls that CUPTI records during them can be left out.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <mutex>

#include "format/model/report.h"

namespace kerf::capture {

// Safe from any thread.
class PauseLog {
 public:
  void begin(int64_t now_ns) {
    const std::lock_guard lock(mutex_);
    if (pauses_.size() == kMaxPauses) pauses_.pop_front();
    pauses_.push_back({now_ns, INT64_MAX});
  }

  void end(int64_t now_ns) {
    const std::lock_guard lock(mutex_);
    if (!pauses_.empty()) pauses_.back().end_ns = now_ns;
  }

  bool contains(int64_t time_ns) const {
    const std::lock_guard lock(mutex_);
    const auto pause = std::ranges::upper_bound(pauses_, time_ns, {}, &TimeSpan::end_ns);
    return pause != pauses_.end() && pause->start_ns <= time_ns;
  }

 private:
  // A record comes within seconds, and a switch takes a fifth of a millisecond.
  static constexpr size_t kMaxPauses = size_t{1} << 16;

  mutable std::mutex mutex_;
  std::deque<TimeSpan> pauses_;
};

}  // namespace kerf::capture
