// Warps that touch many more sectors of global memory than their bytes would fill.
#include <algorithm>

#include "analyze/kernel/figures.h"
#include "analyze/kernel/source/sass.h"
#include "analyze/rules/kernel/fault_location.h"
#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr double kLeastOverfetch = 1.4;

double excess_of(const Code& code) {
  return is_global_atomic(code.sass) ? 0 : code.costs.excess_global_sectors.value_or(0);
}

struct Sectors {
  double touched = 0;
  double excess = 0;
  double requests = 0;
  double excess_stored = 0;
};

std::optional<Sectors> sectors_of(const ShapeFacts& facts) {
  const MemoryTraffic& memory = facts.counters.memory;
  Sectors sectors;
  bool exact = false;
  for (const std::string_view id : {"global_load", "global_store"}) {
    const FirstLevelRow* row = memory.row(id);
    if (row == nullptr || !row->sectors || !row->requests) return std::nullopt;
    sectors.touched += *row->sectors;
    sectors.requests += *row->requests;
    if (!row->needed_bytes) continue;
    exact = true;
    const double bytes = *row->needed_bytes + (id == "global_load" ? memory.async_copy_bytes.value_or(0) : 0);
    const double excess = std::max(0.0, *row->sectors - std::max(bytes / kSectorBytes, *row->requests));
    sectors.excess += excess;
    if (id == "global_store") sectors.excess_stored = excess;
  }
  // Totals let a broadcast hide a strided access. Counts by instruction do not, but only SASS tells atomics apart.
  if (facts.source.total.excess_global_sectors && has_sass(facts.source)) {
    sectors.excess = std::min(total_cost(facts.source, excess_of), sectors.touched - sectors.requests);
    return sectors;
  }
  return exact ? std::optional(sectors) : std::nullopt;
}

bool has_data(const ShapeFacts& facts) { return facts.loads && sectors_of(facts); }

std::optional<Diagnosis> diagnose(const ShapeFacts& facts) {
  const Sectors sectors = *sectors_of(facts);
  const double needed = sectors.touched - sectors.excess;
  if (!(needed > 0 && sectors.requests > 0) || sectors.touched < kLeastOverfetch * needed) return std::nullopt;
  const Code* worst = costliest_instruction(facts.source, excess_of);
  const bool gather = worst != nullptr && (has_sass(facts.source) || sectors.excess_stored < sectors.excess / 2) &&
                      is_indirect(facts.source, *worst);

  Diagnosis diagnosis{relief(*facts.loads, facts.loads->without_sectors(facts.counters.memory, sectors.excess)),
                      !gather, costliest_line(facts.source, excess_of)};
  diagnosis.message = formatted(
      "A warp's global access touches {} sectors on average, where {} would hold its bytes: {} of the traffic is "
      "waste, "
      "and {}.{}",
      format_number(sectors.touched / sectors.requests), format_number(needed / sectors.requests),
      format_percent(sectors.excess / sectors.touched), facts.counters.bound_reason,
      gather ? " The addresses come from loaded indices, so this may be unavoidable." : "");
  diagnosis.remedy = gather
                         ? "If the order is yours to choose, sort or bucket the indices, or fetch more bytes for each."
                         : "Give neighbouring threads neighbouring addresses: let threadIdx.x walk the contiguous "
                           "dimension, split an array of structures into arrays, or stage tiles in shared memory.";
  diagnosis.evidence = {{"sectors", sectors.touched},
                        {"excess_sectors", sectors.excess},
                        {"sectors_per_request", sectors.touched / sectors.requests}};
  return diagnosis;
}

}  // namespace

const KernelRule kUncoalescedAccess = {"uncoalesced-access", has_data, diagnose};

}  // namespace kerf
