// What Kerf keeps in a process from the moment that it is loaded, which NVTX may cause well before CUDA starts.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "capture/control.h"
#include "capture/session/part.h"
#include "capture/session/ranges.h"
#include "capture/session/schedule.h"

namespace kerf::capture {

class Session;

// Never destroyed: the program's threads may call in while it exits.
class Process {
 public:
  using Addition = std::function<void(Part&)>;

  // Null outside kerf-capture, and in a child forked after CUDA started, which must make no call to CUPTI.
  static Process* get();
  // Has the first get() take these, in place of the launcher's.
  static void preset(Settings settings);

  const Settings& settings() const { return settings_; }
  Control& control() { return *control_; }
  Schedule& schedule() { return schedule_; }
  RangeLog& ranges() { return ranges_; }
  Session* session() const { return session_; }            // null until CUDA starts
  const std::string& failure() const { return failure_; }  // why start_session() has left none

  // For cuInit. Starts the recording; when tracing cannot start, the recording says why.
  // `add_collectors` registers them with a session that is about to start.
  void start_session(void (*add_collectors)(Session&));

  // Queues `addition` to run on the recorder's thread, so it must own what it uses. Any thread and any callback may
  // call this.
  void record(Addition addition);
  std::vector<Addition> take_additions();

  // Has the schedule, and with it CUPTI, follow what has changed.
  void update_schedule();

 private:
  explicit Process(Settings settings);
  void after_fork(bool in_child);

  Settings settings_;
  std::string failure_;
  Control own_control_{};  // stands in when the launcher's is out of reach
  Control* control_;
  Schedule schedule_;
  RangeLog ranges_;
  std::atomic<bool> cuda_started_ = false;
  std::atomic<Session*> session_ = nullptr;
  std::atomic<bool> schedule_busy_ = false;
  std::mutex additions_mutex_;
  std::vector<Addition> additions_;
};

}  // namespace kerf::capture
