#include "analyze/steps/steps.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <span>

#include "analyze/kernel/live/sharing.h"
#include "analyze/labels/kernel_patterns.h"
#include "analyze/stacks/described_calls.h"
#include "analyze/steps/from_ranges.h"
#include "analyze/steps/inferred.h"
#include "analyze/summary/summary.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

constexpr double kSlowFactor = 1.5;     // of the median
constexpr int64_t kSlowDeviations = 6;  // median absolute deviations, about four standard deviations

constexpr int64_t kLeastPauseNs = 1'000'000;

constexpr std::string_view kByRange = "range:";
constexpr std::string_view kByKernel = "kernel:";

std::optional<Pattern> pattern_after(const std::string& choice, std::string_view prefix) {
  if (!choice.starts_with(prefix) || choice.size() == prefix.size()) return std::nullopt;
  return Pattern(choice.substr(prefix.size()), "--steps");
}

std::vector<Steps> collect_steps(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                                 const KernelTable& kernels, const Scope& scope) {
  if (scope.steps == "none" || !has_timeline(report)) return {};
  if (scope.inferred) {
    std::vector<Steps> kinds = *scope.inferred;
    add_work(report, attribution, kernels, kinds);
    const auto has_work = [](const Step& step) { return step.work.pieces() > 0; };
    if (std::ranges::any_of(kinds, [&](const Steps& kind) { return std::ranges::any_of(kind.steps, has_work); }))
      return kinds;
  }
  if (const std::optional<Pattern> kernel = pattern_after(scope.steps, kByKernel))
    return steps_from_kernel(report, attribution, kernels, match_kernels(report, *kernel, scope.patterns));
  const std::optional<Pattern> range = pattern_after(scope.steps, kByRange);
  if (scope.steps != "infer") {
    std::optional<std::vector<Steps>> marked =
        steps_from_ranges(report, attribution, ranges, kernels, range ? &*range : nullptr);
    if (marked || range) return std::move(marked).value_or(std::vector<Steps>());
  }
  return scope.some_kernels_only() ? std::vector<Steps>()
                                   : infer_steps(report, attribution, ranges, kernels, !scope.all_work());
}

// By recording: where a launch waited for a burst of --set live.
std::vector<SpanSet> pauses_for_samples(const Report& report) {
  std::vector<SpanSet> pauses(report.recordings.size());
  if (!has_live_samples(report)) return pauses;
  for (const Event<OverheadSite> overhead : report.overheads) {
    const OverheadSite& site = report.overheads.site(overhead);
    if (site.kind == OverheadKind::profiler_instrumentation)
      pauses[site.recording.index].add({overhead.start_ns, overhead.end_ns()});
  }
  return pauses;
}

bool is_slow(int64_t duration_ns, int64_t usual_ns) {
  return static_cast<double>(duration_ns) > kSlowFactor * static_cast<double>(usual_ns);
}

// The times of the steps from `first` on: of the undisturbed ones, if there are any.
std::vector<int64_t> natural_times(const std::vector<Step>& steps, size_t first) {
  const auto later = std::span(steps).subspan(first);
  const bool all_disturbed = std::ranges::none_of(later, &Step::is_natural);
  std::vector<int64_t> times;
  for (const Step& step : later) {
    if (all_disturbed || step.is_natural()) times.push_back(step.window.duration_ns());
  }
  return times;
}

