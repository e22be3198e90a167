#include "analyze/analysis.h"

#include <algorithm>

#include "analyze/consistency/durations.h"
#include "analyze/consistency/ranges.h"
#include "analyze/consistency/work.h"
#include "analyze/kernel/describe/describer.h"
#include "analyze/kernel/live/estimates.h"
#include "analyze/labels/kernel_patterns.h"
#include "analyze/rules/kernel/kernel_rules.h"
#include "analyze/rules/run/run_rule.h"
#include "analyze/rules/savings.h"
#include "analyze/stacks/blame.h"
#include "analyze/stacks/kernel_author.h"
#include "analyze/stacks/user_code.h"
#include "analyze/timeline/overlap.h"
#include "support/freed_memory.h"
#include "support/in_background.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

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

// Of the steady steps, for whoever can act on them, and with what the run would gain.
std::vector<Finding> judge_kernels(const Report& report, const Attribution& attribution, const Analysis& analysis) {
  const KernelTable& kernels = analysis.steady().summary.kernels;
  const std::vector<KernelDetails>& details = analysis.steady().details;
  std::vector<Finding> findings = kernel_findings(kernels, details);
  if (findings.empty()) return findings;
  const KernelAuthors authors(report, attribution, analysis.scope.code);
  std::unordered_map<std::string_view, KernelId> rows;
  for (const KernelSummary& kernel : kernels.rows) rows[kernel.name] = kernels.rows.id_of(kernel);
  const auto author_of = [&](const Finding& finding) {
    const KernelId row = rows.at(finding.kernel);
    return authors.of(kernels.rows[row], details[row.index]);
  };
  std::vector<Finding> kept;
  for (Finding& finding : findings) {
    if (address_finding(author_of(finding), finding)) kept.push_back(std::move(finding));
  }
  if (analysis.model) {
    replay_kernel_findings(report, *analysis.model, kernels, kept);
  } else if (analysis.scope.kept != Scope::Kept::ranges) {
    return kept;
  }
  const auto span_ns = static_cast<double>(analysis.steady().summary.totals.gpu_span_ns.value_or(0));
  const double least_ns = kNoteShare * (analysis.model ? analysis.model->unprofiled().elapsed_ns : span_ns);
  std::erase_if(kept, [&](const Finding& finding) {
    return static_cast<double>(finding.estimated_saving_ns.value_or(0)) < least_ns &&
           !author_of(finding).library.empty();
  });
  return kept;
}

// All that needs no join.
Analysis analyze_tables(const Report& report, const Scope& scope, RunPart part = {}) {
  Summarizer summarizer;
  summarizer.add(report, {part.work_from_ns, kAllTime.end_ns}, {part.calls_from_ns, kAllTime.end_ns});
  Analysis analysis = analyze_summary(std::exchange(summarizer, {}).finish(report), report, report.profiles, scope);
  analysis.timeline.emplace();
  return analysis;
}

// From the first steady step of any process. None where nothing comes before that, or a process works without steps.
std::optional<RunPart> part_after_set_up(const Report& report, const Scope& scope, const std::vector<Steps>& kinds) {
  if (kinds.empty() || scope.some_kernels_only()) return std::nullopt;
  RunPart part = {INT64_MAX, INT64_MAX};
  std::vector<bool> has_steps(report.recordings.size());
  for (const Steps& kind : kinds) {
    has_steps[kind.recording.index] = true;
    part.calls_from_ns = std::min(part.calls_from_ns, kind.steps[kind.warm_up_count].host.start_ns);
    part.work_from_ns = std::min(part.work_from_ns, kind.steps[kind.warm_up_count].window.start_ns);
    if (const std::optional<TimeSpan> gpu = kind.steps[kind.warm_up_count].gpu)
      part.work_from_ns = std::min(part.work_from_ns, gpu->start_ns);
  }
  const auto lacks_steps = [&](const KernelSite& site) { return !has_steps[report.recording_of(site).index]; };
  const bool has_set_up =
      report.calls.first_at_or_after(part.calls_from_ns) > 0 || report.kernels.first_at_or_after(part.work_from_ns) > 0;
  return has_set_up && std::ranges::none_of(report.kernels.sites, lacks_steps) ? std::optional(part) : std::nullopt;
}

SetUp describe_set_up(const Analysis& whole, const Analysis& steady, RunPart part) {
  SetUp set_up = {part.calls_from_ns - whole.scope.origin_ns, 0,
                  whole.summary.kernels.launches - steady.summary.kernels.launches,
                  std::max<int64_t>(0, whole.summary.kernels.added_ns() - steady.summary.kernels.added_ns())};
  const RecordingId process = main_steps(whole.timeline->steps)->recording;
  for (const Steps& kind : whole.timeline->steps) {
    if (kind.recording == process) set_up.warm_up_steps += kind.warm_up_count;
  }
  return set_up;
}

