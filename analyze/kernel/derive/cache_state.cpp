#include "analyze/kernel/derive/cache_state.h"

#include <algorithm>

#include "analyze/kernel/figures.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Durations disagree beyond this factor and this time. Counting adds a few microseconds to a kernel, and takes none
// off.
constexpr double kSlowerInProgram = 1.15;
constexpr double kSlowerInProgramNs = 1000;
constexpr double kFasterInProgram = 1.5;
constexpr double kFasterInProgramNs = 5000;
// A kernel that missed L2 with this share of its reads did not find them there.
constexpr double kMostlyMissed = 0.8;
// With cold caches, DRAM at this share of its peak could be a short kernel's bound.
constexpr double kPossibleBound = 0.45;
// L2's peak is up to this many times DRAM's.
constexpr double kL2OverDram = 2;

bool depends_on_caches(std::string_view metric) {
  if (metric.ends_with(".peak_sustained") || metric.starts_with("dram__cycles")) return false;
  return metric.starts_with("dram__") || metric.starts_with("gpu__dram_") ||
         (metric.starts_with("lts__t_") && (metric.find("_hit") != metric.npos || metric.find("_miss") != metric.npos));
}

}  // namespace

CacheDoubt doubt_cache_state(const KernelCounters& counters, Figure natural_ns, const Device& device) {
  const MetricReading* duration = counters.find("gpu__time_duration.sum");
  if (duration == nullptr || !duration->value || duration->collection == Collection::imported) return {};
  const double counted_ns = *duration->value;
  const Figure peak = counters.roofline.dram_bytes_per_s;
  const MemoryTraffic& memory = counters.memory;
  const Figure peak_bytes = times(peak, counted_ns * 1e-9);
  const Figure dram_bytes =
      either(plus(memory.dram.read_bytes, memory.dram.write_bytes), times(counters.speed_of_light.dram, peak_bytes));
  const Figure read_bytes =
      either(memory.l2.read_bytes, times(times(counters.speed_of_light.l2, kL2OverDram), peak_bytes));
  if (!device.l2_bytes || !dram_bytes || *dram_bytes >= *device.l2_bytes) return {};

  constexpr const char* kRemedy = "--set live measures it as the program runs";
  if (natural_ns && (*natural_ns > kSlowerInProgram * counted_ns + kSlowerInProgramNs ||
                     counted_ns > kFasterInProgram * *natural_ns + kFasterInProgramNs)) {
    return {formatted("it took {} while counted and {} in the program, so the caches held other data. {}",
                      format_duration(counted_ns), format_duration(*natural_ns), kRemedy),
            true};
  }
  if (duration->collection != Collection::kernel_replay || !read_bytes ||
      either(memory.dram.read_bytes, dram_bytes) >= kMostlyMissed * *read_bytes) {
    return {};
  }
  const Figure cold_load = ratio(std::min<double>(*read_bytes, *device.l2_bytes), peak_bytes);
  return {formatted("its data fits in L2, where replay leaves it and the program may not. {}", kRemedy),
          counters.bound == Bound::latency && cold_load >= kPossibleBound};
}

void withhold_cache_figures(const CacheDoubt& doubt, Readings& readings) {
  for (MetricReading& metric : readings.metrics) {
    if (!metric.value || !depends_on_caches(metric.name)) continue;
    metric.value.reset();
    metric.absent_reason = doubt.reason;
  }
}

}  // namespace kerf
