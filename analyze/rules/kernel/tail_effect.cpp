// Launches that end with most of the GPU waiting for a last few blocks.
#include <algorithm>
#include <cmath>

#include "analyze/kernel/figures.h"
#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr double kLeastLaunchNs = 20'000;
// Every kernel ramps up and down, so only a tail this large is worth a warning.
constexpr double kLargeTail = 0.3;

// Of the time for whole rounds, the share that a last, partial one leaves unused.
double unused(double rounds) { return 1 - rounds / std::ceil(rounds); }

bool has_data(const ShapeFacts& facts) { return facts.shape.waves && facts.overlapped; }

std::optional<Diagnosis> diagnose(const ShapeFacts& facts) {
  const ShapeDetails& shape = facts.shape;
  const uint64_t blocks = shape.site.grid.count();
  const double blocks_per_sm = static_cast<double>(blocks) / *shape.sm_count;
  if (blocks_per_sm < 1 || shape.mean_ns < kLeastLaunchNs) return std::nullopt;

  // If blocks take as long alone as together, whole waves count. If they share their SM's throughput, only its blocks
  // do.
  const double by_waves = *shape.waves > 1 ? unused(*shape.waves) : 0;
  const double by_blocks = unused(blocks_per_sm);
  Diagnosis diagnosis{std::min(by_waves, by_blocks)};
  diagnosis.certain = *diagnosis.saving >= kLargeTail;
  if (!diagnosis.certain && (by_waves >= kLargeTail || by_blocks >= 1.5 * kLargeTail))
    diagnosis.saving = (by_waves + by_blocks) / 2;
  const SpeedOfLight& speed = facts.counters.speed_of_light;
  const bool measured = facts.loads && speed.busiest_sm_active;
  if (measured) {
    // SMs that ran out of blocks were idle, and in a kernel that waits for latency so were the empty slots of the
    // others.
    const double filled = fraction_of(facts.counters.achieved_occupancy, shape.occupancy->fraction).value_or(1);
    const double empty = facts.counters.bound == Bound::latency ? 1 - filled * facts.loads->sm_balance : 0;
    diagnosis.saving = std::max(1 - facts.loads->sm_balance, std::min(by_waves, empty));
    diagnosis.certain = *diagnosis.saving >= kLargeTail;
  }
  if (facts.loads) {
    // A short tail can leave a unit nearly saturated before it, which is more than headroom() allows for.
    diagnosis.saving = std::min(*diagnosis.saving, 1 - facts.loads->busiest_when_spread());
  }
  const bool uneven = *diagnosis.saving > 1.5 * std::max(by_waves, by_blocks);
  diagnosis.saving = *diagnosis.saving * (1 - *facts.overlapped);

  const uint64_t resident = resident_blocks(*shape.occupancy, *shape.demand, *shape.sm_count);
  const uint64_t round = *shape.waves > 1 ? resident : *shape.sm_count;
  if (uneven) {
    diagnosis.message =
        formatted("Some blocks take far longer than others, so the average SM is idle for {} of a launch.",
                  format_percent(1 - facts.loads->sm_balance));
    diagnosis.remedy = "Split the largest items over several blocks, or give them the lowest block indices.";
  } else {
    diagnosis.message = formatted(
        "The GPU takes the {} in waves of {}, and the last wave has only {}.{}", blocks_text(blocks),
        format_count(round), format_count(blocks % round),
        measured ? formatted(" The average SM is idle for {} of a launch.", format_percent(1 - facts.loads->sm_balance))
                 : "");
    diagnosis.remedy = formatted("Divide the work evenly among a multiple of {}, or among many more and shorter ones.",
                                 blocks_text(round));
  }
  diagnosis.evidence = {{"blocks", static_cast<double>(blocks)}, {"waves", *shape.waves}};
  return diagnosis;
}

}  // namespace

const KernelRule kTailEffect = {"tail-effect", has_data, diagnose};

}  // namespace kerf
