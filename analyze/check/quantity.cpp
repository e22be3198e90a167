#include "analyze/check/quantity.h"

#include <algorithm>
#include <functional>

namespace kerf {
namespace {

Measured lacking(std::string why) { return {{}, {}, std::move(why)}; }

template <class T>
Measured known(const std::optional<T>& value, const char* lack) {
  if (!value) return lacking(lack);
  return {static_cast<double>(*value), static_cast<double>(*value)};
}

constexpr const char* kNoKernels = "the report has no kernel times";
constexpr const char* kNoCalls = "the report has no launch calls, which tie GPU work to ranges";
constexpr const char* kNoTimeline = "the report has no timeline of GPU work";
constexpr const char* kNoDurations = "some of its launches have no duration";
constexpr const char* kSummaryOnly = "--summary does not compute it";
constexpr const char* kPaused = "collecting counters paused the program; check it on a plain trace";

bool was_paused(const Analysis& analysis) {
  return analysis.summary.paused_by_counters() && analysis.summary.totals.gpu_span_ns;
}

Measured elapsed(const Analysis& analysis, const std::optional<int64_t>& value) {
  return was_paused(analysis) ? lacking(kPaused) : known(value, kNoTimeline);
}

Measured idle_percent(const Analysis& analysis, size_t) {
  if (!analysis.timeline) return lacking(kSummaryOnly);
  if (!analysis.scope.all_work()) return lacking("the filter leaves out work, so gaps are not idle time");
  if (const Measured span = elapsed(analysis, analysis.summary.totals.gpu_span_ns); !span.high) return span;
  Measured measured = lacking(kNoTimeline);
  for (const TimeSplit& split : analysis.timeline->time_split) {
    measured.add(100 * static_cast<double>(split.idle_ns()) /
                 static_cast<double>(std::max<int64_t>(1, split.span_ns())));
  }
  return measured;
}

Measured step_time(const Analysis& analysis, size_t) {
  if (!analysis.timeline) return lacking(kSummaryOnly);
  if (was_paused(analysis)) return lacking(kPaused);
  Measured measured = lacking("no steps were found; say what they are with --steps");
  RecordingId last;
  for (const Steps& steps : analysis.timeline->steps) {
    // A process's first kind takes most of its time.
    if (std::exchange(last, steps.recording) != steps.recording)
      measured.add(static_cast<double>(steps.steady.median_ns));
  }
  return measured;
}

Measured peak_memory(const Analysis& analysis, size_t) {
  if (!analysis.timeline) return lacking(kSummaryOnly);
  Measured measured = lacking("the report has no allocations");
  for (const MemoryUse& use : analysis.timeline->memory) {
    if (use.device.valid()) measured.add(static_cast<double>(use.peak_bytes));
  }
  return measured;
}

const KernelSummary& kernel(const Analysis& analysis, size_t row) {
  return analysis.summary.kernels.rows[KernelId(row)];
}

Measured kernel_time(const Analysis& analysis, const LaunchTimes& times, const char* lack) {
  const bool timed = analysis.summary.totals.kernel_time_ns && times.untimed + times.unfinished == 0;
  return known(timed ? std::optional(times.added_ns()) : std::nullopt, lack);
}

template <auto Statistic>
Measured kernel_statistic(const Analysis& analysis, size_t row) {
  Measured measured = lacking(kNoDurations);
  for (const LaunchShape& shape : kernel(analysis, row).shapes) {
    if (shape.added) measured.add(static_cast<double>(std::invoke(Statistic, *shape.added)));
  }
  return measured;
}

template <class Get>
Measured of_each_shape(const Analysis& analysis, size_t row, const Get& get) {
  Measured measured;
  for (const ShapeDetails& shape : analysis.details[row].shapes) {
    const auto value = get(shape);
    if (!value) return lacking("the report does not record it");
    measured.add(static_cast<double>(*value));
  }
  return measured;
}

template <Maybe<uint32_t> KernelSite::* Field>
Measured shape_field(const Analysis& analysis, size_t row) {
  return of_each_shape(analysis, row, [](const ShapeDetails& shape) { return shape.site.*Field; });
}

Measured shared_memory(const Analysis& analysis, size_t row) {
  return of_each_shape(analysis, row, [](const ShapeDetails& shape) -> std::optional<uint64_t> {
    if (!shape.site.static_shared_bytes || !shape.site.dynamic_shared_bytes) return std::nullopt;
    return uint64_t{*shape.site.static_shared_bytes} + *shape.site.dynamic_shared_bytes;
  });
}

Measured occupancy_percent(const Analysis& analysis, size_t row) {
  return of_each_shape(analysis, row, [](const ShapeDetails& shape) {
    return shape.occupancy ? Figure(100 * shape.occupancy->fraction) : std::nullopt;
  });
}

template <class T>
Measured of_range(const Analysis& analysis, T total, size_t row, bool mean) {
  const uint64_t instances = mean ? analysis.timeline->ranges.rows[RangeId(row)].instances : 1;
  return known(instances > 0 ? Figure(static_cast<double>(total) / static_cast<double>(instances)) : Figure(),
               "it is known only from the capture of a graph");
}

template <bool Mean>
Measured range_gpu_time(const Analysis& analysis, size_t row) {
  if (!analysis.summary.totals.kernel_time_ns) return lacking(kNoKernels);
  if (!analysis.timeline->ranges.has_work) return lacking(kNoCalls);
  return of_range(analysis, analysis.timeline->ranges.rows[RangeId(row)].total.added_gpu_ns(), row, Mean);
}

template <bool Mean>
Measured range_host_time(const Analysis& analysis, size_t row) {
  if (was_paused(analysis)) return lacking(kPaused);
  const RangeSummary& range = analysis.timeline->ranges.rows[RangeId(row)];
  return range.instances == 0 ? of_range(analysis, 0, row, true) : of_range(analysis, range.host_ns, row, Mean);
}

Measured range_launches(const Analysis& analysis, size_t row) {
  if (!analysis.summary.totals.kernel_launches) return lacking(kNoKernels);
  if (!analysis.timeline->ranges.has_work) return lacking(kNoCalls);
  return of_range(analysis, analysis.timeline->ranges.rows[RangeId(row)].total.kernel_launches, row, false);
}

constexpr Quantity kQuantities[] = {
    {Subject::run, "kernel_time", Unit::ns, Doubt::run_totals,
     [](const Analysis& a, size_t) {
       return kernel_time(a, a.summary.kernels, "some or all kernels have no duration");
     }},
    {Subject::run, "launches", Unit::number, Doubt::run_totals,
     [](const Analysis& a, size_t) { return known(a.summary.totals.kernel_launches, kNoKernels); }},
    {Subject::run, "gpu_span", Unit::ns, Doubt::run_totals,
     [](const Analysis& a, size_t) { return elapsed(a, a.summary.totals.gpu_span_ns); }},
    {Subject::run, "gpu_busy", Unit::ns, Doubt::run_totals,
     [](const Analysis& a, size_t) { return elapsed(a, a.summary.totals.gpu_busy_ns); }},
    {Subject::run, "idle_percent", Unit::percent, Doubt::run_totals, idle_percent},
    {Subject::run, "step_time", Unit::ns, Doubt::step_time, step_time},
    {Subject::run, "peak_memory", Unit::bytes, Doubt::peak_memory, peak_memory},
    {Subject::kernel, "total_time", Unit::ns, Doubt::kernel_totals,
     [](const Analysis& a, size_t row) { return kernel_time(a, kernel(a, row), kNoDurations); }},
    {Subject::kernel, "mean_time", Unit::ns, Doubt::kernel_statistics, kernel_statistic<&DurationStats::mean_ns>},
    {Subject::kernel, "median_time", Unit::ns, Doubt::kernel_statistics, kernel_statistic<&DurationStats::median_ns>},
    {Subject::kernel, "p95_time", Unit::ns, Doubt::kernel_statistics, kernel_statistic<&DurationStats::p95_ns>},
    {Subject::kernel, "launches", Unit::number, Doubt::kernel_totals,
     [](const Analysis& a, size_t row) { return known(std::optional(kernel(a, row).launches), ""); }},
    {Subject::kernel, "registers", Unit::number, 0, shape_field<&KernelSite::registers>},
    {Subject::kernel, "local_memory", Unit::bytes, 0, shape_field<&KernelSite::local_bytes>},
    {Subject::kernel, "shared_memory", Unit::bytes, 0, shared_memory},
    {Subject::kernel, "occupancy_percent", Unit::percent, 0, occupancy_percent},
    {Subject::range, "gpu_time", Unit::ns, Doubt::range_work, range_gpu_time<false>},
    {Subject::range, "mean_gpu_time", Unit::ns, Doubt::range_work, range_gpu_time<true>},
    {Subject::range, "host_time", Unit::ns, Doubt::range_host_time, range_host_time<false>},
    {Subject::range, "mean_host_time", Unit::ns, Doubt::range_host_time, range_host_time<true>},
    {Subject::range, "launches", Unit::number, Doubt::range_work, range_launches},
};

}  // namespace

void Measured::add(double value) {
  low = std::min(low.value_or(value), value);
  high = std::max(high.value_or(value), value);
}

std::span<const Quantity> quantities() { return kQuantities; }

Measured measure_metric(const Analysis& analysis, size_t kernel, std::string_view metric) {
  const KernelDetails& details = analysis.details[kernel];
  if (!details.counters) return lacking("it has no counters; capture with --set full");
  if (details.profiled_fraction < 0.5) return lacking("most of its time is in launch shapes that have no counters");
  Measured measured = lacking("that metric was not collected");
  for (const ShapeDetails& shape : details.shapes) {
    if (!shape.counters) continue;
    const MetricReading* reading = shape.counters->find(metric);
    if (!reading || !reading->value) {
      const std::string& reason = reading ? reading->absent_reason : shape.counters->absent_reason;
      return lacking(reason.empty() ? measured.lack : reason);
    }
    measured.add(*reading->value);
  }
  return measured;
}

std::string doubt_about(const Analysis& analysis, unsigned figures, Subject subject, size_t row) {
  const Summary& summary = analysis.summary;
  // A sum is too low when events are missing, and would pass for that reason.
  if (!summary.whole && (figures & ~unsigned{Doubt::kernel_statistics}) != 0) {
    return summary.integrity == Integrity::complete ? "events were lost"
                                                    : "the report is " + std::string(to_string(summary.integrity));
  }
  const auto names = [&](const Doubt& doubt) {
    if (subject != Subject::range)
      return subject == Subject::kernel && doubt.kernels.contains(kernel(analysis, row).name);
    const RangeTable& ranges = analysis.timeline->ranges;
    return doubt.range_labels.contains(ranges.rows[RangeId(row)].label()) ||
           doubt.range_paths.contains(ranges.path(RangeId(row)));
  };
  for (const Doubt& doubt : summary.doubts) {
    if ((doubt.figures & figures) != 0 || ((doubt.named_figures & figures) != 0 && names(doubt))) return doubt.reason;
  }
  return "";
}

}  // namespace kerf
