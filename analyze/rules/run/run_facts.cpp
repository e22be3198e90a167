#include "analyze/rules/run/run_facts.h"

#include <algorithm>
#include "analyze/summary/nearly_sorted.h"
#include "support/last_lookup.h"

namespace kerf {

namespace {

constexpr int64_t kGraphGapNs = 1000;            // at most this stays between two kernels of a CUDA graph
constexpr int64_t kLongestQueuedGapNs = 10'000;  // a queued kernel that waits longer waits for something else

// Tells how much of a gap is the program's own doing, and not the profiler's, a filter's or that of lost events.
class GapTrust {
 public:
  explicit GapTrust(const RunFacts& facts)
      : report_(facts.report),
        attribution_(facts.attribution),
        overheads_(facts.report),
        trusts_all_(facts.scope.all_work() && !has_holes(facts.summary)),
        trusts_ranges_(!facts.scope.some_kernels_only() && !has_holes(facts.summary)) {}

  // `call` ended the gap.
  int64_t trusted_ns(const Gap& gap, Position call) const {
    if (!gap.natural || (!trusts_all_ && !within_range(gap.previous_call, call))) return 0;
    return overheads_.may_be_profilers(gap.span) ? without_profiler_ns(gap.span, call) : gap.span.duration_ns();
  }

  // The profiler holds the GPU up only on the thread that has yet to launch the next work.
  SpanSet profilers_own(TimeSpan gap, Position call) const {
    if (!call || report_.calls.end_ns(*call) <= gap.start_ns) return {};
    return overheads_.profilers_own(report_.calls.site(*call).thread, gap);
  }

 private:
  // A range filter keeps all of a range, so nothing is missing between two pieces of work in one instance.
  [[gnu::noinline]] bool within_range(Position previous_call, Position call) const {
    if (!trusts_ranges_ || !previous_call || !call) return false;
    const Position a = enclosing_nvtx_range(report_, attribution_, attribution_.range_of_call[*previous_call]);
    const Position b = enclosing_nvtx_range(report_, attribution_, attribution_.range_of_call[*call]);
    return a && b && report_.ranges.end_ns(std::min(*a, *b)) >= report_.ranges.end_ns(std::max(*a, *b));
  }

  [[gnu::noinline]] int64_t without_profiler_ns(TimeSpan gap, Position call) const {
    const int64_t profiler_ns = profilers_own(gap, call).covered_ns(gap);
    return covers_most(profiler_ns, gap) ? 0 : gap.duration_ns() - profiler_ns;
  }

  const Report& report_;
  const Attribution& attribution_;
  Overheads overheads_;
  bool trusts_all_;
  bool trusts_ranges_;
};

// Takes one process's work in order of start.
class ProcessScan {
 public:
  ProcessScan(const RunFacts& facts, const GapTrust& trust, ProcessFacts& process, const SpanSet& unrecorded)
      : facts_(facts), trust_(trust), process_(process), finder_(unrecorded) {}

  void add(const Work& work, bool meets_copy) {
    const Position call = facts_.attribution.call_of(work.ref);
    const int64_t busy_until_ns = finder_.busy_until_ns();
    const Gap gap = finder_.add(work, call);
    if (!has_duration(work.timing)) return;
    if (busy_until_ns == INT64_MIN) begin(work, call);
    const bool steady = is_steady(work.start_ns);

    if (const int64_t gap_ns = gap.span.duration_ns() > 0 ? trust_.trusted_ns(gap, call) : 0; gap_ns > 0) {
      add_time(gap_ns, is_steady(middle_of(gap.span)));
      const bool plain =
          gap_ns < kLongGapNs && gap.span.start_ns > blocked_until_ns_ && gap.span.end_ns < next_blocking_ns_;
      const bool explained = !plain && add_notable_gap(gap.span, gap_ns, work.ref, call);
      // Not every source marks a graph's kernels, but those share their call.
      if (!explained && steady && work.is_kernel() && call && call != gap.previous_call &&
          facts_.report.kernels.site(work.ref.index).graph == 0) {
        add_launch_gap(gap.span, gap_ns, *call, work.duration_ns());
      }
    }
    add_time(std::max<int64_t>(0, work.end_ns - std::max(work.start_ns, busy_until_ns)), steady);
    if (no_steps_) first_launches_.add(work, gap.span, facts_.summary.kernels);
    if (!work.is_kernel()) return;
    if (meets_copy) process_.kernels_beside_copies.add(work.span());
    kernels_.start_ns = std::min(kernels_.start_ns, work.start_ns);
    kernels_.end_ns = std::max(kernels_.end_ns, work.end_ns);
  }

