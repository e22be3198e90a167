#include "analyze/flops/throughput.h"

#include <algorithm>
#include <map>

#include "analyze/flops/operator_work.h"
#include "analyze/flops/peaks.h"
#include "format/convert/chrome/element_types.h"

namespace kerf {
namespace {

struct Instance {
  int64_t kernel_ns = 0;
  bool fp32_units = false;
  WorkRef first;
};

FlopUnit arithmetic_of(const OperatorWork& work, const Instance& instance) {
  if (work.type == "float") return instance.fp32_units ? FlopUnit::fp32 : FlopUnit::tf32;
  const uint32_t bytes = element_bytes(work.type).value_or(0);
  return bytes == 2 ? FlopUnit::bits16 : bytes == 1 ? FlopUnit::bits8 : FlopUnit::other;
}

// The two innermost modules, since the innermost alone is nearly always Linear or Conv2d.
std::string layer_of(const Report& report, FrameId stack) {
  constexpr std::string_view kForward = ".forward";
  std::string name;
  for (size_t found = 0; stack.valid() && found < 2; stack = report.frames[stack].caller) {
    std::string_view function = report.strings[report.frames[stack].function];
    if (report.frames[stack].kind != FrameKind::module) {
      if (!function.ends_with(kForward)) continue;
      function.remove_suffix(kForward.size());
    }
    name.insert(0, std::string(function) + (found++ > 0 ? "/" : ""));
  }
  return name;
}

struct Measured {
  SpanSet spans;
  double steps = 1;
};

// With --operators, the last step that was described from end to end: that slows the host, but not the kernels.
std::optional<Measured> spans_to_measure(const Steps* kind) {
  Measured measured;
  if (kind == nullptr || std::ranges::none_of(kind->steps, &Step::described)) {
    for (const TimeSpan span : kind != nullptr ? kind->steady_spans : std::vector{kAllTime}) measured.spans.add(span);
    if (kind != nullptr) measured.steps = static_cast<double>(kind->steady_count());
    return measured;
  }
  const std::vector<Step>& steps = kind->steps;
  for (size_t i = steps.size() - 1; i >= 2; --i) {
    if (!steps[i].described || !steps[i - 1].described || !steps[i - 2].described) continue;
    measured.spans.add(steps[i - 1].window);
    return measured;
  }
  return std::nullopt;
}

double mean_step_ns(const Steps& kind) {
  double total_ns = 0;
  for (const TimeSpan span : kind.steady_spans) total_ns += static_cast<double>(span.duration_ns());
  return total_ns / static_cast<double>(kind.steady_count());
}

// By the position of the outermost operator whose work is known.
std::map<uint32_t, Instance> find_instances(const Report& report, const Attribution& attribution,
                                            const KernelTable& kernels, const std::vector<KernelDetails>& details,
                                            const std::vector<std::optional<OperatorWork>>& work, RecordingId process,
                                            const SpanSet& steady) {
  std::map<uint32_t, Instance> instances;
  for (uint32_t i = 0; i < report.kernels.size(); ++i) {
    const Work kernel = work_at(report, {WorkKind::kernel, i});
    if (report.streams[kernel.stream].recording != process || !steady.overlaps({kernel.start_ns, kernel.start_ns + 1}))
      continue;
    Position known;
    for (Position range = attribution.range_of(kernel.ref);
         range && report.ranges.site(*range).kind == RangeKind::operation;
         range = attribution.parent_of_range[*range]) {
      if (work[report.ranges.site_index(*range)]) known = range;
    }
    if (!known) continue;
    Instance& instance = instances.try_emplace(*known, Instance{.first = kernel.ref}).first->second;
    instance.kernel_ns += natural_duration_ns(kernel, kernels) - attribution.early_ns(kernel.ref);
    instance.fp32_units =
        instance.fp32_units || details[kernel_of(kernel, kernels).index].kind.has(KernelTrait::fp32_units);
  }
  return instances;
}

}  // namespace

std::vector<Throughput> measure_throughput(const Report& report, const Attribution& attribution,
                                           const RangeTable& ranges, const KernelTable& kernels,
                                           const std::vector<KernelDetails>& details, RecordingId process,
                                           const Steps* steps) {
  std::vector<std::optional<OperatorWork>> work;
  for (const RangeSite& site : report.ranges.sites) work.push_back(work_of_operator(report, site));
  if (std::ranges::none_of(work, [](const auto& one) { return one.has_value(); })) return {};
  const std::optional<Measured> measured = spans_to_measure(steps);
  if (!measured) return {};
  const auto& [steady, count] = *measured;

  const Device unknown;
  using Level = Throughput::Level;
  std::map<std::tuple<Level, std::string, std::string_view, std::string>, Throughput> rows;
  for (const auto& entry : find_instances(report, attribution, kernels, details, work, process, steady)) {
    const Instance& instance = entry.second;
    const RangeSite& site = report.ranges.site(entry.first);
    const OperatorWork& its = *work[report.ranges.site_index(entry.first)];
    const DeviceId id = report.streams[work_at(report, instance.first).stream].device;
    const Device& device = id.valid() ? report.devices[id] : unknown;
    const std::optional<double> peak = peak_flop_per_s(device, arithmetic_of(its, instance));
    const auto add = [&](Level level, const std::string& name, std::string_view shapes, const std::string& type) {
      Throughput& row =
          rows.try_emplace({level, name, shapes, type}, Throughput{level, name, std::string(shapes), type})
              .first->second;
      row.calls += 1 / count;
      row.time_ns += static_cast<double>(instance.kernel_ns) / count;
      row.flop += its.flop / count;
      row.bytes += its.bytes / count;
      row.least_ns =
          row.least_ns && peak ? std::optional(*row.least_ns + its.flop * 1e9 / *peak / count) : std::nullopt;
      row.peak_bytes_per_s = peak_bytes_per_s(device);
    };
    add(Level::operation, std::string(report.strings[site.name]), report.strings[site.shapes], its.type);
    std::string layer = layer_of(report, report.calls.site(*attribution.call_of(instance.first)).stack);
    if (layer.empty()) layer = ranges.path(ranges.row_at(entry.first));
    if (!layer.empty()) add(Level::layer, layer, "", "");
    if (steps != nullptr) add(Level::step, steps->name, "", "");
  }
  std::vector<Throughput> all;
  for (auto& [key, row] : rows) {
    if (row.level == Level::step) row.time_ns = mean_step_ns(*steps);
    all.push_back(std::move(row));
  }
  std::ranges::stable_sort(all, {}, [](const Throughput& row) { return std::pair(row.level, -row.time_ns); });
  return all;
}

}  // namespace kerf
