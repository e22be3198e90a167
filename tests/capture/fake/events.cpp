// The fake's calls on events and streams. They order nothing.
#include <cupti.h>
#include <unistd.h>

#include "tests/capture/fake/fake.h"

namespace {

template <class Parameters>
CUresult call(CUpti_CallbackId id, const Parameters& parameters, useconds_t duration_us = 0) {
  const kerf::fake::Call made(CUPTI_CB_DOMAIN_DRIVER_API, id, &parameters);
  if (duration_us > 0) usleep(duration_us);
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call(CUPTI_DRIVER_TRACE_CBID_cuEventRecord, cuEventRecord_params{event, stream});
}

CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
  return call(CUPTI_DRIVER_TRACE_CBID_cuCtxRecordEvent, cuCtxRecordEvent_params{context, event});
}

CUresult cuGreenCtxWaitEvent(CUgreenCtx context, CUevent event) {
  return call(CUPTI_DRIVER_TRACE_CBID_cuGreenCtxWaitEvent, cuGreenCtxWaitEvent_params{context, event});
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return call(CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent, cuStreamWaitEvent_params{stream, event, flags});
}

CUresult cuEventSynchronize(CUevent event) {
  return call(CUPTI_DRIVER_TRACE_CBID_cuEventSynchronize, cuEventSynchronize_params{event}, 2000);
}

CUresult cuStreamSynchronize(CUstream stream) {
  return call(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize, cuStreamSynchronize_params{stream});
}

CUresult cuEventQuery(CUevent event) { return call(CUPTI_DRIVER_TRACE_CBID_cuEventQuery, cuEventQuery_params{event}); }

CUresult cuEventDestroy(CUevent event) {
  return call(CUPTI_DRIVER_TRACE_CBID_cuEventDestroy_v2, cuEventDestroy_v2_params{event});
}
