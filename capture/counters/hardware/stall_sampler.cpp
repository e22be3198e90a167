#include "capture/counters/hardware/stall_sampler.h"

#include <algorithm>
#include <array>
#include <bit>

#include "capture/counters/plan/parameters.h"
#include "format/model/profile.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

constexpr size_t kBufferInstructions = 2048;

// As a power of two, in cycles. Below 8 the hardware drops most samples; above a millisecond, the period grows with the
// kernel, which keeps to about a million samples.
uint32_t sampling_period(int64_t duration_ns) {
  return std::min<uint32_t>(31, 8 + std::bit_width(static_cast<uint64_t>(duration_ns) / 1'000'000));
}

}  // namespace

StallSampler::Buffer::Buffer(size_t reason_count)
    : reasons(kBufferInstructions * reason_count), instructions(kBufferInstructions) {
  for (size_t i = 0; i < instructions.size(); ++i) {
    instructions[i].size = sizeof(CUpti_PCSamplingPCData);
    instructions[i].stallReason = reasons.data() + i * reason_count;
  }
  data.size = sizeof data;
  data.collectNumPcs = instructions.size();
  data.pPcData = instructions.data();
}

StallSampler::StallSampler(const Cupti& cupti, CUcontext context, int64_t duration_ns)
    : cupti_(cupti), context_(context), reason_count_(enable()), buffer_(reason_count_) {
  try {
    start(duration_ns);
  } catch (const Error&) {
    disable();
    throw;
  }
}

size_t StallSampler::enable() {
  CUpti_PCSamplingEnableParams on{CUpti_PCSamplingEnableParamsSize, nullptr, context_};
  KERF_COUNTERS(cupti_, cuptiPCSamplingEnable, on);
  size_t count = 0;
  CUpti_PCSamplingGetNumStallReasonsParams ask{CUpti_PCSamplingGetNumStallReasonsParamsSize, nullptr, context_, &count};
  KERF_CUPTI(cupti_, cuptiPCSamplingGetNumStallReasons, &ask);  // with none, start() fails
  return count;
}

void StallSampler::start(int64_t duration_ns) {
  std::vector<uint32_t> indices(reason_count_);
  std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> names(reason_count_);
  std::vector<char*> pointers(reason_count_);
  std::ranges::transform(names, pointers.begin(), [](auto& name) { return name.data(); });
  CUpti_PCSamplingGetStallReasonsParams list{
      CUpti_PCSamplingGetStallReasonsParamsSize, nullptr, context_, reason_count_, indices.data(), pointers.data()};
  KERF_COUNTERS(cupti_, cuptiPCSamplingGetStallReasons, list);
  for (size_t i = 0; i < reason_count_; ++i) {
    // The rest are totals, and subsets of these.
    const std::string_view name = pointers[i];
    if (name.starts_with(instruction_metric::kStallPrefix) && !name.ends_with("_not_issued"))
      reasons_[indices[i]] = name;
  }

  std::array<CUpti_PCSamplingConfigurationInfo, 5> settings{};
  settings[0].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD;
  settings[0].attributeData.samplingPeriodData.samplingPeriod = sampling_period(duration_ns);
  settings[1].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE;
  settings[1].attributeData.collectionModeData.collectionMode = CUPTI_PC_SAMPLING_COLLECTION_MODE_KERNEL_SERIALIZED;
  settings[2].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL;
  settings[2].attributeData.enableStartStopControlData.enableStartStopControl = 1;
  settings[3].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER;
  settings[3].attributeData.samplingDataBufferData.samplingDataBuffer = &buffer_.data;
  settings[4].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE;
  settings[4].attributeData.hardwareBufferSizeData.hardwareBufferSize = size_t{32} << 20;  // the default is 512 MB
  CUpti_PCSamplingConfigurationInfoParams configure{CUpti_PCSamplingConfigurationInfoParamsSize, nullptr, context_,
                                                    settings.size(), settings.data()};
  KERF_COUNTERS(cupti_, cuptiPCSamplingSetConfigurationAttribute, configure);
  CUpti_PCSamplingStartParams go{CUpti_PCSamplingStartParamsSize, nullptr, context_};
  KERF_COUNTERS(cupti_, cuptiPCSamplingStart, go);
}

void StallSampler::stop(CodeCounts& counts) {
  CUpti_PCSamplingStopParams halt{CUpti_PCSamplingStopParamsSize, nullptr, context_};
  KERF_COUNTERS(cupti_, cuptiPCSamplingStop, halt);
  // What CUPTI put in the configured buffer comes again through this one, followed by the rest.
  Buffer taken(reason_count_);
  CUpti_PCSamplingGetDataParams get{CUpti_PCSamplingGetDataParamsSize, nullptr, context_, &taken.data};
  uint64_t all_samples = 0;
  do {
    KERF_COUNTERS(cupti_, cuptiPCSamplingGetData, get);
    for (size_t i = 0; i < taken.data.totalNumPcs; ++i) {
      const CUpti_PCSamplingPCData& sampled = taken.instructions[i];
      if (sampled.functionName == nullptr) continue;
      auto& function = counts.functions[{static_cast<uint32_t>(sampled.cubinCrc), sampled.functionName}];
      for (size_t k = 0; k < sampled.stallReasonCount; ++k) {
        const auto reason = reasons_.find(sampled.stallReason[k].pcSamplingStallReasonIndex);
        const uint32_t samples = sampled.stallReason[k].samples;
        if (reason == reasons_.end() || samples == 0) continue;
        function[static_cast<uint32_t>(sampled.pcOffset)][reason->second] += samples;
        all_samples += samples;
      }
    }
  } while (taken.data.totalNumPcs > 0);
  if (all_samples == 0)
    throw Error(
        "CUPTI gave no stall samples, as it may for a kernel that starts late without replay: use --replay kernel");
  for (const auto& [index, name] : reasons_) counts.metrics[name] = "";
}

void StallSampler::disable() {
  CUpti_PCSamplingDisableParams off{CUpti_PCSamplingDisableParamsSize, nullptr, context_};
  KERF_CUPTI(cupti_, cuptiPCSamplingDisable, &off);
}

}  // namespace kerf::capture