  // Appends its long gaps, which are to come back to add_explained().
  void finish(std::vector<IdleGap>& long_gaps) {
    if (!process_.recording.valid()) return process_.blocking.clear();
    process_.not_idle.add({not_idle_since_ns_, finder_.busy_until_ns()});
    // A last step may end long after its last work.
    if (const Gap rest = {{finder_.busy_until_ns(), steady_.end_ns}};
        !no_steps_ && rest.span.duration_ns() >= kLongGapNs)
      add_time(trust_.trusted_ns(rest, {}), true);
    if (kernels_.start_ns <= kernels_.end_ns) process_.kernel_span = kernels_;
    long_gaps.insert(long_gaps.end(), long_gaps_.begin(), long_gaps_.end());
    long_gaps_ = {};
  }

  void add_explained(IdleGap gap) {
    // Steps say better where set-up ends, and a program without kernels has none to tell by.
    gap.warm_up = no_steps_ && process_.kernel_span &&
                  (first_launches_.gaps().overlaps(gap.span) || gap.span.start_ns >= kernels_.end_ns);
    if (gap.warm_up) {
      process_.steady_ns -= process_.idle_ns(gap.span);
    } else {
      process_.steady_long_gaps_ns += process_.idle_ns(gap.span);
    }
    process_.long_gaps.push_back(std::move(gap));
  }

 private:
  bool is_steady(int64_t time_ns) const { return facts_.phases.is_steady(process_.recording, time_ns); }

  void add_time(int64_t duration_ns, bool steady) {
    process_.whole_ns += duration_ns;
    if (steady) process_.steady_ns += duration_ns;
  }

  [[gnu::noinline]] void begin(const Work& work, Position call) {
    const Stream& stream = facts_.report.streams[work.stream];
    process_.recording = stream.recording;
    process_.device = stream.device;
    process_.start_ns = not_idle_since_ns_ = work.start_ns;
    steady_ = facts_.phases.steady(stream.recording);
    no_steps_ = steady_ == kAllTime;
    for (const BlockingCall& one : process_.blocking) blocking_ends_ns_.push_back(one.span.end_ns);
    sort_nearly_sorted(blocking_ends_ns_.begin(), blocking_ends_ns_.end(), std::less<>());
    // A first step may begin long before its first work.
    if (no_steps_ || work.timing != Timing::measured || !facts_.scope.all_work() ||
        work.start_ns - steady_.start_ns < kLongGapNs)
      return;
    const Gap gap = {{steady_.start_ns, work.start_ns}};
    const int64_t gap_ns = trust_.trusted_ns(gap, call);
    if (gap_ns == 0) return;
    process_.start_ns = not_idle_since_ns_ = steady_.start_ns;
    add_time(gap_ns, true);
    add_notable_gap(gap.span, gap_ns, work.ref, call);
  }

