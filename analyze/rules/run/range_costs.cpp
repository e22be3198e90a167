#include "analyze/rules/run/range_costs.h"

#include <algorithm>

namespace kerf {

TaskTest LocatedCost::covers(TaskTest also) const {
  return [rows = ranges, also = std::move(also)](const Task& task) {
    return also(task) && std::ranges::binary_search(rows, task.range);
  };
}

void RangeCosts::add(const ProcessFacts& process, RangeId range, Cost cost) {
  const int64_t time_ns = cost.when.start_ns;
  const Phase phase = facts_.phases.at(process.recording, time_ns);
  if (phase < Phase::steady) return;
  const TimeSpan kernels = process.kernel_span.value_or(kAllTime);
  const bool aside =
      phase == Phase::after || (process.step_count == 0 && (time_ns < kernels.start_ns || time_ns >= kernels.end_ns));
  cost.set_up_count = aside && !range.valid() ? 1 : 0;
  if (cost.example_saving_ns < 0) cost.example_saving_ns = cost.saving_ns;
  cost.share = fraction(cost.saving_ns, aside ? process.whole_ns : process.steady_ns);
  const Key key = {process.recording.index, range.index + 1};
  if (!last_ || last_->first != key) last_ = &*costs_.try_emplace(key).first;
  last_->second.add(cost);
}

std::vector<LocatedCost> RangeCosts::locate(const Grade& grade, bool split) const {
  struct Node {
    Cost cost;
    uint32_t heaviest_child = 0;
    int64_t heaviest_ns = 0;
    std::vector<RangeId> ranges;
  };
  std::map<Key, Node> nodes;
  for (const auto& [key, cost] : costs_) nodes[key] = {.cost = cost, .ranges = {RangeId(key.second - 1)}};

  // A range comes after the one around it, so going backwards meets children first, and the parents that they add.
  std::vector<LocatedCost> all;
  for (auto entry = nodes.end(); entry != nodes.begin();) {
    const auto& [key, node] = *--entry;
    const auto [recording, place] = key;
    uint32_t innermost = place;
    for (const Node* at = &node; at->heaviest_ns > 0 && is_nearly_all(at->heaviest_ns, node.cost.saving_ns);) {
      innermost = at->heaviest_child;
      at = &nodes.at({recording, innermost});
    }
    LocatedCost located = {&facts_.processes[recording], RangeId(innermost - 1), node.cost};
    const std::optional<Severity> severity = split || place == 0 ? grade(located) : std::nullopt;
    if (severity == Severity::warning || (severity && place == 0)) {
      located.severity = *severity;
      located.ranges = node.ranges;
      std::ranges::sort(located.ranges);
      all.push_back(std::move(located));
    } else if (place != 0) {
      Node& parent = nodes[{recording, facts_.timeline.ranges.rows[RangeId(place - 1)].parent.index + 1}];
      parent.cost.add(node.cost);
      parent.ranges.insert(parent.ranges.end(), node.ranges.begin(), node.ranges.end());
      if (node.cost.saving_ns > parent.heaviest_ns) {
        parent.heaviest_child = place;
        parent.heaviest_ns = node.cost.saving_ns;
      }
    }
  }
  return all;
}

double share_of_range(const RunFacts& facts, const LocatedCost& located) {
  const int64_t host_ns = located.range.valid() ? facts.timeline.ranges.rows[located.range].host_ns : 0;
  if (host_ns == 0) return 0;
  return static_cast<double>(located.cost.saving_ns) * static_cast<double>(facts.working_processes) /
         static_cast<double>(host_ns);
}

std::optional<Severity> grade_by_share(const RunFacts& facts, const LocatedCost& located) {
  if (located.cost.saving_ns < kLeastSavingNs || located.cost.share < kNoteShare) return std::nullopt;
  if (located.cost.share >= kWarningShare || share_of_range(facts, located) >= kDominantShare) return Severity::warning;
  return located.cost.set_up_count < located.cost.count ? std::optional(Severity::note) : std::nullopt;
}

ProcessFinding make_finding(const RunFacts& facts, const LocatedCost& located) {
  const RangeTable& ranges = facts.timeline.ranges;
  Finding finding = {.severity = located.severity};
  // A library's range that never ends is one whose end was missed, such as NCCL's start-up in release 0.1.
  RangeId range = located.range;
  while (range.valid() && !ranges.rows[range].domain.empty() &&
         ranges.rows[range].unclosed == ranges.rows[range].instances)
    range = ranges.rows[range].parent;
  if (range.valid()) finding.range = ranges.rows[range].name;
  finding.range_path = ranges.path(range);
  finding.device = located.process->device;
  finding.when = located.cost.when;
  finding.estimated_saving_ns = std::min(located.cost.saving_ns, located.process->whole_ns);
  return {located.process->recording, std::move(finding)};
}

}  // namespace kerf
