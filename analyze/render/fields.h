// The flat fields of each kind of row, written once for JSON and CSV. `out` has field(name, value), where an empty
// optional is unknown.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "analyze/batch/batch.h"

namespace kerf {

inline std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

template <class T>
std::optional<uint32_t> index_of(Id<T> id) {
  return id.valid() ? std::optional(id.index) : std::nullopt;
}

template <class T>
std::optional<T> only_if(bool known, T value) {
  return known ? std::optional(value) : std::nullopt;
}

// What `get` gives for something that may be absent.
template <class Maybe, class Get>
auto part_of(const Maybe& maybe, const Get& get) {
  using Value = std::decay_t<decltype(std::invoke(get, *maybe))>;
  return maybe ? std::optional<Value>(std::invoke(get, *maybe)) : std::optional<Value>();
}

template <class Out>
void write_fields(Out& out, const std::optional<DurationStats>& stats) {
  out.field("mean_ns", part_of(stats, [](const DurationStats& s) {
              return (s.total_ns + static_cast<int64_t>(s.count / 2)) / static_cast<int64_t>(s.count);
            }));
  out.field("median_ns", part_of(stats, &DurationStats::median_ns));
  out.field("p95_ns", part_of(stats, &DurationStats::p95_ns));
  out.field("min_ns", part_of(stats, &DurationStats::min_ns));
  out.field("max_ns", part_of(stats, &DurationStats::max_ns));
}

template <class Out>
void write_fields(Out& out, const Totals& totals) {
  out.field("kernel_launches", totals.kernel_launches);
  out.field("kernel_time_ns", totals.kernel_time_ns);
  out.field("gpu_span_ns", totals.gpu_span_ns);
  out.field("gpu_busy_ns", totals.gpu_busy_ns);
}

template <class Out>
void write_times(Out& out, const LaunchTimes& times) {
  out.field("launches", times.launches);
  out.field("total_ns", times.durations ? std::optional(times.total_ns) : std::nullopt);
  write_fields(out, times.durations);
  out.field("disturbed_launches", times.disturbed);
  out.field("untimed_launches", times.untimed);
  out.field("unfinished_launches", times.unfinished);
}

template <class Out>
void write_fields(Out& out, const KernelSummary& kernel) {
  out.field("name", kernel.name);
  write_times(out, kernel);
  out.field("share", kernel.durations ? Figure(kernel.share) : std::nullopt);
}

// `details` may be null.
template <class Out>
void write_resources(Out& out, const LaunchShape& shape, const ShapeDetails* details) {
  const std::optional<Occupancy> occupancy = details ? details->occupancy : std::nullopt;
  out.field("registers", shape.registers.optional());
  out.field("static_shared_bytes", shape.static_shared_bytes.optional());
  out.field("dynamic_shared_bytes", shape.dynamic_shared_bytes.optional());
  out.field("local_bytes", shape.local_bytes.optional());
  out.field("theoretical_occupancy", part_of(occupancy, &Occupancy::fraction));
  out.field("occupancy_limiter", part_of(occupancy, [](const Occupancy& o) { return to_string(o.limiter); }));
  out.field("waves", details ? details->waves : std::nullopt);
}

// The two lists have the same shapes, and nearly always the same order.
inline const ShapeDetails* details_of(const LaunchShape& shape, size_t position, const KernelDetails& kernel) {
  for (size_t i = 0; i < kernel.shapes.size(); ++i) {
    const ShapeDetails& details = kernel.shapes[(position + i) % kernel.shapes.size()];
    const KernelSite& site = details.site;
    if (details.device == shape.device && site.grid == shape.grid && site.block == shape.block &&
        site.cluster == shape.cluster && site.registers == shape.registers &&
        site.static_shared_bytes == shape.static_shared_bytes &&
        site.dynamic_shared_bytes == shape.dynamic_shared_bytes) {
      return &details;
    }
  }
  return nullptr;
}

template <class Out>
void write_fields(Out& out, const Finding& finding, int64_t origin_ns) {
  out.field("rule", finding.rule);
  out.field("severity", to_string(finding.severity));
  out.field("kernel", unless_empty(finding.kernel));
  out.field("range", unless_empty(finding.range));
  out.field("range_path", unless_empty(finding.range_path));
  out.field("device", index_of(finding.device));
  out.field("start_ns", part_of(finding.when, [&](TimeSpan span) { return span.start_ns - origin_ns; }));
  out.field("duration_ns", part_of(finding.when, &TimeSpan::duration_ns));
  out.field("estimated_saving_ns", finding.estimated_saving_ns);
  out.field("message", finding.message);
  out.field("remedy", unless_empty(finding.remedy));
}

template <class Out>
void write_fields(Out& out, const CopySummary& copies) {
  const auto unless_memset = [&](auto value) { return unless_empty(copies.memset ? "" : to_string(value)); };
  out.field("kind", copies.memset ? "memset" : "copy");
  out.field("direction", unless_memset(copies.direction));
  out.field("source_memory", unless_memset(copies.source));
  out.field("destination_memory", unless_memset(copies.destination));
  out.field("count", copies.count);
  out.field("total_ns", copies.total_ns);
  out.field("bytes", copies.bytes);
  out.field("bytes_per_s", copies.bytes_per_s);
}

template <class Out>
void write_fields(Out& out, const CallSummary& call) {
  out.field("name", call.name);
  out.field("count", call.durations.count);
  out.field("total_ns", call.durations.total_ns);
  write_fields(out, std::optional(call.durations));
}

template <class Out>
void write_fields(Out& out, const WorkTotals& work, bool known = true) {
  out.field("kernel_launches", only_if(known, work.kernel_launches));
  out.field("kernel_time_ns", only_if(known, work.kernel_ns));
  out.field("copies", only_if(known, work.copies));
  out.field("copy_time_ns", only_if(known, work.copy_ns));
}

template <class Out>
void write_fields(Out& out, const RangeSummary& range, const RangeTable& ranges) {
  out.field("name", range.name);
  out.field("path", ranges.path(ranges.rows.id_of(range)));
  out.field("depth", range.depth);
  out.field("instances", range.instances);
  out.field("unclosed", range.unclosed);
  out.field("host_ns", range.instances > 0 ? std::optional(range.host_ns) : std::nullopt);
  write_fields(out, range.total, ranges.has_work);
  out.field("self_gpu_time_ns", only_if(ranges.has_work, range.self.gpu_ns()));
}

template <class Out>
void write_fields(Out& out, const OperatorSummary& op) {
  out.field("name", op.name);
  out.field("instances", op.instances);
  write_fields(out, op.self);
}

template <class Out>
void write_fields(Out& out, const Step& step, int64_t origin_ns) {
  out.field("start_ns", step.window.start_ns - origin_ns);
  out.field("duration_ns", step.window.duration_ns());
  out.field("host_ns", step.host.duration_ns());
  write_fields(out, step.work);
  out.field("warm_up", step.warm_up);
  out.field("outlier", step.outlier);
  out.field("disturbed", step.disturbed);
}

template <class Out>
void write_fields(Out& out, const TimeSplit& split, const Analysis& analysis) {
  const RecordingId process = analysis.summary.devices[split.device].recording;
  out.field("device", index_of(split.device));
  out.field("rank", process.valid() ? analysis.summary.recordings[process].rank.optional() : std::nullopt);
  out.field("start_ns", split.span.start_ns - analysis.scope.origin_ns);
  out.field("span_ns", split.span_ns());
  out.field("busy_ns", split.busy_ns);
  out.field("idle_ns", analysis.scope.all_work() ? std::optional(split.idle_ns()) : std::nullopt);
  out.field("compute_ns", split.compute_ns);
  out.field("communication_ns", split.communication_ns);
  out.field("exposed_communication_ns", split.exposed_communication_ns);
  out.field("communication_overlap", split.communication_overlap());
  out.field("copy_ns", only_if(!analysis.scope.some_kernels_only(), split.copy_ns));
  out.field("exposed_copy_ns", only_if(!analysis.scope.some_kernels_only(), split.exposed_copy_ns));
}

template <class Out>
void write_fields(Out& out, const CheckResult& check) {
  static constexpr const char* kKinds[] = {"max", "min", "no_finding"};
  const Budget& budget = check.budget;
  out.field("name", unless_empty(budget.name));
  out.field("line", budget.line);
  out.field("passed", check.passed());
  out.field("status", to_string(check.status));
  out.field("subject", unless_empty(check.subject));
  out.field("kind", kKinds[budget.kind]);
  out.field("quantity", budget.quantity);
  out.field("limit", budget.kind == Budget::no_finding ? std::nullopt : Figure(budget.limit));
  out.field("value", check.value);
  out.field("message", check.message);
}

}  // namespace kerf
