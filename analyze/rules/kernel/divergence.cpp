// Warps whose threads take different paths, which then run one after another.
#include <algorithm>

#include "analyze/kernel/source/sass.h"
#include "analyze/rules/kernel/fault_location.h"
#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Threads that are merely predicated off do not count: whole warps often are, and regrouping would gain nothing.
constexpr double kMostActive = 0.7;
// Samples cannot leave those out, and a kernel that merely masks its work seldom falls below this.
constexpr double kMostActiveSampled = 0.4;

// The last branch before `idle` that whole warps reach.
const Code* split_before(const SourceView& source, const Code& idle, double lanes) {
  constexpr double kWhole = 0.85;
  for (const Code* code = &idle; code != source.instructions.data() && code[-1].function == idle.function;) {
    --code;
    if (active_threads(*code) < kWhole * lanes) continue;
    return sass_is(code->sass, {"BRA", "BRX"}) ? code : nullptr;
  }
  return nullptr;
}

bool has_data(const ShapeFacts& facts) {
  return facts.loads && facts.counters.scheduler.threads_per_instruction && facts.shape.site.block.known();
}

std::optional<Diagnosis> diagnose(const ShapeFacts& facts) {
  const double threads = *facts.counters.scheduler.threads_per_instruction;
  const double lanes = kWarpThreads * lanes_filled(facts.shape.site.block.count());
  const double active = threads / lanes;
  if (active > (facts.counters.sampled ? kMostActiveSampled : kMostActive) || retried_swap(facts.source) != nullptr)
    return std::nullopt;

  const Loads after = facts.loads->with_instructions(active);
  Diagnosis diagnosis{relief(*facts.loads, after), true};
  const auto idle_slots = [lanes](const Code& code) {
    return code.costs.executed.value_or(0) * std::max(0.0, lanes - active_threads(code));
  };
  const Code* idlest = costliest_instruction(facts.source, idle_slots);
  if (const Code* split = idlest != nullptr ? split_before(facts.source, *idlest, lanes) : nullptr) {
    diagnosis.source = location_of(facts.source, *split);
  }
  if (!diagnosis.source) diagnosis.source = costliest_line(facts.source, idle_slots);
  diagnosis.message =
      formatted("Threads of a warp take different paths, so only {} of its {} run each instruction, and {}.",
                format_number(threads), format_number(lanes), facts.counters.bound_reason);
  diagnosis.remedy =
      "Group the work so that the 32 threads of a warp take the same path and loop equally often: branch on the warp's "
      "index, or sort the items by kind or size first.";
  diagnosis.evidence = {{"threads_per_instruction", threads}};
  return diagnosis;
}

}  // namespace

const KernelRule kDivergence = {"divergence", has_data, diagnose};

}  // namespace kerf
