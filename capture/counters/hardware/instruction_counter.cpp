#include "capture/counters/hardware/instruction_counter.h"

#include <cupti_sass_metrics.h>

#include <algorithm>
#include <vector>

#include "capture/counters/plan/parameters.h"
#include "format/model/profile.h"
#include "support/error.h"

namespace kerf::capture {

// A device is configured once for the life of the process: CUPTI refuses a second configuration, even after an unset.
const InstructionCounter::Metrics& InstructionCounter::configure(const Cupti& cupti, uint32_t device,
                                                                 const std::string& chip) {
  static auto& configured = *new std::map<uint32_t, Metrics>;
  if (const auto found = configured.find(device); found != configured.end()) return found->second;

  namespace metric = instruction_metric;
  Metrics metrics;
  std::vector<CUpti_SassMetrics_Config> configs;
  for (const std::string_view name : {metric::kExecuted, metric::kThreadsExecuted, metric::kThreadsPredicatedOn,
                                      metric::kGlobalSectors, metric::kGlobalSectorsIdeal, metric::kLocalSectors,
                                      metric::kSharedWavefronts, metric::kSharedWavefrontsIdeal}) {
    const std::string terminated(name);
    KERF_PARAMETERS(CUpti_SassMetrics_GetProperties_Params, properties);
    properties.pChipName = chip.c_str();
    properties.pMetricName = terminated.c_str();
    if (KERF_CUPTI(cupti, cuptiSassMetricsGetProperties, &properties) != CUPTI_SUCCESS) continue;
    const char* description = properties.metric.pMetricDescription;
    metrics[properties.metric.metricId] = {terminated, description != nullptr ? description : ""};
    configs.push_back({properties.metric.metricId, CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU});
  }
  if (configs.empty()) throw Error("CUPTI has no instruction counts for " + chip);
  KERF_PARAMETERS(CUpti_SassMetricsSetConfig_Params, set);
  set.numOfMetricConfig = configs.size();
  set.pConfigs = configs.data();
  set.deviceIndex = device;
  KERF_COUNTERS(cupti, cuptiSassMetricsSetConfig, set);
  return configured[device] = std::move(metrics);
}

InstructionCounter::InstructionCounter(const Cupti& cupti, CUcontext context, uint32_t device, const std::string& chip)
    : cupti_(cupti), context_(context), metrics_(configure(cupti, device, chip)) {
  KERF_PARAMETERS(CUpti_SassMetricsEnable_Params, enable);
  enable.ctx = context_;
  enable.enableLazyPatching = 1;
  KERF_COUNTERS(cupti_, cuptiSassMetricsEnable, enable);
}

InstructionCounter::~InstructionCounter() {
  KERF_PARAMETERS(CUpti_SassMetricsDisable_Params, disable);
  disable.ctx = context_;
  KERF_CUPTI(cupti_, cuptiSassMetricsDisable, &disable);
}

void InstructionCounter::stop(CodeCounts& counts) {
  KERF_PARAMETERS(CUpti_SassMetricsGetDataProperties_Params, size);
  size.ctx = context_;
  KERF_COUNTERS(cupti_, cuptiSassMetricsGetDataProperties, size);
  std::vector<CUpti_SassMetrics_Data> records(size.numOfPatchedInstructionRecords);
  std::vector<CUpti_SassMetrics_InstanceValue> values(records.size() * size.numOfInstances);
  for (size_t i = 0; i < records.size(); ++i) {
    records[i].structSize = sizeof(CUpti_SassMetrics_Data);
    records[i].pInstanceValues = values.data() + i * size.numOfInstances;
  }
  KERF_PARAMETERS(CUpti_SassMetricsFlushData_Params, flush);
  flush.ctx = context_;
  flush.numOfPatchedInstructionRecords = records.size();
  flush.numOfInstances = size.numOfInstances;
  flush.pMetricsData = records.data();
  if (!records.empty()) KERF_COUNTERS(cupti_, cuptiSassMetricsFlushData, flush);
  // Every kernel executes something.
  if (std::ranges::all_of(values, [](const auto& value) { return value.value == 0; })) {
    throw Error("CUPTI counted no instructions");
  }
  for (const CUpti_SassMetrics_Data& record : records) {
    for (size_t i = 0; i < size.numOfInstances && record.functionName != nullptr; ++i) {
      const auto [id, value] = record.pInstanceValues[i];
      const auto metric = metrics_.find(id);
      if (value == 0 || metric == metrics_.end()) continue;
      counts.functions[{record.cubinCrc, record.functionName}][record.pcOffset][metric->second.first] += value;
    }
  }
  for (const auto& [id, metric] : metrics_) counts.metrics.insert(metric);
}

}  // namespace kerf::capture
