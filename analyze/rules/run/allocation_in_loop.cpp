// Memory is released to the driver and then asked for again, over and over.
#include <algorithm>

#include "analyze/rules/run/range_costs.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr double kLeastTurns = 5;  // allocations that follow a release

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  const EventTable<CallSite>& calls = facts.report.calls;
  RangeCosts costs(facts);
  const auto counted = std::make_shared<std::vector<bool>>(calls.size());
  for (const ProcessFacts& process : facts.processes) {
    // Allocations before the first release are set-up, and releases after the last allocation are tear-down.
    uint32_t last_allocation = 0;
    for (const BlockingCall& call : process.blocking) {
      if (call.kind == CallKind::allocate) last_allocation = call.position;
    }
    bool released = false;
    bool just_released = false;
    int64_t counted_until_ns = INT64_MIN;
    for (const BlockingCall& call : process.blocking) {
      const bool releases = call.kind == CallKind::release;
      if (!releases && call.kind != CallKind::allocate) continue;
      const bool turns = just_released && !releases;
      just_released = releases;
      released = released || releases;
      const TimeSpan span = call.span;
      const bool in_loop = released && call.position <= last_allocation;
      (*counted)[call.position] = in_loop;
      const int64_t idle_ns = in_loop ? process.idle_ns({std::max(span.start_ns, counted_until_ns), span.end_ns}) : 0;
      counted_until_ns = std::max(counted_until_ns, span.end_ns);
      costs.add(process, facts.timeline.ranges.row_of_call(facts.attribution, call.position),
                {1, span.duration_ns(), idle_ns, turns ? 1.0 : 0.0, span, call.position});
    }
  }
  const auto grade = [&](const LocatedCost& located) -> std::optional<Severity> {
    if (located.cost.amount < kLeastTurns) return std::nullopt;
    const std::optional<Severity> severity = grade_by_share(facts, located);
    // When one call is most of the cost, the loop is not the cause.
    return severity && is_nearly_all(located.cost.example_saving_ns, located.cost.saving_ns) ? Severity::note
                                                                                             : severity;
  };
  for (const LocatedCost& located : costs.by_range(grade)) {
    const Cost& cost = located.cost;
    ProcessFinding& found = findings.emplace_back(make_finding(facts, located));
    found.fix = for_tasks(located.covers([counted](const Task& task) { return task.call && (*counted)[*task.call]; }),
                          [](const Task& task, TaskCost& its) { its = {its.lead_ns, 0, task.kind == TaskKind::wait}; });
    Finding& finding = found.finding;
    finding.message = formatted(
        "Memory was released and then allocated again {} times, in {} calls such as {}. The GPU idled for {} during "
        "them.",
        format_count(static_cast<uint64_t>(cost.amount)), format_count(cost.count),
        facts.report.strings[calls.site(cost.example).name], time_text(cost.saving_ns));
    finding.remedy =
        "Allocate once, before the loop, and reuse the buffer; or use cudaMallocAsync, whose pool keeps what is "
        "released." +
        hint(facts, "look for empty_cache() or a cache that is out of memory.");
    finding.evidence = {{"turns", cost.amount},
                        {"calls", static_cast<double>(cost.count)},
                        {"call_time_ns", static_cast<double>(cost.time_ns)}};
  }
}

}  // namespace

const RunRule kAllocationInLoop = {"allocation-in-loop", RunRule::calls, find};

}  // namespace kerf
