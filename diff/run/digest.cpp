#include "diff/run/digest.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "analyze/summary/natural_time.h"

namespace kerf {
namespace {

using Slice = RunDigest::Slice;

// How many launches of a slice keep their order, for telling which kernel took the place of which.
constexpr size_t kOrderedLaunches = size_t{1} << 15;
// Ranges nested deeper than this count as the one around them, which keeps the paths' total length linear.
constexpr uint32_t kDeepestRange = 32;

struct OrderedLaunch {
  StreamId stream;
  LaunchPlan::Launch launch;
};

// Stream by stream, since the way that streams interleave changes from run to run.
void append_order(std::vector<OrderedLaunch> launches, std::vector<LaunchPlan::Launch>& order) {
  std::ranges::stable_sort(launches, {}, &OrderedLaunch::stream);
  for (size_t i = 0; i < launches.size(); ++i) {
    if (i == 0 || launches[i].stream != launches[i - 1].stream) order.emplace_back();
    if (launches[i].launch != order.back()) order.push_back(launches[i].launch);
  }
}

std::string transfer_label(bool memset, Direction direction) {
  if (memset) return std::string(kMemsetsLabel);
  std::string label(direction == Direction::unknown ? "other" : to_string(direction));
  std::ranges::replace(label, '_', ' ');
  return label + " copies";
}

template <class Copies>
bool is_pageable(const Copies& copies) {
  return copies.source == MemoryKind::pageable || copies.destination == MemoryKind::pageable;
}

// `timed_ns` is the sum of the durations as they were timed. Afterwards the slice's parts add up to `span_ns`.
void close_slice(Slice& slice, double timed_ns, int64_t span_ns, int64_t busy_ns) {
  slice.overlap_ns = std::max(0.0, timed_ns - static_cast<double>(busy_ns));
  slice.idle_ns = std::max(0.0, static_cast<double>(span_ns) - slice.gpu_ns() + slice.overlap_ns);
}

void divide(Slice& slice, double count) {
  for (LaunchPlan::Place& place : slice.places) {
    place.launches /= count;
    place.total_ns /= count;
  }
  for (auto& [label, ns] : slice.transfer_ns) ns /= count;
  for (double& ns : slice.transfer_ns_by_range) ns /= count;
  for (double& ns : slice.pageable_ns_by_range) ns /= count;
  slice.overlap_ns /= count;
  if (slice.idle_ns) *slice.idle_ns /= count;
}

RunDigest digest_summary(std::string path, const Report& report, const Summary& summary,
                         std::span<const Series> series) {
  RunDigest digest{.path = std::move(path),
                   .integrity = summary.integrity,
                   .losses = find_losses(summary),
                   .conditions = read_conditions(report, summary, series)};
  digest.kernels.reserve(summary.kernels.rows.size());
  for (const KernelSummary& row : summary.kernels.rows) {
    RunDigest::Kernel& kernel = digest.kernels.emplace_back(RunDigest::Kernel{row.name, row.full_names});
    kernel.only_disturbed = row.only_disturbed();
    for (const LaunchShape& shape : row.shapes) {
      if (!shape.durations) continue;
      const auto excess_ns = static_cast<double>(shape.durations->max_ns - shape.durations->median_ns);
      kernel.stray_ns = std::max(kernel.stray_ns, excess_ns);
    }
  }
  return digest;
}

class Slicer {
 public:
  Slicer(const Report& report, const Attribution& attribution, const Analysis& analysis, RunDigest& digest)
      : report_(report), attribution_(attribution), analysis_(analysis), ranges_(digest.ranges), natural_(report) {
    for (const RangeSummary& row : analysis.ranges.rows) {
      const uint32_t parent = range_of(row.parent);
      range_of_row_.push_back(row.depth < kDeepestRange ? static_cast<uint32_t>(ranges_.size()) : parent);
      if (row.depth < kDeepestRange) ranges_.push_back({row.name, parent});
    }
  }

