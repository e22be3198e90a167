// Long stretches in which the GPU has nothing to do, for a reason that no other rule knows.
#include "analyze/rules/run/long_gaps.h"

namespace kerf {
namespace {

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  find_long_gaps(
      facts, {GapCause::host, GapCause::queued, GapCause::set_up}, findings,
      [](const GapGroup& group, Finding& finding) {
        if (group.cause == GapCause::queued) {
          finding.message +=
              "The next work had been launched, so it waited for an event, a host callback or another process.";
          finding.remedy = "Find what the stream waits for, and check that no other process shares the GPU.";
          if (group.cost.count > 1) return;
          finding.severity = Severity::note;
          finding.estimated_saving_ns.reset();
          finding.remedy +=
              " The GPU may also have been busy with earlier work that the recording lacks: record more steps.";
          return;
        }
        finding.message += describe_host(group, finding.range);
        if (group.cause == GapCause::host) {
          finding.remedy =
              "Shorten that host work, or do it ahead of time or on another thread, while the GPU is busy.";
          return;
        }
        finding.remedy =
            "This came before a kernel's first launch or after the last, so it looks like set-up or tear-down. It "
            "matters only if real runs are as short as this one.";
        finding.estimated_saving_ns.reset();
      });
}

}  // namespace

const RunRule kIdleGap = {"idle-gap", 0, find};

}  // namespace kerf