void classify_steps(Steps& kind) {
  std::vector<Step>& steps = kind.steps;
  if (steps.size() > 1) {
    const int64_t usual_ns = lower_median(natural_times(steps, 1));
    size_t& count = kind.warm_up_count;
    // Description begins in the second step, and goes with the warm-up as long as it leaves a step over.
    const auto described = [&steps](size_t i) { return steps[std::max<size_t>(i, 1)].described; };
    while (count + 1 < steps.size() &&
           (described(count) || (count < steps.size() / 2 && is_slow(steps[count].window.duration_ns(), usual_ns)))) {
      steps[count++].warm_up = true;
    }
  }
  // The last pass of counters is read out at a later launch.
  const int64_t natural_ns = lower_median(natural_times(steps, kind.warm_up_count));
  for (size_t i = steps.size() - 1; i > 0; --i) {
    if (steps[i - 1].disturbed && is_slow(steps[i].window.duration_ns(), natural_ns)) steps[i].disturbed = true;
  }
  kind.has_natural_steps = std::ranges::any_of(std::span(steps).subspan(kind.warm_up_count), &Step::is_natural);
  std::vector<int64_t> times = natural_times(steps, kind.warm_up_count);
  Durations steady;
  for (const int64_t time_ns : times) steady.add(time_ns);
  kind.steady = *steady.stats();

  const int64_t median_ns = kind.steady.median_ns;
  for (int64_t& time_ns : times) time_ns = std::abs(time_ns - median_ns);
  const int64_t deviation_ns = lower_median(std::move(times));
  for (Step& step : steps) {
    const int64_t time_ns = step.window.duration_ns();
    step.outlier = !step.warm_up && step.is_natural() && is_slow(time_ns, median_ns) &&
                   (time_ns - median_ns) / kSlowDeviations >= deviation_ns;
  }
}

// Takes all kinds of one process.
void time_steps(std::span<Steps> kinds, const SpanSet& backlog, const SpanSet& unrecorded, int64_t busy_until_ns) {
  std::vector<std::pair<Step*, Steps*>> in_order;
  for (Steps& kind : kinds) {
    for (Step& step : kind.steps) in_order.emplace_back(&step, &kind);
  }
  std::ranges::stable_sort(in_order, {}, [](const auto& one) { return one.first->host.start_ns; });
  Step& first = *in_order.front().first;
  int64_t last_end_ns = std::min(busy_until_ns, first.gpu.value_or(first.host).start_ns);
  first.follows_removed_work = last_end_ns > first.host.start_ns;
  for (const auto& [step, kind] : in_order) {
    // Work from before the recording is of an earlier step, and the wait for it is that step's time.
    backlog.for_each_in({step->host.start_ns, step->gpu.value_or(step->host).start_ns},
                        [&](TimeSpan wait) { last_end_ns = std::max(last_end_ns, wait.end_ns); });
    step->window.start_ns = std::max(step->host.start_ns, last_end_ns);
    step->window.end_ns = std::max({step->window.start_ns, step->host.end_ns, step->gpu.value_or(step->host).end_ns});
    last_end_ns = step->window.end_ns;
  }
  for (Steps& kind : kinds) classify_steps(kind);

  const Steps* last_kind = nullptr;
  bool was_timed = false;
  for (const auto& [step, kind] : in_order) {
    if (step->warm_up) {
      last_kind = nullptr;
      continue;
    }
    const bool goes_on =
        std::exchange(last_kind, kind) == kind && !unrecorded.overlaps({last_end_ns, step->host.start_ns});
    const auto extend_spans = [step](std::vector<TimeSpan>& spans, bool joins) {
      if (!joins) spans.push_back(step->window);
      spans.back().end_ns = step->window.end_ns;
    };
    extend_spans(kind->steady_spans, goes_on);
    const bool is_timed = step->is_natural() || !kind->has_natural_steps;
    if (is_timed) extend_spans(kind->timed_spans, goes_on && was_timed);
    was_timed = is_timed;
    last_end_ns = step->host.end_ns;
  }
  std::ranges::stable_sort(kinds, std::greater(), [](const Steps& kind) { return kind.steady.total_ns; });
}

}  // namespace

void validate_step_choice(const std::string& choice) {
  if (choice.empty() || choice == "auto" || choice == "infer" || choice == "none" || pattern_after(choice, kByRange) ||
      pattern_after(choice, kByKernel)) {
    return;
  }
  throw Error(formatted("--steps: '{}' is none of auto, infer, none, range:REGEX and kernel:REGEX", choice));
}