  // The work that starts in `window`. Adds the durations as they were timed to `timed_ns`.
  Slice cut(TimeSpan window, double& timed_ns) const {
    const std::vector<double> zeros(ranges_.size());
    Slice slice{.transfer_ns_by_range = zeros, .pageable_ns_by_range = zeros};
    std::unordered_map<uint64_t, size_t> place_index;
    std::vector<OrderedLaunch> ordered;
    std::map<std::pair<bool, Direction>, double> transfers;
    for_each_work(report_, window, [&](const Work& work) {
      const uint32_t range = range_of(analysis_.ranges.row_of(report_, attribution_, work.ref));
      const auto ns = static_cast<double>(work.duration_ns());
      timed_ns += ns;
      slice.disturbed = slice.disturbed || work.timing == Timing::disturbed;
      if (work.ref.kind != WorkKind::kernel) {
        const bool memset = work.ref.kind == WorkKind::memset;
        transfers[{memset, memset ? Direction::unknown : report_.copies.site(work.ref.index).direction}] += ns;
        slice.transfer_ns_by_range[range] += ns;
        if (!memset && is_pageable(report_.copies.site(work.ref.index))) slice.pageable_ns_by_range[range] += ns;
        return;
      }
      const Id<KernelSite> site(report_.kernels.site_index(work.ref.index));
      const LaunchPlan::Launch launch{analysis_.kernels.row_of(site).index, range};
      const auto [entry, added] = place_index.try_emplace(uint64_t{range} << 32 | launch.kernel, slice.places.size());
      LaunchPlan::Place& place =
          added ? slice.places.emplace_back(LaunchPlan::Place{launch}) : slice.places[entry->second];
      place.launches += 1;
      place.total_ns += static_cast<double>(natural_.duration_ns(work.ref.index));
      if (ordered.size() < kOrderedLaunches) ordered.push_back({work.stream, launch});
    });
    for (const auto& [kind, ns] : transfers) slice.transfer_ns[transfer_label(kind.first, kind.second)] = ns;
    append_order(std::move(ordered), slice.order);
    return slice;
  }

 private:
  uint32_t range_of(RangeId row) const { return row.valid() ? range_of_row_[row.index] : kNoRange; }

