// Stretches of time that say nothing about the program, or that the driver took from it.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "analyze/summary/intervals.h"

namespace kerf {

// When processes were not recording. Work that was launched in a window may run on past its end, and work that was
// launched before it may still run unseen at its start. So a gap that overlaps one of these spans is unknown from end
// to end: it is not idle time, and no part of any span. A process without a stream has no say about the GPUs.
struct Unrecorded {
  explicit Unrecorded(const Report& report);

  std::vector<SpanSet> by_recording;
  std::vector<SpanSet> by_device;  // of any process that uses it
  SpanSet any_device;
};

constexpr bool is_profilers_own(OverheadKind kind) { return kind >= OverheadKind::profiler_buffer_request; }

// Report::overheads by thread. One that names no thread holds for every thread of its process.
class Overheads {
 public:
  explicit Overheads(const Report& report);

  // A quick test, for any thread.
  bool may_be_profilers(TimeSpan span) const { return profilers_own_.overlaps(span); }
  // The parts of `span` that the profiler took.
  SpanSet profilers_own(ThreadId thread, TimeSpan span) const;
  // A kind that took more than half of `span`, and how much. Kinds nest, as compilation does in loading a module, and
  // the innermost says most.
  std::optional<std::pair<OverheadKind, int64_t>> covering(ThreadId thread, TimeSpan span) const;

 private:
  using ByKind = std::map<OverheadKind, SpanSet>;

  template <class Visit>
  void for_each_kind(ThreadId thread, const Visit& visit) const;

  const Report& report_;
  std::vector<ByKind> by_thread_;
  std::vector<ByKind> by_recording_;
  SpanSet profilers_own_;
};

}  // namespace kerf