int64_t lower_median(std::vector<int64_t> values) {
  const auto middle = values.begin() + static_cast<ptrdiff_t>((values.size() - 1) / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

std::vector<Steps> find_steps(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                              const KernelTable& kernels, const Scope& scope) {
  std::vector<Steps> kinds = collect_steps(report, attribution, ranges, kernels, scope);
  const Unrecorded unrecorded(report);
  const std::vector<SpanSet> described = described_spans(report);
  const std::vector<SpanSet> paused = pauses_for_samples(report);
  for (Steps& kind : kinds) {
    // A profiler's last step is often cut before it launches anything, or before all of its work has run.
    std::erase_if(kind.steps, [&](const Step& step) {
      return step.work.pieces() == 0 || unrecorded.by_recording[kind.recording.index].overlaps(step.host);
    });
    for (Step& step : kind.steps) {
      step.described = described[kind.recording.index].overlaps(step.host);
      step.disturbed = step.disturbed || paused[kind.recording.index].covered_ns(step.host) > kLeastPauseNs;
    }
  }
  std::erase_if(kinds, [](const Steps& kind) { return kind.steps.empty(); });
  std::ranges::stable_sort(
      kinds, {}, [&](const Steps& kind) { return std::pair(report.recordings[kind.recording].rank, kind.recording); });
  const std::vector<SpanSet>& backlog = attribution.unmatched.backlog_spans;
  for (auto first = kinds.begin(); first != kinds.end();) {
    const uint32_t process = first->recording.index;
    const auto end =
        std::find_if(first, kinds.end(), [&](const Steps& kind) { return kind.recording.index != process; });
    time_steps({first, end}, backlog.empty() ? SpanSet() : backlog[process], unrecorded.by_recording[process],
               scope.busy_until_ns.empty() ? INT64_MIN : scope.busy_until_ns[process]);
    first = end;
  }
  return kinds;
}

int64_t time_between_steps_ns(const Steps& process) {
  const auto steps = std::span(process.steps).subspan(process.warm_up_count);
  int64_t between_ns = 0;
  for (const TimeSpan span : process.steady_spans) between_ns += span.duration_ns();
  for (const Step& step : steps) between_ns -= step.window.duration_ns();
  return between_ns / std::max<int64_t>(1, std::ssize(steps) - std::ssize(process.steady_spans));
}

const Steps* main_steps(const std::vector<Steps>& kinds) {
  std::map<RecordingId, int64_t> work_ns;
  for (const Steps& kind : kinds) {
    int64_t& sum_ns = work_ns[kind.recording];
    for (const Step& step : kind.steps) sum_ns += step.work.added_gpu_ns();
  }
  return kinds.empty()
             ? nullptr
             : &*std::ranges::max_element(kinds, {}, [&](const Steps& kind) { return work_ns[kind.recording]; });
}

Phases::Phases(const Report& report, const std::vector<Steps>& kinds) : processes_(report.recordings.size()) {
  for (const Steps& kind : kinds) processes_[kind.recording.index] = {INT64_MAX, INT64_MAX, INT64_MIN};
  for (const Steps& kind : kinds) {
    Bounds& bounds = processes_[kind.recording.index];
    bounds.start_ns = std::min(bounds.start_ns, kind.steps.front().window.start_ns);
    bounds.steady_ns = std::min(bounds.steady_ns, kind.steps[kind.warm_up_count].window.start_ns);
    bounds.end_ns = std::max(bounds.end_ns, kind.steps.back().window.end_ns);
  }
  for (const Steps& kind : kinds) {
    Bounds& bounds = processes_[kind.recording.index];
    for (const Step& step : std::span(kind.steps).first(kind.warm_up_count)) {
      if (step.window.start_ns >= bounds.steady_ns) bounds.later_warm_up.add(step.window);
    }
  }
}

}  // namespace kerf
