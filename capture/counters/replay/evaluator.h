// Makes measurements of the kernels that are done with. Working out values and disassembling take up to seconds a
// kernel, so they happen on threads of their own, and the program need not wait.
#pragma once

#include <deque>
#include <memory>
#include <span>

#include "capture/counters/replay/profile_joiner.h"
#include "capture/counters/replay/profiled_kernel.h"
#include "capture/counters/replay/worker.h"

namespace kerf::capture {

class Evaluator {
 public:
  Evaluator(const Cupti& cupti, const CounterRequest& request, ProfileJoiner& joiner);

  // As its module is loaded, if source-level data was asked for.
  void keep(std::span<const char> cubin) const { annotators_.front().finder.keep(cubin); }
  // `incomplete` says why passes are missing, if any are.
  void add(std::shared_ptr<const CounterPlan> plan, ProfiledKernel kernel, Collection collection,
           std::string incomplete);
  // Whether all is in the joiner within the limit.
  bool wait(int64_t limit_ns);

 private:
  struct Annotator {
    SourceFinder finder;
    Worker& worker = Worker::start("kerf-source");
  };

  void annotate(Measurement measurement, CodeCounts counts, std::string gap);

  ProfileJoiner& joiner_;
  Worker& values_worker_ = Worker::start("kerf-values");
  std::deque<Annotator> annotators_;  // none without source-level data
};

}  // namespace kerf::capture
