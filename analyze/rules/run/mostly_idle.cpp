// The GPU idles for most of the steady run, and no other rule has said why.
#include <algorithm>

#include "analyze/rules/run/run_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr double kMostlyIdle = 0.5;
constexpr double kExplainedShare = 0.25;  // of the idle time

struct Idle {
  int64_t span_ns = 0;
  int64_t idle_ns = 0;
  int64_t steps = 1;
};

std::optional<Idle> measure(const TimelineAnalysis& timeline) {
  if (!timeline.breakdowns.empty()) {
    if (timeline.steady_steps_paused()) return std::nullopt;
    const Breakdown& first = timeline.breakdowns.front();
    return Idle{first.total.wall_ns(), first.total.wall_ns() - first.total.gpu_ns,
                static_cast<int64_t>(timeline.steps[first.kind].steady_count())};
  }
  if (timeline.time_split.empty() || std::ranges::any_of(timeline.time_split, &TimeSplit::disturbed))
    return std::nullopt;
  const TimeSplit& busiest = *std::ranges::max_element(timeline.time_split, {}, &TimeSplit::busy_ns);
  return Idle{busiest.span_ns(), busiest.idle_ns()};
}

}  // namespace

std::optional<Finding> explain_idle_run(const RunFacts& facts, const std::vector<Finding>& findings,
                                        const std::vector<IdleGap>& gaps) {
  if (!facts.scope.all_work() || has_holes(facts.summary)) return std::nullopt;
  const std::optional<Idle> idle = measure(facts.timeline);
  if (!idle || fraction(idle->idle_ns, idle->span_ns) < kMostlyIdle) return std::nullopt;
  const double all_idle_ns = static_cast<double>(idle->idle_ns) * static_cast<double>(idle->steps);
  // One without a saving is about set-up.
  const auto explains = [&](const Finding& one) {
    return one.severity == Severity::warning || !one.estimated_saving_ns ||
           static_cast<double>(*one.estimated_saving_ns) >= kExplainedShare * all_idle_ns;
  };
  if (std::ranges::any_of(findings, explains)) return std::nullopt;

  Finding finding = {std::string(kMostlyIdleRule)};
  const bool has_steps = !facts.timeline.breakdowns.empty();
  finding.message =
      formatted("The GPU idles for {} of {}, which is {}.", time_text(idle->idle_ns),
                has_steps ? "the mean step" : "the run", format_percent(fraction(idle->idle_ns, idle->span_ns)));
  finding.evidence = {{"idle_share", fraction(idle->idle_ns, idle->span_ns)}};
  finding.remedy = "The host sets the pace: give each launch more work, or do less on the host between launches.";
  if (!gaps.empty() && static_cast<double>(gaps.front().span.duration_ns()) >= kExplainedShare * all_idle_ns) {
    const IdleGap& gap = gaps.front();
    finding.when = gap.span;
    finding.device = gap.device;
    finding.message += formatted(" In the longest gap, of {}, the host was {}.", time_text(gap.span.duration_ns()),
                                 describe_host(gap));
    if (gap.overhead && is_profilers_own(*gap.overhead))
      finding.remedy = "That is the profiler's time, and the program needs no change.";
  } else if (has_steps) {
    const Breakdown& breakdown = facts.timeline.breakdowns.front();
    const Breakdown::Row& worst =
        *std::ranges::max_element(breakdown.rows, {}, [](const Breakdown::Row& row) { return row.parts.host_ns; });
    finding.message +=
        formatted(" For {} of that the host has yet to launch the next work{}.", time_text(breakdown.total.host_ns),
                  worst.range.empty() ? "" : formatted(", most of all in '{}'", worst.range));
    if (facts.model != nullptr &&
        2 * (facts.model->recorded().elapsed_ns - facts.model->unprofiled().elapsed_ns) >= all_idle_ns) {
      finding.remedy =
          "Most of that is the profiler's own time, in its buffers or in launching graphs, and the program needs no "
          "change.";
    } else if (breakdown.total.latency_ns > breakdown.total.host_ns) {
      finding.remedy =
          "The work is launched in time: find what its stream waits for, and check that no other process shares the "
          "GPU.";
    }
  }
  return finding;
}

}  // namespace kerf
