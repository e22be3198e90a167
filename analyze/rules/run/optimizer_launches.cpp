#include "analyze/rules/run/optimizer_launches.h"

#include <algorithm>

namespace kerf {
namespace {

constexpr size_t kLaunchesPerTensor = 10;  // at most, in Adam

enum class Optimizer { none, of_pytorch, other };

// Only PyTorch's own take `fused` or `foreach`.
Optimizer optimizer_named(std::string_view range) {
  constexpr std::string_view kPrefix = "Optimizer.step#";
  constexpr std::string_view kOwn[] = {"Adam",  "AdamW", "SGD",     "Adagrad", "Adadelta", "Adamax",
                                       "NAdam", "RAdam", "RMSprop", "Rprop",   "ASGD"};
  if (!range.starts_with(kPrefix)) return Optimizer::none;
  range.remove_prefix(kPrefix.size());
  return std::ranges::count(kOwn, range.substr(0, range.find('.'))) > 0 ? Optimizer::of_pytorch : Optimizer::other;
}

void mark_updates(const Launches& all, std::vector<bool>& marks) {
  const auto is_plain = [](const Launch& launch) {
    return launch.kind->category == KernelCategory::elementwise || launch.kind->category == KernelCategory::optimizer;
  };
  for (size_t i = 0; i < all.size(); ++i) {
    if (!all[i].kind->has(KernelTrait::optimizer_update)) continue;
    for (size_t back = 0; back <= std::min(i, kLaunchesPerTensor) && is_plain(all[i - back]); ++back)
      marks[i - back] = true;
  }
}

}  // namespace

std::vector<bool> find_optimizer_launches(const RunFacts& facts) {
  const Launches& all = facts.launches;
  const Report& report = facts.report;
  std::vector<Optimizer> rows;
  for (const RangeSummary& row : facts.timeline.ranges.rows)
    rows.push_back(std::max(optimizer_named(row.name), row.parent.valid() ? rows[row.parent.index] : Optimizer::none));
  const auto optimizer_of = [&](const Launch& launch) {
    const RangeId range = facts.model->graph().tasks[launch.task].range;
    return range.valid() ? rows[range.index] : Optimizer::none;
  };
  std::vector<bool> frames;
  for (const Frame& frame : report.frames) {
    frames.push_back(report.strings[frame.file].find("torch/optim/") != std::string_view::npos ||
                     (frame.caller.valid() && frames[frame.caller.index]));
  }
  std::vector<bool> marks;
  for (const Launch& launch : all) {
    const Task& task = facts.model->graph().tasks[launch.task];
    const FrameId stack = task.call ? report.calls.site(*task.call).stack : FrameId();
    // An optimizer may call the model, as L-BFGS does.
    const bool is_update = launch.kind->category != KernelCategory::matrix_product &&
                           launch.kind->category != KernelCategory::communication;
    marks.push_back(is_update &&
                    (optimizer_of(launch) == Optimizer::of_pytorch || (stack.valid() && frames[stack.index])));
  }
  mark_updates(all, marks);
  for (size_t i = 0; i < all.size(); ++i) marks[i] = marks[i] && optimizer_of(all[i]) != Optimizer::other;
  return marks;
}

}  // namespace kerf
