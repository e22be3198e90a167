#include "capture/counters/replay/instruments.h"

#include <sstream>
#include <utility>

#include "capture/counters/hardware/instruction_counter.h"
#include "capture/counters/hardware/pass_session.h"
#include "capture/counters/hardware/range_profiler.h"
#include "capture/counters/hardware/stall_sampler.h"
#include "capture/system/host.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

std::vector<std::string> asked_metrics(const CounterRequest& request, const std::string& chip) {
  std::optional<std::string> list = system::read_small_file(request.metrics_path(chip));
  if (!list) list = system::read_small_file(request.metrics_path(""));
  if (!list) throw Error("this process cannot read " + request.folder + ": run kerf-capture on each host, once a rank");
  std::istringstream lines(*list);
  std::vector<std::string> names;
  for (std::string name; lines >> name;) names.push_back(name);
  return names;
}

}  // namespace

Instruments::Instruments(const Cupti& cupti, const CounterRequest& request, CUcontext context,
                         std::function<void(bool)> trace_plainly)
    : cupti_(cupti), context_(context), trace_plainly_(std::move(trace_plainly)), source_level_(request.source_level) {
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

void Instruments::check_access() {
  if (plan_->passes() > 0) open_session();
  close();
}

void Instruments::begin(uint32_t pass, Subject& subject) {
  if (pass < plan_->passes()) {
    open_session();
    session_->prepare(pass);
    session_->enable();
    trace_plainly_(true);
    subject_ = &subject;
    return;
  }
  collect();
  close();
  trace_plainly_(true);
  subject_ = &subject;
  try {
    if (pass == sampling_pass()) {
      sampler_ = std::make_unique<StallSampler>(cupti_, context_, subject.duration_ns);
    } else {
      counter_ = std::make_unique<InstructionCounter>(cupti_, context_, device_, chip_);
    }
  } catch (const Error& error) {
    subject.code_failure = error.what();
  }
}

void Instruments::begin_all(Subject& subject) {
  if (!profiler_) profiler_ = std::make_unique<RangeProfiler>(cupti_, context_, *plan_);
  profiler_->start_replay();
  subject_ = &subject;
}

void Instruments::end(bool launched) {
  if (subject_ == nullptr) return;
  Subject& subject = *std::exchange(subject_, nullptr);
  if (profiler_) {
    subject.image = profiler_->stop_replay();
    subject.passes = plan_->passes();
    return;
  }
  try {
    if (sampler_ && launched) sampler_->stop(subject.code);
    if (counter_ && launched) counter_->stop(subject.code);
  } catch (const Error& error) {
    subject.code_failure = error.what();
  }
  sampler_.reset();
  counter_.reset();
  trace_plainly_(false);
  if (!session_) return;
  session_->disable();
  if (launched) {
    session_->expect(subject.image);
    ++subject.passes;
  }
}

bool Instruments::holds(const Subject& subject) const { return session_ && session_->holds(&subject.image); }

void Instruments::discard(const Subject& subject) {
  if (session_) session_->abandon(&subject.image);
}

void Instruments::collect() {
  if (session_) session_->close_batch();
}

void Instruments::end_session() {
  collect();
  session_.reset();
}

void Instruments::abort() {
  subject_ = nullptr;
  sampler_.reset();
  counter_.reset();
  close();
  trace_plainly_(false);
}

void Instruments::close() {
  session_.reset();
  profiler_.reset();
}

}  // namespace kerf::capture