void add_model(const Report& report, const Attribution& attribution, Models& models, Analysis& analysis) {
  TimelineAnalysis& timeline = *analysis.timeline;
  const RecordingId process = main_process(report, timeline.steps);
  analysis.model = models.of(process);
  if (analysis.model) analysis.critical_path = find_critical_path(analysis.model->graph());
  for (uint32_t i = 0; i < timeline.steps.size(); ++i) {
    Steps& kind = timeline.steps[i];
    if (kind.recording != process) continue;
    if (analysis.scope.all_work())
      timeline.breakdowns.push_back(
          break_down(report, attribution, timeline.ranges, timeline.steps, i, analysis.critical_path));
    if (!analysis.model || !analysis.model->recorded().steps.contains(i)) continue;
    kind.replayed_ns = analysis.model->recorded().steps.at(i).median_ns;
    if (analysis.model->knows_cost()) kind.unprofiled_ns = analysis.model->unprofiled().steps.at(i).median_ns;
  }
}

}  // namespace

// Each pass starts as soon as it has what it needs, on a thread of its own. The chain that the rest wait for is: join,
// ranges, steps, and the facts for the rules.
Analysis analyze(const Report& report, const Scope& scope, Attribution& attribution, const Progress& progress) {
  const auto reach = [&progress](double share) {
    if (progress && !progress(share)) throw Cancelled();
  };
  const bool large = is_worth_threads(report);

  std::vector<Overlap> overlap;
  auto tables = in_background(large, [&] {
    Analysis whole = analyze_tables(report, scope);
    if (!scope.lost_neighbours) add_overlap(overlap = measure_overlap(report), whole);
    whole.timeline->memory = track_memory(report);
    return whole;
  });
  attribution = attribute(report);
  reach(0.3);
  Analysis analysis = tables.get();
  TimelineAnalysis& timeline = *analysis.timeline;
  const KernelTable& kernels = analysis.summary.kernels;
  if (large) return_freed_memory();
  reach(0.4);

  auto blocking = in_background(large, [&] { return find_blocking_calls(report); });
  auto impossible = in_background(
      large, [&] { return scope.work_checked ? ImpossibleTimes() : find_impossible_work(report, attribution); });
  timeline.ranges = summarize_ranges(report, attribution, kernels);
  timeline.steps = find_steps(report, attribution, timeline.ranges, kernels, scope);
  const ImpossibleTimes impossible_work = impossible.get();
  if (!scope.work_checked)
    analysis.summary.add(check_work(report, attribution, impossible_work, kernels, timeline.ranges));
  if (!scope.work_checked) analysis.summary.add(check_steps(timeline.steps));
  analysis.summary.add(check_depth(timeline.ranges));
  if (timeline.steps.empty() && scope.steps.find(':') != std::string::npos) {
    analysis.summary.diagnostics.push_back(
        {Severity::warning, "no-steps", "--steps " + scope.steps + " matches nothing that launches GPU work in turns"});
  }
  reach(0.5);

  const std::optional<RunPart> part = part_after_set_up(report, scope, timeline.steps);
  auto waits = in_background(
      large, [&] { return measure_waits(report, attribution, kListedGaps, part ? part->work_from_ns : INT64_MAX); });
  auto after_set_up = in_background(large, [&]() -> std::shared_ptr<Analysis> {
    if (!part) return nullptr;
    auto later = std::make_shared<Analysis>(analyze_tables(report, scope, *part));
    if (!scope.lost_neighbours) add_overlap(overlap, *later);
    later->timeline->ranges = summarize_ranges(report, attribution, kernels, *part);
    return later;
  });
  auto splits = in_background(large, [&] { return split_time(report, timeline.steps); });
  const std::vector<FrameId> user_frames = find_user_frames(report, scope.code);
  std::optional<LineBlame> blame;
  RunFacts facts = {report, attribution, scope, analysis.summary, timeline, analysis.details};
  if (!report.frames.empty()) {
    blame.emplace(report, attribution, user_frames);
    facts.explain_by_stack = [&blame](IdleGap& gap) { blame->explain(gap); };
  }
  facts.add_processes(blocking.get());
  reach(0.7);

  auto [whole, steady, any_device] = splits.get();
  timeline.time_split = std::move(whole);
  timeline.steady_split = std::move(steady);
  analysis.summary.totals.set_span(any_device);
  Models models(report, attribution, timeline.ranges, timeline.steps,
                has_timeline(report) && scope.all_work() && !has_holes(analysis.summary));
  add_model(report, attribution, models, analysis);
  facts.add_model(analysis.model.get());
  if (has_timeline(report)) timeline.collectives = match_collectives(report, kernels, timeline.steps);
  if (!scope.some_kernels_only() && !has_holes(analysis.summary)) {
    timeline.throughput = measure_throughput(report, attribution, timeline.ranges, kernels, analysis.details,
                                             main_process(report, timeline.steps),
                                             scope.all_work() ? main_steps(timeline.steps) : nullptr);
  }
  reach(0.9);

  auto [latencies, gaps, later_gaps] = waits.get();
  timeline.launch_latency = std::move(latencies);
  if (scope.all_work()) {
    add_leading_gaps(report, timeline.steps, kListedGaps, gaps);
    explain_gaps(report, attribution, timeline.ranges, timeline.steps, gaps);
    explain_gaps(report, attribution, timeline.ranges, timeline.steps, later_gaps);
    timeline.gaps = std::move(gaps);
  } else {
    // Work that was filtered out may have kept the device busy.
    for (LaunchLatency& latency : timeline.launch_latency) latency.when_idle.reset();
    later_gaps.clear();
  }
  const std::shared_ptr<Analysis> later = after_set_up.get();
  analysis.after_set_up = later;
  if (later) analysis.set_up = describe_set_up(analysis, *later, *part);
  if (has_live_samples(report)) {
    const auto sampled = scope.sampled ? scope.sampled : std::make_shared<const SampledLaunches>(share_samples(report));
    const int64_t from_ns = part ? part->work_from_ns : INT64_MIN;
    add_live_counters(report, *sampled, from_ns, analysis.details);
    if (later) add_live_counters(report, *sampled, from_ns, later->details);
  }
  timeline.utilization = measure_utilization(report, timeline.time_split, main_steps(timeline.steps));

  if (blame) {
    std::ranges::for_each(timeline.gaps, facts.explain_by_stack);
    std::ranges::for_each(later_gaps, facts.explain_by_stack);
    analysis.stacks = profile_stacks(report, attribution, kernels, timeline.steps, analysis.critical_path, scope,
                                     user_frames, roof_times_by_site(report, analysis.steady().details));
  }
  if (later) later->timeline->gaps = std::move(later_gaps);

  std::vector<Finding>& findings = analysis.findings = run_findings(facts, models);
  if (std::optional<Finding> idle = explain_idle_run(facts, findings, analysis.steady().timeline->gaps))
    findings.push_back(std::move(*idle));
  std::ranges::move(judge_kernels(report, attribution, analysis), std::back_inserter(findings));
  rank_findings(findings);
  for (Finding& finding : findings) {
    if (analysis.stacks) blame->explain(finding, kernels, *analysis.stacks);
  }
  analysis.advice = advise_capture(report, analysis.steady().summary, analysis.steady().details, findings);
  reach(1);
  return analysis;
}

