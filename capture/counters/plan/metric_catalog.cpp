#include "capture/counters/plan/metric_catalog.h"

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "capture/counters/plan/parameters.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

// CUPTI qualifies units by where they are counted, as in "gpc_cycle/second" and "l2_sector".
std::string plain_unit(std::string_view unit) {
  if (const size_t slash = unit.find('/'); slash != std::string_view::npos) {
    return plain_unit(unit.substr(0, slash)) + "/" + plain_unit(unit.substr(slash + 1));
  }
  unit = unit.substr(unit.rfind('_') + 1);
  return unit == "percent" ? "%" : unit == "nanosecond" ? "ns" : unit == "second" ? "s" : std::string(unit);
}

// CUPTI 13.1 gives the unit of the counter, whatever the suffix makes of it.
std::string unit_of(std::string_view name, const std::string& unit) {
  if (name.find(".pct") != std::string_view::npos) return "%";
  if (unit.find('/') != std::string::npos) return unit;
  if (name.ends_with(".per_second")) return unit + "/s";
  return name.find(".per_cycle") != std::string_view::npos || name.ends_with(".peak_sustained") ? unit + "/cycle"
                                                                                                : unit;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, replaced}));
    }
  }
  return row.back();
}

}  // namespace

std::vector<const char*> name_pointers(const std::vector<std::string>& names) {
  std::vector<const char*> pointers(names.size());
  std::ranges::transform(names, pointers.begin(), &std::string::c_str);
  return pointers;
}

