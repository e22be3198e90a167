// Launches with too few blocks to give every SM work, or to give each enough warps.
#include <algorithm>
#include <cmath>

#include "analyze/kernel/figures.h"
#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Of the SMs. A grid that uses more of them is often a library's considered choice of tiles.
constexpr double kMostUsed = 0.75;
constexpr double kCertainlyFew = 0.5;
// Of the blocks that fit at once, where every SM has some.
constexpr double kMostWaves = 0.34;
// A shorter launch is mostly the latency of its first loads, which more blocks would not hide.
constexpr double kLeastLaunchNs = 20'000;

bool has_data(const ShapeFacts& facts) {
  return facts.shape.sm_count && facts.shape.site.grid.known() && facts.overlapped;
}

std::optional<Diagnosis> diagnose(const ShapeFacts& facts) {
  const ShapeDetails& shape = facts.shape;
  const uint64_t blocks = shape.site.grid.count();
  // An SM with fewer warps than schedulers is only partly used.
  const double blocks_per_sm = static_cast<double>(blocks) / *shape.sm_count;
  const double warps =
      shape.site.block.known() ? std::ceil(static_cast<double>(shape.site.block.count()) / kWarpThreads) : kSchedulers;
  const double used = std::min({1.0, blocks_per_sm, blocks_per_sm * warps / kSchedulers});
  const bool starved = facts.counters.bound == Bound::latency && shape.waves && *shape.waves <= kMostWaves;
  if (used > kMostUsed && !starved) return std::nullopt;

  // A trace vouches only for what is idle. Counters also show whether the busy ones have room for more warps.
  Diagnosis diagnosis{1 - used};
  if (facts.loads) {
    diagnosis.saving =
        std::min(1 - (starved ? std::min(used, *shape.waves) : used), headroom(facts.loads->busiest_when_spread()));
  }
  diagnosis.saving = *diagnosis.saving * (1 - *facts.overlapped);
  diagnosis.certain = (used <= kCertainlyFew || starved) && shape.mean_ns >= kLeastLaunchNs && facts.overlapped < 0.5;
  if (blocks_per_sm < 1) {
    diagnosis.message =
        formatted("With {}, {} of the GPU's {} SMs have nothing to do for the {} that a launch takes.",
                  blocks_text(blocks), *shape.sm_count - blocks, *shape.sm_count, format_duration(*shape.mean_ns));
  } else if (!starved) {
    diagnosis.message = formatted("The grid gives an SM only {} warps, fewer than its {} schedulers.",
                                  format_number(blocks_per_sm * warps), kSchedulers);
  } else {
    diagnosis.message = formatted("The grid's {} are only {} of those that the GPU holds at once, and {}.",
                                  blocks_text(blocks), format_percent(*shape.waves), facts.counters.bound_reason);
  }
  const uint64_t enough = uint64_t{*shape.sm_count} * (shape.occupancy ? shape.occupancy->blocks_per_sm : 1);
  diagnosis.remedy = formatted(
      "Divide the work among more blocks ({} fill this GPU), batch several launches into one, or run independent "
      "launches on different streams.",
      format_count(enough));
  diagnosis.evidence = {{"blocks", static_cast<double>(blocks)}, {"sm_count", static_cast<double>(*shape.sm_count)}};
  return diagnosis;
}

}  // namespace

const KernelRule kSmallGrid = {"small-grid", has_data, diagnose};

}  // namespace kerf
