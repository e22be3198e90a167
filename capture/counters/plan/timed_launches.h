// Finds the launches that an autotuner is timing, which counters would slow: a few that follow the record of an event
// with a timestamp, before the thread next waits. A program that times whole steps has many launches between records.
#pragma once

#include <cstdint>

namespace kerf::capture {

// For one thread.
class TimedLaunches {
 public:
  // Whether the next launches count as timed.
  bool on_timestamp() {
    end_stretch();
    open_ = true;
    return !last_was_long_;
  }
  void on_wait() { end_stretch(); }
  // Whether this one is timed.
  bool on_launch() { return open_ && ++launches_ <= kMostTimed && !last_was_long_; }

 private:
  static constexpr uint64_t kMostTimed = 16;  // Triton's first estimate takes ten

  void end_stretch() {
    if (launches_ > 0) last_was_long_ = launches_ > kMostTimed;
    launches_ = 0;
    open_ = false;
  }

  bool open_ = false;
  bool last_was_long_ = false;
  uint64_t launches_ = 0;
};

}  // namespace kerf::capture
