#include "analyze/analysis.h"

#include <algorithm>

#include "analyze/filter/marks.h"
#include "analyze/rules/advice.h"
#include "analyze/rules/kernel/kernel_rules.h"
#include "analyze/rules/run/run_rule.h"
#include "analyze/timeline/overlap.h"
#include "support/freed_memory.h"
#include "support/in_background.h"

namespace kerf {
namespace {

constexpr size_t kManyEvents = 500'000;
constexpr size_t kListedGaps = 10;

void add_kernel_details(const KernelDescriber& describer, Analysis& analysis) {
  for (const std::string& error : describer.section_errors()) {
    analysis.diagnostics.push_back({Severity::warning, "unreadable-section", error});
  }
  analysis.details.reserve(analysis.kernels.rows.size());
  for (const KernelSummary& kernel : analysis.kernels.rows) {
    std::vector<SiteLaunches> shapes;
    for (const LaunchShape& shape : kernel.shapes) {
      shapes.push_back({shape.site, shape.launches, shape.total_ns, shape.untimed + shape.unfinished});
    }
    analysis.details.push_back(describer.describe(shapes));
  }
}

void add_overlap(const Report& report, Analysis& analysis) {
  if (has_diagnostic(report.diagnostics, kNeighboursFilteredCode)) return;
  const std::vector<Overlap> by_site = measure_overlap(report);
  for (const KernelSummary& kernel : analysis.kernels.rows) {
    Overlap overlap{static_cast<double>(kernel.total_ns)};
    for (const Id<KernelSite> site : kernel.sites) overlap.shared_ns += by_site[site.index].shared_ns;
    analysis.details[analysis.kernels.rows.id_of(kernel).index].overlapped = std::min(1.0, overlap.fraction());
  }
}

}  // namespace

bool Analysis::has_some_kernels_only() const { return has_diagnostic(diagnostics, kFilteredWorkCode); }

Analysis analyze(const Report& report, const Attribution& attribution, const Progress& progress) {
  const auto reach = [&progress](double share) {
    if (progress && !progress(share)) throw Cancelled();
  };
  const bool large = report.event_count() >= kManyEvents;
  auto summary = in_background(large, [&report] { return summarize(report); });
  Analysis analysis = {{}, time_origin_ns(report)};
  analysis.all_work = !has_diagnostic(report.diagnostics, kFilteredRangesCode) &&
                      !has_diagnostic(report.diagnostics, kFilteredWorkCode);
  analysis.time_split = split_time(report);
  reach(0.1);
  analysis.launch_latency = measure_launch_latency(report, attribution);
  // Work that was filtered out may have kept the device busy.
  for (LaunchLatency& latency : analysis.launch_latency) {
    if (!analysis.all_work) latency.when_idle.reset();
  }
  reach(0.2);
  analysis.ranges = summarize_ranges(report, attribution);
  analysis.steps = find_steps(report, attribution, analysis.ranges);
  static_cast<Summary&>(analysis) = summary.get();
  if (large) return_freed_memory();
  reach(0.4);
  auto steady_split = in_background(large, [&] { return split_steady_time(report, analysis.steps); });
  analysis.memory = track_memory(report);
  if (analysis.all_work)
    analysis.gaps = longest_gaps(report, attribution, analysis.ranges, analysis.steps, kListedGaps);
  analysis.steady_split = steady_split.get();
  reach(0.5);
  analysis.findings = run_findings(RunFacts(report, attribution, analysis));
  reach(0.9);
  add_kernel_details(KernelDescriber(report), analysis);
  add_overlap(report, analysis);
  for (Finding& finding : kernel_findings(analysis)) analysis.findings.push_back(std::move(finding));
  rank_findings(analysis.findings);
  analysis.advice = advise_capture(report, analysis);
  reach(1);
  return analysis;
}

Analysis analyze(const Report& report) { return analyze(report, attribute(report)); }

Analysis analyze_summary(Summary summary, const Report& report, std::span<const KernelProfile> profiles) {
  Analysis analysis = {std::move(summary)};
  analysis.summary_only = true;
  add_kernel_details(KernelDescriber(report, profiles), analysis);
  return analysis;
}

}  // namespace kerf
