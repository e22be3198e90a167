#include "capture/counters/sampling/sampler.h"

#include <cupti_pmsampling.h>

#include <utility>

#include "capture/counters/plan/parameters.h"
#include "capture/system/host.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

// CUPTI before 12.8 can sample another GPU than the one that it is asked for.
void check_numbering(const Cupti& cupti) {
  int devices = 0;
  KERF_DRIVER(cuDeviceGetCount, &devices);
  if (cupti.api_version() < kCupti12_8 && (devices > 1 || system::variable("CUDA_VISIBLE_DEVICES"))) {
    throw Error("CUPTI " + cupti.release() +
                " can sample the wrong one of several GPUs: name 12.8 or later with --cupti");
  }
}

}  // namespace

Sampler::Sampler(const Cupti& cupti, uint32_t device, const std::vector<Gauge>& wanted, Room room)
    : cupti_(cupti), device_(device), lock_(device), room_(room) {
  check_numbering(cupti);
  if (const std::string refusal = lock_.acquire(0); !refusal.empty()) throw Error(refusal);
  const std::string chip = profiled_chip(cupti, device);
  chosen_ = choose_gauges(cupti, chip, wanted);
  catalog_ = std::make_unique<MetricCatalog>(cupti, chip, MetricCatalog::Use::sampling);
  schedule_ = catalog_->schedule(chosen_.metrics);
}

Sampler::~Sampler() { disable(); }

void Sampler::enable() {
  KERF_PARAMETERS(CUpti_PmSampling_Enable_Params, enable);
  enable.deviceIndex = device_;
  KERF_COUNTERS(cupti_, cuptiPmSamplingEnable, enable);
  object_ = enable.pPmSamplingObject;
}

void Sampler::disable() {
  if (object_ == nullptr) return;
  KERF_PARAMETERS(CUpti_PmSampling_Disable_Params, disable);
  disable.pPmSamplingObject = std::exchange(object_, nullptr);
  KERF_CUPTI(cupti_, cuptiPmSamplingDisable, &disable);
}

void Sampler::configure() {
  KERF_PARAMETERS(CUpti_PmSampling_SetConfig_Params, configure);
  configure.pPmSamplingObject = object_;
  configure.configSize = schedule_.config.size();
  configure.pConfig = schedule_.config.data();
  configure.hardwareBufferSize = room_.hardware_bytes;
  configure.samplingInterval = static_cast<uint64_t>(interval_ns_);
  configure.triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL;
  if (KERF_CUPTI(cupti_, cuptiPmSamplingSetConfig, &configure) != CUPTI_SUCCESS) {
    // Turing and GA100 count only cycles, of about a nanosecond. Each sample has its own time either way.
    configure.triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL;
    KERF_COUNTERS(cupti_, cuptiPmSamplingSetConfig, configure);
  }
  std::vector<const char*> pointers = name_pointers(chosen_.metrics);
  KERF_PARAMETERS(CUpti_PmSampling_GetCounterDataSize_Params, size);
  size.pPmSamplingObject = object_;
  size.pMetricNames = pointers.data();
  size.numMetrics = pointers.size();
  size.maxSamples = room_.samples;
  KERF_COUNTERS(cupti_, cuptiPmSamplingGetCounterDataSize, size);
  image_.resize(size.counterDataSize);
}

void Sampler::start(int64_t interval_ns) {
  // CUPTI refuses to start after an overflow or a second configuration, until sampling is enabled anew.
  if (std::exchange(interval_ns_, interval_ns) != interval_ns) {
    disable();
    enable();
    configure();
  }
  KERF_PARAMETERS(CUpti_PmSampling_Start_Params, start);
  start.pPmSamplingObject = object_;
  KERF_COUNTERS(cupti_, cuptiPmSamplingStart, start);
}

void Sampler::stop() {
  KERF_PARAMETERS(CUpti_PmSampling_Stop_Params, halt);
  halt.pPmSamplingObject = object_;
  KERF_COUNTERS(cupti_, cuptiPmSamplingStop, halt);
}

std::vector<CounterSample> Sampler::read() {
  KERF_PARAMETERS(CUpti_PmSampling_CounterDataImage_Initialize_Params, clear);
  clear.pPmSamplingObject = object_;
  clear.counterDataSize = image_.size();
  clear.pCounterData = image_.data();
  KERF_COUNTERS(cupti_, cuptiPmSamplingCounterDataImageInitialize, clear);
  KERF_PARAMETERS(CUpti_PmSampling_DecodeData_Params, decode);
  decode.pPmSamplingObject = object_;
  decode.pCounterDataImage = image_.data();
  decode.counterDataImageSize = image_.size();
  const CUptiResult decoded = KERF_CUPTI(cupti_, cuptiPmSamplingDecodeData, &decode);
  if (decoded == CUPTI_ERROR_OUT_OF_MEMORY) {  // the hardware's buffer overflowed
    interval_ns_ = 0;
  } else {
    check_counters(cupti_, decoded, "cuptiPmSamplingDecodeData");
  }
  KERF_PARAMETERS(CUpti_PmSampling_GetCounterDataInfo_Params, info);
  info.pCounterDataImage = image_.data();
  info.counterDataImageSize = image_.size();
  KERF_COUNTERS(cupti_, cuptiPmSamplingGetCounterDataInfo, info);

  std::vector<CounterSample> samples;
  for (size_t i = 0; i < info.numCompletedSamples; ++i) {
    KERF_PARAMETERS(CUpti_PmSampling_CounterData_GetSampleInfo_Params, when);
    when.pPmSamplingObject = object_;
    when.pCounterDataImage = image_.data();
    when.counterDataImageSize = image_.size();
    when.sampleIndex = i;
    KERF_COUNTERS(cupti_, cuptiPmSamplingCounterDataGetSampleInfo, when);
    samples.push_back({static_cast<int64_t>(when.startTimestamp), static_cast<int64_t>(when.endTimestamp),
                       catalog_->evaluate(image_, i, chosen_.metrics)});
  }
  return samples;
}

}  // namespace kerf::capture
