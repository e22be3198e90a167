// Reads the clocks of the GPUs that a program uses, through NVML where the driver has it. It never sets them. Done by
// the launcher, this costs the program nothing.
#pragma once

#include <atomic>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "capture/control.h"
#include "format/model/report.h"

namespace kerf::capture {

class ClockLog {
 public:
  explicit ClockLog(const Control& control);
  ClockLog(const ClockLog&) = delete;
  ClockLog& operator=(const ClockLog&) = delete;
  ~ClockLog() { stop(); }

  // Stops, and adds the readings to `report`, whose one recording is the launcher's.
  void add_to(Report& report);

 private:
  struct Reading {
    int64_t time_ns = 0;
    unsigned sm_mhz = 0;
    unsigned memory_mhz = 0;
    std::optional<bool> throttled;
  };

  void watch(const Control& control);
  void stop();

  std::map<std::string, std::vector<Reading>> readings_;  // by UUID
  bool unreadable_ = false;                               // a GPU in use, at the last reading
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace kerf::capture
