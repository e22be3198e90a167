// CUPTI's range profiler on one context. It excludes a PassSession and stall sampling there. All of it throws Error.
#pragma once

#include <cuda.h>

#include "capture/counters/plan/counter_plan.h"

struct CUpti_RangeProfiler_Object;

namespace kerf::capture {

class RangeProfiler {
 public:
  RangeProfiler(const Cupti& cupti, CUcontext context, const CounterPlan& plan);
  RangeProfiler(const RangeProfiler&) = delete;
  RangeProfiler& operator=(const RangeProfiler&) = delete;
  ~RangeProfiler();

  CounterImage empty_image(const std::vector<std::string>& metrics, size_t launches) const;

  // CUPTI runs the one launch between these two once a pass, and restores memory in between.
  void start_replay();
  CounterImage stop_replay();

 private:
  const Cupti& cupti_;
  const CounterPlan& plan_;
  CUpti_RangeProfiler_Object* object_ = nullptr;
  CounterImage image_;
};

}  // namespace kerf::capture
