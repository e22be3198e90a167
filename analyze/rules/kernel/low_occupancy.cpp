// Kernels that wait for latency because a resource lets an SM hold too few of their warps.
#include <algorithm>

#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr double kMostOccupancy = 0.5;
constexpr double kCertainlyLow = 0.34;
// More warps than this seldom help, so the remedy aims no higher.
constexpr double kAmple = 0.5;
// Tiled kernels spend registers and shared memory to need fewer warps. Tensor cores, or a trace's sizes, show one.
constexpr double kTiledTensorLoad = 0.1;
constexpr uint32_t kTiledRegisters = 64;
constexpr uint32_t kTiledSharedBytes = 4096;
// A block that lives so briefly waits for one or two loads, and they take longer than this at the memory roof.
constexpr double kBriefBlockNs = 1500;
constexpr double kCertainFromTrace = 0.25;

struct Lift {
  BlockDemand demand;
  double fraction = 0;
};

// The least change to the limiting resource that gives `wanted`, or else the least that gives as much as any does.
Lift nearest_lift(const SmResources& sm, const BlockDemand& now, const Occupancy& current, double wanted) {
  constexpr uint32_t kLeastRegisters = 16;
  constexpr uint32_t kMostThreads = 1024;
  Lift best = {now, current.fraction};
  for (BlockDemand next = now; best.fraction < wanted;) {
    if (current.limiter == OccupancyLimiter::registers) {
      if (--next.registers < kLeastRegisters) break;
    } else if (current.limiter == OccupancyLimiter::shared_memory) {
      if (next.shared_bytes == 0) break;
      next.shared_bytes = (next.shared_bytes - 1) / sm.shared_granule_bytes * sm.shared_granule_bytes;
    } else {
      next.threads = (next.threads / kWarpThreads + 1) * kWarpThreads;
      if (next.threads > kMostThreads) break;
    }
    if (const double fraction = occupancy(sm, next).fraction; fraction > best.fraction) best = {next, fraction};
  }
  return best;
}

std::string amount_text(OccupancyLimiter limiter, const BlockDemand& demand) {
  if (limiter == OccupancyLimiter::registers) return formatted("{} registers per thread", demand.registers);
  if (limiter == OccupancyLimiter::shared_memory)
    return formatted("{} bytes per block", format_count(demand.shared_bytes));
  return formatted("{} threads per block", demand.threads);
}

std::string remedy_for(const ShapeDetails& shape, const Lift& nearest, const Lift& ample) {
  const OccupancyLimiter limiter = shape.occupancy->limiter;
  std::string remedy = limiter == OccupancyLimiter::registers ? "Use fewer registers (__launch_bounds__ caps them)"
                       : limiter == OccupancyLimiter::shared_memory ? "Use less shared memory for each thread"
                                                                    : "Use larger blocks";
  remedy += formatted(": {} would give {}", amount_text(limiter, nearest.demand), format_percent(nearest.fraction));
  if (ample.fraction > nearest.fraction) {
    remedy += formatted(", and {} {}", amount_text(limiter, ample.demand), format_percent(ample.fraction));
  }
  return remedy + (shape.demand->carveout_bytes ? ". The kernel's preferred carve-out also holds it back." : ".");
}

// The tensor pipe also loads constants, so its load alone does not tell.
bool feeds_tensor_cores(const ShapeFacts& facts) {
  const std::vector<Roofline::Point>& points = facts.counters.roofline.points;
  return facts.loads->tensor >= kTiledTensorLoad ||
         std::ranges::find(points, Arithmetic::tensor, &Roofline::Point::arithmetic) != points.end();
}

bool has_data(const ShapeFacts& facts) { return facts.shape.waves.has_value(); }

std::optional<Diagnosis> diagnose(const ShapeFacts& facts) {
  const ShapeDetails& shape = facts.shape;
  const Occupancy& now = *shape.occupancy;
  const BlockDemand& demand = *shape.demand;
  if (now.fraction > kMostOccupancy || *shape.waves <= 1 || now.limiter == OccupancyLimiter::warps) return std::nullopt;
  if (facts.loads && (facts.counters.bound != Bound::latency || feeds_tensor_cores(facts))) return std::nullopt;
  const bool tiled = demand.registers >= kTiledRegisters && demand.shared_bytes >= kTiledSharedBytes;
  const bool small_blocks = now.limiter == OccupancyLimiter::blocks;
  if (small_blocks && demand.threads < kWarpThreads) return std::nullopt;  // partial-warps has the same remedy
  const bool low = now.fraction <= kCertainlyLow || small_blocks;
  if (!facts.loads && (tiled || !low)) return std::nullopt;
  const Lift nearest = nearest_lift(*shape.sm, demand, now, now.fraction * 1.001);
  const Lift ample = nearest_lift(*shape.sm, demand, now, std::max(kAmple, 2 * now.fraction));
  if (nearest.fraction <= now.fraction) return std::nullopt;

  // By Little's law, work in flight sets the rate: time falls as warps rise, while there are blocks to add.
  const double saving = 1 - std::max(now.fraction / ample.fraction, 1 / *shape.waves);
  Diagnosis diagnosis;
  if (facts.loads) {
    diagnosis.saving = std::min(saving, headroom(facts.loads->busiest()));
    // Without the pipes' figures, a tiled kernel may be feeding tensor cores.
    diagnosis.certain = low && !(tiled && facts.counters.pipes.empty());
  } else if (now.fraction <= kCertainFromTrace && *shape.mean_ns / *shape.waves <= kBriefBlockNs) {
    diagnosis = {saving, true};
  }
  diagnosis.message = formatted("An SM holds only {} of its {} warps ({} occupancy), limited by {} ({}){}",
                                now.warps_per_sm, shape.sm->max_warps, format_percent(now.fraction),
                                describe(now.limiter), amount_text(now.limiter, demand),
                                facts.loads ? ". That is too few to hide latency: " + facts.counters.bound_reason + "."
                                : diagnosis.saving ? ", and its blocks are too short to hide latency by themselves."
                                                   : ". Counters would show whether that costs time.");
  diagnosis.remedy = remedy_for(shape, nearest, ample);
  diagnosis.evidence = {{"theoretical_occupancy", now.fraction}, {"lifted_occupancy", ample.fraction}};
  return diagnosis;
}

}  // namespace

const KernelRule kLowOccupancy = {"low-occupancy", has_data, diagnose};

}  // namespace kerf
