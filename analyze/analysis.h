// Everything that the tools say about one report. Text, JSON, HTML, the diff and the viewer only render it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analyze/kernel/kernel_details.h"
#include "analyze/rules/finding.h"
#include "analyze/summary/summary.h"
#include "analyze/timeline/idle.h"
#include "analyze/timeline/memory_use.h"
#include "analyze/join/steps.h"
#include "analyze/timeline/time_split.h"
#include "format/reader.h"

namespace kerf {

// What a fuller capture would show, and the command that makes it.
struct CaptureAdvice {
  std::string message;
  std::string command;  // quoted for a shell
};

// It owns its text and outlives the Report; only positions and site ids need that.
struct Analysis : Summary {
  int64_t origin_ns = 0;  // times are shown from here
  // True from analyze_summary(), which fills in the Summary and `details` alone.
  bool summary_only = false;
  // False when a filter kept only some kernels or ranges. The gaps between those are not idle time, so `time_split`'s
  // idle means "other work or idle", and there are no `gaps`.
  bool all_work = true;
  std::vector<TimeSplit> time_split;
  std::vector<TimeSplit> steady_split;  // of the steps after the warm-up; empty without steps
  std::vector<LaunchLatency> launch_latency;
  std::vector<IdleGap> gaps;  // the longest few
  RangeTable ranges;
  std::vector<Steps> steps;
  std::vector<MemoryUse> memory;
  std::vector<KernelDetails> details;  // one for each row of `kernels`, in their order
  std::vector<Finding> findings;       // ranked
  std::optional<CaptureAdvice> advice;

  // After --kernel, which leaves nothing true to say about the run as a whole.
  bool has_some_kernels_only() const;
};

// `progress` is told now and then how far it is, and may cancel.
Analysis analyze(const Report& report, const Attribution& attribution, const Progress& progress = {});
Analysis analyze(const Report& report);

// For a report that was streamed through a Summarizer, and whose profiles the caller kept.
Analysis analyze_summary(Summary summary, const Report& report, std::span<const KernelProfile> profiles);

}  // namespace kerf
