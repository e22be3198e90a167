// What the rules about the whole run share: for each process, when its GPUs worked and when it blocked on them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "analyze/join/call_kind.h"
#include "analyze/kernel/kernel_details.h"
#include "analyze/model/model.h"
#include "analyze/rules/run/cost.h"
#include "analyze/summary/scope.h"
#include "analyze/timeline/timeline_analysis.h"

namespace kerf {

// A synchronization, allocation, release or copy that was not made by another recorded call.
struct BlockingCall {
  TimeSpan span;  // copied, since skipping through the calls would map all of their file
  uint32_t position = 0;
  CallKind kind = CallKind::other;
  uint16_t launches_before = 0;  // launches and copies by its process since the last synchronization; saturates
};

// By recording, in order.
using BlockingCalls = std::vector<LargeVector<BlockingCall>>;
BlockingCalls find_blocking_calls(const Report& report);

// A process's GPUs count as one here: they are idle when none of them runs its work.
struct ProcessFacts {
  RecordingId recording;
  DeviceId device;  // of its first work
  int64_t start_ns = 0;
  // Its run, from its first work or steady step to the end of its last, less the time that cannot be trusted.
  int64_t whole_ns = 0;
  int64_t steady_ns = 0;  // the steady steps; without steps, all but the gaps of set-up
  int64_t steady_long_gaps_ns = 0;
  // All of its run but the trusted gaps that are long or meet a blocking call. No rule asks about other times, and most
  // gaps are neither.
  PackedIntervals not_idle;
  PackedIntervals kernels_beside_copies;  // at least those that overlap one
  size_t step_count = 0;                  // after the warm-up
  LargeVector<BlockingCall> blocking;
  std::optional<TimeSpan> kernel_span;
  std::vector<IdleGap> long_gaps;  // in the steady phase, in order; those of set-up are marked as warm-up
  // The short gaps in which the GPU waited for a kernel's launch, by the range of that launch. The flag sets apart
  // those that begin before the steady steps or the first kernel. `amount` is the kernels' time.
  std::map<std::pair<RangeId, bool>, Cost> launch_gaps;

  // The part of `span` in which the GPU waited, once its first work had begun.
  int64_t idle_ns(TimeSpan span) const;
};

struct Launch {
  uint32_t task = 0;
  Position call_task;  // none unless a call launched it alone
  const KernelClass* kind = nullptr;
  int64_t duration_ns = 0;
  StreamId stream;
};
using Launches = std::vector<Launch>;

struct RunFacts {
  const Report& report;
  const Attribution& attribution;
  const Scope& scope;
  const Summary& summary;
  const TimelineAnalysis& timeline;
  const std::vector<KernelDetails>& details;       // beside summary.kernels
  std::function<void(IdleGap&)> explain_by_stack;  // empty without stacks
  const Model* model = nullptr;                    // of the main process, once there is one
  Launches launches;                               // the model's kernels, in the order of their launches
  const Phases phases{report, timeline.steps};
  std::vector<ProcessFacts> processes;  // by recording
  size_t working_processes = 0;

  void add_model(const Model* of_main_process);
  // Fills in the last two, in one pass over the work. Of the rest it needs the kernels, diagnostics, ranges and steps.
  void add_processes(BlockingCalls blocking);
};

// Whether events are missing from the middle of the run, so that a gap may have been filled.
bool has_holes(const Summary& summary);

}  // namespace kerf
