// What hardware counters show. A ratio is weighed by the traffic or the instructions behind it, so that a large move
// in something rare does not pass for a cause.
#include <algorithm>
#include <cmath>

#include "diff/explain/reason_list.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

using Rank = ReasonList::Rank;
using Rows = std::initializer_list<std::string_view>;

// The share of a kernel's first-level traffic, or of its instructions, below which a change is not named.
constexpr double kSmallestShare = 0.1;
// FP64 and conversions run several times slower than other instructions.
constexpr double kSmallestSlowShare = 0.02;

Figure sum_of(const KernelCounters& counters, Rows ids, Figure FirstLevelRow::* figure) {
  Figure sum;
  for (const std::string_view id : ids) {
    const FirstLevelRow* row = counters.memory.row(id);
    if (row != nullptr && row->*figure) sum = sum.value_or(0) + *(row->*figure);
  }
  return sum;
}

// Sectors and wavefronts: the first-level cache's work.
double traffic(const KernelCounters& counters) {
  double sum = 0;
  for (const FirstLevelRow& row : counters.memory.first_level)
    sum += row.sectors.value_or(0) + row.wavefronts.value_or(0);
  return sum;
}

std::string lower_first(std::string text) {
  const bool word = text.size() > 1 && text[0] >= 'A' && text[0] <= 'Z' && text[1] >= 'a' && text[1] <= 'z';
  if (word) text[0] = static_cast<char>(text[0] - 'A' + 'a');
  return text;
}

class CounterReader {
 public:
  CounterReader(const KernelCounters& base, const KernelCounters& next, ReasonList& reasons)
      : base_(base), next_(next), reasons_(reasons), traffic_(std::max(traffic(base), traffic(next))) {}

  // Of these rows, the one whose cost a request accounts for the most traffic gained or lost.
  void per_request(const char* code, const char* unit, Rows ids, Figure FirstLevelRow::* ratio) {
    double most = -1;
    double strength = 0;
    std::string text;
    for (const std::string_view id : ids) {
      const FirstLevelRow* before = base_.memory.row(id);
      const FirstLevelRow* after = next_.memory.row(id);
      if (before == nullptr || after == nullptr) continue;
      const double own = reasons_.strength(before->*ratio, after->*ratio);
      if (own == 0 || *(before->*ratio) == 0 || *(after->*ratio) == 0) continue;
      const FirstLevelRow& worse = *(before->*ratio > after->*ratio ? before : after);
      const double extra = worse.requests.value_or(0) * std::abs(*(before->*ratio) - *(after->*ratio));
      if (extra <= most || (worse.requests && extra < kSmallestShare * traffic_)) continue;
      most = extra;
      strength = own;
      text = moved(formatted("{} {}", lower_first(before->label), unit), *(before->*ratio), *(after->*ratio),
                   format_number);
    }
    reasons_.add(Rank::cause, strength, code, text);
  }

  // `weight` is how many ordinary sectors one of these costs.
  void count(Rank rank, const char* code, const char* label, Rows ids, Figure FirstLevelRow::* figure,
             double weight = 1) {
    const Figure before = sum_of(base_, ids, figure);
    const Figure after = sum_of(next_, ids, figure);
    if (before && after && weight * std::abs(*before - *after) >= kSmallestShare * traffic_) {
      cost(rank, code, label, before, after, format_number);
    }
  }

  void cost(Rank rank, const char* code, std::string_view label, Figure before, Figure after,
            std::string (*format)(double)) {
    if (before && after)
      reasons_.add(rank, reasons_.strength(before, after), code, moved(label, *before, *after, format));
  }

  // For a figure of which more is better.
  void benefit(Rank rank, const char* code, const char* label, Figure before, Figure after,
               std::string (*format)(double)) {
    if (!before || !after) return;
    reasons_.add(rank, reasons_.strength(inverse(before), inverse(after)), code, moved(label, *before, *after, format));
  }

  void instruction_mix() {
    for (const Portion& before : base_.instruction_mix) {
      const auto after = std::ranges::find(next_.instruction_mix, before.id, &Portion::id);
      weigh_kind(before, after == next_.instruction_mix.end() ? Portion() : *after);
    }
    for (const Portion& after : next_.instruction_mix) {
      if (std::ranges::count(base_.instruction_mix, after.id, &Portion::id) == 0)
        weigh_kind({after.id, after.label}, after);
    }
  }

