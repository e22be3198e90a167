#include "capture/trace/device_graphs.h"

#include <cupti.h>

#include "capture/session/session.h"

namespace kerf::capture {
namespace {

// For a call that succeeded. The _ptsz form's parameters are like the plain one's.
uint64_t flags_of(CUpti_CallbackId id, const void* given) {
  return id == CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags
             ? static_cast<const cuGraphInstantiateWithFlags_params*>(given)->flags
             : static_cast<const cuGraphInstantiateWithParams_params*>(given)->instantiateParams->flags;
}

}  // namespace

void start_device_graphs(Session& session) {
  session.listen(
      CUPTI_CB_DOMAIN_DRIVER_API,
      {CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams,
       CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams_ptsz},
      [&session](CUpti_CallbackId id, const void* data) {
        const auto& call = *static_cast<const CUpti_CallbackData*>(data);
        if (!has_succeeded(call) ||
            (flags_of(id, call.functionParams) & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) == 0)
          return;
        session.diagnose(Severity::warning, "device-graphs",
                         "graphs were instantiated for launch from the GPU. CUPTI does not record their nodes, so "
                         "that work is missing and its time looks idle. Launch them from the host to see it",
                         1);
      });
}

}  // namespace kerf::capture
