#include "analyze/kernel/counters.h"

#include <algorithm>

#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {

std::string format_reading(const MetricReading& reading, bool with_count_unit) {
  if (!reading.value) return kAbsentText;
  const double value = *reading.value;
  const std::string& unit = reading.unit;
  if (unit == "%") return format_percent(value / 100);
  if (unit == "ns") return format_duration(value);
  if (unit == "byte") return format_bytes(value);
  if (unit == "byte/s") return format_bandwidth(value);
  if (unit == "cycle/s") return format_number(value / 1e6) + " MHz";
  if (unit.empty() || !with_count_unit) return format_number(value);
  const bool countable = unit.find('/') == std::string::npos && !unit.ends_with('s');
  return formatted("{} {}{}", format_number(value), unit, countable && value != 1 ? "s" : "");
}

std::string_view to_string(Bound bound) {
  constexpr std::string_view kNames[] = {"unknown", "compute", "memory", "latency"};
  return kNames[static_cast<size_t>(bound)];
}

std::string_view to_string(Arithmetic arithmetic) {
  constexpr std::string_view kNames[] = {"fp64", "fp32", "fp16", "tensor"};
  return kNames[static_cast<size_t>(arithmetic)];
}

std::string_view describe(Arithmetic arithmetic) {
  constexpr std::string_view kNames[] = {"FP64", "FP32", "FP16", "Tensor"};
  return kNames[static_cast<size_t>(arithmetic)];
}

std::string_view to_string(MemorySpace space) {
  constexpr std::string_view kNames[] = {"global", "local", "shared", "surface", "texture"};
  return kNames[static_cast<size_t>(space)];
}

std::string_view to_string(MemoryNode node) {
  constexpr std::string_view kNames[] = {"kernel", "global", "local", "texture", "surface",
                                         "shared", "l1",     "l2",    "dram"};
  return kNames[static_cast<size_t>(node)];
}

std::string_view describe(MemoryNode node) {
  constexpr std::string_view kNames[] = {"Kernel", "Global",         "Local", "Texture", "Surface",
                                         "Shared", "L1 and texture", "L2",    "DRAM"};
  return kNames[static_cast<size_t>(node)];
}

const FirstLevelRow* MemoryTraffic::row(std::string_view id) const {
  const auto found = std::ranges::find(first_level, id, &FirstLevelRow::id);
  return found == first_level.end() ? nullptr : &*found;
}

const MetricReading* KernelCounters::find(std::string_view metric) const {
  const auto found = std::ranges::lower_bound(metrics, metric, {}, &MetricReading::name);
  return found != metrics.end() && found->name == metric ? &*found : nullptr;
}

const Portion* find_portion(const std::vector<Portion>& portions, std::string_view id) {
  const auto found = std::ranges::find(portions, id, &Portion::id);
  return found == portions.end() ? nullptr : &*found;
}

}  // namespace kerf
