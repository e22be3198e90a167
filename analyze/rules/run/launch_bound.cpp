// Kernels are so short that the GPU finishes each before the host has launched the next.
#include <algorithm>

#include "analyze/rules/run/range_costs.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr uint64_t kLeastGaps = 50;         // fewer launches are not worth a graph
constexpr uint64_t kLeastDominantGaps = 8;  // unless they are a quarter of the run
constexpr double kLeastShare = 0.05;        // of the run
// Every program has gaps between launches, so they must be much of the time outside long gaps, or of their range.
constexpr double kNoteShareOfActive = 0.1;
constexpr double kWarningShareOfRange = 0.5;

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  RangeCosts costs(facts);
  for (const ProcessFacts& process : facts.processes) {
    for (const auto& [key, cost] : process.launch_gaps) costs.add(process, key.first, cost);
  }
  const auto grade = [&](const LocatedCost& located) -> std::optional<Severity> {
    const Cost& cost = located.cost;
    if (cost.count < (cost.share >= kDominantShare ? kLeastDominantGaps : kLeastGaps) ||
        cost.saving_ns < kLeastSavingNs || cost.share < kLeastShare)
      return std::nullopt;
    const double of_active =
        fraction(cost.saving_ns, located.process->steady_ns - located.process->steady_long_gaps_ns);
    if (of_active >= kDominantShare || share_of_range(facts, located) >= kWarningShareOfRange) return Severity::warning;
    return of_active >= kNoteShareOfActive ? std::optional(Severity::note) : std::nullopt;
  };
  for (const LocatedCost& located : costs.by_process(grade)) {
    const Cost& cost = located.cost;
    const auto count = static_cast<double>(cost.count);
    const double idle_share = fraction(cost.time_ns, located.process->steady_ns);
    ProcessFinding& found = findings.emplace_back(make_finding(facts, located));
    found.fix = launch_as_graph([](const Task&) { return true; }, kLongGapNs);
    Finding& finding = found.finding;
    finding.message = formatted(
        "The GPU waited for the next launch {} times, for {} in all, which is {} of {}. Those kernels run for {} on "
        "average, after a gap of {}.",
        format_count(cost.count), time_text(cost.time_ns), format_percent(idle_share),
        run_name(facts, *located.process), format_duration(cost.amount / count),
        format_duration(static_cast<double>(cost.time_ns) / count));
    // Kerf's own --operators describes a few steps, which are not among the steady ones.
    const Steps* steps = steps_at(facts, located.process->recording, cost.when.start_ns);
    if (!facts.timeline.ranges.operators.empty() &&
        (steps == nullptr || std::ranges::none_of(steps->steps, &Step::described))) {
      finding.message += " Recording operators slows the host, so the gaps are shorter without the profiler.";
    }
    finding.remedy =
        "Launch less often: replay the sequence as a CUDA graph, fuse small kernels, or give each more work." +
        hint(facts, "try torch.compile(mode=\"reduce-overhead\") or a larger batch.",
             "put the whole step under one jax.jit.");
    finding.evidence = {{"gaps", count},
                        {"idle_ns", static_cast<double>(cost.time_ns)},
                        {"idle_share", idle_share},
                        {"mean_kernel_ns", cost.amount / count}};
  }
}

}  // namespace

const RunRule kLaunchBound = {"launch-bound", RunRule::calls, find};

}  // namespace kerf
