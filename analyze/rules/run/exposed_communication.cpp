// Communication kernels run while no compute does.
#include <algorithm>

#include "analyze/rules/run/run_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {

void find_exposed_communication(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  if (!facts.analysis.all_work || has_holes(facts.analysis)) return;
  const Report& report = facts.report;
  std::vector<ProcessFinding> worst(report.recordings.size());
  const Analysis& analysis = facts.analysis;
  for (const TimeSplit& split : analysis.steps.empty() ? analysis.time_split : analysis.steady_split) {
    const double share = fraction(split.exposed_communication_ns, split.span.duration_ns());
    // Communication can only hide behind compute that hides none yet. Without any, as in a benchmark, it is the job.
    const int64_t hidden_ns = split.communication_ns - split.exposed_communication_ns;
    const int64_t saving_ns = std::min(split.exposed_communication_ns, split.compute_ns - hidden_ns);
    const RecordingId process = report.devices[split.device].recording;
    if (share < 0.05 || saving_ns < kLeastSavingNs || !process.valid()) continue;

    Finding finding = {"exposed-communication", share >= 0.1 ? Severity::warning : Severity::note};
    finding.device = split.device;
    finding.when = split.span;
    finding.estimated_saving_ns = saving_ns;
    finding.message = formatted(
        "Communication kernels ran for {} with no compute beside them, which is {} of the GPU's time; {} of "
        "communication was overlapped. That includes any wait for other ranks.",
        time_text(split.exposed_communication_ns), format_percent(share),
        format_percent(*split.communication_overlap()));
    finding.remedy =
        "Start collectives earlier, on their own stream, and wait for them later: tune the bucket size or prefetching, "
        "or send less with lower precision or gradient accumulation.";
    finding.evidence = {{"exposed_ns", static_cast<double>(split.exposed_communication_ns)},
                        {"exposed_share", share},
                        {"overlap", *split.communication_overlap()}};
    ProcessFinding& known = worst[process.index];
    if (!known.process.valid() || ranks_before(finding, known.finding)) known = {process, std::move(finding)};
  }
  for (ProcessFinding& one : worst) {
    if (one.process.valid()) findings.push_back(std::move(one));
  }
}

}  // namespace kerf
