// A stream-ordered pool gives its memory back to the driver at each wait, and has to map it anew.
#include <algorithm>

#include "analyze/rules/run/range_costs.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr int64_t kLeastMappingNs = 100'000;  // a pool that has the memory answers in a microsecond or two
constexpr uint64_t kLeastMappings = 5;

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  const Report& report = facts.report;
  std::vector<bool> pooled;
  for (const CallSite& site : report.calls.sites) pooled.push_back(allocates_from_pool(report.strings[site.name]));
  if (std::ranges::count(pooled, true) == 0) return;
  const auto maps = [&report, pooled](uint32_t call) {
    return pooled[report.calls.site_index(call)] && report.calls.duration_ns(call) >= kLeastMappingNs;
  };
  RangeCosts costs(facts);
  std::vector<int64_t> counted_until_ns(facts.processes.size(), INT64_MIN);
  std::vector<Position> last_wait(facts.processes.size());
  for (uint32_t call = 0; call < report.calls.size(); ++call) {
    if (!maps(call)) continue;
    const RecordingId id = report.recording_of(report.calls.site(call));
    const ProcessFacts& process = facts.processes[id.index];
    const TimeSpan span = {report.calls.start_ns(call), report.calls.end_ns(call)};
    if (!process.recording.valid() || span.end_ns <= counted_until_ns[id.index]) continue;
    counted_until_ns[id.index] = span.end_ns;
    // Without a wait since the last one, the pool is still growing.
    const auto before = std::ranges::lower_bound(process.blocking, call, {}, &BlockingCall::position);
    if (before == process.blocking.begin() ||
        std::exchange(last_wait[id.index], before[-1].position) == before[-1].position)
      continue;
    const int64_t idle_ns = std::max(process.idle_ns(span), span.duration_ns() < kLongGapNs ? span.duration_ns() : 0);
    costs.add(process, facts.timeline.ranges.row_of_call(facts.attribution, call),
              {1, span.duration_ns(), idle_ns, 0, span, call});
  }
  const auto grade = [&](const LocatedCost& located) {
    return located.cost.count >= kLeastMappings ? grade_by_share(facts, located) : std::nullopt;
  };
  for (const LocatedCost& located : costs.by_range(grade)) {
    const Cost& cost = located.cost;
    ProcessFinding& found = findings.emplace_back(make_finding(facts, located));
    found.fix =
        for_tasks(located.covers([maps](const Task& task) { return task.kind == TaskKind::call && maps(*task.call); }),
                  [](const Task&, TaskCost& its) { its.own_ns = 0; });
    found.finding.message =
        formatted("After a wait, {} had to get memory from the driver again {} times, which took {} each.",
                  report.strings[report.calls.site(cost.example).name], format_count(cost.count),
                  time_text(cost.time_ns / static_cast<int64_t>(cost.count)));
    found.finding.remedy =
        "A pool releases its free memory at every synchronization. Keep it: set cudaMemPoolAttrReleaseThreshold to "
        "UINT64_MAX with cudaMemPoolSetAttribute.";
    found.finding.evidence = {{"calls", static_cast<double>(cost.count)},
                              {"call_time_ns", static_cast<double>(cost.time_ns)}};
  }
}

}  // namespace

const RunRule kMemoryPoolRelease = {"memory-pool-release", RunRule::calls, find};

}  // namespace kerf
