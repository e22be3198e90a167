// An array library's elementwise kernels follow each other, and each reads and writes its tensors in full.
#include <algorithm>

#include "analyze/rules/run/optimizer_launches.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

constexpr size_t kLeastChain = 3;
constexpr int64_t kLeastKernelNs = 5'000;  // the time of a shorter one is not its traffic
// Of all but a chain's longest kernel. A trace does not show which kernels share tensors, and fusing needs that.
constexpr double kLeft = 0.4;

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  const Launches& all = facts.launches;
  const std::vector<bool> of_optimizer = find_optimizer_launches(facts);
  const auto is_fusable = [&](size_t i) {
    const auto& kind = *all[i].kind;
    return kind.category == KernelCategory::elementwise && (kind.library == "PyTorch" || kind.library == "CuPy") &&
           !of_optimizer[i];
  };
  Launches spared;
  size_t chains = 0;
  int64_t chains_ns = 0;
  for (size_t first = 0, end = 0; first < all.size(); first = std::max(end, first + 1)) {
    Launches chain;
    for (end = first; end < all.size() && is_fusable(end) && all[end].stream == all[first].stream; ++end) {
      if (all[end].duration_ns >= kLeastKernelNs) chain.push_back(all[end]);
    }
    if (chain.size() < kLeastChain) continue;
    ++chains;
    chains_ns += total_ns(chain);
    chain.erase(std::ranges::max_element(chain, {}, &Launch::duration_ns));
    spared.insert(spared.end(), chain.begin(), chain.end());
  }
  std::optional<ProcessFinding> found = weigh(facts, spared, shrink(spared, {.gpu = kLeft}));
  if (!found) return;
  found->finding.message =
      formatted("Three or more elementwise kernels run in a row {}, and take {}. Each is a pass over memory.",
                times_text(facts, chains), time_per_step_text(facts, chains_ns));
  found->finding.remedy = spared.front().kind->library == "CuPy"
                              ? "Fuse them: put them in one function, under @cupy.fuse()."
                              : "Fuse them: torch.compile does, for the model or for that function alone.";
  findings.push_back(std::move(*found));
}

}  // namespace

const RunRule kFusableElementwise = {"fusable-elementwise", RunRule::model, find};

}  // namespace kerf
