// The turns of a program's main loop: from its ranges (from_ranges.h), or else from its launches (inferred.h).
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyze/join/range_summary.h"
#include "analyze/summary/durations.h"
#include "analyze/summary/scope.h"

namespace kerf {

struct Step {
  Position range;  // none for an inferred one
  ThreadId thread;
  TimeSpan host;
  // Ends when both the host's part and its GPU work have, and starts no earlier than the last step's window ended. Its
  // length is the step's time, whether the host or the GPU is ahead.
  TimeSpan window;
  std::optional<TimeSpan> gpu;  // from its first work to the end of its last
  WorkTotals work;
  uint64_t operators = 0;
  bool warm_up = false;               // one of the first steps, and much slower than the rest or described
  bool outlier = false;               // a later one that is much slower than the rest
  bool disturbed = false;             // counters were collected in it, so its time is not the program's own
  bool described = false;             // likewise for --operators
  bool follows_removed_work = false;  // which a filter took out, and which its own work had to wait for

  bool is_natural() const { return !disturbed && !described; }
};

enum class StepSource { range, inferred };
constexpr auto enumerator_names(StepSource) { return std::array{"range", "inferred"}; }

// One process's steps of one kind, such as prefill or decode.
struct Steps {
  RecordingId recording;
  std::string name;
  StepSource source = StepSource::range;
  std::vector<Step> steps;   // in order; never empty
  size_t warm_up_count = 0;  // fewer than there are steps
  DurationStats steady;      // of the windows after the warm-up; of disturbed ones only if there is no other
  // From the first steady step to the end of the last, but for what lies between two that have another kind's step or
  // unrecorded time between them.
  std::vector<TimeSpan> steady_spans;
  std::vector<TimeSpan> timed_spans;  // the same, of only the steps that `steady` is of
  bool has_natural_steps = true;      // after the warm-up
  // Instances that are no steps for lack of CUDA calls, although they hold about as many operators as the steps do.
  size_t unrecorded_count = 0;
  bool follows_tuning = false;  // inference met a tuner's loop before them
  // The median steady step in the model: as recorded, and without the profiler where its cost is known.
  std::optional<int64_t> replayed_ns;
  std::optional<int64_t> unprofiled_ns;

  size_t steady_count() const { return steps.size() - warm_up_count; }
};

// Throws Error for a value of --steps that cannot be read.
void validate_step_choice(const std::string& choice);

// As Scope::steps says. By rank, and within a process the kind with most steady time first.
std::vector<Steps> find_steps(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                              const KernelTable& kernels, const Scope& scope);

// The mean time after the warm-up from the end of one step to the start of the next, as for loading data.
int64_t time_between_steps_ns(const Steps& process);

// The first kind of the process that does the most work in its steps, which stands for the run. Null without any.
const Steps* main_steps(const std::vector<Steps>& kinds);

int64_t lower_median(std::vector<int64_t> values);

enum class Phase {
  set_up,  // before the first step
  warm_up,
  steady,  // all of a process that has no steps
  after,   // the last step
};

class Phases {
 public:
  Phases(const Report& report, const std::vector<Steps>& kinds);

  Phase at(RecordingId recording, int64_t time_ns) const {
    const Bounds& bounds = processes_[recording.index];
    if (time_ns < bounds.steady_ns) return time_ns < bounds.start_ns ? Phase::set_up : Phase::warm_up;
    if (time_ns > bounds.end_ns) return Phase::after;
    return bounds.later_warm_up.overlaps({time_ns, time_ns + 1}) ? Phase::warm_up : Phase::steady;
  }
  bool is_steady(RecordingId recording, int64_t time_ns) const { return at(recording, time_ns) == Phase::steady; }
  // From the first steady step of any kind to the end of the last.
  TimeSpan steady(RecordingId recording) const {
    return {processes_[recording.index].steady_ns, processes_[recording.index].end_ns};
  }

 private:
  struct Bounds {
    int64_t start_ns = kAllTime.start_ns;
    int64_t steady_ns = kAllTime.start_ns;
    int64_t end_ns = kAllTime.end_ns;
    SpanSet later_warm_up;  // of other kinds
  };
  std::vector<Bounds> processes_;
};

}  // namespace kerf
