// The optimizer runs several kernels for each tensor, or for each list of them, where one would do for all.
#include <algorithm>

#include "analyze/rules/run/optimizer_launches.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

constexpr size_t kLeastLaunchesPerStep = 8;
// What a fused optimizer leaves, of one that goes tensor by tensor and of one that goes list by list.
constexpr Remainder kLeftOfSingle = {0.3, 0.1, 0.1};
constexpr Remainder kLeftOfForeach = {0.4, 0.4, 0.4};

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  const Launches& all = facts.launches;
  const std::vector<bool> marks = find_optimizer_launches(facts);
  Launches updates;
  size_t by_list = 0;
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i].kind->has(KernelTrait::fused_optimizer)) return;
    if (!marks[i] || all[i].kind->library != "PyTorch") continue;
    updates.push_back(all[i]);
    by_list += all[i].kind->category == KernelCategory::optimizer ? 1 : 0;
  }
  if (updates.empty() ||
      updates.size() < kLeastLaunchesPerStep * std::max<size_t>(1, facts.model->graph().steps.size()))
    return;
  const bool foreach = 2 * by_list > updates.size();
  std::optional<ProcessFinding> found =
      weigh(facts, updates, shrink(updates, foreach ? kLeftOfForeach : kLeftOfSingle));
  if (!found) return;
  found->finding.message =
      formatted("The optimizer launches a kernel {}, {}. They run for {}.", times_text(facts, updates.size()),
                foreach ? "one for each operation on a list of tensors" : "several for each tensor",
                time_per_step_text(facts, total_ns(updates)));
  found->finding.remedy = formatted("Pass fused=True to the optimizer: Adam, AdamW and SGD have it.{}",
                                    foreach ? "" : " For another, pass foreach=True.");
  findings.push_back(std::move(*found));
}

}  // namespace

const RunRule kUnfusedOptimizer = {"unfused-optimizer", RunRule::model, find};

}  // namespace kerf
