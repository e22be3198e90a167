// Attention is written out as two products with a softmax between, so its scores go through memory several times.
#include <algorithm>

#include "analyze/rules/run/launches.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

constexpr size_t kMostBetween =
    8;  // kernels from a product to the softmax, or from there on: scale, mask, cast, dropout

// How far it is from `softmax` to a product, over nothing but elementwise and layout kernels; 0 for no such way.
size_t distance_to_product(const Launches& all, size_t softmax, bool forward) {
  for (size_t distance = 1;
       distance <= kMostBetween && (forward ? softmax + distance < all.size() : distance <= softmax); ++distance) {
    const KernelCategory category = all[forward ? softmax + distance : softmax - distance].kind->category;
    if (category == KernelCategory::matrix_product) return distance;
    if (category != KernelCategory::elementwise && category != KernelCategory::layout) break;
  }
  return 0;
}

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  const Launches& all = facts.launches;
  Launches between;
  Launches softmaxes;
  for (size_t i = 0; i < all.size(); ++i) {
    if (!all[i].kind->has(KernelTrait::softmax)) continue;
    const size_t before = distance_to_product(all, i, false);
    const size_t after = distance_to_product(all, i, true);
    if (before == 0 || after == 0) continue;
    softmaxes.push_back(all[i]);
    for (size_t k = i - before + 1; k < i + after; ++k) between.push_back(all[k]);
  }
  // One in a step is as likely a model's output before the next step's first layer.
  if (softmaxes.empty() || softmaxes.size() < 2 * std::max<size_t>(1, facts.model->graph().steps.size())) return;
  std::optional<ProcessFinding> found = weigh(facts, between, shrink(between, {0, 0, 0}));
  if (!found) return;
  found->finding.message = formatted(
      "A softmax runs between two matrix products {}, as in attention. With the kernels beside it, that takes {}.",
      times_text(facts, softmaxes.size()), time_per_step_text(facts, total_ns(between)));
  found->finding.remedy =
      "Use a fused attention kernel, which never stores the scores." +
      hint(facts, "call F.scaled_dot_product_attention; in transformers, pass attn_implementation=\"sdpa\".",
           "call jax.nn.dot_product_attention.");
  findings.push_back(std::move(*found));
}

}  // namespace

const RunRule kUnfusedAttention = {"unfused-attention", RunRule::model, find};

}  // namespace kerf