  void tensor_cores() {
    const auto busy = [](const KernelCounters& counters) {
      const auto pipe = std::ranges::find(counters.pipes, "tensor", &Portion::id);
      return pipe == counters.pipes.end() ? std::nullopt : Figure(pipe->fraction);
    };
    const Figure before = busy(base_);
    const Figure after = busy(next_);
    // Any faster kernel keeps its pipes busier, so only their coming into use, or going out of it, says something.
    if (!before || !after || std::min(*before, *after) > 0 || std::max(*before, *after) < kSmallestSlowShare) return;
    reasons_.add(Rank::cause, reasons_.strength(after, before), "tensor-cores",
                 moved("tensor cores busy", *before, *after, format_percent));
  }

  // The reason for which warps' waiting, in cycles per instruction, moved most.
  void stall() {
    const auto cycles = [](const KernelCounters& counters, const std::string& id) {
      const auto found = std::ranges::find(counters.stalls, id, &Portion::id);
      return found == counters.stalls.end() ? 0 : found->amount;
    };
    if (base_.stalls.empty() || next_.stalls.empty()) return;
    const Portion* most = nullptr;
    double most_cycles = 0;
    for (const KernelCounters* side : {&base_, &next_}) {
      for (const Portion& portion : side->stalls) {
        const double before = cycles(base_, portion.id);
        const double after = cycles(next_, portion.id);
        const StallReason* reason = find_stall_reason(portion.id);
        const bool harmless = reason != nullptr && reason->remedy.empty();
        if (harmless || portion.fraction < kSmallestShare || reasons_.strength(before, after) == 0) continue;
        if (std::abs(before - after) <= most_cycles) continue;
        most = &portion;
        most_cycles = std::abs(before - after);
      }
    }
    if (most == nullptr) return;
    cost(Rank::symptom, "stall", formatted("'{}' stall cycles per instruction", lower_first(most->label)),
         cycles(base_, most->id), cycles(next_, most->id), format_number);
  }

 private:
  void weigh_kind(const Portion& before, const Portion& after) {
    if (base_.instruction_mix.empty() || next_.instruction_mix.empty()) return;
    const bool slow = before.id == "fp64" || before.id == "conversion";
    if (std::max(before.fraction, after.fraction) < (slow ? kSmallestSlowShare : 3 * kSmallestShare)) return;
    const char* code = before.id == "fp64" ? "double-precision" : slow ? "conversions" : "instruction-mix";
    cost(slow ? Rank::cause : Rank::symptom, code, lower_first(before.label) + " thread instructions", before.amount,
         after.amount, format_number);
  }

  const KernelCounters& base_;
  const KernelCounters& next_;
  ReasonList& reasons_;
  double traffic_;
};

}  // namespace

void add_counter_reasons(const KernelCounters& base, const KernelCounters& next, ReasonList& reasons) {
  CounterReader reader(base, next, reasons);
  reader.per_request("sectors-per-request", "sectors per request", {"global_load", "global_store"},
                     &FirstLevelRow::sectors_per_request);
  reader.per_request("bank-conflicts", "wavefronts per request (bank conflicts)", {"shared_load", "shared_store"},
                     &FirstLevelRow::wavefronts_per_request);
  reader.count(Rank::cause, "local-memory", "local memory sectors", {"local_load", "local_store"},
               &FirstLevelRow::sectors);
  // The threads of a request take their turns when they meet on one word.
  reader.count(Rank::cause, "atomics", "global atomic requests", {"global_atomic", "global_reduction"},
               &FirstLevelRow::requests, kWarpThreads);
  reader.benefit(Rank::cause, "divergence", "active threads per instruction (divergence)",
                 base.scheduler.threads_per_instruction, next.scheduler.threads_per_instruction, format_number);
  reader.instruction_mix();
  reader.tensor_cores();

  reader.count(Rank::symptom, "global-requests", "global memory requests", {"global_load", "global_store"},
               &FirstLevelRow::requests, 4);
  reader.cost(Rank::symptom, "instructions", "warp instructions", base.scheduler.instructions,
              next.scheduler.instructions, format_number);
  reader.benefit(Rank::symptom, "achieved-occupancy", "achieved occupancy", base.achieved_occupancy,
                 next.achieved_occupancy, format_percent);
  if (std::max(base.speed_of_light.dram, next.speed_of_light.dram) > 3 * kSmallestShare) {
    const auto bytes = [](const MemoryLevel& dram) {
      return dram.read_bytes && dram.write_bytes ? Figure(*dram.read_bytes + *dram.write_bytes) : std::nullopt;
    };
    reader.cost(Rank::symptom, "dram-traffic", "DRAM traffic", bytes(base.memory.dram), bytes(next.memory.dram),
                format_bytes);
  }
  reader.stall();
}

}  // namespace kerf
