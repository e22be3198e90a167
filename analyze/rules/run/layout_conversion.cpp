// Convolutions get channels-first tensors, and convert them to channels-last and back around every call.
#include <algorithm>

#include "analyze/rules/run/launches.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

// Of all kernel time. Channels-last models still convert a little, such as their first layer's input.
constexpr double kLeastConvertedShare = 0.04;
constexpr double kLeftOfChannelsFirst = 0.5;

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  const Launches& all = facts.launches;
  Launches conversions;
  Launches slower;
  for (const Launch& launch : all) {
    if (launch.kind->has(KernelTrait::layout_conversion)) conversions.push_back(launch);
    if (launch.kind->has(KernelTrait::channels_first)) slower.push_back(launch);
  }
  if (fraction(total_ns(conversions), total_ns(all)) < kLeastConvertedShare) return;
  std::optional<ProcessFinding> found =
      weigh(facts, conversions,
            both(shrink(conversions, {.gpu = 0, .call = 0}), shrink(slower, {.gpu = kLeftOfChannelsFirst})));
  if (!found) return;
  found->finding.message =
      formatted("Tensors are converted between channels-first and channels-last {}, which takes {}.",
                times_text(facts, conversions.size()), time_per_step_text(facts, total_ns(conversions)));
  if (!slower.empty()) {
    found->finding.message +=
        formatted(" Batch normalization, which is also slower on channels-first tensors, takes {}.",
                  time_per_step_text(facts, total_ns(slower)));
  }
  found->finding.remedy = "Keep the images and the weights channels-last (NHWC), which is what tensor cores read." +
                          hint(facts, "call .to(memory_format=torch.channels_last) on the model and on its input.");
  findings.push_back(std::move(*found));
}

}  // namespace

const RunRule kLayoutConversion = {"layout-conversion", RunRule::model, find};

}  // namespace kerf
