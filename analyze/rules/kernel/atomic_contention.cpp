// Atomics that queue for a few addresses. Those that are spread over many are ordinary traffic.
#include <algorithm>

#include "analyze/kernel/figures.h"
#include "analyze/kernel/source/sass.h"
#include "analyze/rules/kernel/fault_location.h"
#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// The busiest L2 slice's atomic unit over the average one's.
constexpr double kLeastSkew = 2;
constexpr double kSerialLoad = 0.15;
// Wavefronts for each shared atomic. Random addresses take about 4, and a warp on one address 32.
constexpr double kNotableWays = 8;
constexpr double kCertainWays = 24;
constexpr double kMostRetrying = 0.7;  // of a warp's lanes

constexpr const char* kCombineInWarp =
    "Combine a warp's updates with shuffles first, or keep several copies of each counter.";

std::optional<SourceLocation> fault_line(const SourceView& source, bool shared) {
  return costliest_line(source, [&](const Code& code) {
    const bool atomic = code.sass.empty() ? line_mentions(source, code, "atom")
                        : shared          ? sass_is(code.sass, {"ATOMS"})
                                          : is_global_atomic(code.sass);
    return atomic ? code.costs.threads_predicated_on.value_or(0) : 0;
  });
}

std::optional<Diagnosis> in_global_memory(const ShapeFacts& facts) {
  const MemoryTraffic& memory = facts.counters.memory;
  const double busiest = *memory.busiest_atomic_unit;
  if (!(busiest > kLeastSkew * *memory.atomic_unit)) return std::nullopt;
  // Combining them first leaves the rest of the kernel as it is.
  Loads after = *facts.loads;
  after.l2_slice = std::max(after.l2, after.l2_slice - busiest);
  Diagnosis diagnosis{relief(*facts.loads, after), true, fault_line(facts.source, false)};
  // Updates of one word wait for each other, so the unit is far from busy even when they are all that the kernel does.
  if (busiest >= kSerialLoad) {
    after.l2_slice = after.l2;
    if (after.busiest() < busiest / 4) diagnosis.saving = headroom(after.busiest());
  }
  diagnosis.message = formatted(
      "Global atomics queue for a few addresses: the atomic unit of one L2 slice is busy for {} of the kernel's time, "
      "and the average one for {}.",
      format_percent(busiest), format_percent(*memory.atomic_unit));
  diagnosis.remedy =
      "Combine the updates within each warp or block first, in registers or shared memory, and make one global atomic "
      "for each block and address.";
  diagnosis.evidence = {{"busiest_atomic_unit_fraction", busiest}, {"atomic_unit_fraction", *memory.atomic_unit}};
  return diagnosis;
}

std::optional<Diagnosis> in_shared_memory(const ShapeFacts& facts) {
  const MemoryTraffic& memory = facts.counters.memory;
  const FirstLevelRow* row = memory.row("shared_atomic");
  if (row == nullptr || !(row->wavefronts_per_request >= kNotableWays)) return std::nullopt;
  const double ways = *row->wavefronts_per_request;
  Loads after = *facts.loads;
  after.l1 *= 1 - fraction_of(*row->wavefronts - *row->requests, memory.l1_wavefronts).value_or(0);
  Diagnosis diagnosis{relief(*facts.loads, after), ways >= kCertainWays, fault_line(facts.source, true)};
  diagnosis.message =
      formatted("Threads of a warp queue for the same shared address: each atomic takes {} turns, and {}.",
                format_number(ways), facts.counters.bound_reason);
  diagnosis.remedy = kCombineInWarp;
  diagnosis.evidence = {{"wavefronts_per_request", ways}};
  return diagnosis;
}

std::optional<Diagnosis> in_retries(const ShapeFacts& facts) {
  const Code* swap = retried_swap(facts.source);
  if (swap == nullptr) return std::nullopt;
  // The lanes that have already succeeded stand for the rounds that would go: a lower bound.
  const double share = active_threads(*swap) / (kWarpThreads * lanes_filled(facts.shape.site.block.count()));
  if (!(share > 0 && share < kMostRetrying)) return std::nullopt;
  Loads after = facts.loads->with_instructions(share);
  after.l1 = facts.loads->l1 * share;
  Diagnosis diagnosis{relief(*facts.loads, after), true, location_of(facts.source, *swap)};
  diagnosis.message = formatted(
      "Threads of a warp retry a compare-and-swap on the same address, so only {} of them run each round, and {}.",
      format_number(active_threads(*swap)), facts.counters.bound_reason);
  diagnosis.remedy = kCombineInWarp;
  diagnosis.evidence = {{"threads_per_swap", active_threads(*swap)}};
  return diagnosis;
}

bool has_data(const ShapeFacts& facts) {
  return facts.loads && facts.counters.memory.atomic_unit && facts.counters.memory.busiest_atomic_unit;
}

std::optional<Diagnosis> diagnose(const ShapeFacts& facts) {
  std::optional<Diagnosis> worst;
  for (const auto find : {in_global_memory, in_shared_memory, in_retries}) {
    std::optional<Diagnosis> found = find(facts);
    if (found && (!worst || found->saving > worst->saving)) worst = std::move(found);
  }
  return worst;
}

}  // namespace

const KernelRule kAtomicContention = {"atomic-contention", has_data, diagnose};

}  // namespace kerf
