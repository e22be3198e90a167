// The counters of one context. A kernel's data comes in passes: first the hardware's, then, for source-level data, one
// of stall samples and one of instruction counts. The instruments for them exclude each other, so one is open at a
// time.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "capture/counters/hardware/launch.h"
#include "capture/counters/plan/counter_plan.h"
#include "capture/counters/replay/profiled_kernel.h"

namespace kerf::capture {

class InstructionCounter;
class PassSession;
class RangeProfiler;
class StallSampler;

// All of it needs an idle context. A failure of the hardware's counters throws Error; a failure of a source-level pass
// is noted in the kernel.
class Instruments {
 public:
  // `serialize_tracing` switches kernel tracing to the kind that serializes, and back. The usual kind adds instructions
  // to each kernel, which would be counted as the kernel's own: they nearly double a light kernel's SM throughput.
  Instruments(const Cupti& cupti, const CounterRequest& request, CUcontext context,
              std::function<void(bool)> serialize_tracing);
  ~Instruments();

  uint32_t device() const { return device_; }
  const CounterPlan& plan() const { return *plan_; }
  std::shared_ptr<const CounterPlan> shared_plan() const { return plan_; }
  uint32_t passes() const { return plan_->passes() + (source_level_ ? 2 : 0); }
  // It has to come first: once single hardware passes have been counted, CUPTI takes samples for its own kernels'.
  std::optional<uint32_t> sampling_pass() const {
    return source_level_ ? std::optional(plan_->passes()) : std::nullopt;
  }

  // Around one launch. A hardware pass reaches the kernel only at collect().
  void begin(uint32_t pass, ProfiledKernel& kernel);
  void end(bool launched);
  // Every hardware pass around one launch, which CUPTI replays. It is ended by end().
  void begin_all(ProfiledKernel& kernel);

  bool is_open() const { return session_ || profiler_; }
  bool holds(const ProfiledKernel& kernel) const;
  void discard(const ProfiledKernel& kernel);
  void collect();
  // Collects, and closes what counts single passes.
  void end_session();
  // Throws now if the counters cannot be had. They must be closed.
  void check_access() const;
  // Frees the GPU's counters, and drops what was not collected.
  void close();
  // As close(), at any point.
  void abort();

 private:
  void open_session();

  const Cupti& cupti_;
  CUcontext context_;
  std::function<void(bool)> serialize_tracing_;
  bool source_level_;
  uint32_t device_ = 0;
  std::string chip_;
  std::shared_ptr<const CounterPlan> plan_;

  ProfiledKernel* kernel_ = nullptr;  // between begin() and end()
  std::unique_ptr<PassSession> session_;
  std::unique_ptr<RangeProfiler> profiler_;
  std::unique_ptr<StallSampler> sampler_;
  std::unique_ptr<InstructionCounter> counter_;
};

}  // namespace kerf::capture
