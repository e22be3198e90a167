#include "analyze/analysis.h"

#include <algorithm>

#include "analyze/consistency/durations.h"
#include "analyze/consistency/ranges.h"
#include "analyze/consistency/work.h"
#include "analyze/kernel/describe/describer.h"
#include "analyze/rules/kernel/kernel_rules.h"
#include "analyze/rules/run/run_rule.h"
#include "analyze/stacks/blame.h"
#include "analyze/stacks/user_code.h"
#include "analyze/timeline/overlap.h"
#include "support/freed_memory.h"
#include "support/in_background.h"

namespace kerf {
namespace {

constexpr size_t kListedGaps = 10;

void add_overlap(const std::vector<Overlap>& by_site, Analysis& analysis) {
  const Table<KernelSummary>& kernels = analysis.summary.kernels.rows;
  for (const KernelSummary& kernel : kernels) {
    Overlap overlap{static_cast<double>(kernel.total_ns)};
    for (const Id<KernelSite> site : kernel.sites) overlap.shared_ns += by_site[site.index].shared_ns;
    analysis.details[kernels.id_of(kernel).index].overlapped = std::min(1.0, overlap.fraction());
  }
}

void add_stacks(const Report& report, const Attribution& attribution, Analysis& analysis) {
  const KernelTable& kernels = analysis.summary.kernels;
  const std::vector<FrameId> user_frames = find_user_frames(report, analysis.scope.code);
  analysis.stacks = profile_stacks(report, attribution, kernels, analysis.timeline->steps, analysis.scope, user_frames);
  if (!analysis.stacks) return;
  const LineBlame blame(report, attribution, user_frames);
  for (IdleGap& gap : analysis.timeline->gaps) blame.explain(gap);
  for (Finding& finding : analysis.findings) blame.explain(finding, kernels, *analysis.stacks);
}

// All that needs no join.
Analysis analyze_tables(const Report& report, const Scope& scope) {
  Summarizer summarizer;
  summarizer.add(report, kAllTime);
  Analysis analysis = analyze_summary(std::exchange(summarizer, {}).finish(report), report, report.profiles, scope);
  if (!scope.lost_neighbours) add_overlap(measure_overlap(report), analysis);
  analysis.timeline = TimelineAnalysis{.memory = track_memory(report)};
  return analysis;
}

}  // namespace

// Each pass starts as soon as it has what it needs, on a thread of its own. The chain that the rest wait for is: join,
// ranges, steps, and the facts for the rules.
Analysis analyze(const Report& report, const Scope& scope, Attribution& attribution, const Progress& progress) {
  const auto reach = [&progress](double share) {
    if (progress && !progress(share)) throw Cancelled();
  };
  const bool large = is_worth_threads(report);

  auto tables = in_background(large, [&] { return analyze_tables(report, scope); });
  attribution = attribute(report);
  reach(0.3);
  Analysis analysis = tables.get();
  TimelineAnalysis& timeline = *analysis.timeline;
  const KernelTable& kernels = analysis.summary.kernels;
  if (large) return_freed_memory();
  reach(0.4);

  auto waits = in_background(large, [&] { return measure_waits(report, attribution, kListedGaps); });
  auto blocking = in_background(large, [&] { return find_blocking_calls(report); });
  auto impossible = in_background(
      large, [&] { return scope.work_checked ? ImpossibleTimes() : find_impossible_work(report, attribution); });
  timeline.ranges = summarize_ranges(report, attribution, kernels);
  timeline.steps = find_steps(report, attribution, timeline.ranges, kernels);
  const ImpossibleTimes impossible_work = impossible.get();
  if (!scope.work_checked)
    analysis.summary.add(check_work(report, attribution, impossible_work, kernels, timeline.ranges));
  if (!scope.work_checked) analysis.summary.add(check_steps(timeline.steps));
  analysis.summary.add(check_depth(timeline.ranges));
  reach(0.6);

  auto splits = in_background(large, [&] { return split_time(report, timeline.steps); });
  RunFacts facts = {report, attribution, scope, analysis.summary, timeline};
  facts.add_processes(blocking.get());
  reach(0.9);

  auto [whole, steady, any_device] = splits.get();
  timeline.time_split = std::move(whole);
  timeline.steady_split = std::move(steady);
  analysis.summary.totals.set_span(any_device);
  auto [latencies, gaps] = waits.get();
  timeline.launch_latency = std::move(latencies);
  if (scope.all_work()) {
    add_leading_gaps(report, timeline.steps, kListedGaps, gaps);
    explain_gaps(report, attribution, timeline.ranges, timeline.steps, gaps);
    timeline.gaps = std::move(gaps);
  } else {
    // Work that was filtered out may have kept the device busy.
    for (LaunchLatency& latency : timeline.launch_latency) latency.when_idle.reset();
  }
  analysis.findings = run_findings(facts);
  for (Finding& finding : kernel_findings(kernels, analysis.details)) analysis.findings.push_back(std::move(finding));
  rank_findings(analysis.findings);
  if (!report.frames.empty()) add_stacks(report, attribution, analysis);
  analysis.advice = advise_capture(report, analysis.summary);
  reach(1);
  return analysis;
}

Analysis analyze(const ScopedReport& scoped, const Progress& progress) {
  Attribution attribution;
  Analysis analysis = analyze(scoped.report, scoped.scope, attribution, progress);
  analysis.timeline->ranges.row_of_range = {};  // means nothing without the joins
  return analysis;
}

Analysis analyze(const Report& report) {
  Attribution attribution;
  return analyze(report, whole_scope(report), attribution);
}

Analysis analyze_summary(const ScopedReport& scoped) {
  const auto& [report, scope] = scoped;
  Analysis analysis = analyze_summary(summarize(report), report, report.profiles, scope);
  if (scope.work_checked) return analysis;
  const Attribution attribution = attribute(report);
  const KernelTable& kernels = analysis.summary.kernels;
  analysis.summary.add(check_work(report, attribution, find_impossible_work(report, attribution), kernels,
                                  summarize_ranges(report, attribution, kernels)));
  return analysis;
}

Analysis analyze_summary(Summary summary, const Report& report, std::span<const KernelProfile> profiles,
                         const Scope& scope) {
  Analysis analysis = {scope, std::move(summary)};
  analysis.summary.add(scope.doubts);
  const KernelDescriber describer(report, profiles);
  for (const std::string& error : describer.section_errors()) {
    analysis.summary.diagnostics.push_back({Severity::warning, "unreadable-section", error});
  }
  analysis.details.reserve(analysis.summary.kernels.rows.size());
  for (const KernelSummary& kernel : analysis.summary.kernels.rows)
    analysis.details.push_back(describer.describe(kernel));
  return analysis;
}

}  // namespace kerf