  const Report& report_;
  const Attribution& attribution_;
  const Analysis& analysis_;
  std::vector<RunDigest::Range>& ranges_;
  NaturalTimes natural_;
  std::vector<uint32_t> range_of_row_;
};

TimeSpan gpu_span(const Analysis& analysis) {
  std::optional<TimeSpan> span;
  for (const TimeSplit& device : analysis.time_split) extend(span, device.span);
  return span.value_or(TimeSpan());
}

// None when most of the kernels' time lies outside the steps, which then do not stand for the run.
std::optional<RunDigest::Steps> digest_steps(const Report& report, const Attribution& attribution,
                                             const Analysis& analysis, const Slicer& slicer, const Slice& whole) {
  const Steps* found = main_steps(analysis.steps);
  if (found == nullptr) return std::nullopt;
  const TimeSpan steady{found->steps[found->warm_up_count].window.start_ns, found->steps.back().window.end_ns};
  const TimeSpan warm_up{found->steps.front().window.start_ns, steady.start_ns};
  RunDigest::Steps steps{
      .name = found->name, .warm_up_count = found->warm_up_count, .warm_up_ns = warm_up.duration_ns()};
  for (const Step& step : found->steps) steps.lengths_ns.push_back(step.window.duration_ns());
  double timed_ns = 0;
  steps.mean = slicer.cut(steady, timed_ns);
  double warm_up_timed_ns = 0;
  const Slice first = slicer.cut(warm_up, warm_up_timed_ns);
  steps.warm_up_gpu_ns = first.gpu_ns();
  steps.outside_pageable_ns = whole.pageable_ns() - steps.mean.pageable_ns() - first.pageable_ns();
  steps.outside_kernel_ns = std::max(0.0, whole.kernel_ns() - steps.mean.kernel_ns() - first.kernel_ns());
  steps.outside_gpu_ns = std::max(0.0, whole.gpu_ns() - steps.mean.gpu_ns() - steps.warm_up_gpu_ns);
  if (steps.mean.places.empty() || 2 * (steps.mean.kernel_ns() + first.kernel_ns()) < whole.kernel_ns())
    return std::nullopt;

  if (whole.idle_ns) {
    close_slice(steps.mean, timed_ns, steady.duration_ns(), split_combined_time(report, attribution, steady).busy_ns);
    const TimeSpan span = gpu_span(analysis);
    const auto idle_in = [&](TimeSpan window) {
      const TimeSpan inside{std::max(window.start_ns, span.start_ns), std::min(window.end_ns, span.end_ns)};
      if (inside.duration_ns() <= 0) return 0.0;
      return static_cast<double>(split_combined_time(report, attribution, inside).idle_ns());
    };
    steps.warm_up_idle_ns = std::min(idle_in(warm_up), *whole.idle_ns);
    steps.outside_idle_ns = std::min(idle_in({span.start_ns, warm_up.start_ns}) + idle_in({steady.end_ns, span.end_ns}),
                                     *whole.idle_ns - steps.warm_up_idle_ns);
  }
  const auto count = static_cast<double>(found->steps.size() - found->warm_up_count);
  steps.mean_step_ns = static_cast<double>(steady.duration_ns()) / count;
  divide(steps.mean, count);
  return steps;
}

// A library often clears a workspace before its launch, so the gap before one copy or memset counts as well.
double first_launch_idle_ns(const Report& report, const KernelTable& kernels) {
  std::vector<bool> seen(kernels.rows.size());
  std::optional<int64_t> busy_until_ns;
  int64_t gap_before_transfer_ns = 0;
  int64_t idle_ns = 0;
  for_each_work(report, kAllTime, [&](const Work& work) {
    if (!has_duration(work.timing)) return;
    const int64_t gap_ns = std::max<int64_t>(0, work.start_ns - busy_until_ns.value_or(work.start_ns));
    busy_until_ns = std::max(busy_until_ns.value_or(work.end_ns), work.end_ns);
    const bool kernel = work.ref.kind == WorkKind::kernel;
    if (kernel) {
      const uint32_t row = kernels.row_of(Id<KernelSite>(report.kernels.site_index(work.ref.index))).index;
      if (!seen[row]) idle_ns += gap_ns + gap_before_transfer_ns;
      seen[row] = true;
    }
    gap_before_transfer_ns = kernel ? 0 : gap_ns;
  });
  return static_cast<double>(idle_ns);
}

}  // namespace

double Slice::kernel_ns() const {
  return std::accumulate(places.begin(), places.end(), 0.0,
                         [](double sum, const LaunchPlan::Place& place) { return sum + place.total_ns; });
}

double Slice::gpu_ns() const {
  return std::accumulate(transfer_ns.begin(), transfer_ns.end(), kernel_ns(),
                         [](double sum, const auto& transfer) { return sum + transfer.second; });
}

double Slice::pageable_ns() const {
  return std::accumulate(pageable_ns_by_range.begin(), pageable_ns_by_range.end(), 0.0);
}

std::optional<double> Slice::span_ns() const {
  return idle_ns ? std::optional(gpu_ns() - overlap_ns + *idle_ns) : std::nullopt;
}

RunDigest digest_run(std::string path, const Report& report, const Attribution& attribution, const Analysis& analysis) {
  RunDigest digest = digest_summary(std::move(path), report, analysis, report.series);
  for (size_t i = 0; i < digest.kernels.size(); ++i) digest.kernels[i].details = analysis.details[i];
  std::ranges::copy_if(analysis.findings, std::back_inserter(digest.warnings),
                       [](const Finding& finding) { return finding.severity == Severity::warning; });

  const Slicer slicer(report, attribution, analysis, digest);
  double timed_ns = 0;
  digest.whole = slicer.cut(kAllTime, timed_ns);
  if (analysis.all_work && analysis.totals.gpu_span_ns && analysis.totals.gpu_busy_ns) {
    close_slice(digest.whole, timed_ns, *analysis.totals.gpu_span_ns, *analysis.totals.gpu_busy_ns);
  }
  if (digest.whole.idle_ns && analysis.kernels.launches > 2 * analysis.kernels.rows.size()) {
    digest.first_launch_idle_ns = std::min(first_launch_idle_ns(report, analysis.kernels), *digest.whole.idle_ns);
  }
  digest.steps = digest_steps(report, attribution, analysis, slicer, digest.whole);
  if (digest.steps && report.kernels.size() > kOrderedLaunches) {
    const std::vector<LaunchPlan::Launch>& steady = digest.steps->mean.order;
    digest.whole.order.insert(digest.whole.order.end(), steady.begin(), steady.end());
  }
  return digest;
}

RunDigest digest_run(std::string path, const Report& report) {
  const Attribution attribution = attribute(report);
  return digest_run(std::move(path), report, attribution, analyze(report, attribution));
}

void StreamingDigester::add(const Report& batch) {
  summarizer_.add(batch);
  if (!summarizer_.exact()) throw Cancelled();
  for (size_t i = 0; i < batch.kernels.size() && first_launches_.size() < kOrderedLaunches; ++i) {
    first_launches_.push_back(batch.kernels[i]);
  }
  profiles_.insert(profiles_.end(), batch.profiles.begin(), batch.profiles.end());
  for (const Series& series : batch.series) {
    if (series.samples.empty() || !is_clock_series(batch, series)) continue;
    const Sample highest = std::ranges::max(series.samples, {}, &Sample::value);
    clocks_.push_back({series.recording, series.device, series.metric, {highest}});
  }
}

RunDigest StreamingDigester::finish(std::string path, const Report& report) {
  const Summary summary = summarizer_.finish(report);
  RunDigest digest = digest_summary(std::move(path), report, summary, clocks_);
  digest.kernels_only = true;
  Slice& slice = digest.whole;
  slice.disturbed = summary.kernels.disturbed > 0;

  const KernelDescriber describer(report, profiles_);
  for (const KernelSummary& row : summary.kernels.rows) {
    const uint32_t index = summary.kernels.rows.id_of(row).index;
    LaunchPlan::Place& place = slice.places.emplace_back(LaunchPlan::Place{{index}, static_cast<double>(row.launches)});
    std::vector<SiteLaunches> shapes;
    for (const LaunchShape& shape : row.shapes) {
      place.total_ns += static_cast<double>(shape.total_ns);
      shapes.push_back({shape.site, shape.launches, shape.total_ns});
    }
    digest.kernels[index].details = describer.describe(shapes);
  }

  double transfer_ns = 0;
  slice.pageable_ns_by_range = {0};
  for (const CopySummary& copies : summary.copies) {
    const auto total_ns = static_cast<double>(copies.total_ns.value_or(0));
    slice.transfer_ns[transfer_label(copies.memset, copies.direction)] += total_ns;
    transfer_ns += total_ns;
    if (is_pageable(copies)) slice.pageable_ns_by_range[kNoRange] += total_ns;
  }
  slice.transfer_ns_by_range = {transfer_ns};
  if (summary.totals.gpu_span_ns && summary.totals.gpu_busy_ns) {
    const double timed_ns = static_cast<double>(summary.kernels.total_ns) + transfer_ns;
    close_slice(slice, timed_ns, *summary.totals.gpu_span_ns, *summary.totals.gpu_busy_ns);
  }

  std::ranges::stable_sort(first_launches_, {}, &Event<KernelSite>::start_ns);
  std::vector<OrderedLaunch> ordered;
  for (const Event<KernelSite>& event : first_launches_) {
    ordered.push_back({report.kernels.sites[event.site].stream, {summary.kernels.row_of(event.site).index}});
  }
  append_order(std::move(ordered), slice.order);
  return digest;
}

}  // namespace kerf
