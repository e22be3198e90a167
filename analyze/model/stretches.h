// The parts of a process's run that its model covers.
//
// Those are its steady steps and what follows the last, or without steps, all from its first launch on. They break at
// warm-up, at steps that counters slowed, and where nothing was recorded. Of a long run, evenly spread samples stand
// for the rest, which bounds the model's time and memory.
#pragma once

#include <cstdint>
#include <vector>

#include "analyze/steps/steps.h"

namespace kerf {

// Calls and work. The model is exact up to here.
constexpr size_t kMostModelledEvents = 400'000;

struct StretchPlan {
  struct KindAndStep {
    uint32_t kind = 0;  // a position in the analysis's steps
    const Step* step = nullptr;
  };

  TimeSpan host;             // its calls start in this
  int64_t gpu_until_ns = 0;  // and their work by then
  std::vector<KindAndStep> steps;
  double weight = 1;
};

// In order. `steps` must outlive them.
std::vector<StretchPlan> plan_stretches(const Report& report, const Attribution& attribution,
                                        const std::vector<Steps>& steps, RecordingId process, size_t most_events);

}  // namespace kerf
