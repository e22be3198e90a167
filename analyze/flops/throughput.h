// How near to the GPU's peak the main process's products, convolutions and attention run, in its steady steps.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyze/kernel/kernel_details.h"
#include "analyze/steps/steps.h"

namespace kerf {

// Sums are per step, or of the run where it has no steps.
struct Throughput {
  enum class Level { step, layer, operation };

  Level level = Level::step;
  std::string name;    // of a layer: its module, or else its range
  std::string shapes;  // these two for an operator only
  std::string type;
  double calls = 0;
  double time_ns = 0;  // of their kernels; for the step, its wall time
  double flop = 0;
  double bytes = 0;
  std::optional<double> least_ns = 0;  // at the peak of each one's arithmetic; none where a peak is not known
  std::optional<double> peak_bytes_per_s;
};
constexpr auto enumerator_names(Throughput::Level) { return std::array{"step", "layer", "operator"}; }

// By level, and then most time first. Empty without operator shapes. `details` is beside `kernels`.
std::vector<Throughput> measure_throughput(const Report& report, const Attribution& attribution,
                                           const RangeTable& ranges, const KernelTable& kernels,
                                           const std::vector<KernelDetails>& details, RecordingId process,
                                           const Steps* steps);

}  // namespace kerf
