#include "analyze/rules/run/run_facts.h"

#include <algorithm>

#include "support/in_background.h"

namespace kerf {

int64_t ProcessFacts::idle_ns(TimeSpan span) const {
  span.start_ns = std::max(span.start_ns, start_ns);
  return span.end_ns <= span.start_ns ? 0 : span.duration_ns() - not_idle.covered_ns(span);
}

bool has_holes(const Summary& summary) {
  return std::any_of(summary.diagnostics.begin(), summary.diagnostics.end(), [](const Diagnostic& diagnostic) {
    return diagnostic.code == kDamagedCode ||
           (diagnostic.severity == Severity::loss && diagnostic.code != kTruncatedCode);
  });
}

RunFacts::RunFacts(const Report& its_report, const Attribution& its_attribution, const Scope& its_scope,
                   const Summary& its_summary, const TimelineAnalysis& its_timeline)
    : report(its_report),
      attribution(its_attribution),
      scope(its_scope),
      summary(its_summary),
      timeline(its_timeline),
      phases(report, timeline.steps),
      unrecorded(report),
      processes(report.recordings.size()),
      overheads_(report),
      trusts_all_(scope.all_work() && !has_holes(summary)),
      trusts_ranges_(!scope.some_kernels_only() && !has_holes(summary)) {
  if (!has_timeline(report)) return;
  auto calls = in_background(is_worth_threads(report), [this] { return find_blocking_calls(); });
  add_work();
  std::vector<LargeVector<BlockingCall>> blocking = calls.get();
  for (ProcessFacts& process : processes) {
    if (process.recording.valid()) process.blocking = std::move(blocking[process.recording.index]);
  }
}

std::vector<GapFinder> RunFacts::gap_finders() const {
  return std::vector<GapFinder>(unrecorded.by_recording.begin(), unrecorded.by_recording.end());
}

// A range filter keeps all of a range, so nothing is missing between two pieces of work in one instance.
bool RunFacts::within_range(const Gap& gap, Position next_call) const {
  if (!trusts_ranges_ || !gap.previous_call || !next_call) return false;
  const Position a = enclosing_nvtx_range(report, attribution, attribution.range_of_call[*gap.previous_call]);
  const Position b = enclosing_nvtx_range(report, attribution, attribution.range_of_call[*next_call]);
  return a && b && report.ranges.end_ns(std::min(*a, *b)) >= report.ranges.end_ns(std::max(*a, *b));
}

// The profiler holds the GPU up only on the thread that has yet to launch the next work.
SpanSet RunFacts::profilers_own(const Gap& gap, Position next_call) const {
  if (!next_call || report.calls.end_ns(*next_call) <= gap.span.start_ns) return {};
  return overheads_.profilers_own(report.calls.site(*next_call).thread, gap.span);
}

int64_t RunFacts::without_profiler_ns(const Gap& gap, Position next_call) const {
  const int64_t profiler_ns = profilers_own(gap, next_call).covered_ns(gap.span);
  return covers_most(profiler_ns, gap.span) ? 0 : gap.span.duration_ns() - profiler_ns;
}

void RunFacts::add_work() {
  std::vector<GapFinder> finders = gap_finders();
  std::vector<FirstLaunchGaps> first_launches(processes.size());
  std::vector<IdleGap> long_gaps;
  size_t next_copy = 0;
  int64_t copies_end_ns = INT64_MIN;
  for_each_work(report, kAllTime, [&](const Work& work) {
    const Stream& stream = report.streams[work.stream];
    const uint32_t index = stream.recording.index;
    const Position call = attribution.call_of(work.ref);
    const int64_t busy_until_ns = finders[index].busy_until_ns();
    const std::optional<Gap> gap = finders[index].add(work, call);
    if (work.ref.kind == WorkKind::copy) {
      ++next_copy;
      copies_end_ns = std::max(copies_end_ns, work.end_ns);
    }
    if (!has_duration(work.timing)) return;
    ProcessFacts& process = processes[index];
    if (!process.recording.valid()) [[unlikely]] {
      process = {stream.recording, stream.device, work.start_ns};
      ++working_processes;
    }

    if (const int64_t gap_ns = gap ? trusted_ns(*gap, call) : 0; gap_ns > 0) {
      const bool steady = phases.at(stream.recording, middle_of(gap->span)) == Phase::steady;
      process.whole_ns += gap_ns;
      if (steady) process.steady_ns += gap_ns;
      if (steady && gap_ns >= kLongGapNs)
        long_gaps.push_back({.device = stream.device, .span = gap->span, .next = work.ref});
      if (gap_ns < gap->span.duration_ns()) {
        profilers_own(*gap, call).for_each_in(gap->span, [&](TimeSpan part) { process.not_idle.add(part); });
      }
    } else if (busy_until_ns != INT64_MIN && busy_until_ns < work.start_ns) {
      process.not_idle.add({busy_until_ns, work.start_ns});
    }
    process.not_idle.add(work.span());
    first_launches[index].add(work, gap, summary.kernels);

    if (work.is_kernel()) {
      const bool meets_copy = work.start_ns < copies_end_ns ||
                              (next_copy < report.copies.size() && report.copies.start_ns(next_copy) < work.end_ns);
      if (meets_copy) process.kernels_beside_copies.add(work.span());
      extend(process.kernel_span, work.span());
    }
    const int64_t more_ns = std::max<int64_t>(0, work.end_ns - std::max(work.start_ns, busy_until_ns));
    process.whole_ns += more_ns;
    if (phases.at(stream.recording, work.start_ns) == Phase::steady) process.steady_ns += more_ns;
  });
  for (const Steps& steps : timeline.steps) {
    processes[steps.recording.index].step_count = steps.steps.size() - steps.warm_up_count;
  }
  add_long_gaps(std::move(long_gaps), first_launches);
}

void RunFacts::add_long_gaps(std::vector<IdleGap> gaps, const std::vector<FirstLaunchGaps>& first_launches) {
  explain_gaps(report, attribution, timeline.ranges, timeline.steps, gaps);
  for (IdleGap& gap : gaps) {
    const uint32_t index = report.streams[work_at(report, gap.next).stream].recording.index;
    ProcessFacts& process = processes[index];
    // Steps say better where set-up ends, and a program without kernels has none to tell by.
    gap.warm_up = process.step_count == 0 && process.kernel_span &&
                  (first_launches[index].gaps().overlaps(gap.span) || gap.span.start_ns >= process.kernel_span->end_ns);
    if (gap.warm_up) {
      process.steady_ns -= process.idle_ns(gap.span);
    } else {
      process.steady_long_gaps_ns += process.idle_ns(gap.span);
    }
    process.long_gaps.push_back(std::move(gap));
  }
}

std::vector<LargeVector<BlockingCall>> RunFacts::find_blocking_calls() const {
  const std::vector<CallKind> kinds = call_kinds(report);
  std::vector<LargeVector<BlockingCall>> blocking(report.recordings.size());
  std::vector<int64_t> in_call_until_ns(report.threads.size(), INT64_MIN);
  std::vector<uint16_t> launches(blocking.size());
  for (uint32_t call = 0; call < report.calls.size(); ++call) {
    const CallKind kind = kinds[report.calls.site_index(call)];
    const ThreadId thread = report.calls.site(call).thread;
    if (report.calls.end_ns(call) < in_call_until_ns[thread.index]) continue;
    in_call_until_ns[thread.index] = report.calls.end_ns(call);
    const uint32_t process = report.threads[thread].recording.index;
    if (kind == CallKind::other) continue;
    if (kind != CallKind::launch) blocking[process].push_back({call, kind, launches[process]});
    if (kind == CallKind::sync) launches[process] = 0;
    if ((kind == CallKind::launch || kind == CallKind::copy) && launches[process] < UINT16_MAX) ++launches[process];
  }
  return blocking;
}

}  // namespace kerf
