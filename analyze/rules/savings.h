// A rule finds a fault by what it costs where it happens. What fixing it gains is the model's to say.
#pragma once

#include <vector>

#include "analyze/model/model.h"
#include "analyze/rules/finding.h"

namespace kerf {

// Shares of the steady run.
constexpr double kNoteShare = 0.01;     // less is lost in the noise between runs
constexpr double kWarningShare = 0.05;  // what one run per side can show in a comparison

// Replaces the finding's saving. Where that is under half of the rule's own figure, a warning needs `warning_share` to
// stay one. Returns false if the finding is then not even worth a note.
bool replay_finding(const Model& model, const Edit& fix, double warning_share, Finding& finding);

// Their savings are of the kernels' own time, as in `kernels`, and become what the run gains.
void replay_kernel_findings(const Report& report, const Model& model, const KernelTable& kernels,
                            std::vector<Finding>& findings);

}  // namespace kerf
