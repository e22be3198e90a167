#include "diff/account/standards.h"

#include <algorithm>

namespace kerf {
namespace {

// A launch's duration shifts by a few ticks of the GPU's timer, 32 ns each, between runs of one program.
constexpr double kFloorPerLaunchNs = 100;
// With one run per side, idle time may differ by this share between runs of one program: the host's speed decides it.
constexpr double kIdleDoubt = 0.4;
// And copies of pageable memory by this share, since the host moves their bytes through a buffer of the driver's.
constexpr double kPageableDoubt = 0.6;
// Fewer kernels than this do not say what is typical.
constexpr size_t kFewestForTypical = 3;

}  // namespace

RunValues kernel_values(const Sides& sides, const KernelPair& pair, std::vector<double> Side::Kernel::* values) {
  RunValues result(sides.base.runs.size(), sides.next.runs.size());
  if (pair.base != kNoKernel) result.base = sides.base.kernels[pair.base].*values;
  if (pair.next != kNoKernel) result.next = sides.next.kernels[pair.next].*values;
  return result;
}

Change judge_work(const RunValues& values, const RunValues& pageable, Standard standard) {
  const double base = mean_of(values.base);
  const double next = mean_of(values.next);
  const double along_ns = (mean_of(pageable.next) - mean_of(pageable.base)) * (next > base ? 1 : -1);
  if (along_ns > 0) {
    const double chance_ns = kPageableDoubt * std::max(mean_of(pageable.base), mean_of(pageable.next));
    standard.doubt_ns = std::min(along_ns, chance_ns) + standard.threshold * std::min(base, next);
  }
  return judge(values, standard);
}

Standards::Standards(const Sides& sides, const std::vector<KernelPair>& pairs, const CompareOptions& options)
    : common_{.margin = options.margin, .threshold = options.threshold},
      gpu_ns_(sides.per_run([&sides](const RunDigest& run) { return run.slice(sides.basis).gpu_ns(); })) {
  std::vector<double> variances;
  for (const KernelPair& pair : pairs) {
    const std::optional<double> variance = relative_variance(kernel_values(sides, pair, &Side::Kernel::total_ns));
    if (variance) variances.push_back(*variance);
  }
  if (variances.size() < kFewestForTypical) return;
  std::ranges::sort(variances);
  typical_variance_ = variances[variances.size() / 2];
}

double Standards::share(const RunValues& values) const {
  const auto of = [](const std::vector<double>& part, const std::vector<double>& whole) {
    return mean_of(whole) > 0 ? mean_of(part) / mean_of(whole) : 0;
  };
  return std::max(of(values.base, gpu_ns_.base), of(values.next, gpu_ns_.next));
}

Standard Standards::of_total() const {
  Standard standard = common_;
  standard.typical_variance = typical_variance_;
  return standard;
}

Standard Standards::of_part(const RunValues& values, double launches, size_t count) const {
  Standard standard = of_total();
  standard.floor_ns = kFloorPerLaunchNs * launches;
  standard.floor_name = "under 100 ns per launch";
  standard.false_alarm_rate = false_alarm_share(share(values), count);
  return standard;
}

Standard Standards::of_elapsed(RunValues idle, const RunValues& pageable) const {
  idle += pageable;
  Standard standard = common_;
  standard.doubt_ns = kIdleDoubt * std::max(mean_of(idle.base), mean_of(idle.next));
  return standard;
}

}  // namespace kerf
