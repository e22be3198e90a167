#include "capture/counters/hardware/pass_session.h"

#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <nvperf_host.h>

#include <algorithm>
#include <utility>

#include "capture/counters/hardware/range_profiler.h"
#include "capture/counters/plan/parameters.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

// Each place costs about 2 MB of host memory, and each batch about 30 ms.
constexpr size_t kBatchLaunches = 24;

template <class Parameters>
void call_combiner(NVPA_Status (*function)(Parameters*), Parameters& parameters) {
  if (function == nullptr || function(&parameters) != NVPA_STATUS_SUCCESS) {
    throw Error("CUPTI's host library could not combine the passes: use --replay kernel");
  }
}

}  // namespace

PassSession::PassSession(const Cupti& cupti, CUcontext context, const CounterPlan& plan)
    : cupti_(cupti), context_(context), plan_(plan), host_library_(cupti.companion("libnvperf_host.so")) {
  // One place to spare, so that a stray launch shows.
  image_ = RangeProfiler(cupti, context, plan).empty_image(plan.names(), kBatchLaunches + 1);
  KERF_PARAMETERS(CUpti_Profiler_CounterDataImage_CalculateScratchBufferSize_Params, size);
  size.counterDataImageSize = image_.size();
  size.pCounterDataImage = image_.data();
  KERF_COUNTERS(cupti_, cuptiProfilerCounterDataImageCalculateScratchBufferSize, size);
  scratch_.resize(size.counterDataScratchBufferSize);
  KERF_PARAMETERS(CUpti_Profiler_CounterDataImage_InitializeScratchBuffer_Params, initialize);
  initialize.counterDataImageSize = image_.size();
  initialize.pCounterDataImage = image_.data();
  initialize.counterDataScratchBufferSize = scratch_.size();
  initialize.pCounterDataScratchBuffer = scratch_.data();
  KERF_COUNTERS(cupti_, cuptiProfilerCounterDataImageInitializeScratchBuffer, initialize);

  KERF_PARAMETERS(CUpti_Profiler_BeginSession_Params, begin);
  begin.ctx = context_;
  begin.counterDataImageSize = image_.size();
  begin.pCounterDataImage = image_.data();
  begin.counterDataScratchBufferSize = scratch_.size();
  begin.pCounterDataScratchBuffer = scratch_.data();
  begin.range = CUPTI_AutoRange;
  begin.replayMode = CUPTI_ApplicationReplay;
  begin.maxRangesPerPass = begin.maxLaunchesPerPass = kBatchLaunches + 1;
  const CUptiResult begun = KERF_CUPTI(cupti_, cuptiProfilerBeginSession, &begin);
  if (begun == CUPTI_ERROR_NOT_SUPPORTED || begun == CUPTI_ERROR_API_NOT_IMPLEMENTED) {
    throw Error("counting without replay needs CUPTI's earlier profiler API, which this GPU or CUPTI " +
                cupti.release() + " no longer has: use --set live, which replays nothing, or --replay kernel");
  }
  check_counters(cupti_, begun, "cuptiProfilerBeginSession");
  empty_image_.take(image_);
  empty_scratch_.take(scratch_);
}

PassSession::~PassSession() {
  KERF_PARAMETERS(CUpti_Profiler_EndPass_Params, end_pass);
  KERF_PARAMETERS(CUpti_Profiler_UnsetConfig_Params, unset);
  KERF_PARAMETERS(CUpti_Profiler_EndSession_Params, end);
  end_pass.ctx = unset.ctx = end.ctx = context_;
  if (pass_) KERF_CUPTI(cupti_, cuptiProfilerEndPass, &end_pass);
  KERF_CUPTI(cupti_, cuptiProfilerUnsetConfig, &unset);
  KERF_CUPTI(cupti_, cuptiProfilerEndSession, &end);
}

void PassSession::prepare(uint32_t pass) {
  if (pass_ == pass && batch_.size() < kBatchLaunches) return;
  close_batch();
  KERF_PARAMETERS(CUpti_Profiler_SetConfig_Params, configure);
  configure.ctx = context_;
  configure.pConfig = plan_.config().data();
  configure.configSize = plan_.config().size();
  configure.minNestingLevel = configure.numNestingLevels = configure.targetNestingLevel = 1;
  configure.passIndex = pass;
  KERF_COUNTERS(cupti_, cuptiProfilerSetConfig, configure);
  KERF_PARAMETERS(CUpti_Profiler_BeginPass_Params, begin);
  begin.ctx = context_;
  KERF_COUNTERS(cupti_, cuptiProfilerBeginPass, begin);
  pass_ = pass;
}

void PassSession::enable() {
  KERF_PARAMETERS(CUpti_Profiler_EnableProfiling_Params, on);
  on.ctx = context_;
  KERF_COUNTERS(cupti_, cuptiProfilerEnableProfiling, on);
}

void PassSession::disable() {
  KERF_PARAMETERS(CUpti_Profiler_DisableProfiling_Params, off);
  off.ctx = context_;
  KERF_COUNTERS(cupti_, cuptiProfilerDisableProfiling, off);
}

void PassSession::abandon(const CounterImage* target) { std::ranges::replace(batch_, target, nullptr); }

