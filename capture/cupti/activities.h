// Which activity records are asked for.
#pragma once

#include <cupti_activity.h>

#include <atomic>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/cupti/cupti.h"
#include "format/model/diagnostic.h"

namespace kerf::capture {

// "__cudaLaunchKernel_ptsz_v13000" gives "cudaLaunchKernel".
std::string_view plain_call_name(std::string_view name);

// Whether a call, by its plain name, launches, copies, allocates, frees, records an event or waits. The rest are mostly
// getters and polls, nine in ten of PyTorch's calls, and cost more to record than all the kernels.
bool call_matters(std::string_view name);

// The calls whose plain names are `wanted`. The loaded CUPTI names them, so those newer than Kerf's headers count too.
std::vector<CUpti_CallbackId> call_ids(const Cupti& cupti, CUpti_CallbackDomain domain,
                                       const std::function<bool(std::string_view)>& wanted);

// Kernels, copies, memsets, allocations, overheads and calls. Not CUPTI's SYNCHRONIZATION records: they cost more than
// all of these together, also after they are disabled, and callbacks give the same facts.
class Activities {
 public:
  struct Call {
    std::string name;  // empty for one that is not recorded
    bool launches_kernel = false;
  };

  struct Choice {
    bool all_calls = false;
    bool whole_graphs = false;
    bool overheads = true;   // not beside counters: with JIT records on, CUPTI refuses the tracing that they need
    bool in_blocks = false;  // CUDA may have started before CUPTI, and the program waits at each switch
  };

  Activities(const Cupti& cupti, Choice choice);

  // What CUPTI refuses costs only that data, and is returned. Throws Error when it refuses every kind of record.
  std::vector<Diagnostic> enable();
  // Single calls go on being recorded. Switching them off and on is not reliable: CUPTI 12.6 and later can then record
  // no calls, or too many, or give kernels the correlation of another call.
  void pause() const;
  void disable() const;  // for good
  // Whether some GPU work is recorded even after pause(), because it is not safe to stop that.
  bool records_between_windows() const;
  bool traces_kernels_between_windows() const { return stays_enabled(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL); }
  // False for the early releases of CUPTI 12, which give all calls or none; call() then sorts them out.
  static bool selects_calls(const Cupti& cupti) { return cupti.symbol("cuptiActivityEnableRuntimeApi") != nullptr; }
  // What enable() has never been refused.
  Coverage coverage() const;

  const Call& call(const CUpti_ActivityAPI& record) const;

 private:
  bool takes_every_call() const;
  bool is_permanent(CUpti_ActivityKind kind) const;
  bool stays_enabled(CUpti_ActivityKind kind) const;  // between windows
  void disable_kinds(bool (Activities::*except)(CUpti_ActivityKind) const) const;
  std::vector<CUpti_ActivityKind> kinds() const;
  // Returns the names of those that were refused.
  std::vector<std::string> switch_single_calls(bool on) const;

  const Cupti& cupti_;
  Choice choice_;
  std::vector<Call> runtime_;  // by callback id
  std::vector<Call> driver_;
  Call unrecorded_;
  bool was_enabled_ = false;
  std::atomic<uint64_t> refused_kinds_ = 0;  // a bit for each
};

}  // namespace kerf::capture
