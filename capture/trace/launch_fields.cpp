#include "capture/trace/launch_fields.h"

#include <cupti.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <span>

#include "capture/cupti/launch_calls.h"
#include "capture/session/session.h"

namespace kerf::capture {
namespace {

constexpr size_t kMaxRemembered = size_t{1} << 16;

bool is_cooperative(CUpti_CallbackId id, const void* parameters) {
  if (!is_extended_launch(id)) {
    return id != CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel && id != CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz;
  }
  const CUlaunchConfig* config = static_cast<const cuLaunchKernelEx_params*>(parameters)->config;
  if (config == nullptr || config->attrs == nullptr) return false;
  return std::ranges::any_of(std::span(config->attrs, config->numAttrs), [](const auto& attribute) {
    return attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && attribute.value.cooperative != 0;
  });
}

Maybe<uint32_t> attribute_of(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  return KERF_DRIVER(cuFuncGetAttribute, &value, which, function) == CUDA_SUCCESS ? Maybe<uint32_t>(value)
                                                                                  : Maybe<uint32_t>();
}

class LaunchFields {
 public:
  void note(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void correct(const CUpti_ActivityKernel9& record, KernelSite& site);

 private:
  // An autotuner compiles many variants under one name, and a record tells them apart by their registers alone.
  using Variants = std::map<uint32_t, Maybe<uint32_t>>;  // local bytes by registers; absent where two disagree

  void learn_local_bytes(CUfunction launched, const char* symbol);
  Maybe<uint32_t> local_bytes_of(const char* symbol, uint32_t registers) const;

  // Hashes of recent members of seen_, so that a launch takes no lock and allocates nothing.
  std::atomic<uint64_t> recently_seen_[1024] = {};

  std::mutex mutex_;  // never held across a call to the driver
  std::set<std::pair<CUfunction, const char*>> seen_;
  std::map<std::string, Variants> variants_;
  std::map<std::pair<const char*, uint32_t>, Maybe<uint32_t>> answers_;  // of local_bytes_of()
  std::set<uint32_t> cooperative_;                                       // correlations
};

void LaunchFields::note(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (!is_cooperative(id, call.functionParams)) return;
    const std::lock_guard lock(mutex_);
    if (cooperative_.size() >= kMaxRemembered) cooperative_.erase(cooperative_.begin());
    cooperative_.insert(call.correlationId);
    return;
  }
  // Only a launch that succeeded proves its handle good, and has loaded the code.
  if (!has_succeeded(call)) return;
  CUfunction launched = launched_by(id, call.functionParams);
  constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;
  const uint64_t hash =
      (reinterpret_cast<uintptr_t>(launched) * kMixer ^ reinterpret_cast<uintptr_t>(call.symbolName)) * kMixer;
  std::atomic<uint64_t>& recent = recently_seen_[(hash >> 32) % std::size(recently_seen_)];
  if (recent.load(std::memory_order_relaxed) == hash) return;
  recent.store(hash, std::memory_order_relaxed);
  std::unique_lock lock(mutex_);
  if (seen_.size() >= kMaxRemembered) seen_.clear();
  if (!seen_.emplace(launched, call.symbolName).second) return;
  lock.unlock();
  learn_local_bytes(launched, call.symbolName);
}

void LaunchFields::learn_local_bytes(CUfunction launched, const char* symbol) {
  CUfunction function = as_function(launched);
  // CUPTI 12.0 and 12.1 give no name for cuLaunchKernelEx.
  if (symbol == nullptr && KERF_DRIVER(cuFuncGetName, &symbol, function) != CUDA_SUCCESS) return;
  const Maybe<uint32_t> registers = attribute_of(function, CU_FUNC_ATTRIBUTE_NUM_REGS);
  const Maybe<uint32_t> bytes = attribute_of(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  const std::lock_guard lock(mutex_);
  if (!registers || variants_.size() >= kMaxRemembered) return;
  Maybe<uint32_t>& known = variants_[symbol].try_emplace(*registers, bytes).first->second;
  if (known != bytes) known = {};
  answers_.clear();
}

// Records round some register counts up, so those are consulted only where they must be.
Maybe<uint32_t> LaunchFields::local_bytes_of(const char* symbol, uint32_t registers) const {
  const auto named = variants_.find(symbol);
  if (named == variants_.end()) return {};
  const Variants& variants = named->second;
  const Maybe<uint32_t> first = variants.begin()->second;
  if (std::ranges::all_of(variants, [first](const auto& variant) { return variant.second == first; })) return first;
  return variants.contains(registers) ? variants.at(registers) : Maybe<uint32_t>();
}

void LaunchFields::correct(const CUpti_ActivityKernel9& record, KernelSite& site) {
  const char* symbol = record.name != nullptr ? record.name : "";
  const std::lock_guard lock(mutex_);
  if (site.graph == 0 && !cooperative_.contains(uint32_t{record.correlationId})) site.cooperative = 0;
  const auto [answer, added] = answers_.try_emplace({symbol, uint32_t{record.registersPerThread}});
  if (added) answer->second = local_bytes_of(symbol, record.registersPerThread);
  site.local_bytes = answer->second;
}

}  // namespace

void start_launch_fields(Session& session) {
  auto* fields = new LaunchFields;  // never destroyed, like the session
  session.listen(CUPTI_CB_DOMAIN_DRIVER_API, kernel_launch_calls(), [fields](CUpti_CallbackId id, const void* data) {
    fields->note(id, *static_cast<const CUpti_CallbackData*>(data));
  });
  session.on_kernel([fields](const CUpti_ActivityKernel9& record, KernelSite& site, Part&) {
    fields->correct(record, site);
    return true;
  });
}

}  // namespace kerf::capture
