#include "analyze/kernel/derive/readings.h"

#include <algorithm>
#include <map>

#include "analyze/kernel/figures.h"
#include "format/model/report.h"

namespace kerf {
namespace {

bool has(std::string_view name, std::string_view part) { return name.find(part) != std::string_view::npos; }

}  // namespace

const MetricReading* Readings::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(metrics, name, {}, &MetricReading::name);
  return found != metrics.end() && found->name == name ? &*found : nullptr;
}

size_t Readings::value_count() const {
  return std::ranges::count_if(metrics, [](const MetricReading& metric) { return metric.value.has_value(); });
}

Figure Readings::value(std::string_view name) const {
  const MetricReading* found = find(name);
  if ((found == nullptr || !found->value) && has(name, ".sum")) {
    if (name.starts_with("smsp__")) found = find(std::string("sm").append(name.substr(4)));
    if (name.starts_with("sm__")) found = find(std::string("smsp").append(name.substr(2)));
  }
  return found != nullptr && found->value >= 0.0 ? found->value : std::nullopt;
}

Figure Readings::first(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    if (const Figure found = value(name)) return found;
  }
  return std::nullopt;
}

Figure Readings::fraction(std::string_view name) const { return fraction_of(value(name), 100); }

Figure Readings::sm_load(std::string_view unit) const {
  const std::string stem = std::string(unit) + ".avg.pct_of_peak_sustained_";
  if (const Figure elapsed = fraction(stem + "elapsed")) return elapsed;
  return times(fraction(stem + "active"),
               fraction_of(value("sm__cycles_active.avg"),
                           first({"sm__cycles_elapsed.avg", "sm__cycles_elapsed.max", "gpc__cycles_elapsed.max"})));
}

Readings read_profile(const Report& report, const KernelProfile& profile) {
  Readings readings;
  const auto add = [&](MetricId id) -> MetricReading& {
    const Metric& metric = report.metrics[id];
    // CUPTI gives these the unit of their denominator, but they count cycles for each instruction.
    const bool stall = metric.name.starts_with("smsp__average_warps_issue_stalled_") && metric.name.ends_with(".ratio");
    return readings.metrics.emplace_back(MetricReading{metric.name, stall ? "cycle" : metric.unit, metric.description});
  };
  for (const MetricValue& value : profile.values) {
    MetricReading& added = add(value.metric);
    added.value = value.value;
    added.collection = value.collection;
  }
  for (const MissingValue& missing : profile.missing) {
    std::string& reason = missing.metric.valid() ? add(missing.metric).absent_reason : readings.absent_reason;
    reason = missing.reason.empty() ? "no reason was recorded" : report.strings[missing.reason];
  }
  std::ranges::stable_sort(readings.metrics, {}, &MetricReading::name);
  const auto repeated = std::ranges::unique(readings.metrics, {}, &MetricReading::name);
  readings.metrics.erase(repeated.begin(), repeated.end());
  return readings;
}

Readings combine_readings(std::span<const Readings> parts) {
  if (parts.size() == 1) return parts[0];
  Readings combined;
  std::map<std::string_view, std::pair<MetricReading, double>> sums;  // with the number of values
  for (const Readings& part : parts) {
    if (combined.absent_reason.empty()) combined.absent_reason = part.absent_reason;
    for (const MetricReading& metric : part.metrics) {
      auto& [sum, count] = sums[metric.name];
      if (count == 0) {
        sum = metric;
      } else if (metric.value) {
        sum.value = plus(sum.value, metric.value);
      }
      count += metric.value ? 1 : 0;
    }
  }
  for (const auto& [name, sum] : sums)
    combined.metrics.emplace_back(sum.first).value = ratio(sum.first.value, sum.second);
  return combined;
}

}  // namespace kerf