  // For a gap that is long or may meet a blocking call. Returns whether it has another cause than launching: it is
  // long, or such a call returned in it.
  [[gnu::noinline]] bool add_notable_gap(TimeSpan gap, int64_t gap_ns, WorkRef next, Position call) {
    for (next_blocking_ns_ = INT64_MAX; next_blocking_ < process_.blocking.size(); ++next_blocking_) {
      const TimeSpan blocking = process_.blocking[next_blocking_].span;
      if (blocking.start_ns > gap.end_ns) {
        next_blocking_ns_ = blocking.start_ns;
        break;
      }
      blocked_until_ns_ = std::max(blocked_until_ns_, blocking.end_ns);
    }
    if (gap_ns < kLongGapNs && blocked_until_ns_ < gap.start_ns) return false;
    process_.not_idle.add({std::exchange(not_idle_since_ns_, gap.end_ns), gap.start_ns});
    if (gap_ns < gap.duration_ns()) {
      trust_.profilers_own(gap, call).for_each_in(gap, [this](TimeSpan part) { process_.not_idle.add(part); });
    }
    if (gap_ns >= kLongGapNs) {
      if (!is_steady(middle_of(gap))) return true;
      long_gaps_.push_back(
          {.device = facts_.report.streams[work_at(facts_.report, next).stream].device, .span = gap, .next = next});
      return true;
    }
    while (next_end_ < blocking_ends_ns_.size() && blocking_ends_ns_[next_end_] < gap.start_ns) ++next_end_;
    return next_end_ < blocking_ends_ns_.size() && blocking_ends_ns_[next_end_] <= gap.end_ns;
  }

  void add_launch_gap(TimeSpan gap, int64_t gap_ns, uint32_t call, int64_t kernel_ns) {
    if (gap_ns <= kGraphGapNs) return;
    if (gap_ns > kLongestQueuedGapNs && facts_.report.calls.end_ns(call) <= gap.start_ns) return;
    const Position range = facts_.attribution.range_of_call[call];
    const bool early = gap.start_ns < steady_.start_ns || (no_steps_ && gap.start_ns < kernels_.start_ns);
    if (cost_ == nullptr || early || range != cost_range_) find_cost(range, early);
    Cost& cost = *cost_;
    if (early) cost_ = nullptr;
    const int64_t saving_ns = gap_ns - kGraphGapNs;
    ++cost.count;
    cost.time_ns += gap_ns;
    cost.saving_ns += saving_ns;
    cost.amount += static_cast<double>(kernel_ns);
    if (saving_ns <= cost.example_saving_ns) return;
    cost.example_saving_ns = saving_ns;
    cost.when = gap;
  }

  [[gnu::noinline]] void find_cost(Position range, bool early) {
    cost_ = &process_.launch_gaps[{facts_.timeline.ranges.row_at(range), early}];
    cost_range_ = range;
  }

  const RunFacts& facts_;
  const GapTrust& trust_;
  ProcessFacts& process_;
  GapFinder finder_;
  FirstLaunchGaps first_launches_;
  std::vector<IdleGap> long_gaps_;
  TimeSpan steady_;
  bool no_steps_ = true;
  TimeSpan kernels_ = {INT64_MAX, INT64_MIN};
  int64_t not_idle_since_ns_ = 0;

  size_t next_blocking_ = 0;  // the first blocking call that has not been seen to start, and when it does
  int64_t next_blocking_ns_ = INT64_MIN;
  int64_t blocked_until_ns_ = INT64_MIN;  // by those before it
  LargeVector<int64_t> blocking_ends_ns_;
  size_t next_end_ = 0;

