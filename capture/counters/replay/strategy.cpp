#include "capture/counters/replay/strategy.h"

#include "support/text/units.h"

namespace kerf::capture {

std::string unfit_reason(const Outcome& outcome, const CounterRequest& request) {
  if (outcome.finished) return {};
  return "it did not finish by itself within " + format_duration(static_cast<double>(request.wait_limit_ns)) +
         ", so it failed, or may wait for the host or another kernel. If it is only slow, raise --wait-limit";
}

}  // namespace kerf::capture
