#include "diff/run/digest.h"

#include <algorithm>
#include <tuple>

#include "diff/run/work_sums.h"

namespace kerf {
namespace {

using Slice = RunDigest::Slice;

// How many launches of a slice keep their order, for telling which kernel took the place of which.
constexpr size_t kOrderedLaunches = size_t{1} << 15;
// How many steps after its own warm-up a run can give up, where another run's warm-up is longer.
constexpr size_t kLeadingSteps = 8;
// Fewer launches of the steps' kernels before the steps are set-up that happens to use them, and no tuning.
constexpr double kLeastTrials = 10;

// `timed_ns` is the sum of the durations as they were timed. Afterwards the slice's parts add up to `span_ns`.
void close_slice(Slice& slice, double timed_ns, int64_t span_ns, int64_t busy_ns) {
  slice.overlap_ns = std::max(0.0, timed_ns - static_cast<double>(busy_ns));
  slice.idle_ns = std::max(0.0, static_cast<double>(span_ns) - slice.gpu_ns() + slice.overlap_ns);
}

RunDigest::Kernel digest_kernel(const KernelSummary& row, KernelDetails details) {
  RunDigest::Kernel kernel{row.name, row.full_names,       std::move(details),
                           0,        row.only_disturbed(), std::string(row.plain_name())};
  for (const LaunchShape& shape : row.shapes) {
    if (!shape.added) continue;
    kernel.stray_ns = std::max(kernel.stray_ns, static_cast<double>(shape.added->max_ns - shape.added->median_ns));
  }
  return kernel;
}

// The main process's kind with most steps. Which takes most time is too likely to differ between two runs.
const Steps* compared_steps(const std::vector<Steps>& kinds) {
  const Steps* chosen = main_steps(kinds);
  for (const Steps& kind : kinds) {
    if (kind.recording == chosen->recording && kind.steps.size() > chosen->steps.size()) chosen = &kind;
  }
  return chosen;
}

RunDigest::Steps::Other digest_other(const Steps& kind) {
  RunDigest::Steps::Other other = {kind.name};
  const auto count = static_cast<double>(kind.steady_count());
  for (const Step& step : std::span(kind.steps).subspan(kind.warm_up_count)) {
    other.step_ns += static_cast<double>(step.window.duration_ns()) / count;
    other.gpu_ns += static_cast<double>(step.work.added_gpu_ns()) / count;
  }
  return other;
}

// By the steps that stand for the run. Work that is partial lies next to unrecorded time, where it may be of a cut
// step.
enum class Part { before, warm_up, steady, after, partial };
constexpr size_t kPartCount = 5;

// From each time on, in order, work is of that part.
std::vector<std::pair<int64_t, Part>> divide_run(const Steps* steps, const Unrecorded& unrecorded, bool cut) {
  if (steps == nullptr) return {{INT64_MIN, Part::before}};
  const auto beside_steps = [&](Part part, TimeSpan span) {
    return cut || unrecorded.by_recording[steps->recording.index].overlaps(span) ? Part::partial : part;
  };
  const int64_t start_ns = steps->steps.front().window.start_ns;
  std::vector<std::pair<int64_t, Part>> parts = {{INT64_MIN, beside_steps(Part::before, {-kMaxTimeNs, start_ns})},
                                                 {start_ns, Part::warm_up}};
  for (const TimeSpan span : steps->steady_spans) {
    parts.insert(parts.end(), {{span.start_ns, Part::steady}, {span.end_ns, Part::partial}});
  }
  parts.back().second = beside_steps(Part::after, {steps->steps.back().host.end_ns, kMaxTimeNs});
  return parts;
}

// Sums a run's work in one pass.
class RunSums {
 public:
  RunSums(const Report& report, const Attribution& attribution, const Analysis& analysis, RunDigest& digest)
      : report_(report), attribution_(attribution), analysis_(analysis), unrecorded_(report), digest_(digest) {}