  Cost* cost_ = nullptr;  // that took the last launch gap
  Position cost_range_;
};

}  // namespace

int64_t ProcessFacts::idle_ns(TimeSpan span) const {
  span.start_ns = std::max(span.start_ns, start_ns);
  return span.end_ns <= span.start_ns ? 0 : span.duration_ns() - not_idle.covered_ns(span);
}

bool has_holes(const Summary& summary) {
  return std::any_of(summary.diagnostics.begin(), summary.diagnostics.end(), [](const Diagnostic& diagnostic) {
    return diagnostic.code == kDamagedCode || diagnostic.code == "impossible-duration" ||
           (diagnostic.severity == Severity::loss && diagnostic.code != kTruncatedCode);
  });
}

BlockingCalls find_blocking_calls(const Report& report) {
  const std::vector<CallKind> kinds = call_kinds(report);
  BlockingCalls blocking(report.recordings.size());
  std::vector<int64_t> in_call_until_ns(report.threads.size(), INT64_MIN);
  std::vector<uint16_t> launches(blocking.size());
  LastLookup<ThreadId, std::pair<uint32_t, uint32_t>> places;
  for (uint32_t call = 0; call < report.calls.size(); ++call) {
    const CallKind kind = kinds[report.calls.site_index(call)];
    const ThreadId id = report.calls.site(call).thread;
    const auto [thread, process] = places(id, [&] { return std::pair(id.index, report.threads[id].recording.index); });
    if (report.calls.end_ns(call) < in_call_until_ns[thread]) continue;
    in_call_until_ns[thread] = report.calls.end_ns(call);
    if (kind == CallKind::other) continue;
    if (kind != CallKind::launch)
      blocking[process].push_back(
          {{report.calls.start_ns(call), report.calls.end_ns(call)}, call, kind, launches[process]});
    if (kind == CallKind::sync) launches[process] = 0;
    if ((kind == CallKind::launch || kind == CallKind::copy) && launches[process] < UINT16_MAX) ++launches[process];
  }
  return blocking;
}

void RunFacts::add_model(const Model* of_main_process) {
  model = of_main_process;
  if (model == nullptr) return;
  const Graph& graph = model->graph();
  for (uint32_t i = 0; i < graph.tasks.size(); ++i) {
    const Task& task = graph.tasks[i];
    if (task.kind != TaskKind::work || task.work.kind != WorkKind::kernel) continue;
    const Edge& first = graph.edges_of(i).front();
    const bool alone = first.kind == EdgeKind::launch && graph.tasks[first.from].launches == 1;
    const KernelId kernel = summary.kernels.row_of(report.kernels[task.work.index].site);
    launches.push_back(
        {i, alone ? Position(first.from) : Position(), &details[kernel.index].kind, task.own_ns(), task.stream});
  }
}

void RunFacts::add_processes(BlockingCalls blocking) {
  processes.resize(report.recordings.size());
  if (!has_timeline(report)) return;
  const Unrecorded unrecorded(report);
  const GapTrust trust(*this);
  std::vector<ProcessScan> scans;
  scans.reserve(processes.size());
  for (size_t i = 0; i < processes.size(); ++i) {
    processes[i].blocking = std::move(blocking[i]);
    scans.emplace_back(*this, trust, processes[i], unrecorded.by_recording[i]);
  }
  LastLookup<StreamId, ProcessScan*> scan_of;
  size_t next_copy = 0;
  int64_t copies_end_ns = INT64_MIN;
  int64_t next_copy_ns = report.copies.empty() ? INT64_MAX : report.copies.start_ns(0);
  for_each_work(report, kAllTime, [&](const Work& work) {
    if (work.ref.kind == WorkKind::copy) {
      copies_end_ns = std::max(copies_end_ns, work.end_ns);
      next_copy_ns = ++next_copy < report.copies.size() ? report.copies.start_ns(next_copy) : INT64_MAX;
    }
    const bool meets_copy = work.start_ns < copies_end_ns || next_copy_ns < work.end_ns;
    scan_of(work.stream, [&] { return &scans[report.streams[work.stream].recording.index]; })->add(work, meets_copy);
  });

  for (const Steps& steps : timeline.steps) {
    processes[steps.recording.index].step_count += steps.steady_count();
  }
  std::vector<IdleGap> long_gaps;
  for (ProcessScan& scan : scans) scan.finish(long_gaps);
  explain_gaps(report, attribution, timeline.ranges, timeline.steps, long_gaps);
  for (IdleGap& gap : long_gaps) {
    if (explain_by_stack) explain_by_stack(gap);
    scans[report.streams[work_at(report, gap.next).stream].recording.index].add_explained(std::move(gap));
  }
  for (const ProcessFacts& process : processes) working_processes += process.recording.valid() ? 1 : 0;
}

}  // namespace kerf
