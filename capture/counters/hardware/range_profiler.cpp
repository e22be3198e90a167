#include "capture/counters/hardware/range_profiler.h"

#include <cupti_range_profiler.h>

#include "capture/counters/plan/parameters.h"
#include "support/error.h"

namespace kerf::capture {

RangeProfiler::RangeProfiler(const Cupti& cupti, CUcontext context, const CounterPlan& plan)
    : cupti_(cupti), plan_(plan) {
  KERF_PARAMETERS(CUpti_RangeProfiler_Enable_Params, enable);
  enable.ctx = context;
  KERF_COUNTERS(cupti_, cuptiRangeProfilerEnable, enable);
  object_ = enable.pRangeProfilerObject;
}

RangeProfiler::~RangeProfiler() {
  KERF_PARAMETERS(CUpti_RangeProfiler_Disable_Params, disable);
  disable.pRangeProfilerObject = object_;
  KERF_CUPTI(cupti_, cuptiRangeProfilerDisable, &disable);
}

CounterImage RangeProfiler::empty_image(const std::vector<std::string>& metrics, size_t launches) const {
  std::vector<const char*> names = name_pointers(metrics);
  KERF_PARAMETERS(CUpti_RangeProfiler_GetCounterDataSize_Params, size);
  size.pRangeProfilerObject = object_;
  size.pMetricNames = names.data();
  size.numMetrics = names.size();
  size.maxNumOfRanges = launches;
  size.maxNumRangeTreeNodes = static_cast<uint32_t>(launches);
  KERF_COUNTERS(cupti_, cuptiRangeProfilerGetCounterDataSize, size);

  CounterImage image(size.counterDataSize);
  KERF_PARAMETERS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, initialize);
  initialize.pRangeProfilerObject = object_;
  initialize.counterDataSize = image.size();
  initialize.pCounterData = image.data();
  KERF_COUNTERS(cupti_, cuptiRangeProfilerCounterDataImageInitialize, initialize);
  return image;
}

void RangeProfiler::start_replay() {
  const CounterPlan::Replay& replay = plan_.replay();
  image_ = empty_image(replay.names, 1);
  KERF_PARAMETERS(CUpti_RangeProfiler_SetConfig_Params, configure);
  configure.pRangeProfilerObject = object_;
  configure.configSize = replay.schedule.config.size();
  configure.pConfig = replay.schedule.config.data();
  configure.counterDataImageSize = image_.size();
  configure.pCounterDataImage = image_.data();
  configure.range = CUPTI_AutoRange;
  configure.replayMode = CUPTI_KernelReplay;
  configure.maxRangesPerPass = 1;
  configure.numNestingLevels = configure.minNestingLevel = configure.targetNestingLevel = 1;
  KERF_COUNTERS(cupti_, cuptiRangeProfilerSetConfig, configure);

  KERF_PARAMETERS(CUpti_RangeProfiler_Start_Params, start);
  start.pRangeProfilerObject = object_;
  KERF_COUNTERS(cupti_, cuptiRangeProfilerStart, start);
}

CounterImage RangeProfiler::stop_replay() {
  KERF_PARAMETERS(CUpti_RangeProfiler_Stop_Params, stop);
  stop.pRangeProfilerObject = object_;
  KERF_COUNTERS(cupti_, cuptiRangeProfilerStop, stop);
  KERF_PARAMETERS(CUpti_RangeProfiler_DecodeData_Params, decode);
  decode.pRangeProfilerObject = object_;
  KERF_COUNTERS(cupti_, cuptiRangeProfilerDecodeData, decode);
  if (stop.isAllPassSubmitted == 0 || decode.numOfRangeDropped > 0) throw Error("CUPTI did not finish the passes");
  return image_;
}

}  // namespace kerf::capture
