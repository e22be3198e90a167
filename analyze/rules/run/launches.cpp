#include "analyze/rules/run/launches.h"

#include <algorithm>
#include <map>

#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Shares of the steady run. These fixes rest on a guess of the faster kernels' time, so they need more than others.
constexpr double kLeastToNote = 0.03;
constexpr double kLeastToWarn = 0.1;

// A backward pass is launched from another thread and line than the code that it stems from, so it is the last choice.
const Launch& typical(const RunFacts& facts, const Launches& launches) {
  const Graph& graph = facts.model->graph();
  const ThreadId main = graph.steps.empty() ? ThreadId() : graph.tasks[graph.steps.front().start].thread;
  struct Tally {
    std::pair<bool, int64_t> weight;
    const Launch* longest = nullptr;
  };
  std::map<std::pair<FrameId, ThreadId>, Tally> by_stack;
  for (const Launch& launch : launches) {
    const Position call = graph.tasks[launch.task].call;
    const CallSite site = call ? facts.report.calls.site(*call) : CallSite();
    Tally& tally = by_stack[{site.stack, site.thread}];
    tally.weight = {site.thread == main, tally.weight.second + launch.duration_ns};
    if (tally.longest == nullptr || launch.duration_ns > tally.longest->duration_ns) tally.longest = &launch;
  }
  return *std::ranges::max_element(by_stack, {}, [](const auto& entry) { return entry.second.weight; })->second.longest;
}

// The innermost range that holds nearly all of them.
RangeId common_range(const RunFacts& facts, const Launches& launches) {
  std::map<RangeId, size_t> counts;
  for (const Launch& launch : launches) {
    RangeId row = facts.model->graph().tasks[launch.task].range;
    for (; row.valid(); row = facts.timeline.ranges.rows[row].parent) ++counts[row];
  }
  RangeId found;
  for (const auto& [row, count] : counts) {
    if (5 * count >= 4 * launches.size()) found = row;
  }
  return found;
}

}  // namespace

Edit shrink(Launches launches, Remainder left, int64_t least_ns) {
  return [launches = std::move(launches), left, least_ns](const Graph&, Costs& costs) {
    for (const Launch& launch : launches) {
      TaskCost& work = costs[launch.task];
      work.own_ns = std::max(scaled(work.own_ns, left.gpu), std::min(work.own_ns, least_ns));
      work.in_graph = left.call < 1;
      if (!launch.call_task) continue;
      TaskCost& call = costs[*launch.call_task];
      call.own_ns = scaled(call.own_ns, left.call);
      if (call.lead_ns > 0) call.lead_ns = scaled(call.lead_ns, left.lead);
    }
  };
}

Edit both(Edit first, Edit second) {
  return [first = std::move(first), second = std::move(second)](const Graph& graph, Costs& costs) {
    first(graph, costs);
    second(graph, costs);
  };
}

int64_t total_ns(const Launches& launches) {
  int64_t sum_ns = 0;
  for (const Launch& launch : launches) sum_ns += launch.duration_ns;
  return sum_ns;
}

std::string times_text(const RunFacts& facts, size_t count) {
  const size_t steps = facts.model->graph().steps.size();
  if (steps == 0) return format_counted(count, "time", "times");
  const std::string times = format_number(static_cast<double>(count) / static_cast<double>(steps));
  return times == "1" ? "once per step" : times + " times per step";
}

std::string time_per_step_text(const RunFacts& facts, int64_t sum_ns) {
  const auto steps = static_cast<int64_t>(facts.model->graph().steps.size());
  return steps == 0 ? time_text(sum_ns) : time_text(sum_ns / steps) + " per step";
}

std::optional<ProcessFinding> weigh(const RunFacts& facts, const Launches& launches, const Edit& fix) {
  if (launches.empty()) return std::nullopt;
  const Model& model = *facts.model;
  const Saving saving = model.saving(fix);
  const double share = static_cast<double>(saving.run_ns) / std::max(1.0, model.unprofiled().elapsed_ns);
  if (share < kLeastToNote) return std::nullopt;
  Finding finding = {.severity = share >= kLeastToWarn ? Severity::warning : Severity::note};
  const RangeId range = common_range(facts, launches);
  if (range.valid()) finding.range = facts.timeline.ranges.rows[range].name;
  finding.range_path = facts.timeline.ranges.path(range);
  const Work work = work_at(facts.report, model.graph().tasks[typical(facts, launches).task].work);
  finding.device = facts.report.streams[work.stream].device;
  finding.when = work.span();
  finding.estimated_saving_ns = saving.run_ns;
  finding.saving_per_step_ns = saving.per_step_ns;
  finding.step_ns = saving.step_ns;
  const double weight = model.graph().stretches.front().weight;
  finding.evidence = {{"launches", weight * static_cast<double>(launches.size())},
                      {"gpu_time_ns", weight * static_cast<double>(total_ns(launches))}};
  return ProcessFinding{.finding = std::move(finding)};
}

}  // namespace kerf
