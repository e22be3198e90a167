#include "tests/diff/calibration.h"

#include <algorithm>
#include <bit>
#include <random>

#include "diff/account/gate.h"
#include "diff/run/load.h"

namespace kerf::test {
namespace {

constexpr double kLimit = 0.05;

std::vector<RunDigest> chosen(const std::vector<RunDigest>& runs, unsigned mask) {
  std::vector<RunDigest> some;
  for (size_t i = 0; i < runs.size(); ++i) {
    if ((mask >> i & 1) != 0) some.push_back(runs[i]);
  }
  return some;
}

std::vector<RunDigest> slowed(std::vector<RunDigest> runs, const std::string& kernel) {
  for (RunDigest& run : runs) {
    std::vector<RunDigest::Slice*> slices = {&run.whole};
    if (run.steps) {
      slices.push_back(&run.steps->mean);
      for (RunDigest::Steps::Leading& step : run.steps->leading) slices.push_back(&step.work);
    }
    for (RunDigest::Slice* slice : slices) {
      for (LaunchPlan::Place& place : slice->places) {
        if (run.kernels[place.kernel].name == kernel) place.total_ns *= 1 + kLimit;
      }
    }
  }
  return runs;
}

// Each is two sets of runs, as bits.
std::vector<std::pair<unsigned, unsigned>> draw_splits(size_t run_count, size_t most) {
  std::vector<std::pair<unsigned, unsigned>> splits;
  const unsigned end = 1U << std::min<size_t>(run_count, 12);
  for (unsigned base = 0; base < end; ++base) {
    for (unsigned next = 0; std::popcount(base) == 3 && next < end; ++next) {
      if (std::popcount(next) == 3 && (base & next) == 0) splits.emplace_back(base, next);
    }
  }
  std::mt19937 random(1);
  for (size_t i = splits.size(); i > 1; --i) std::swap(splits[i - 1], splits[random() % i]);
  splits.resize(std::min(most, splits.size()));
  return splits;
}

size_t fails_gate(const Comparison& comparison) {
  return check_gate(comparison, kLimit).outcome == Gate::Outcome::passed ? 0 : 1;
}

}  // namespace

std::vector<RunDigest> load_folder(const std::string& folder) { return load_runs(find_runs({folder}, false), {}); }

Calibration calibrate(const std::vector<RunDigest>& runs, size_t splits) {
  Calibration result;
  for (const KernelChange& kernel : compare(runs, runs).kernels) {
    if (kernel.share >= 0.04) result.catches.push_back({kernel.name(), kernel.share});
  }
  std::vector<std::vector<RunDigest>> planted;
  for (const Calibration::Catch& target : result.catches) planted.push_back(slowed(runs, target.kernel));

  for (const auto& [base_mask, new_mask] : draw_splits(runs.size(), splits)) {
    const std::vector<RunDigest> base = chosen(runs, base_mask);
    const Comparison same = compare(base, chosen(runs, new_mask));
    ++result.splits;
    result.kernel_alarms +=
        std::ranges::any_of(same.kernels, [](const KernelChange& kernel) { return is_change(kernel.time.verdict); });
    result.verdict_alarms += is_change(same.verdict);
    result.gate_alarms += fails_gate(same);
    for (size_t i = 0; i < planted.size(); ++i) {
      const Comparison worse = compare(base, chosen(planted[i], new_mask));
      const auto kernel = std::ranges::find(worse.kernels, result.catches[i].kernel, &KernelChange::name);
      result.catches[i].caught += kernel->time.verdict == Verdict::slower;
    }
  }

  for (const RunDigest& base : runs) {
    for (const RunDigest& next : runs) {
      if (&base == &next) continue;
      const Comparison same = compare(base, next);
      ++result.pairs;
      result.single_verdict_alarms += is_change(same.verdict);
      result.single_gate_alarms += fails_gate(same);
    }
  }
  return result;
}

}  // namespace kerf::test
