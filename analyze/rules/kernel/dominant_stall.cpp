// What the warps of a kernel that is bound by latency wait for, where no other rule names a cause.
#include "analyze/rules/kernel/fault_location.h"
#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Of warps' time.
constexpr double kLeastShare = 0.3;

bool has_data(const ShapeFacts& facts) { return facts.loads && !facts.counters.stalls.empty(); }

std::optional<Diagnosis> diagnose(const ShapeFacts& facts) {
  const Portion* stall = dominant_stall(facts.counters.stalls);
  if (facts.counters.bound != Bound::latency || stall == nullptr || stall->fraction < kLeastShare) return std::nullopt;
  Diagnosis diagnosis;
  diagnosis.source = costliest_line(facts.source, [stall](const Code& code) {
    const Portion* blamed = find_portion(code.costs.blamed_stalls, stall->id);
    return blamed != nullptr ? blamed->amount : 0;
  });
  diagnosis.message = formatted("{} It is bound by latency: {}.", explain_stall(*stall), facts.counters.bound_reason);
  diagnosis.remedy = find_stall_reason(stall->id)->remedy;
  diagnosis.evidence = {{"stall_fraction", stall->fraction}, {"stall_cycles_per_instruction", stall->amount}};
  return diagnosis;
}

}  // namespace

const KernelRule kDominantStall = {"dominant-stall", has_data, diagnose};

}  // namespace kerf