  void run() {
    add_ranges();
    const Steps* steps = compared_steps(analysis_.timeline->steps);
    // The work beside one kind of step may be of another.
    const bool is_cut =
        !attribution_.unmatched.cut_launches.empty() ||
        (steps != nullptr && std::ranges::count(analysis_.timeline->steps, steps->recording, &Steps::recording) > 1);
    WorkSums whole(digest_.ranges.size());
    std::vector<WorkSums> parts(kPartCount, whole);
    const int64_t first_launch_idle_ns = add_work(divide_run(steps, unrecorded_, is_cut), parts, whole.first_launches);
    for (WorkSums& part : parts) {
      whole.add(part);
      slices_.push_back(part.finish());
    }

    const Summary& summary = analysis_.summary;
    digest_.whole = whole.finish();
    digest_.whole.disturbed = summary.paused_by_counters();
    if (analysis_.scope.all_work() && summary.totals.gpu_span_ns) {
      close_slice(digest_.whole, whole.timed_ns, *summary.totals.gpu_span_ns - backlog_.extent().duration_ns(),
                  *summary.totals.gpu_busy_ns - backlog_.busy_ns());
      if (summary.kernels.launches > 2 * summary.kernels.rows.size()) {
        digest_.first_launch_idle_ns = std::min(static_cast<double>(first_launch_idle_ns), *digest_.whole.idle_ns);
      }
    }
    // Steps that hold less than half of the kernels' time do not stand for the run.
    const double in_steps_ns = slice(Part::steady).kernel_ns() + slice(Part::warm_up).kernel_ns();
    if (slice(Part::steady).places.empty()) return;
    if (in_steps_ns < outside(&Slice::kernel_ns) && !steps->follows_tuning && !tries_kernels_out()) return;
    digest_.steps = digest_steps(*steps, parts[static_cast<size_t>(Part::steady)].timed_ns);
    if (report_.kernels.size() > kOrderedLaunches) {
      const std::vector<LaunchPlan::Launch>& order = digest_.steps->mean.order;
      digest_.whole.order.insert(digest_.whole.order.end(), order.begin(), order.end());
    }
  }

 private:
  Slice& slice(Part part) { return slices_[static_cast<size_t>(part)]; }
  double outside(double (Slice::*sum)() const) { return (slice(Part::before).*sum)() + (slice(Part::after).*sum)(); }
  static uint32_t range_of(RangeId row) { return row.valid() ? row.index + 1 : kNoRange; }

  void add_ranges() {
    for (const RangeSummary& row : analysis_.timeline->ranges.rows)
      digest_.ranges.push_back({row.name, range_of(row.parent)});
  }

  // Returns the launch of a kernel.
  std::optional<LaunchPlan::Launch> add(const Work& work, WorkSums& sums) const {
    const KernelTable& kernels = analysis_.summary.kernels;
    const uint32_t range = range_of(analysis_.timeline->ranges.row_of(report_, attribution_, work.ref));
    const int64_t early_ns = attribution_.early_ns(work.ref);
    sums.timed_ns += static_cast<double>(work.duration_ns() - early_ns);
    if (!work.is_kernel()) return sums.add_transfer(report_, work.ref, range), std::nullopt;
    const LaunchPlan::Launch launch{kernel_of(work, kernels).index, range};
    LaunchPlan::Place& place = sums.place(launch);
    place.launches += 1;
    place.total_ns += static_cast<double>(natural_duration_ns(work, kernels) - early_ns);
    place.early_ns += static_cast<double>(early_ns);
    return launch;
  }

