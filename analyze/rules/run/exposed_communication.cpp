// Communication kernels run while no compute does.
#include <algorithm>

#include "analyze/rules/run/run_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Shares of the GPU's time. Every job exposes a little, such as the last gradients of a step.
constexpr double kExposedNoteShare = 0.05;
constexpr double kExposedWarningShare = 0.1;

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  if (!facts.scope.all_work() || has_holes(facts.summary)) return;
  const Report& report = facts.report;
  std::vector<ProcessFinding> worst(report.recordings.size());
  const TimelineAnalysis& timeline = facts.timeline;
  for (const TimeSplit& split : timeline.steps.empty() ? timeline.time_split : timeline.steady_split) {
    const double share = fraction(split.exposed_communication_ns, split.span_ns());
    // Communication can only hide behind compute that hides none yet. Without any, as in a benchmark, it is the job.
    const int64_t hidden_ns = split.communication_ns - split.exposed_communication_ns;
    const int64_t saving_ns = std::min(split.exposed_communication_ns, split.compute_ns - hidden_ns);
    const RecordingId process = report.devices[split.device].recording;
    if (share < kExposedNoteShare || saving_ns < kLeastSavingNs || !process.valid()) continue;

    Finding finding = {.severity = share >= kExposedWarningShare ? Severity::warning : Severity::note};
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
    if (!known.process.valid() || ranks_before(finding, known.finding))
      known = {process, std::move(finding), overlap_communication(report)};
  }
  for (ProcessFinding& one : worst) {
    if (one.process.valid()) findings.push_back(std::move(one));
  }
}

}  // namespace

const RunRule kExposedCommunication = {"exposed-communication", RunRule::all_work | RunRule::collectives, find};

}  // namespace kerf
