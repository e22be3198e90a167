#include "analyze/rules/audience.h"

#include <algorithm>
#include <string_view>

#include "support/text/formatted.h"

namespace kerf {
namespace {

struct Remedy {
  std::string_view rule;
  std::string_view text;
};

// A library's caller chooses only the tensors.
constexpr Remedy kForCallers[] = {
    {"small-grid",
     "only the tensors' shapes and layout decide its grid. It grows with one dimension, such as the batch, the heads "
     "or the channels."},
    {"tail-effect",
     "its grid follows from the tensors' shapes. A slightly smaller or larger batch may fill the last wave."},
    {"uncoalesced-access", "give it tensors that are contiguous in the dimension that it walks."},
};

constexpr Remedy kForTriton[] = {
    {"uncoalesced-access",
     "let tl.arange run along the tensor's contiguous dimension, and say so with tl.max_contiguous and "
     "tl.multiple_of."},
    {"bank-conflicts",
     "the compiler lays out shared memory: try other block sizes or num_warps, and avoid tl.trans between loads and "
     "stores."},
    {"divergence", "use masks that hold for whole blocks, and sort the items so that a block's are alike."},
    {"double-precision", "cast Python floats and float64 tensors with .to(tl.float32) before they meet the others."},
    {"local-memory",
     "registers spill when a program's block is too large: use smaller block sizes, more num_warps or fewer "
     "num_stages."},
    {"atomic-contention", "reduce with tl.sum first, and make one tl.atomic_add for each program and address."},
    {"small-grid", "use smaller block sizes so that the grid has more programs, or split the reduced dimension."},
    {"tail-effect", "choose block sizes that make the grid a multiple of what the GPU holds, or much larger."},
    {"low-occupancy",
     "lower num_stages or the block sizes to use less shared memory and fewer registers, or raise num_warps."},
    {"data-reuse", "use larger block sizes, so that each value that a program loads is used more often."},
    {"unused-tensor-cores",
     "give tl.dot 16-bit inputs, or input_precision=\"tf32\" for float32, if that is precise enough."},
    {"pipeline-depth", "raise num_stages to 3 or 4, so that the next tiles load during the arithmetic."},
    {"dominant-stall", "raise num_stages to keep more loads in flight, or num_warps to hide them."},
};

}  // namespace

bool address_finding(const KernelAuthor& author, Finding& finding) {
  if (!author.library.empty()) {
    const auto* remedy = std::ranges::find(kForCallers, finding.rule, &Remedy::rule);
    if (remedy == std::end(kForCallers)) return false;
    finding.severity = Severity::note;
    finding.source.reset();
    finding.remedy = formatted("This kernel comes from {}, so {}", author.library, remedy->text);
  } else if (const auto* remedy = std::ranges::find(kForTriton, finding.rule, &Remedy::rule);
             author.triton && remedy != std::end(kForTriton)) {
    finding.remedy = formatted("In Triton, {}", remedy->text);
  }
  return true;
}

}  // namespace kerf
