// Blocks whose size leaves many lanes of their last warp without a thread.
#include <algorithm>

#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Of the lanes.
constexpr double kMostFilled = 0.85;
constexpr double kCertainFromTrace = 0.6;

bool has_data(const ShapeFacts& facts) { return facts.shape.site.block.known() && facts.shape.site.grid.known(); }

std::optional<Diagnosis> diagnose(const ShapeFacts& facts) {
  const ShapeDetails& shape = facts.shape;
  const uint64_t threads = shape.site.block.count();
  const double filled = lanes_filled(threads);
  // Packing a small grid's threads into fewer warps gains nothing.
  if (filled > kMostFilled || shape.site.grid.count() <= shape.sm_count.value_or(1)) return std::nullopt;

  Diagnosis diagnosis{1 - filled, filled <= kCertainFromTrace};
  if (facts.loads) {
    // Full warps need fewer instructions, and put more threads on an SM if there are more to put.
    const Loads after = facts.loads->with_instructions(filled);
    const double more_threads = shape.waves > 1.0 ? std::min(1 - filled, headroom(after.busiest())) : 0;
    diagnosis.saving = std::max(relief(*facts.loads, after), more_threads);
    diagnosis.certain = true;
  }
  diagnosis.message =
      formatted("A block of {} fills only {} of its warps' lanes{}.", format_counted(threads, "thread", "threads"),
                format_percent(filled), facts.loads ? ", and " + facts.counters.bound_reason : "");
  diagnosis.remedy =
      "Make the block a multiple of 32 threads, such as 128 or 256, by giving each block several rows or items.";
  diagnosis.evidence = {{"block_threads", static_cast<double>(threads)}, {"filled_fraction", filled}};
  return diagnosis;
}

}  // namespace

const KernelRule kPartialWarps = {"partial-warps", has_data, diagnose};

}  // namespace kerf
