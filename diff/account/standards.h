// What each kind of duration is held against before it is called faster or slower.
#pragma once

#include <optional>

#include "diff/account/compare.h"
#include "diff/run/sides.h"
#include "diff/statistics/judge.h"

namespace kerf {

class Standards {
 public:
  Standards(const Sides& sides, const std::vector<KernelPair>& pairs, const CompareOptions& options);

  // Of GPU time, on the side where that is larger.
  double share(const RunValues& values) const;

  // For a sum of all GPU work, or of all of one kind.
  Standard of_total() const;
  // For one of `count` parts of GPU time that are judged together, such as kernels or ranges.
  Standard of_part(const RunValues& values, double launches, size_t count) const;
  // For elapsed time, of which the host decides the `idle` part and the `pageable` copies.
  Standard of_elapsed(RunValues idle, const RunValues& pageable) const;

  const RunValues& gpu_ns() const { return gpu_ns_; }

 private:
  Standard common_;
  RunValues gpu_ns_;
  std::optional<double> typical_variance_;
};

// Judges GPU time that holds `pageable` copies. With one run per side, what those may move by chance makes no verdict.
Change judge_work(const RunValues& values, const RunValues& pageable, Standard standard);

// One value a run for a pair; zeros on a side that lacks the kernel.
RunValues kernel_values(const Sides& sides, const KernelPair& pair, std::vector<double> Side::Kernel::* values);

}  // namespace kerf
