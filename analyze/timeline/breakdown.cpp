#include "analyze/timeline/breakdown.h"

#include <cmath>

namespace kerf {
namespace {

// The innermost NVTX range that one thread is in, for times that only go forward.
class OpenRange {
 public:
  void open(TimeSpan span, RangeId row) {
    close_until(span.start_ns);
    if (!open_.empty()) span.end_ns = std::min(span.end_ns, open_.back().time_ns);
    open_.push_back({span.end_ns, row});
    changes_.push_back({span.start_ns, row});
  }

  void close_until(int64_t time_ns) {
    while (!open_.empty() && open_.back().time_ns <= time_ns) {
      const int64_t end_ns = open_.back().time_ns;
      open_.pop_back();
      changes_.push_back({end_ns, open_.empty() ? RangeId() : open_.back().row});
    }
  }

  // Calls `visit(row, part)` for the parts of `span`.
  template <class Visit>
  void divide(TimeSpan span, const Visit& visit) {
    for (; next_ < changes_.size() && changes_[next_].time_ns < span.end_ns; row_ = changes_[next_++].row) {
      if (changes_[next_].time_ns > span.start_ns)
        visit(row_, TimeSpan{std::exchange(span.start_ns, changes_[next_].time_ns), changes_[next_].time_ns});
    }
    visit(row_, span);
  }

 private:
  struct Change {
    int64_t time_ns;
    RangeId row;
  };

  std::vector<Change> open_;  // each with its end
  LargeVector<Change> changes_;
  size_t next_ = 0;
  RangeId row_;
};

// By thread.
std::vector<OpenRange> trace_ranges(const Report& report, const RangeTable& ranges, RecordingId process) {
  std::vector<OpenRange> threads(report.threads.size());
  for (uint32_t i = 0; i < report.ranges.size(); ++i) {
    const RangeSite& site = report.ranges.site(i);
    if (site.kind == RangeKind::operation || site.kind == RangeKind::mark || report.recording_of(site) != process)
      continue;
    threads[site.thread.index].open({report.ranges.start_ns(i), report.ranges.end_ns(i)}, ranges.row_of_range[i]);
  }
  for (OpenRange& thread : threads) thread.close_until(INT64_MAX);
  return threads;
}

}  // namespace

void WallParts::add(const WallParts& other) {
  gpu_ns += other.gpu_ns;
  host_ns += other.host_ns;
  latency_ns += other.latency_ns;
}

Breakdown break_down(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                     const std::vector<Steps>& kinds, size_t kind, const CriticalPath& critical) {
  const Steps& steps = kinds[kind];
  std::vector<OpenRange> threads = trace_ranges(report, ranges, steps.recording);
  const ThreadId main_thread = steps.steps.back().thread;
  std::vector<WallParts> sums(ranges.rows.size() + 1);  // the first is for no range
  const auto sum_of = [&sums](RangeId row) -> WallParts& { return sums[row.index + 1]; };
  const auto add_work = [&](const Work& work, int64_t wall_ns) {
    if (wall_ns != 0) sum_of(ranges.row_of(report, attribution, work.ref)).gpu_ns += wall_ns;
  };
  const auto add_host = [&](RangeId row, TimeSpan part) { sum_of(row).host_ns += part.duration_ns(); };
  const auto add_idle = [&](TimeSpan gap, Position call) {
    if (call) {
      const int64_t launched_ns = std::clamp(report.calls.end_ns(*call), gap.start_ns, gap.end_ns);
      sum_of(ranges.row_of_call(attribution, *call)).latency_ns += gap.end_ns - launched_ns;
      gap.end_ns = launched_ns;
      if (gap.duration_ns() == 0) return;
    }
    const ThreadId thread = call ? report.calls.site(*call).thread : main_thread;
    if (thread == main_thread) return threads[thread.index].divide(gap, add_host);
    // A helper thread with no range of its own works for the steps' thread.
    threads[thread.index].divide(gap, [&](RangeId row, TimeSpan part) {
      row.valid() ? add_host(row, part) : threads[main_thread.index].divide(part, add_host);
    });
  };
  WallTime(report, attribution, steps.recording, &steps, critical).sweep(add_work, add_idle);

  Breakdown breakdown = {kind};
  int64_t sum_ns = 0;
  const auto per_step = [&](int64_t part_ns) -> int64_t {
    const auto count = static_cast<double>(steps.steady.count);
    const int64_t before_ns = std::llround(static_cast<double>(sum_ns) / count);
    sum_ns += part_ns;
    return std::llround(static_cast<double>(sum_ns) / count) - before_ns;
  };
  for (size_t i = 0; i < sums.size(); ++i) {
    const WallParts parts = {per_step(sums[i].gpu_ns), per_step(sums[i].host_ns), per_step(sums[i].latency_ns)};
    if (parts.wall_ns() == 0) continue;
    breakdown.rows.push_back({ranges.path(RangeId(i - 1)), parts});
    breakdown.total.add(parts);
  }
  std::ranges::stable_sort(breakdown.rows, std::greater(),
                           [](const Breakdown::Row& row) { return row.parts.wall_ns(); });
  return breakdown;
}

}  // namespace kerf
