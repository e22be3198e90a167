// Arrays and spilled registers that live in local memory, which is as slow as global memory.
#include <algorithm>

#include "analyze/kernel/figures.h"
#include "analyze/kernel/source/sass.h"
#include "analyze/rules/kernel/fault_location.h"
#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Smaller frames come from printf, assert and the slow paths of sinf, and are seldom touched.
constexpr uint32_t kLeastFrameBytes = 64;
constexpr uint8_t kStackPointer = 1;

constexpr std::string_view kIndexRemedy =
    "An array stays in registers only if every index is known at compile time: unroll the loops over it, choose with "
    "comparisons, or move it to shared memory.";
constexpr std::string_view kSpillRemedy =
    "If registers were spilled (nvcc -Xptxas -v tells), allow more with __launch_bounds__ or -maxrregcount, or keep "
    "fewer values alive.";

double sectors_of(const Code& code) { return code.costs.local_sectors.value_or(0); }

double indexed_sectors(const Code& code) {
  return address_register(code.sass).value_or(kStackPointer) != kStackPointer ? sectors_of(code) : 0;
}

// The line to change is the one that indexes, not the one that fills the array. Without SASS, that is the later one.
std::optional<SourceLocation> fault_line(const SourceView& source) {
  if (std::optional<SourceLocation> indexing = costliest_line(source, indexed_sectors)) return indexing;
  if (has_sass(source)) return costliest_line(source, sectors_of);
  return costliest_line(source, [](const Code& code) { return sectors_of(code) * (1 + code.offset); });
}

Figure local_total(const MemoryTraffic& memory, Figure FirstLevelRow::* figure) {
  const FirstLevelRow* loads = memory.row("local_load");
  const FirstLevelRow* stores = memory.row("local_store");
  return loads != nullptr && stores != nullptr ? plus(loads->*figure, stores->*figure) : std::nullopt;
}

bool has_counts(const ShapeFacts& facts) {
  return facts.loads && local_total(facts.counters.memory, &FirstLevelRow::sectors);
}

// Tracing may report no local memory for a kernel that has some, so only a size is evidence.
bool has_data(const ShapeFacts& facts) { return has_counts(facts) || facts.shape.site.local_bytes.value_or(0) > 0; }

std::optional<Diagnosis> from_trace(const ShapeFacts& facts) {
  const uint32_t bytes = *facts.shape.site.local_bytes;
  if (bytes < kLeastFrameBytes) return std::nullopt;
  Diagnosis diagnosis;
  diagnosis.message = formatted("Each thread has {} of local memory. Counters would show whether that costs time.",
                                format_bytes(bytes));
  diagnosis.remedy = formatted("{} {}", kIndexRemedy, kSpillRemedy);
  diagnosis.evidence = {{"local_bytes", static_cast<double>(bytes)}};
  return diagnosis;
}

std::optional<Diagnosis> diagnose(const ShapeFacts& facts) {
  if (!has_counts(facts)) return from_trace(facts);
  const MemoryTraffic& memory = facts.counters.memory;
  const double sectors = *local_total(memory, &FirstLevelRow::sectors);
  if (sectors == 0) return std::nullopt;
  double all_requests = 0;
  for (const FirstLevelRow& row : memory.first_level) all_requests += row.requests.value_or(0);
  const Figure requests = local_total(memory, &FirstLevelRow::requests);
  const double share = fraction_of(requests, all_requests).value_or(0);

  Loads after = facts.loads->without_sectors(memory, sectors);
  after.lsu *= 1 - share;
  after.issue *= 1 - fraction_of(requests, facts.counters.scheduler.instructions).value_or(0);
  Diagnosis diagnosis{relief(*facts.loads, after), true, fault_line(facts.source)};
  const bool indexed = total_cost(facts.source, indexed_sectors) > 0;
  diagnosis.message =
      formatted("{} moves {} through local memory in each launch: that is {} of its memory accesses, and {}.",
                indexed ? "An array that is indexed at run time" : "The kernel", format_bytes(sectors * kSectorBytes),
                format_percent(share), facts.counters.bound_reason);
  diagnosis.remedy = indexed ? std::string(kIndexRemedy) : formatted("{} {}", kSpillRemedy, kIndexRemedy);
  diagnosis.evidence = {{"local_sectors", sectors}, {"fraction_of_requests", share}};
  return diagnosis;
}

}  // namespace

const KernelRule kLocalMemory = {"local-memory", has_data, diagnose};

}  // namespace kerf
