#include "capture/counters/replay/evaluator.h"

#include <algorithm>
#include <thread>

#include "capture/system/host.h"

namespace kerf::capture {
namespace {

Measurement evaluate(const CounterPlan& plan, const ProfiledKernel& kernel, const std::string& incomplete) {
  Measurement measurement{.symbol = kernel.symbol,
                          .correlation = kernel.correlation,
                          .missing = kernel.missing,
                          .pass_correlations = kernel.pass_correlations,
                          .patched_passes = plan.patched_passes(),
                          .node = kernel.node};
  if (!measurement.missing.empty() || plan.passes() == 0) return measurement;
  if (kernel.image.empty()) {
    measurement.missing = incomplete;
    return measurement;
  }
  try {
    measurement.readings = plan.read(kernel.image, kernel.passes < plan.passes() ? incomplete : "");
  } catch (const std::exception& error) {
    measurement.missing = error.what();
  }
  return measurement;
}

}  // namespace

Evaluator::Evaluator(const Cupti& cupti, const CounterRequest& request, ProfileJoiner& joiner) : joiner_(joiner) {
  const unsigned count = request.source_level ? std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U) : 0;
  while (annotators_.size() < count) annotators_.push_back({SourceFinder(cupti, request)});
}

void Evaluator::add(std::shared_ptr<const CounterPlan> plan, ProfiledKernel kernel, Collection collection,
                    std::string incomplete) {
  values_worker_.post([this, plan = std::move(plan), kernel = std::move(kernel), collection,
                       incomplete = std::move(incomplete)]() mutable {
    Measurement measurement = evaluate(*plan, kernel, incomplete);
    measurement.collection = collection;
    if (annotators_.empty()) return joiner_.submit(std::move(measurement));
    std::string gap = !kernel.code_failure.empty() ? kernel.code_failure
                      : !incomplete.empty()        ? incomplete
                                                   : measurement.missing;
    annotate(std::move(measurement), std::move(kernel.code), std::move(gap));
  });
}

// A kernel's shapes go to one annotator, which disassembles it once.
void Evaluator::annotate(Measurement measurement, CodeCounts counts, std::string gap) {
  Annotator& annotator = annotators_[std::hash<std::string>()(measurement.symbol) % annotators_.size()];
  annotator.worker.post([this, &annotator, measurement = std::move(measurement), counts = std::move(counts),
                         gap = std::move(gap)]() mutable {
    try {
      measurement.code = annotator.finder.annotate(std::move(counts));
    } catch (const std::exception& error) {
      measurement.code.note = error.what();
    }
    if (!gap.empty()) measurement.code.note.insert(0, "Source-level data is missing: " + gap + ". ");
    joiner_.submit(std::move(measurement));
  });
}

bool Evaluator::wait(int64_t limit_ns) {
  const int64_t deadline_ns = system::now_ns() + limit_ns;
  return values_worker_.wait(limit_ns) && std::ranges::all_of(annotators_, [deadline_ns](const Annotator& annotator) {
           return annotator.worker.wait(deadline_ns - system::now_ns());
         });
}

}  // namespace kerf::capture
