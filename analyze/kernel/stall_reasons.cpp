#include <algorithm>

#include "analyze/kernel/counters.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Each meaning completes "Warps wait ...".
constexpr StallReason kReasons[] = {
    {"long_scoreboard", "Memory latency", "for data from global, local or texture memory",
     "Keep more loads in flight: issue several before using the first, use wider loads, or give each thread more "
     "work."},
    {"short_scoreboard", "Shared or special latency", "for shared memory, a special function or a conversion",
     "Keep reused values in registers, and put independent work between such an instruction and the use of its "
     "result."},
    {"lg_throttle", "Memory queue full", "for room in the queue of global and local memory instructions",
     "Make fewer and wider accesses, with neighbouring threads on neighbouring addresses."},
    {"mio_throttle", "Shared or special queue",
     "for room in the queue of shared memory and special-function instructions",
     "Make fewer and wider shared memory accesses without bank conflicts, or use fewer special functions."},
    {"tex_throttle", "Texture queue full", "for room in the queue of texture and surface instructions",
     "Make fewer texture fetches, or use plain loads where nothing is filtered."},
    {"math_pipe_throttle", "Math pipe busy", "for an arithmetic pipe that other warps are using",
     "Do less work on the busiest pipe, or move some of it to another."},
    {"wait", "Dependent arithmetic", "for the result of the arithmetic instruction before",
     "Interleave independent chains of arithmetic, for example by unrolling with several accumulators."},
    {"barrier", "Barrier", "at a barrier for the other warps of their block",
     "Even out the warps' work before the barrier, use fewer barriers, or use smaller blocks."},
    {"membar", "Memory fence", "at a fence for their earlier writes to become visible",
     "Use fewer fences, or fences of a narrower scope."},
    {"gmma", "Matrix multiply", "for a warp group's matrix multiply to finish",
     "Overlap the multiply with the next tile's loads or another warp group's work."},
    {"branch_resolving", "Branch", "for the target of a branch", "Unroll short loops, and take fewer branches."},
    {"no_instruction", "Instruction fetch", "for their next instruction to be fetched",
     "Shrink the hot code by unrolling and inlining less, or give each launch more work."},
    {"imc_miss", "Constant miss", "for a constant or a kernel argument that was not in the cache",
     "Give each launch more work, or read less constant data."},
    {"dispatch_stall", "Dispatch", "for the dispatcher, after a conflict over registers or a pipe",
     "Source code has little say in this: executing fewer instructions is what helps."},
    {"drain", "Stores draining", "at their exit for their stores and atomics to be accepted",
     "Coalesce the last stores, and make fewer atomics."},
    {"sleeping", "Sleeping", "because they asked to, with __nanosleep or on an asynchronous barrier",
     "Shorten the sleep, or speed up what they wait for."},
    {"misc", "Other", "for a reason that the hardware does not name", ""},
    {"not_selected", "Ready", "for their turn, while the scheduler issues another warp", ""},
    {"selected", "Issuing", "for nothing: they are issuing an instruction", ""},
};

}  // namespace

const StallReason* find_stall_reason(std::string_view id) {
  const auto* found = std::ranges::find(kReasons, id, &StallReason::id);
  return found == std::end(kReasons) ? nullptr : found;
}

Portion stall_portion(std::string_view id, double amount) {
  if (id == "no_instructions") id = "no_instruction";  // as the sampler spells it
  if (id == "warpgroup_arrive") id = "gmma";
  const StallReason* reason = find_stall_reason(id);
  return {std::string(id), std::string(reason != nullptr ? reason->label : id), 0, amount};
}

const Portion* dominant_stall(const std::vector<Portion>& stalls) {
  const auto found = std::ranges::find_if(stalls, [](const Portion& stall) {
    const StallReason* reason = find_stall_reason(stall.id);
    return reason != nullptr && !reason->remedy.empty();
  });
  return found == stalls.end() ? nullptr : &*found;
}

std::string explain_stall(const Portion& stall) {
  std::string usual = stall.id;
  std::ranges::replace(usual, '_', ' ');
  for (const auto& [lower, upper] : {std::pair("lg ", "LG"), {"mio ", "MIO"}, {"gmma", "GMMA"}, {"imc ", "IMC"}}) {
    if (usual.starts_with(lower)) usual.replace(0, std::string_view(upper).size(), upper);
  }
  return formatted("Warps spend {} of their time waiting {} ({}).", format_percent(stall.fraction),
                   find_stall_reason(stall.id)->meaning, usual);
}

}  // namespace kerf