  // Returns the idle time before first launches.
  int64_t add_work(const std::vector<std::pair<int64_t, Part>>& parts, std::vector<WorkSums>& by_part,
                   std::vector<OrderedLaunch>& run_order) {
    const KernelTable& kernels = analysis_.summary.kernels;
    GapFinder finder(unrecorded_.any_device);
    FirstLaunchGaps first_launches;
    auto part = parts.begin();
    bool leads = true;
    for_each_work(report_, kAllTime, [&](const Work& work) {
      while (part + 1 != parts.end() && part[1].first <= work.start_ns) ++part;
      if (has_duration(work.timing)) first_launches.add(work, finder.add(work).span, kernels);
      // What was launched before the recording is no part of the run.
      if (attribution_.unmatched.is_backlog(work.ref)) {
        if (leads) backlog_.add(work.span(), {});
        return;
      }
      leads = false;
      // Where the GPU's clock is early, work seems to start before its launch, and so in an earlier part.
      auto own = part;
      if (const Position call = attribution_.call_of(work.ref)) {
        while (own + 1 != parts.end() && own[1].first <= report_.calls.start_ns(*call)) ++own;
      }
      WorkSums& sums = by_part[static_cast<size_t>(own->second)];
      const std::optional<LaunchPlan::Launch> launch = add(work, sums);
      if (!launch || sums.first_launches.size() == kOrderedLaunches) return;
      sums.first_launches.push_back({work.stream, *launch});
      if (run_order.size() < kOrderedLaunches) run_order.push_back({work.stream, *launch});
    });
    return first_launches.gaps().covered_ns(kAllTime);
  }

  // Between the run's first work and its last.
  double idle_in(TimeSpan window) const {
    std::optional<TimeSpan> run;
    for (const TimeSplit& device : analysis_.timeline->time_split) extend(run, device.span);
    if (!run) return 0;
    if (!backlog_.empty()) run->start_ns = backlog_.extent().end_ns;
    window = {std::max(window.start_ns, run->start_ns), std::min(window.end_ns, run->end_ns)};
    if (window.duration_ns() <= 0) return 0;
    return static_cast<double>(busy_time_in(report_, attribution_, unrecorded_, window).idle_ns());
  }

  std::vector<RunDigest::Steps::Leading> digest_leading(const Steps& found) const {
    std::vector<RunDigest::Steps::Leading> leading;
    for (size_t i = found.warm_up_count; i < found.steps.size() / 2 && leading.size() < kLeadingSteps; ++i) {
      const TimeSpan span = {found.steps[i].window.start_ns, found.steps[i + 1].window.start_ns};
      if (span.end_ns > found.steady_spans.front().end_ns) break;
      WorkSums sums(digest_.ranges.size());
      for_each_work(report_, span, [&](const Work& work) {
        if (!attribution_.unmatched.is_backlog(work.ref)) add(work, sums);
      });
      Slice& work = leading.emplace_back(RunDigest::Steps::Leading{sums.finish(), span.duration_ns()}).work;
      if (!digest_.whole.idle_ns) continue;
      close_slice(work, sums.timed_ns, span.duration_ns(),
                  busy_time_in(report_, attribution_, unrecorded_, span).busy_ns());
    }
    return leading;
  }

  bool tries_kernels_out() {
    std::vector<bool> in_steps(analysis_.summary.kernels.rows.size());
    for (const LaunchPlan::Place& place : slice(Part::steady).places) in_steps[place.kernel] = true;
    double their_ns = 0;
    double their_launches = 0;
    for (const LaunchPlan::Place& place : slice(Part::before).places) {
      their_ns += in_steps[place.kernel] ? place.total_ns : 0;
      their_launches += in_steps[place.kernel] ? place.launches : 0;
    }
    return their_launches >= kLeastTrials && 2 * their_ns > outside(&Slice::kernel_ns);
  }

