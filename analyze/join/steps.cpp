#include "analyze/join/steps.h"

#include <algorithm>
#include <cstdlib>
#include <span>
#include <tuple>

#include "analyze/summary/summary.h"

namespace kerf {
namespace {

constexpr double kSlowFactor = 1.5;     // of the median
constexpr int64_t kSlowDeviations = 6;  // median absolute deviations, about four standard deviations

// The share of launches or of kernel time that a range named as a step must hold, so that it is no inner loop.
constexpr double kShareOfNamedStep = 0.5;
// Without such a name it takes more of both, and enough instances to show a loop.
constexpr double kShareOfUnnamedStep = 0.8;
constexpr size_t kLeastUnnamedSteps = 3;

uint64_t pieces(const WorkTotals& work) { return work.kernel_launches + work.copies; }

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

// PyTorch's own step, else the outermost range that is named as one, else the outermost that repeats.
RangeId choose_step(const RangeTable& ranges, size_t processes) {
  const WorkTotals all = ranges.all_work();
  RangeId best;
  std::tuple<int, int64_t, uint64_t> best_score;
  for (const RangeSummary& row : ranges.rows) {
    if (row.instances == 0 || pieces(row.total) == 0) continue;
    const double launch_share = ratio(static_cast<double>(pieces(row.total)), static_cast<double>(pieces(all)));
    const double time_share = ratio(static_cast<double>(row.total.kernel_ns), static_cast<double>(all.kernel_ns));
    int rank = 0;
    if (row.label() == "ProfilerStep") {
      rank = 3;
    } else if (names_a_step(row.label()) && row.instances > processes &&
               std::max(launch_share, time_share) >= kShareOfNamedStep) {
      rank = 2;
    } else if (row.instances >= kLeastUnnamedSteps * processes &&
               std::min(launch_share, time_share) >= kShareOfUnnamedStep) {
      rank = 1;
    }
    const std::tuple score(rank, -int64_t{row.depth}, pieces(row.total));
    if (rank > 0 && (!best.valid() || score > best_score)) {
      best = ranges.rows.id_of(row);
      best_score = score;
    }
  }
  return best;
}

int64_t lower_median(std::vector<int64_t> values) {
  const auto middle = values.begin() + static_cast<ptrdiff_t>((values.size() - 1) / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

bool is_slow(int64_t duration_ns, int64_t usual_ns) {
  return static_cast<double>(duration_ns) > kSlowFactor * static_cast<double>(usual_ns);
}

// The times of the steps from `first` on: of the undisturbed ones, if there are any.
std::vector<int64_t> natural_times(const std::vector<Step>& steps, size_t first) {
  const auto later = std::span(steps).subspan(first);
  const bool all_disturbed = std::ranges::all_of(later, &Step::disturbed);
  std::vector<int64_t> times;
  for (const Step& step : later) {
    if (all_disturbed || !step.disturbed) times.push_back(step.window.duration_ns());
  }
  return times;
}

// A step that only computes on the host has other operators, and fewer or many more.
size_t count_unrecorded(const Report& report, const std::vector<Step>& steps) {
  constexpr int64_t kLeastOperators = 5;
  std::vector<int64_t> counts;
  for (const Step& step : steps) {
    if (pieces(step.work) > 0) counts.push_back(static_cast<int64_t>(step.operators));
  }
  const int64_t usual = counts.empty() ? 0 : lower_median(std::move(counts));
  return static_cast<size_t>(std::ranges::count_if(steps, [&](const Step& step) {
    return pieces(step.work) == 0 && usual >= kLeastOperators &&
           std::abs(static_cast<int64_t>(step.operators) - usual) <= usual / 10 &&
           report.calls.first_at_or_after(step.host.start_ns) == report.calls.first_at_or_after(step.host.end_ns);
  }));
}

void classify_steps(Steps& process, const SpanSet& backlog) {
  std::vector<Step>& steps = process.steps;
  int64_t last_end_ns = INT64_MIN;
  for (Step& step : steps) {
    // Work from before the recording is of an earlier step, and the wait for it is that step's time.
    backlog.for_each_in({step.host.start_ns, step.gpu.value_or(step.host).start_ns},
                        [&](TimeSpan wait) { last_end_ns = std::max(last_end_ns, wait.end_ns); });
    step.window.start_ns = std::max(step.host.start_ns, last_end_ns);
    step.window.end_ns = std::max({step.window.start_ns, step.host.end_ns, step.gpu.value_or(step.host).end_ns});
    last_end_ns = step.window.end_ns;
  }
  if (steps.size() > 1) {
    const int64_t usual_ns = lower_median(natural_times(steps, 1));
    size_t& count = process.warm_up_count;
    while (count < steps.size() / 2 && is_slow(steps[count].window.duration_ns(), usual_ns))
      steps[count++].warm_up = true;
  }
  std::vector<int64_t> times = natural_times(steps, process.warm_up_count);
  Durations steady;
  for (const int64_t time_ns : times) steady.add(time_ns);
  process.steady = *steady.stats();

  const int64_t median_ns = process.steady.median_ns;
  for (int64_t& time_ns : times) time_ns = std::abs(time_ns - median_ns);
  const int64_t deviation_ns = lower_median(std::move(times));
  for (Step& step : steps) {
    const int64_t time_ns = step.window.duration_ns();
    step.outlier = !step.warm_up && !step.disturbed && is_slow(time_ns, median_ns) &&
                   (time_ns - median_ns) / kSlowDeviations >= deviation_ns;
  }
}

}  // namespace

std::vector<Steps> find_steps(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                              const KernelTable& kernels) {
  std::vector<bool> has_ranges(report.recordings.size());
  for (size_t i = 0; i < report.ranges.size(); ++i) has_ranges[report.recording_of(report.ranges.site(i)).index] = true;
  const RangeId row = choose_step(ranges, static_cast<size_t>(std::count(has_ranges.begin(), has_ranges.end(), true)));
  if (!row.valid() || !has_timeline(report)) return {};

  std::vector<Steps> processes(report.recordings.size());
  const Unrecorded unrecorded(report);
  LargeVector<Position> step_of_range;
  for (uint32_t range = 0; range < report.ranges.size(); ++range) {
    const Position parent = attribution.parent_of_range[range];
    step_of_range.push_back(parent ? step_of_range[*parent] : Position());
    if (step_of_range[range] && report.ranges.site(range).kind == RangeKind::operation) {
      ++processes[report.recording_of(report.ranges.site(range)).index].steps[*step_of_range[range]].operators;
    }
    if (step_of_range[range] || ranges.row_of_range[range] != row) continue;
    const uint32_t recording = report.recording_of(report.ranges.site(range)).index;
    std::vector<Step>& steps = processes[recording].steps;
    const TimeSpan host = {report.ranges.start_ns(range), report.ranges.end_ns(range)};
    // Threads that take their turns side by side have no common steps.
    if (!steps.empty() && host.start_ns < steps.back().host.end_ns - steps.back().host.duration_ns() / 100) return {};
    if (report.ranges.site(range).unclosed != 0 || unrecorded.by_recording[recording].overlaps(host)) continue;
    step_of_range[range] = static_cast<uint32_t>(steps.size());
    steps.push_back({range, host});
  }
  for_each_run(report, attribution, kernels, [&](const WorkRun& work) {
    const Position index = work.range ? step_of_range[*work.range] : Position();
    if (!index) return;
    Step& step = processes[report.recording_of(report.ranges.site(*work.range)).index].steps[*index];
    step.work.add(work.totals);
    step.disturbed = step.disturbed || work.disturbed;
    if (work.span) extend(step.gpu, *work.span);
  });

  for (Steps& process : processes) process.unrecorded_count = count_unrecorded(report, process.steps);
  for (const uint32_t call : attribution.unmatched.cut_launches) {
    const Position range = attribution.range_of_call[call];
    if (const Position index = range ? step_of_range[*range] : Position()) {
      processes[report.recording_of(report.calls.site(call)).index].steps[*index].work = {};
    }
  }

  for (size_t i = 0; i < processes.size(); ++i) {
    Steps& process = processes[i];
    // A profiler's last step is often cut before it launches anything, or before all of its work has run.
    std::erase_if(process.steps, [](const Step& step) { return pieces(step.work) == 0; });
    if (process.steps.empty()) continue;
    process.recording = RecordingId(i);
    process.name = ranges.rows[row].name;
    const std::vector<SpanSet>& backlog = attribution.unmatched.backlog_spans;
    classify_steps(process, backlog.empty() ? SpanSet() : backlog[i]);
    std::vector<TimeSpan>& spans = process.steady_spans;
    int64_t last_end_ns = 0;
    for (const Step& step : std::span(process.steps).subspan(process.warm_up_count)) {
      if (spans.empty() || unrecorded.by_recording[i].overlaps({last_end_ns, step.host.start_ns})) {
        spans.push_back(step.window);
      }
      spans.back().end_ns = step.window.end_ns;
      last_end_ns = step.host.end_ns;
    }
  }
  std::erase_if(processes, [](const Steps& process) { return process.steps.empty(); });
  std::ranges::stable_sort(processes, {},
                           [&](const Steps& process) { return report.recordings[process.recording].rank; });
  return processes;
}

int64_t time_between_steps_ns(const Steps& process) {
  const auto steps = std::span(process.steps).subspan(process.warm_up_count);
  int64_t between_ns = 0;
  for (const TimeSpan span : process.steady_spans) between_ns += span.duration_ns();
  for (const Step& step : steps) between_ns -= step.window.duration_ns();
  return between_ns / std::max<int64_t>(1, std::ssize(steps) - std::ssize(process.steady_spans));
}

const Steps* main_steps(const std::vector<Steps>& processes) {
  const auto work_ns = [](const Steps& process) {
    int64_t sum_ns = 0;
    for (const Step& step : process.steps) sum_ns += step.work.added_gpu_ns();
    return sum_ns;
  };
  return processes.empty() ? nullptr : &*std::ranges::max_element(processes, {}, work_ns);
}

Phases::Phases(const Report& report, const std::vector<Steps>& steps) : processes_(report.recordings.size()) {
  for (const Steps& process : steps) {
    processes_[process.recording.index] = {process.steps.front().window.start_ns,
                                           process.steps[process.warm_up_count].window.start_ns,
                                           process.steps.back().window.end_ns};
  }
}

}  // namespace kerf
