// Gives every moment of a process's timed steps, or of its whole run, to one piece of GPU work or to one idle gap.
//
// Where pieces overlap, the moment goes to the one on the critical path, or else to the one that started first. The
// breakdown by range and the profile by line both divide the same moments, so they have the same sum.
#pragma once

#include <algorithm>

#include "analyze/model/replay.h"
#include "analyze/steps/steps.h"

namespace kerf {

class WallTime {
 public:
  // `steps` is null for the whole run. The arguments must outlive it.
  WallTime(const Report& report, const Attribution& attribution, RecordingId process, const Steps* steps,
           const CriticalPath& critical);

  const SpanSet& spans() const { return spans_; }
  bool counts(int64_t time_ns) const { return covered_ns({time_ns, time_ns + 1}) > 0; }

  // Calls `on_work(work, wall_ns)` for the work in and around the spans, and `on_idle(gap, next_call)` for the parts
  // of gaps in them, in order. `next_call` launched the work that ends the gap, and may be none.
  template <class OnWork, class OnIdle>
  void sweep(const OnWork& on_work, const OnIdle& on_idle) const {
    const TimeSpan all = {spans_.pieces().front().start_ns, spans_.pieces().back().end_ns};
    const auto add_idle = [&](TimeSpan gap, Position call) {
      if (gap.duration_ns() <= 0) return;
      if (gap.start_ns >= single_.start_ns && gap.end_ns <= single_.end_ns) return on_idle(gap, call);
      spans_.for_each_in(gap, [&](TimeSpan part) { on_idle(part, call); });
    };
    int64_t busy_until_ns = whole_run_ ? INT64_MIN : all.start_ns;
    size_t cursor = 0;
    const TimeSpan reach = whole_run_ ? all : TimeSpan{all.start_ns - attribution_.longest_work_ns, all.end_ns};
    for_each_work(report_, reach, [&](const Work& work) {
      if (report_.streams[work.stream].recording != process_) return;
      if (!has_duration(work.timing)) return on_work(work, int64_t{0});
      const TimeSpan gap = {busy_until_ns, work.start_ns};
      // Between steps, a break lies outside the spans anyway.
      if (busy_until_ns != INT64_MIN && (!whole_run_ || !unrecorded_.overlaps(gap)))
        add_idle(gap, attribution_.call_of(work.ref));
      const TimeSpan first = {std::max(work.start_ns, busy_until_ns), work.end_ns};
      busy_until_ns = std::max(busy_until_ns, work.end_ns);
      while (cursor < critical_.size() && critical_[cursor].span.end_ns <= work.start_ns) ++cursor;
      const bool meets_path = cursor < critical_.size() && critical_[cursor].span.start_ns < work.end_ns;
      on_work(work, covered_ns(first) + (meets_path ? moved_ns(work.ref, work.end_ns, first, cursor) : 0));
    });
    if (!whole_run_) add_idle({busy_until_ns, all.end_ns}, {});
  }

 private:
  int64_t covered_ns(TimeSpan span) const {
    if (span.end_ns <= span.start_ns) return 0;
    return span.start_ns >= single_.start_ns && span.end_ns <= single_.end_ns ? span.duration_ns()
                                                                              : spans_.covered_ns(span);
  }
  // What the work gains by being on the path, less what it loses of `first` to other work that is.
  int64_t moved_ns(WorkRef work, int64_t end_ns, TimeSpan first, size_t cursor) const;

  const Report& report_;
  const Attribution& attribution_;
  RecordingId process_;
  bool whole_run_;
  SpanSet spans_;
  TimeSpan single_;  // the first of them, which is mostly the only one
  SpanSet unrecorded_;
  std::vector<CriticalPath::Piece> critical_;  // of work only, and apart
};

// The process of main_steps(), or else the one with most GPU work.
RecordingId main_process(const Report& report, const std::vector<Steps>& kinds);

}  // namespace kerf
