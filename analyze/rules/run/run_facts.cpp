#include "analyze/rules/run/run_facts.h"

#include <algorithm>

#include "analyze/filter/marks.h"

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

RunFacts::RunFacts(const Report& its_report, const Attribution& its_attribution, const Analysis& its_analysis)
    : report(its_report),
      attribution(its_attribution),
      analysis(its_analysis),
      phases(report, analysis.steps),
      processes(report.recordings.size()),
      trusts_all_(analysis.all_work && !has_holes(analysis)),
      trusts_ranges_(!has_holes(analysis) && !has_diagnostic(report.diagnostics, kFilteredWorkCode)) {
  if (!has_timeline(report)) return;
  add_work();
  add_calls();
}

// A range filter keeps all of a range, so nothing is missing between two pieces of work in one instance.
bool RunFacts::within_range(const Gap& gap, const Work& next) const {
  if (!trusts_ranges_) return false;
  const Position a = enclosing_nvtx_range(report, attribution, attribution.range_of(gap.previous));
  const Position b = enclosing_nvtx_range(report, attribution, attribution.range_of(next.ref));
  return a && b && report.ranges.end_ns(std::min(*a, *b)) >= report.ranges.end_ns(std::max(*a, *b));
}

void RunFacts::add_work() {
  std::vector<GapFinder> finders(processes.size());
  std::vector<RunningUnion> busy(processes.size());
  std::vector<IdleGap> long_gaps;
  std::vector<std::vector<bool>> launched(processes.size());  // by kernel
  // Lazy loading, compiling and tuning hold the GPU up once, before a kernel's first launch. This marks the gaps that
  // may be those: the ones since the process's last kernel.
  std::vector<std::vector<size_t>> since_kernel(processes.size());
  size_t next_copy = 0;
  int64_t copies_end_ns = INT64_MIN;
  const auto add_kernel = [&](ProcessFacts& process, const Work& work) {
    const bool meets_copy = work.start_ns < copies_end_ns ||
                            (next_copy < report.copies.size() && report.copies.start_ns(next_copy) < work.end_ns);
    if (meets_copy) process.kernels_beside_copies.add({work.start_ns, work.end_ns});
    extend(process.kernel_span, {work.start_ns, work.end_ns});
    std::vector<bool>& seen = launched[process.recording.index];
    if (seen.empty()) seen.resize(analysis.kernels.rows.size());
    const uint32_t kernel = analysis.kernels.row_of(Id<KernelSite>(report.kernels.site_index(work.ref.index))).index;
    for (const size_t gap : since_kernel[process.recording.index]) long_gaps[gap].warm_up = !seen[kernel];
    since_kernel[process.recording.index].clear();
    seen[kernel] = true;
  };
  for_each_work(report, kAllTime, [&](const Work& work) {
    const Stream& stream = report.streams[work.stream];
    const Gap* gap = finders[stream.recording.index].add(work);
    if (work.ref.kind == WorkKind::copy) {
      ++next_copy;
      copies_end_ns = std::max(copies_end_ns, work.end_ns);
    }
    if (!has_duration(work.timing)) return;
    ProcessFacts& process = processes[stream.recording.index];
    if (!process.recording.valid()) {
      process = {stream.recording, stream.device, work.start_ns};
      if (++working_processes == 1) process.not_idle.reserve(report.kernels.size() + report.copies.size());
    }
    if (gap && trusts(*gap, work)) {
      const int64_t gap_ns = gap->span.duration_ns();
      const Phase phase = phases.at(stream.recording, gap->span.start_ns + gap_ns / 2);
      process.whole_ns += gap_ns;
      if (phase == Phase::steady) process.steady_ns += gap_ns;
      if (gap_ns >= kLongGapNs && phase == Phase::steady) {
        since_kernel[stream.recording.index].push_back(long_gaps.size());
        long_gaps.push_back({.device = stream.device, .span = gap->span, .next = work.ref, .warm_up = true});
      }
    } else if (gap) {
      process.not_idle.add(gap->span);
    }
    process.not_idle.add({work.start_ns, work.end_ns});
    if (work.ref.kind == WorkKind::kernel) add_kernel(process, work);
    RunningUnion& so_far = busy[stream.recording.index];
    const int64_t before_ns = so_far.length_ns();
    so_far.add(work.start_ns, work.end_ns);
    const int64_t more_ns = so_far.length_ns() - before_ns;
    process.whole_ns += more_ns;
    if (phases.at(stream.recording, work.start_ns) != Phase::steady) return;
    process.steady_ns += more_ns;
  });
  for (const Steps& steps : analysis.steps) {
    processes[steps.recording.index].step_count = steps.steps.size() - steps.warm_up_count;
  }
  add_long_gaps(std::move(long_gaps));
}

void RunFacts::add_long_gaps(std::vector<IdleGap> gaps) {
  explain_gaps(report, attribution, analysis.ranges, gaps);
  for (IdleGap& gap : gaps) {
    ProcessFacts& process = processes[report.streams[work_at(report, gap.next).stream].recording.index];
    // Steps say better where set-up ends, and a program without kernels has none to tell by.
    gap.warm_up = gap.warm_up && process.step_count == 0 && process.kernel_span;
    if (gap.warm_up) {
      process.steady_ns -= gap.span.duration_ns();
    } else {
      process.steady_long_gaps_ns += gap.span.duration_ns();
    }
    process.long_gaps.push_back(std::move(gap));
  }
}

void RunFacts::add_calls() {
  const std::vector<CallKind> kinds = call_kinds(report);
  std::vector<int64_t> in_call_until_ns(report.threads.size(), INT64_MIN);
  std::vector<uint16_t> launches(processes.size());
  for (uint32_t call = 0; call < report.calls.size(); ++call) {
    const CallKind kind = kinds[report.calls.site_index(call)];
    const ThreadId thread = report.calls.site(call).thread;
    if (report.calls.end_ns(call) < in_call_until_ns[thread.index]) continue;
    in_call_until_ns[thread.index] = report.calls.end_ns(call);
    const uint32_t process = report.threads[thread].recording.index;
    if (kind == CallKind::other || !processes[process].recording.valid()) continue;
    if (kind != CallKind::launch) processes[process].blocking.push_back({call, kind, launches[process]});
    if (kind == CallKind::sync) launches[process] = 0;
    if ((kind == CallKind::launch || kind == CallKind::copy) && launches[process] < UINT16_MAX) ++launches[process];
  }
}

}  // namespace kerf
