// Everything that the tools say about one report. Text, JSON, HTML, the diff and the viewer only render it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analyze/kernel/kernel_details.h"
#include "analyze/rules/advice.h"
#include "analyze/rules/finding.h"
#include "analyze/stacks/profile.h"
#include "analyze/summary/scope.h"
#include "analyze/summary/summary.h"
#include "analyze/timeline/timeline_analysis.h"
#include "format/reader.h"

namespace kerf {

// It owns its text and outlives the Report; only positions and site ids need that.
struct Analysis {
  Scope scope;
  Summary summary;
  std::vector<KernelDetails> details;  // one for each row of summary.kernels, in their order
  // None from analyze_summary(). No rule has run then, so there are no findings and no advice either.
  std::optional<TimelineAnalysis> timeline;
  std::vector<Finding> findings;  // ranked
  std::optional<CaptureAdvice> advice;
  std::optional<StackProfile> stacks;  // none without a timeline, or if no call has a stack
};

// Also gives the joins, for a caller that goes on to look at events. `progress` is told now and then how far it is, and
// may cancel.
Analysis analyze(const Report& report, const Scope& scope, Attribution& attribution, const Progress& progress = {});
Analysis analyze(const ScopedReport& scoped, const Progress& progress = {});
Analysis analyze(const Report& report);

// The summary alone, with the checks of the report against itself.
Analysis analyze_summary(const ScopedReport& scoped);
// Reads no events, so it serves for a report that was streamed through a Summarizer, whose profiles the caller kept.
Analysis analyze_summary(Summary summary, const Report& report, std::span<const KernelProfile> profiles,
                         const Scope& scope = {});

}  // namespace kerf