bool PassSession::holds(const CounterImage* target) const { return std::ranges::find(batch_, target) != batch_.end(); }

void PassSession::close_batch() {
  if (!std::exchange(pass_, std::nullopt)) return;
  const std::vector<CounterImage*> batch = std::exchange(batch_, {});
  KERF_PARAMETERS(CUpti_Profiler_EndPass_Params, end);
  KERF_PARAMETERS(CUpti_Profiler_FlushCounterData_Params, flush);
  end.ctx = flush.ctx = context_;
  KERF_COUNTERS(cupti_, cuptiProfilerEndPass, end);
  KERF_COUNTERS(cupti_, cuptiProfilerFlushCounterData, flush);

  // CUPTI loses ranges without saying so, and one too many or too few would give each launch its neighbour's counts.
  KERF_PARAMETERS(CUpti_RangeProfiler_GetCounterDataInfo_Params, info);
  info.pCounterDataImage = image_.data();
  info.counterDataImageSize = image_.size();
  KERF_COUNTERS(cupti_, cuptiRangeProfilerGetCounterDataInfo, info);
  if (info.numTotalRanges != batch.size() || flush.numRangesDropped > 0 || flush.numTraceBytesDropped > 0) {
    throw Error(formatted("CUPTI counted {} launches where {} were made: use --replay kernel", info.numTotalRanges,
                          batch.size()));
  }
  if (empty_target_.empty() && !batch.empty()) empty_target_ = empty_copy();
  for (size_t i = 0; i < batch.size(); ++i) {
    if (batch[i] != nullptr) combine(i, *batch[i]);
  }
  empty_image_.restore(image_);
  empty_scratch_.restore(scratch_);
}

// The image says how many of each unit the GPU has, once a session has used it. Without that, no value is a number.
CounterImage PassSession::empty_copy() const {
  KERF_PARAMETERS(NVPW_CounterData_ExtractCounterDataPrefix_Params, extract);
  extract.pCounterDataSrc = image_.data();
  extract.counterDataSrcSize = image_.size();
  call_combiner(KERF_LOOK_UP(host_library_, NVPW_CounterData_ExtractCounterDataPrefix), extract);
  std::vector<uint8_t> prefix(extract.counterDataPrefixSize);
  extract.pCounterDataPrefix = prefix.data();
  call_combiner(KERF_LOOK_UP(host_library_, NVPW_CounterData_ExtractCounterDataPrefix), extract);

  const auto describe = [&](auto& parameters) {
    parameters.pCounterDataPrefix = prefix.data();
    parameters.counterDataPrefixSize = prefix.size();
    parameters.maxNumRanges = parameters.maxNumRangeTreeNodes = 1;
    parameters.maxRangeNameLength = 16;
    parameters.pCounterDataSrc = image_.data();
  };
  KERF_PARAMETERS(NVPW_CounterData_CalculateCounterDataImageCopySize_Params, size);
  describe(size);
  call_combiner(KERF_LOOK_UP(host_library_, NVPW_CounterData_CalculateCounterDataImageCopySize), size);
  CounterImage copy(size.copyDataImageCounterSize);
  KERF_PARAMETERS(NVPW_CounterData_InitializeCounterDataImageCopy_Params, initialize);
  describe(initialize);
  initialize.pCounterDataDst = copy.data();
  call_combiner(KERF_LOOK_UP(host_library_, NVPW_CounterData_InitializeCounterDataImageCopy), initialize);
  return copy;
}

void PassSession::combine(size_t index, CounterImage& target) const {
  const bool fresh = target.empty();
  if (fresh) target = empty_target_;
  if (target.size() != empty_target_.size()) throw Error("the earlier passes were counted on another kind of GPU");
  KERF_PARAMETERS(NVPW_CounterDataCombiner_Create_Params, create);
  create.pCounterDataDst = target.data();
  call_combiner(KERF_LOOK_UP(host_library_, NVPW_CounterDataCombiner_Create), create);
  if (fresh) {
    const char* description = "launch";
    KERF_PARAMETERS(NVPW_CounterDataCombiner_CreateRange_Params, range);
    range.pCounterDataCombiner = create.pCounterDataCombiner;
    range.numDescriptions = 1;
    range.ppDescriptions = &description;
    call_combiner(KERF_LOOK_UP(host_library_, NVPW_CounterDataCombiner_CreateRange), range);
  }
  KERF_PARAMETERS(NVPW_CounterDataCombiner_AccumulateIntoRange_Params, add);
  add.pCounterDataCombiner = create.pCounterDataCombiner;
  add.dstMultiplier = add.srcMultiplier = 1;
  add.pCounterDataSrc = image_.data();
  add.rangeIndexSrc = index;
  call_combiner(KERF_LOOK_UP(host_library_, NVPW_CounterDataCombiner_AccumulateIntoRange), add);
  KERF_PARAMETERS(NVPW_CounterDataCombiner_Destroy_Params, destroy);
  destroy.pCounterDataCombiner = create.pCounterDataCombiner;
  call_combiner(KERF_LOOK_UP(host_library_, NVPW_CounterDataCombiner_Destroy), destroy);
}

}  // namespace kerf::capture
