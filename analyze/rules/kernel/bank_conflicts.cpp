// Shared memory accesses that take several wavefronts because their threads meet in one bank.
#include <algorithm>

#include "analyze/kernel/figures.h"
#include "analyze/kernel/source/sass.h"
#include "analyze/rules/kernel/fault_location.h"
#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr double kLeastWays = 1.4;
constexpr double kWavefrontBytes = 128;

double excess_of(const Code& code) {
  return sass_is(code.sass, {"ATOMS"}) ? 0 : code.costs.excess_shared_wavefronts.value_or(0);
}

struct Wavefronts {
  double taken = 0;
  double excess = 0;
};

std::optional<Wavefronts> wavefronts_of(const ShapeFacts& facts) {
  if (facts.source.total.excess_shared_wavefronts && has_sass(facts.source)) {
    return {{facts.source.total.shared_wavefronts.value_or(0), total_cost(facts.source, excess_of)}};
  }
  Wavefronts wavefronts;
  for (const std::string_view id : {"shared_load", "shared_store"}) {
    const FirstLevelRow* row = facts.counters.memory.row(id);
    if (row == nullptr || !row->wavefronts || !row->requests || !row->bank_conflicts) return std::nullopt;
    // The conflict counter also counts collisions with other traffic, and wide accesses need several wavefronts.
    const double ideal = std::max(*row->requests, row->needed_bytes.value_or(0) / kWavefrontBytes);
    wavefronts.taken += *row->wavefronts;
    wavefronts.excess += std::max(0.0, std::min(*row->bank_conflicts, *row->wavefronts - ideal));
  }
  return wavefronts;
}

bool has_data(const ShapeFacts& facts) { return facts.loads && wavefronts_of(facts); }

std::optional<Diagnosis> diagnose(const ShapeFacts& facts) {
  const auto [taken, excess] = *wavefronts_of(facts);
  const Figure ways = ratio(taken, taken - excess);
  if (!(ways >= kLeastWays)) return std::nullopt;
  const Code* worst = costliest_instruction(facts.source, excess_of);
  const bool lookup = worst != nullptr && is_indirect(facts.source, *worst);

  Loads after = *facts.loads;
  after.l1 *= 1 - fraction_of(excess, std::max(facts.counters.memory.l1_wavefronts.value_or(0), taken)).value_or(0);
  Diagnosis diagnosis{relief(*facts.loads, after), !lookup, costliest_line(facts.source, excess_of)};
  diagnosis.message = formatted(
      "Threads of a warp meet in the same bank, so shared memory takes {} wavefronts where {} would do, {} times as "
      "many, and {}.{}",
      format_number(taken), format_number(taken - excess), format_number(*ways), facts.counters.bound_reason,
      lookup ? " The addresses come from loaded values, so this may be unavoidable." : "");
  diagnosis.remedy = lookup
                         ? "If the table is small, keep a copy for each lane, so that each reads its own bank."
                         : "Make the stride between neighbouring threads an odd number of words: pad each row by one "
                           "element, or swizzle the column with the row.";
  diagnosis.evidence = {{"wavefronts", taken}, {"excess_wavefronts", excess}};
  return diagnosis;
}

}  // namespace

const KernelRule kBankConflicts = {"bank-conflicts", has_data, diagnose};

}  // namespace kerf
