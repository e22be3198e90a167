// Shares the samples of --set live out among the GPU work that ran during them.
//
// A sample is about as long as a short kernel, so it often holds the end of one kernel and the start of the next.
// Splitting it by time alone would give an idle kernel its neighbour's traffic. But kernels repeat, and each time the
// samples cut them elsewhere. So each launch is cut into five pieces (two at either end, and the middle), and each
// piece of each shape has an unknown rate for each counter. A sample is split in proportion to rate times overlap, the
// rates are set to what their pieces got, and that is repeated (expectation maximization, as in Richardson-Lucy
// deconvolution). Every sample is given out whole, and no share is negative.
//
// Two bounds need no such model: a launch counted at least what the samples hold that it had to itself, and at most
// what all the samples hold that it touched. They give the uncertainty.
//
// Bursts of each interval are shared out by themselves, or coarse ones would blur what fine ones tell apart.
//
// It takes time linear in the samples, of which it reads the last few hundred thousand.
#pragma once

#include <array>
#include <vector>

#include "format/model/report.h"

namespace kerf {

// The sampled counters. Those in % are kept as fractions times nanoseconds, so that all add up over time.
inline constexpr std::array kLiveMetrics = {
    live_metric::kSmActive,     live_metric::kActiveCycles,       live_metric::kBlocks,
    live_metric::kInstructions, live_metric::kThreadInstructions, live_metric::kDramRead,
    live_metric::kDramWrite,    live_metric::kL2Sectors,          live_metric::kSharedWavefronts,
    live_metric::kWarpsActive,  live_metric::kTensorActive,       live_metric::kL2Active,
    live_metric::kL1Active,     live_metric::kFp64Active,         live_metric::kSpecialActive};
using LiveAmounts = std::array<double, kLiveMetrics.size()>;  // NaN for one that was not sampled

constexpr size_t live_index(std::string_view metric) {
  size_t index = 0;
  while (kLiveMetrics.at(index) != metric) ++index;
  return index;
}

// A kernel that ran wholly within a burst of samples.
struct SampledLaunch {
  enum class Company { alone, concurrent_work, other_process };

  Id<KernelSite> site;
  int64_t start_ns = 0;
  int64_t duration_ns = 0;  // without the part in which it waited for the kernel ahead of it
  int64_t interval_ns = 0;  // of its samples, as a power of two
  Company company = Company::alone;
  LiveAmounts share{};
  LiveAmounts least{};
  LiveAmounts most{};
};

struct SampledLaunches {
  std::vector<SampledLaunch> launches;
};

bool has_live_samples(const Report& report);
// The report must hold all of its GPU work, so this comes before any filter.
SampledLaunches share_samples(const Report& report);

}  // namespace kerf
