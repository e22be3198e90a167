#include "capture/counters/replay/instruments.h"

#include <cupti_profiler_target.h>

#include <sstream>
#include <utility>

#include "capture/counters/hardware/instruction_counter.h"
#include "capture/counters/hardware/pass_session.h"
#include "capture/counters/hardware/range_profiler.h"
#include "capture/counters/hardware/stall_sampler.h"
#include "capture/counters/plan/parameters.h"
#include "capture/system/host.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

std::vector<std::string> asked_metrics(const CounterRequest& request, const std::string& chip) {
  std::optional<std::string> list = system::read_small_file(request.metrics_path(chip));
  if (!list) list = system::read_small_file(request.metrics_path(""));
  if (!list)
    throw Error("this process cannot read " + request.folder + ": run kerf-capture on each host, once per rank");
  std::istringstream lines(*list);
  std::vector<std::string> names;
  for (std::string name; lines >> name;) names.push_back(name);
  return names;
}

}  // namespace

Instruments::Instruments(const Cupti& cupti, const CounterRequest& request, CUcontext context,
                         std::function<void(bool)> serialize_tracing)
    : cupti_(cupti),
      context_(context),
      serialize_tracing_(std::move(serialize_tracing)),
      source_level_(request.source_level) {
  CUdevice device = 0;
  check_driver(KERF_DRIVER(cuCtxGetDevice, &device), "finding the context's GPU");
  device_ = static_cast<uint32_t>(device);
  chip_ = profiled_chip(cupti, device_);
  plan_ = std::make_shared<CounterPlan>(cupti, chip_, asked_metrics(request, chip_));
  if (passes() == 0) throw Error(chip_ + " has none of the metrics that were asked for: see --list-metrics");
}

Instruments::~Instruments() = default;

void Instruments::open_session() {
  profiler_.reset();
  if (!session_) session_ = std::make_unique<PassSession>(cupti_, context_, *plan_);
}

void Instruments::check_access() const {
  KERF_PARAMETERS(CUpti_Profiler_GetCounterAvailability_Params, available);
  available.ctx = context_;
  KERF_COUNTERS(cupti_, cuptiProfilerGetCounterAvailability, available);
  std::vector<uint8_t> image(available.counterAvailabilityImageSize);
  available.pCounterAvailabilityImage = image.data();
  KERF_COUNTERS(cupti_, cuptiProfilerGetCounterAvailability, available);
}

void Instruments::begin(uint32_t pass, ProfiledKernel& kernel) {
  if (pass < plan_->passes()) {
    open_session();
    session_->prepare(pass);
    session_->enable();
    serialize_tracing_(true);
    kernel_ = &kernel;
    return;
  }
  collect();
  close();
  // Where the counters are held, a source-level instrument fails in a way that makes CUPTI crash when tracing is next
  // switched. This fails cleanly.
  check_access();
  serialize_tracing_(true);
  kernel_ = &kernel;
  try {
    if (pass == sampling_pass()) {
      sampler_ = std::make_unique<StallSampler>(cupti_, context_, kernel.duration_ns);
    } else {
      counter_ = std::make_unique<InstructionCounter>(cupti_, context_, device_, chip_);
    }
  } catch (const Error& error) {
    kernel.code_failure = error.what();
  }
}

void Instruments::begin_all(ProfiledKernel& kernel) {
  if (!profiler_) profiler_ = std::make_unique<RangeProfiler>(cupti_, context_, *plan_);
  profiler_->start_replay();
  kernel_ = &kernel;
}

void Instruments::end(bool launched) {
  if (kernel_ == nullptr) return;
  ProfiledKernel& kernel = *std::exchange(kernel_, nullptr);
  if (profiler_) {
    kernel.image = profiler_->stop_replay();
    kernel.passes = plan_->passes();
    return;
  }
  try {
    if (sampler_ && launched) sampler_->stop(kernel.code);
    if (counter_ && launched) counter_->stop(kernel.code);
  } catch (const Error& error) {
    kernel.code_failure = error.what();
  }
  sampler_.reset();
  counter_.reset();
  serialize_tracing_(false);
  if (!session_) return;
  session_->disable();
  if (launched) {
    session_->expect(kernel.image);
    ++kernel.passes;
  }
}

bool Instruments::holds(const ProfiledKernel& kernel) const { return session_ && session_->holds(&kernel.image); }

void Instruments::discard(const ProfiledKernel& kernel) {
  if (session_) session_->abandon(&kernel.image);
}

void Instruments::collect() {
  if (session_) session_->close_batch();
}

void Instruments::end_session() {
  collect();
  session_.reset();
}

void Instruments::abort() {
  kernel_ = nullptr;
  sampler_.reset();
  counter_.reset();
  close();
  serialize_tracing_(false);
}

void Instruments::close() {
  session_.reset();
  profiler_.reset();
}

}  // namespace kerf::capture
