// The host waits for the GPU so often that the queue keeps running dry.
#include <algorithm>
#include <utility>

#include "analyze/rules/run/range_costs.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr double kLaunchesOfAStep = 8;  // fewer between two waits are a loop's body, whatever the range is called
constexpr uint64_t kLeastSyncs = 20;    // fewer are the ends of phases
// A wait is frequent when at most this many launches precede it, or the last one ended under kLongGapNs before it.
constexpr uint16_t kFewLaunches = 16;

// Positions of calls.
struct Wait {
  uint32_t copy = 0;  // or the synchronization again
  uint32_t sync = 0;
};

// One wait at the end of a step of many launches, or of a graph, is how steps are timed, or their results read.
bool ends_steps(const RunFacts& facts, const LocatedCost& located) {
  const Steps* steps = steps_at(facts, located.process->recording, located.cost.when.start_ns);
  return steps != nullptr && located.cost.count <= located.process->step_count &&
         static_cast<double>(steps->steps.back().work.pieces()) >= kLaunchesOfAStep;
}

// A step with several waits keeps its last.
Edit wait_less(TaskTest chosen) {
  return [skip = skip_waits(std::move(chosen))](const Graph& graph, Costs& costs) {
    constexpr size_t kWaitsOfOneRead = 2;  // a copy and a synchronization
    const Costs before = costs;
    skip(graph, costs);
    for (const GraphStep& step : graph.steps) {
      std::vector<uint32_t> waits;
      for (uint32_t i = step.start; i < step.join; ++i) {
        if (graph.tasks[i].kind == TaskKind::wait) waits.push_back(i);
      }
      if (waits.size() > kWaitsOfOneRead) costs[waits.back()] = before[waits.back()];
    }
  };
}

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  const EventTable<CallSite>& calls = facts.report.calls;
  RangeCosts costs(facts);
  const auto counted = std::make_shared<std::vector<bool>>(calls.size());
  const auto remove = [&counted](Wait wait) { (*counted)[wait.copy] = (*counted)[wait.sync] = true; };
  for (const ProcessFacts& process : facts.processes) {
    int64_t last_sync_ns = INT64_MIN;
    int64_t counted_until_ns = INT64_MIN;
    const BlockingCall* previous = nullptr;
    std::optional<Wait> last_wait;
    for (const BlockingCall& sync : process.blocking) {
      const BlockingCall* before = std::exchange(previous, &sync);
      if (sync.kind != CallKind::sync) continue;
      const TimeSpan span = sync.span;
      const bool soon = span.end_ns - kLongGapNs < std::exchange(last_sync_ns, span.end_ns);

      // Reading a value back, as tensor.item() does, waits in the copy just before the synchronization.
      const bool reads =
          before && before->kind == CallKind::copy && before->launches_before + 1 == sync.launches_before;
      const int64_t waited_ns = span.duration_ns() + (reads ? before->span.duration_ns() : 0);
      const Wait wait = {reads ? before->position : sync.position, sync.position};
      const std::optional<Wait> earlier = std::exchange(last_wait, wait);
      if (sync.launches_before == 0 || (sync.launches_before > kFewLaunches && !soon)) continue;
      remove(wait);
      // The first wait of a loop follows many launches, and goes with the loop.
      if (earlier && calls.site_index(earlier->sync) == calls.site_index(sync.position)) remove(*earlier);
      // Without the wait the host would be that much further ahead, which closes at most the gap that follows.
      const std::optional<TimeSpan> gap = process.not_idle.gap_at(span.end_ns);
      const bool stalls = gap && gap->duration_ns() < kLongGapNs && gap->start_ns >= counted_until_ns;
      if (stalls) counted_until_ns = gap->end_ns;
      const int64_t gap_ns = stalls ? gap->duration_ns() : 0;
      costs.add(
          process, facts.timeline.ranges.row_of_call(facts.attribution, sync.position),
          {1, gap_ns, std::min(gap_ns, waited_ns), static_cast<double>(sync.launches_before), span, sync.position});
    }
  }
  const auto grade = [&](const LocatedCost& located) -> std::optional<Severity> {
    const Cost& cost = located.cost;
    if (cost.count < kLeastSyncs) return std::nullopt;
    const std::optional<Severity> severity = grade_by_share(facts, located);
    return severity && ends_steps(facts, located) && cost.share < kDominantShare ? Severity::note : severity;
  };
  for (const LocatedCost& located : costs.by_range(grade)) {
    const Cost& cost = located.cost;
    const auto count = static_cast<double>(cost.count);
    const double launches = cost.amount / count;
    ProcessFinding& found = findings.emplace_back(make_finding(facts, located));
    found.fix = wait_less(located.covers([counted](const Task& task) { return task.call && (*counted)[*task.call]; }));
    if (ends_steps(facts, located)) found.warning_share = kDominantShare;
    Finding& finding = found.finding;
    finding.message = formatted(
        "The host waited for the GPU {} times, in calls such as {}, after every {}. Each wait empties the queue, and "
        "the GPU then idled for {} on average, {} in all.",
        format_count(cost.count), facts.report.strings[calls.site(cost.example).name],
        launches < 1.5 ? "launch" : formatted("{:.0f} launches or copies", launches),
        format_duration(static_cast<double>(cost.time_ns) / count), time_text(cost.time_ns));
    finding.remedy =
        "Wait only where the host needs a result: a stream already runs its work in order. Test for convergence less "
        "often." +
        hint(facts, "look for .item(), .cpu(), printing a tensor, or a branch on one.",
             "look for block_until_ready(), float() or printing an array.");
    finding.evidence = {
        {"syncs", count}, {"launches_per_sync", launches}, {"idle_ns", static_cast<double>(cost.time_ns)}};
  }
}

}  // namespace

const RunRule kExcessiveSync = {"excessive-sync", RunRule::calls, find};

}  // namespace kerf