std::vector<std::string> nearest_names(std::string_view name, std::span<const std::string> candidates, size_t count) {
  constexpr size_t kLongestCompared = 200;
  std::vector<std::pair<size_t, std::string>> ranked;
  ranked.reserve(candidates.size());
  for (const std::string& candidate : candidates) {
    ranked.emplace_back(edit_distance(name.substr(0, kLongestCompared), candidate), candidate);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> nearest(std::min(count, ranked.size()));
  for (size_t i = 0; i < nearest.size(); ++i) nearest[i] = ranked[i].second;
  return nearest;
}

std::vector<std::string> supported_chips(const Cupti& cupti) {
  KERF_PARAMETERS(CUpti_Profiler_Host_GetSupportedChips_Params, list);
  KERF_COUNTERS(cupti, cuptiProfilerHostGetSupportedChips, list);
  return {list.ppChipNames, list.ppChipNames + list.numChips};
}

void initialize_profiler_early(const Cupti& cupti) {
  KERF_PARAMETERS(CUpti_Profiler_Initialize_Params, initialize);
  KERF_CUPTI(cupti, cuptiProfilerInitialize, &initialize);
}

std::string profiled_chip(const Cupti& cupti, uint32_t device) {
  KERF_PARAMETERS(CUpti_Profiler_Initialize_Params, initialize);
  KERF_COUNTERS(cupti, cuptiProfilerInitialize, initialize);
  KERF_PARAMETERS(CUpti_Profiler_DeviceSupported_Params, support);
  support.cuDevice = static_cast<CUdevice>(device);
  if (KERF_CUPTI(cupti, cuptiProfilerDeviceSupported, &support) == CUPTI_SUCCESS &&
      support.isSupported == CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED) {
    throw Error(support.architecture == CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED
                    ? "CUPTI " + cupti.release() + " has no counters for this GPU, which it can only trace"
                    : "this GPU gives no counters as it is set up: SLI, a virtual GPU and confidential computing each "
                      "rule them out");
  }
  KERF_PARAMETERS(CUpti_Device_GetChipName_Params, name);
  name.deviceIndex = device;
  KERF_COUNTERS(cupti, cuptiDeviceGetChipName, name);
  return name.pChipName;
}

MetricCatalog::MetricCatalog(const Cupti& cupti, const std::string& chip, Use use) : cupti_(cupti) {
  KERF_PARAMETERS(CUpti_Profiler_Host_Initialize_Params, open);
  open.profilerType = use == Use::kernels ? CUPTI_PROFILER_TYPE_RANGE_PROFILER : CUPTI_PROFILER_TYPE_PM_SAMPLING;
  open.pChipName = chip.c_str();
  KERF_COUNTERS(cupti_, cuptiProfilerHostInitialize, open);
  host_ = open.pHostObject;
}

MetricCatalog::~MetricCatalog() {
  KERF_PARAMETERS(CUpti_Profiler_Host_Deinitialize_Params, close);
  close.pHostObject = host_;
  KERF_CUPTI(cupti_, cuptiProfilerHostDeinitialize, &close);
}

std::vector<std::string> MetricCatalog::base_names() const {
  std::vector<std::string> names;
  for (const auto type : {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
    KERF_PARAMETERS(CUpti_Profiler_Host_GetBaseMetrics_Params, list);
    list.pHostObject = host_;
    list.metricType = type;
    KERF_COUNTERS(cupti_, cuptiProfilerHostGetBaseMetrics, list);
    names.insert(names.end(), list.ppMetricNames, list.ppMetricNames + list.numMetrics);
  }
  std::ranges::sort(names);
  return names;
}

// CUPTI 12 answers only for a name with a suffix.
std::vector<std::string> MetricCatalog::suffixes(const std::string& base_name) const {
  for (const char* suffix : kUsualSuffixes) {
    const std::string name = base_name + suffix;
    KERF_PARAMETERS(CUpti_Profiler_Host_GetMetricProperties_Params, properties);
    properties.pHostObject = host_;
    properties.pMetricName = name.c_str();
    if (KERF_CUPTI(cupti_, cuptiProfilerHostGetMetricProperties, &properties) != CUPTI_SUCCESS) continue;
    KERF_PARAMETERS(CUpti_Profiler_Host_GetSubMetrics_Params, list);
    list.pHostObject = host_;
    list.metricType = properties.metricType;
    list.pMetricName = name.c_str();
    if (KERF_CUPTI(cupti_, cuptiProfilerHostGetSubMetrics, &list) == CUPTI_SUCCESS)
      return {list.ppSubMetrics, list.ppSubMetrics + list.numOfSubmetrics};
  }
  return {};
}

bool MetricCatalog::has(const std::string& name) const {
  const size_t dot = name.find('.');
  if (dot == std::string::npos) return false;
  const std::vector<std::string> known = suffixes(name.substr(0, dot));
  return std::ranges::find(known, name.substr(dot)) != known.end();
}

Metric MetricCatalog::describe(const std::string& name) const {
  KERF_PARAMETERS(CUpti_Profiler_Host_GetMetricProperties_Params, properties);
  properties.pHostObject = host_;
  properties.pMetricName = name.c_str();
  if (KERF_CUPTI(cupti_, cuptiProfilerHostGetMetricProperties, &properties) != CUPTI_SUCCESS) return {name};
  return {name, unit_of(name, plain_unit(text_of(properties.pDimUnit))), text_of(properties.pDescription)};
}

void MetricCatalog::add_passes(const std::vector<std::string>& names) {
  std::vector<const char*> pointers = name_pointers(names);
  KERF_PARAMETERS(CUpti_Profiler_Host_ConfigAddMetrics_Params, add);
  add.pHostObject = host_;
  add.ppMetricNames = pointers.data();
  add.numMetrics = pointers.size();
  KERF_COUNTERS(cupti_, cuptiProfilerHostConfigAddMetrics, add);
}

MetricCatalog::Schedule MetricCatalog::schedule(const std::vector<std::string>& names,
                                                const std::vector<std::string>& opening) {
  if (names.empty()) return {};
  for (const std::string& name : opening) add_passes({name});
  add_passes(names);

  KERF_PARAMETERS(CUpti_Profiler_Host_GetConfigImageSize_Params, size);
  size.pHostObject = host_;
  KERF_COUNTERS(cupti_, cuptiProfilerHostGetConfigImageSize, size);
  std::vector<uint8_t> config(size.configImageSize);
  KERF_PARAMETERS(CUpti_Profiler_Host_GetConfigImage_Params, get);
  get.pHostObject = host_;
  get.configImageSize = config.size();
  get.pConfigImage = config.data();
  KERF_COUNTERS(cupti_, cuptiProfilerHostGetConfigImage, get);

  KERF_PARAMETERS(CUpti_Profiler_Host_GetNumOfPasses_Params, count);
  count.configImageSize = config.size();
  count.pConfigImage = config.data();
  KERF_COUNTERS(cupti_, cuptiProfilerHostGetNumOfPasses, count);
  return {std::move(config), static_cast<uint32_t>(count.numOfPasses)};
}

std::vector<double> MetricCatalog::evaluate(const CounterImage& image, size_t index,
                                            const std::vector<std::string>& names) const {
  std::vector<const char*> pointers = name_pointers(names);
  std::vector<double> values(names.size());
  KERF_PARAMETERS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, evaluate);
  evaluate.pHostObject = host_;
  evaluate.pCounterDataImage = image.data();
  evaluate.counterDataImageSize = image.size();
  evaluate.rangeIndex = index;
  evaluate.ppMetricNames = pointers.data();
  evaluate.numMetrics = pointers.size();
  evaluate.pMetricValues = values.data();
  KERF_COUNTERS(cupti_, cuptiProfilerHostEvaluateToGpuValues, evaluate);
  return values;
}

}  // namespace kerf::capture
