#include "analyze/rules/savings.h"

#include <algorithm>

#include "analyze/model/edits.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {

bool replay_finding(const Model& model, const Edit& fix, double warning_share, Finding& finding) {
  const int64_t own_ns = finding.estimated_saving_ns.value_or(0);
  const Saving saving = model.saving(fix);
  finding.estimated_saving_ns = std::max<int64_t>(0, saving.run_ns);
  if (saving.per_step_ns) finding.saving_per_step_ns = std::max<int64_t>(0, *saving.per_step_ns);
  finding.step_ns = saving.step_ns;
  if (2 * saving.run_ns >= own_ns) return true;
  const double share = static_cast<double>(saving.run_ns) / std::max(1.0, model.unprofiled().elapsed_ns);
  if (share < warning_share) finding.severity = Severity::note;
  return share >= kNoteShare;
}

void replay_kernel_findings(const Report& report, const Model& model, const KernelTable& kernels,
                            std::vector<Finding>& findings) {
  constexpr size_t kMostReplays = 32;  // each takes a pass over the model
  const auto kernel_in = [&](const Task& task) {
    return task.kind == TaskKind::work && task.work.kind == WorkKind::kernel
               ? kernels.row_of(report.kernels[task.work.index].site)
               : KernelId();
  };
  if (findings.empty()) return;
  std::vector<bool> modelled(kernels.rows.size());
  for (const Task& task : model.graph().tasks) {
    if (const KernelId kernel = kernel_in(task); kernel.valid()) modelled[kernel.index] = true;
  }
  rank_findings(findings);
  size_t replays = 0;
  for (Finding& finding : findings) {
    if (!finding.estimated_saving_ns) continue;
    if (replays == kMostReplays) {
      finding.estimated_saving_ns.reset();
      continue;
    }
    const KernelSummary& kernel = *kernels.find(finding.kernel);
    const KernelId id = kernels.rows.id_of(kernel);
    if (!modelled[id.index] || kernel.added_ns() <= 0) continue;
    ++replays;
    const int64_t own_ns = *finding.estimated_saving_ns;
    const double share = std::min(1.0, static_cast<double>(own_ns) / static_cast<double>(kernel.added_ns()));
    finding.evidence.push_back({"kernel_saving_ns", static_cast<double>(own_ns)});
    replay_finding(model, scale_work([&](const Task& task) { return kernel_in(task) == id; }, 1 - share), kNoteShare,
                   finding);
    if (2 * *finding.estimated_saving_ns >= own_ns) continue;
    finding.message += formatted(
        " A fix would cut the kernel's time by {}, but the run gains less: it mostly waits for the host or for other "
        "work.",
        format_percent(share));
  }
}

}  // namespace kerf
