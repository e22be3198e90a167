// Everything that the tools say about one report. Text, JSON, HTML, the diff and the viewer only render it.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "analyze/kernel/kernel_details.h"
#include "analyze/model/model.h"
#include "analyze/rules/advice.h"
#include "analyze/rules/finding.h"
#include "analyze/stacks/profile.h"
#include "analyze/summary/scope.h"
#include "analyze/summary/summary.h"
#include "analyze/timeline/timeline_analysis.h"
#include "analyze/what_if/prediction.h"
#include "format/reader.h"

namespace kerf {

// What comes before the first steady step: set-up, compilation, tuning and warm-up.
struct SetUp {
  int64_t duration_ns = 0;  // from the first event
  size_t warm_up_steps = 0;
  uint64_t kernel_launches = 0;
  int64_t kernel_ns = 0;
};

// Such as "3.20 s of set-up and 2 warm-up steps, with 80 kernel launches of 1.50 ms".
std::string describe(const SetUp& set_up);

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

  // Both are there, or neither. `after_set_up` has only a summary, details, ranges and gaps, with ids of its own.
  std::optional<SetUp> set_up;
  std::shared_ptr<const Analysis> after_set_up;
  // Of the main process, where it has one. These refer to events, and go with the joins.
  std::shared_ptr<const Model> model;
  CriticalPath critical_path;
  std::vector<Prediction> what_if;  // for the caller to fill in

  // What people are shown, and what rules judge.
  const Analysis& steady() const { return after_set_up ? *after_set_up : *this; }
  void forget_joins();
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
