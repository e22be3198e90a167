// The turns of a program's main loop, found from its ranges.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyze/join/range_summary.h"
#include "analyze/summary/durations.h"

namespace kerf {

struct Step {
  uint32_t range = 0;  // its position
  TimeSpan host;
  // Ends when both the range and its GPU work have, and starts no earlier than the last step's window ended. Its
  // length is the step's time, whether the host or the GPU is ahead.
  TimeSpan window;
  std::optional<TimeSpan> gpu;  // from its first work to the end of its last
  WorkTotals work;
  uint64_t operators = 0;
  bool warm_up = false;    // one of the first steps, and much slower than the rest
  bool outlier = false;    // a later one that is much slower than the rest
  bool disturbed = false;  // counters were collected in it, so its time is not the program's own
};

// One process's steps.
struct Steps {
  RecordingId recording;
  std::string name;
  std::vector<Step> steps;   // in order; never empty
  size_t warm_up_count = 0;  // fewer than there are steps
  DurationStats steady;      // of the windows after the warm-up; of disturbed ones only if there is no other
  // From the first steady step to the end of the last, but for what lies between two that have unrecorded time between
  // them: the remains of steps that were recorded in part.
  std::vector<TimeSpan> steady_spans;
  // Instances that are no steps for lack of CUDA calls, although they hold about as many operators as the steps do.
  size_t unrecorded_count = 0;
};

// A range counts as the step when its name says so ("step", "iteration", "ProfilerStep#7"); failing that, the outermost
// one that repeats and launches most of the process's work does. An instance that was not recorded from start to end
// is no step.
std::vector<Steps> find_steps(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                              const KernelTable& kernels);

// The mean time after the warm-up from the end of one step to the start of the next, as for loading data.
int64_t time_between_steps_ns(const Steps& process);

// Those of the process that does the most work in its steps, which stand for the run. Null without any.
const Steps* main_steps(const std::vector<Steps>& processes);

enum class Phase {
  outside,  // before the first step or after the last
  warm_up,
  steady,  // all of a process that has no steps
};

class Phases {
 public:
  Phases(const Report& report, const std::vector<Steps>& steps);

  Phase at(RecordingId recording, int64_t time_ns) const {
    const Bounds& bounds = processes_[recording.index];
    if (time_ns < bounds.start_ns || time_ns > bounds.end_ns) return Phase::outside;
    return time_ns < bounds.steady_ns ? Phase::warm_up : Phase::steady;
  }
  bool is_steady(RecordingId recording, int64_t time_ns) const {
    return time_ns >= processes_[recording.index].steady_ns && time_ns <= processes_[recording.index].end_ns;
  }
  TimeSpan steady(RecordingId recording) const {
    return {processes_[recording.index].steady_ns, processes_[recording.index].end_ns};
  }

 private:
  struct Bounds {
    int64_t start_ns = kAllTime.start_ns;
    int64_t steady_ns = kAllTime.start_ns;
    int64_t end_ns = kAllTime.end_ns;
  };
  std::vector<Bounds> processes_;
};

}  // namespace kerf