  RunDigest::Steps digest_steps(const Steps& found, double timed_ns) {
    const TimeSpan warm_up{found.steps.front().window.start_ns, found.steady_spans.front().start_ns};
    const int64_t unrecorded_ns = unrecorded_.by_recording[found.recording.index].covered_ns(warm_up);
    const bool follows_tuning = found.follows_tuning || tries_kernels_out();
    RunDigest::Steps steps{.name = found.name,
                           .warm_up_count = found.warm_up_count,
                           .warm_up_ns = warm_up.duration_ns() - unrecorded_ns,
                           .median_step_ns = found.steady.median_ns,
                           .outside_early_ns = outside(&Slice::early_ns),
                           .warm_up_gpu_ns = slice(Part::warm_up).gpu_ns(),
                           .outside_gpu_ns = outside(&Slice::gpu_ns),
                           .outside_kernel_ns = outside(&Slice::kernel_ns),
                           .outside_pageable_ns = outside(&Slice::pageable_ns),
                           .has_partial_steps = slice(Part::partial).gpu_ns() > 0,
                           .mean = std::move(slice(Part::steady))};
    for (const Step& step : found.steps) steps.lengths_ns.push_back(step.window.duration_ns());
    steps.mean.disturbed = analysis_.timeline->steady_steps_paused() ||
                           std::ranges::any_of(std::span(found.steps).subspan(found.warm_up_count), &Step::disturbed);
    int64_t span_ns = 0;
    for (const TimeSpan span : found.steady_spans) span_ns += span.duration_ns();
    if (const std::optional<double> idle_ns = digest_.whole.idle_ns) {
      int64_t busy_ns = 0;
      for (const TimeSpan span : found.steady_spans)
        busy_ns += busy_time_in(report_, attribution_, unrecorded_, span).busy_ns();
      close_slice(steps.mean, timed_ns, span_ns, busy_ns);
      steps.warm_up_idle_ns = std::min(idle_in(warm_up), *idle_ns);
      const double outside_ns =
          idle_in({kAllTime.start_ns, warm_up.start_ns}) + idle_in({found.steady_spans.back().end_ns, kAllTime.end_ns});
      steps.outside_idle_ns = std::min(outside_ns, *idle_ns - steps.warm_up_idle_ns);
    }
    const auto count = static_cast<double>(found.steps.size() - found.warm_up_count);
    steps.mean_step_ns = static_cast<double>(span_ns) / count;
    steps.mean.transform([count](double sum) { return sum / count; });
    steps.leading = digest_leading(found);
    steps.inferred = found.source == StepSource::inferred;
    steps.follows_tuning = follows_tuning;
    for (const Breakdown& breakdown : analysis_.timeline->breakdowns) {
      if (&analysis_.timeline->steps[breakdown.kind] == &found) steps.breakdown = breakdown;
    }
    for (const Steps& kind : analysis_.timeline->steps) {
      if (kind.recording == found.recording && &kind != &found) steps.others.push_back(digest_other(kind));
    }
    return steps;
  }

  const Report& report_;
  const Attribution& attribution_;
  const Analysis& analysis_;
  const Unrecorded unrecorded_;
  RunDigest& digest_;
  BusyTime backlog_;           // as far as it comes before all other work
  std::vector<Slice> slices_;  // by Part
};

}  // namespace

std::string RunDigest::lack() const {
  if (!losses.empty()) return losses.front();
  for (const Doubt& doubt : doubts) {
    if ((doubt.figures & Doubt::run_totals) != 0 && !doubt.slight && !(doubt.at_edge && steps) &&
        doubt.diagnostic.code != kMissingRanksCode)
      return doubt.reason;
  }
  return "";
}

RunDigest digest_run(std::string path, const Report& report, const Attribution& attribution, Analysis analysis) {
  const Summary& summary = analysis.summary;
  RunDigest digest{std::move(path), summary.integrity, find_losses(summary),
                   summary.doubts,  report.tags(),     read_conditions(report, summary)};
  digest.kernels.reserve(summary.kernels.rows.size());
  for (const KernelSummary& row : summary.kernels.rows) {
    digest.kernels.push_back(digest_kernel(row, std::move(analysis.details[digest.kernels.size()])));
  }
  std::ranges::copy_if(analysis.findings, std::back_inserter(digest.warnings),
                       [](const Finding& finding) { return finding.severity == Severity::warning; });
  const std::vector<Steps>& kinds = analysis.timeline->steps;
  if (const std::optional<StackProfile>& stacks = analysis.stacks;
      stacks && compared_steps(kinds) == main_steps(kinds)) {
    digest.stacks = {.steps = stacks->steps,
                     .knows_idle = stacks->knows_idle,
                     .lines = stacks->lines,
                     .functions = stacks->functions};
  }
  RunSums(report, attribution, analysis, digest).run();
  return digest;
}

RunDigest digest_run(std::string path, const Report& report) {
  Attribution attribution;
  Analysis analysis = analyze(report, whole_scope(report), attribution);
  return digest_run(std::move(path), report, attribution, std::move(analysis));
}

}  // namespace kerf