std::string describe(const SetUp& set_up) {
  std::string text = set_up.duration_ns > 0 ? format_duration(static_cast<double>(set_up.duration_ns)) + " of set-up"
                                            : "Work from before the first step";
  if (set_up.warm_up_steps > 0) text += " and " + format_counted(set_up.warm_up_steps, "warm-up step", "warm-up steps");
  if (set_up.kernel_launches == 0) return text;
  return formatted("{}, with {} of {}", text, format_counted(set_up.kernel_launches, "launch", "launches"),
                   format_duration(static_cast<double>(set_up.kernel_ns)));
}

void Analysis::forget_joins() {
  if (timeline) timeline->ranges.row_of_range = {};
  scope.sampled = nullptr;
  scope.inferred = nullptr;
  model = nullptr;
  critical_path = {};
}

Analysis analyze(const ScopedReport& scoped, const Progress& progress) {
  Attribution attribution;
  Analysis analysis = analyze(scoped.report, scoped.scope, attribution, progress);
  analysis.forget_joins();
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
  const std::shared_ptr<const KernelPatterns> patterns = KernelPatterns::load(scope.patterns);
  for (const KernelSummary& kernel : analysis.summary.kernels.rows) {
    KernelClass& kind = analysis.details.emplace_back(describer.describe(kernel)).kind;
    kind = patterns->classify(kernel.plain_name());
    kind.label += kernel.name.substr(kernel.plain_name().size());
  }
  return analysis;
}

}  // namespace kerf
