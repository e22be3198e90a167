// Many copies so small that their fixed cost is all that they cost.
#include <algorithm>

#include "analyze/rules/run/range_costs.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr uint64_t kMostBytes = 32 * 1024;   // a bus moves this in less than a copy's fixed cost
constexpr uint64_t kLeastCopies = 50;        // fewer are a program's parameters and results
constexpr uint64_t kLeastCopiesInAStep = 8;  // a few for each step are its inputs and its loss

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  const Report& report = facts.report;
  RangeCosts costs(facts);
  const auto counted = std::make_shared<std::vector<bool>>(report.calls.size());
  std::vector<int64_t> counted_until_ns(facts.processes.size(), INT64_MIN);
  for (uint32_t i = 0; i < report.copies.size(); ++i) {
    const CopySite& site = report.copies.site(i);
    const ProcessFacts& process = facts.processes[report.recording_of(site).index];
    if (site.timing != Timing::measured || site.graph != 0 || !site.bytes || *site.bytes > kMostBytes ||
        !process.recording.valid()) {
      continue;
    }
    // The copy and the wait for its call, each as far as no kernel hides it.
    const TimeSpan span = {report.copies.start_ns(i), report.copies.end_ns(i)};
    int64_t cost_ns = span.duration_ns() - process.kernels_beside_copies.covered_ns(span);
    if (const Position call = facts.attribution.call_of({WorkKind::copy, i})) {
      (*counted)[*call] = true;
      int64_t& until_ns = counted_until_ns[process.recording.index];
      const int64_t idle_ns =
          process.idle_ns({std::max(until_ns, report.calls.start_ns(*call)), report.calls.end_ns(*call)});
      // A call that takes this long does something else too, such as setting up a context.
      if (idle_ns < kLongGapNs) cost_ns += idle_ns;
      until_ns = std::max(until_ns, report.calls.end_ns(*call));
    }
    costs.add(process, facts.timeline.ranges.row_of(report, facts.attribution, {WorkKind::copy, i}),
              {1, cost_ns, cost_ns, static_cast<double>(*site.bytes), span});
  }
  const auto grade = [&](const LocatedCost& located) -> std::optional<Severity> {
    if (located.cost.count < kLeastCopies) return std::nullopt;
    const std::optional<Severity> severity = grade_by_share(facts, located);
    const Steps* steps = steps_at(facts, located.process->recording, located.cost.when.start_ns);
    const bool few = steps != nullptr && steps->steps.back().work.kernel_launches > 0 &&
                     located.cost.count < kLeastCopiesInAStep * steps->steady_count();
    return severity && few && located.cost.share < kDominantShare ? Severity::note : severity;
  };
  for (LocatedCost& located : costs.by_range(grade)) {
    Cost& cost = located.cost;
    const auto count = static_cast<double>(cost.count);
    cost.saving_ns -= cost.saving_ns / static_cast<int64_t>(cost.count);  // one copy remains
    ProcessFinding& found = findings.emplace_back(make_finding(facts, located));
    found.fix = for_tasks(located.covers([counted](const Task& task) { return task.call && (*counted)[*task.call]; }),
                          [](const Task& task, TaskCost& its) {
                            if (task.own_ns() >= kLongGapNs && task.kind == TaskKind::call) return;
                            its = {its.lead_ns, 0, task.kind == TaskKind::wait, task.kind == TaskKind::work};
                          });
    Finding& finding = found.finding;
    finding.message =
        formatted("{} copies of {} on average kept the GPU from kernels for {}: {} each, nearly all of it fixed cost.",
                  format_count(cost.count), format_bytes(cost.amount / count), time_text(cost.time_ns),
                  format_duration(static_cast<double>(cost.time_ns) / count));
    finding.remedy =
        "Gather the pieces in one buffer and copy that once, or keep them on the GPU until the end. Small inputs can "
        "travel as kernel arguments.";
    finding.evidence = {{"copies", count}, {"bytes", cost.amount}, {"time_ns", static_cast<double>(cost.time_ns)}};
  }
}

}  // namespace

const RunRule kSmallTransfers = {"small-transfers", RunRule::copies, find};

}  // namespace kerf
