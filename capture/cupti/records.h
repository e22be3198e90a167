// Which struct each kind of activity record is. These are the layouts of CUDA 12.0, which later ones only extend.
#pragma once

#include <cupti_activity.h>

namespace kerf::capture {

// Calls `visit` with the record as its own type, unless it is of a kind that is never asked for.
template <class Visit>
void visit_record(const CUpti_Activity& record, const Visit& visit) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case CUPTI_ACTIVITY_KIND_KERNEL:
      return visit(reinterpret_cast<const CUpti_ActivityKernel9&>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return visit(reinterpret_cast<const CUpti_ActivityMemcpy5&>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return visit(reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(record));
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return visit(reinterpret_cast<const CUpti_ActivityMemset4&>(record));
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
      return visit(reinterpret_cast<const CUpti_ActivityAPI&>(record));
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
      return visit(reinterpret_cast<const CUpti_ActivityGraphTrace&>(record));
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      return visit(reinterpret_cast<const CUpti_ActivityOverhead&>(record));
    case CUPTI_ACTIVITY_KIND_JIT:
      return visit(reinterpret_cast<const CUpti_ActivityJit&>(record));
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return visit(reinterpret_cast<const CUpti_ActivityMemory3&>(record));
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      return visit(reinterpret_cast<const CUpti_ActivityUnifiedMemoryCounter2&>(record));
    default:
      return;
  }
}

// Calls `visit` only for a kernel, a copy, a memset or a whole graph.
template <class Visit>
void visit_work(const CUpti_Activity& record, const Visit& visit) {
  visit_record(record, [&visit](const auto& typed) {
    if constexpr (requires { typed.graphId; }) visit(typed);
  });
}

}  // namespace kerf::capture
