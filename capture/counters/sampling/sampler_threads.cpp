#include "capture/counters/sampling/sampler_threads.h"

#include <cstdlib>
#include <utility>

#include "capture/counters/plan/metric_catalog.h"
#include "capture/system/host.h"

namespace kerf::capture {
namespace {

constexpr int64_t kStartLimitNs = 10 * system::kSecondNs;  // setting up takes about a second
constexpr int64_t kEndLimitNs = 5 * system::kSecondNs;

enum class Role { none, starting, started };
thread_local Role role = Role::none;

}  // namespace

SamplerThreads::SamplerThreads(Session& session, std::string code, std::string lack,
                               std::function<void(SamplerThreads&, uint32_t)> sample)
    : session_(session), code_(std::move(code)), lack_(std::move(lack)), sample_(std::move(sample)) {
  initialize_profiler_early(session.cupti());
  session.listen(CUPTI_CB_DOMAIN_RESOURCE, {CUPTI_CBID_RESOURCE_CONTEXT_CREATED},
                 [this](CUpti_CallbackId, const void* data) {
                   on_context(static_cast<const CUpti_ResourceData*>(data)->context);
                 });
  // Not in the callback above, where the driver holds locks that the sampler needs.
  const auto follows_a_new_context = [](std::string_view call) {
    return call == "cuDevicePrimaryCtxRetain" || call == "cuCtxCreate" || call.starts_with("cuLaunch");
  };
  session.listen(CUPTI_CB_DOMAIN_DRIVER_API,
                 call_ids(session.cupti(), CUPTI_CB_DOMAIN_DRIVER_API, follows_a_new_context),
                 [this](CUpti_CallbackId, const void*) { hold_while_starting(); });
  session.before_end([this] { finish(); });
}

void SamplerThreads::on_context(CUcontext context) {
  uint32_t device = 0;
  if (KERF_CUPTI(session_.cupti(), cuptiGetDeviceId, context, &device) != CUPTI_SUCCESS) return;
  const std::lock_guard lock(mutex_);
  if (!devices_.insert(device).second) return;
  ++running_;
  ++starting_;
  system::start_thread("kerf-sampler", [this, device] { run(device); });
}

// A program that ended while CUPTI was setting a sampler up would crash, so it is held until that is done.
void SamplerThreads::hold_while_starting() {
  if (starting_ <= 0 || role != Role::none) return;
  if (!system::wait_until(kStartLimitNs, [this] { return starting_ <= 0; })) starting_ = 0;
}

// CUPTI makes static objects as it is first used. exit() would destroy them before the session's end, under the
// sampler.
void SamplerThreads::ready() {
  static SamplerThreads* const self = this;
  std::atexit([] {
    if (Process::get() != nullptr) self->finish();
  });
  if (std::exchange(role, Role::started) == Role::starting) --starting_;
}

void SamplerThreads::run(uint32_t device) {
  role = Role::starting;
  try {
    sample_(*this, device);
  } catch (const std::exception& error) {
    session_.diagnose(Severity::warning, code_, lack_ + ", and the trace is not affected: " + error.what());
  }
  if (role == Role::starting) --starting_;
  --running_;
}

void SamplerThreads::finish() {
  ending_ = true;
  system::wait_until(kEndLimitNs, [this] { return running_ == 0; });
}

}  // namespace kerf::capture
