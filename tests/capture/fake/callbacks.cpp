// The fake's subscriber, API calls and names.
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <cupti_version.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <ctime>
#include <string>

#include "tests/capture/fake/fake.h"

namespace kerf::fake {
namespace {

constexpr size_t kIds = 1024;
std::atomic<CUpti_CallbackFunc> subscriber = nullptr;
void* subscriber_data = nullptr;
std::atomic<bool> callbacks[CUPTI_CB_DOMAIN_SIZE][kIds];
std::atomic<bool> recorded_calls[CUPTI_CB_DOMAIN_SIZE][kIds];
std::atomic<bool> system_thread_ids = false;
std::atomic<uint32_t> last_correlation = 0;
thread_local uint32_t open_correlation = 0;

const char* name_of(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
#define NAME(api, name) \
  if (domain == CUPTI_CB_DOMAIN_##api##_API && id == CUPTI_##api##_TRACE_CBID_##name) return #name;
  NAME(RUNTIME, cudaLaunchKernel_v7000)
  NAME(RUNTIME, cudaLaunchKernel_ptsz_v7000)
  NAME(RUNTIME, cudaGraphLaunch_v10000)
  NAME(RUNTIME, cudaDeviceSynchronize_v3020)
  NAME(RUNTIME, cudaGetDevice_v3020)
  NAME(RUNTIME, cudaMemcpy_v3020)
  NAME(RUNTIME, cudaMemset_v3020)
  NAME(RUNTIME, cudaMalloc_v3020)
  NAME(RUNTIME, cudaFree_v3020)
  NAME(DRIVER, cuLaunchKernel)
  NAME(DRIVER, cuLaunchCooperativeKernel)
  NAME(DRIVER, cuDevicePrimaryCtxRetain)
  NAME(DRIVER, cuGraphLaunch)
  NAME(DRIVER, cuGraphInstantiateWithFlags)
  NAME(DRIVER, cuCtxSynchronize)
  NAME(DRIVER, cuStreamSynchronize)
  NAME(DRIVER, cuStreamWaitEvent)
  NAME(DRIVER, cuEventRecord)
  NAME(DRIVER, cuEventSynchronize)
  NAME(DRIVER, cuEventQuery)
  NAME(DRIVER, cuEventDestroy_v2)
  NAME(DRIVER, cuCtxRecordEvent)
  NAME(DRIVER, cuGreenCtxWaitEvent)
  NAME(DRIVER, cuMemSetAccess)
  NAME(DRIVER, cuMemPrefetchAsync)
  NAME(DRIVER, cuProfilerStart)
  NAME(DRIVER, cuProfilerStop)
#undef NAME
  return nullptr;
}

std::atomic<bool> had_call = false;
bool joined_late = false;  // the real one then accepts single calls, and records none

CUptiResult record_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, bool enable) {
  // As a CUPTI that is newer than the driver, it names a call that the driver lacks, and refuses it.
  const bool unknown = domain == CUPTI_CB_DOMAIN_DRIVER_API && id == CUPTI_DRIVER_TRACE_CBID_cuMemPrefetchAsync;
  const bool refused = domain == CUPTI_CB_DOMAIN_RUNTIME_API && id == knob("REFUSE_CALL");
  if (id >= kIds || unknown || refused) return CUPTI_ERROR_INVALID_PARAMETER;
  static bool off_for_good = false;  // as can happen with the real one
  off_for_good |= !enable;
  recorded_calls[domain][id] = enable && !off_for_good && !joined_late;
  return CUPTI_SUCCESS;
}

}  // namespace

int64_t knob(const char* name, int64_t otherwise) {
  const char* value = std::getenv((std::string("FAKE_") + name).c_str());
  return value != nullptr ? std::strtoll(value, nullptr, 10) : otherwise;
}

int64_t now_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  const CUpti_CallbackFunc function = subscriber;
  if (function != nullptr && callbacks[domain][id]) function(subscriber_data, domain, id, data);
}

Call::Call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* parameters, const char* symbol)
    : domain_(domain), id_(id), outermost_(open_correlation == 0) {
  had_call = true;
  if (outermost_) open_correlation = ++last_correlation;
  data_ = {CUPTI_API_ENTER,   name_of(domain, id),      parameters, &result,         symbol,
           current_context(), id_of(current_context()), &scratch_,  open_correlation};
  start_ns_ = now_ns();
  call_back(domain_, id_, &data_);
}

Call::~Call() {
  data_.callbackSite = CUPTI_API_EXIT;
  call_back(domain_, id_, &data_);
  if (!outermost_) return;
  open_correlation = 0;
  const auto kind = domain_ == CUPTI_CB_DOMAIN_RUNTIME_API ? CUPTI_ACTIVITY_KIND_RUNTIME : CUPTI_ACTIVITY_KIND_DRIVER;
  if (!recorded_calls[domain_][id_] && !is_enabled(kind)) return;
  static thread_local const auto system_id = static_cast<uint32_t>(syscall(SYS_gettid));
  const CUpti_ActivityAPI record{kind,
                                 id_,
                                 timestamp(start_ns_),
                                 timestamp(now_ns()),
                                 0,
                                 system_thread_ids ? system_id : static_cast<uint32_t>(pthread_self()),
                                 correlation(),
                                 static_cast<uint32_t>(result)};
  add_record(&record);
}

}  // namespace kerf::fake

using namespace kerf::fake;

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = knob("CUPTI_VERSION", 130001);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  if (result == CUPTI_ERROR_NOT_INITIALIZED) *text = "CUPTI_ERROR_NOT_INITIALIZED";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc function, void* data) {
  if (const int64_t refusal = knob("SUBSCRIBE_ERROR")) return static_cast<CUptiResult>(refusal);
  if (subscriber != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  joined_late = had_call;
  subscriber_data = data;
  subscriber = function;
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&subscriber);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) {
  subscriber = nullptr;
  for (auto& domain : callbacks) {
    for (auto& enabled : domain) enabled = false;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  if (id >= kIds) return CUPTI_ERROR_INVALID_PARAMETER;
  callbacks[domain][id] = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  *name = name_of(domain, id);
  return *name != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, uint8_t enable) {
  return record_call(CUPTI_CB_DOMAIN_RUNTIME_API, id, enable != 0);
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId id, uint8_t enable) {
  return record_call(CUPTI_CB_DOMAIN_DRIVER_API, id, enable != 0);
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
  system_thread_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
  return CUPTI_SUCCESS;
}
