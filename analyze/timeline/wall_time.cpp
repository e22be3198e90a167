#include "analyze/timeline/wall_time.h"

namespace kerf {

WallTime::WallTime(const Report& report, const Attribution& attribution, RecordingId process, const Steps* steps,
                   const CriticalPath& critical)
    : report_(report),
      attribution_(attribution),
      process_(process),
      whole_run_(steps == nullptr),
      unrecorded_(Unrecorded(report).by_recording[process.index]) {
  for (const TimeSpan span : whole_run_ ? std::vector{kAllTime} : steps->timed_spans) spans_.add(span);
  if (spans_.pieces().empty()) spans_.add({0, 1});
  single_ = spans_.pieces().front();
  int64_t until_ns = INT64_MIN;
  for (CriticalPath::Piece piece : critical.pieces) {
    piece.span.start_ns = std::max(piece.span.start_ns, until_ns);
    if (!piece.stream.valid() || piece.span.duration_ns() <= 0) continue;
    until_ns = piece.span.end_ns;
    critical_.push_back(piece);
  }
}

int64_t WallTime::moved_ns(WorkRef work, int64_t end_ns, TimeSpan first, size_t cursor) const {
  int64_t sum_ns = 0;
  for (; cursor < critical_.size() && critical_[cursor].span.start_ns < end_ns; ++cursor) {
    const TimeSpan span = critical_[cursor].span;
    if (critical_[cursor].work == work) sum_ns += covered_ns(span);
    sum_ns -= covered_ns({std::max(span.start_ns, first.start_ns), std::min(span.end_ns, first.end_ns)});
  }
  return sum_ns;
}

RecordingId main_process(const Report& report, const std::vector<Steps>& kinds) {
  if (const Steps* main = main_steps(kinds)) return main->recording;
  if (report.streams.empty()) return {};
  const RecordingId first = report.streams.begin()->recording;
  if (std::ranges::all_of(report.streams, [first](const Stream& stream) { return stream.recording == first; }))
    return first;
  std::vector<int64_t> work_ns(report.recordings.size());
  for_each_work(report, kAllTime,
                [&](const Work& work) { work_ns[report.streams[work.stream].recording.index] += work.duration_ns(); });
  return RecordingId(static_cast<size_t>(std::ranges::max_element(work_ns) - work_ns.begin()));
}

}  // namespace kerf
