// What can be said of a report in one pass and bounded memory: totals, kernels, copies and API calls.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <map>
#include <set>
#include "analyze/summary/doubt.h"
#include "analyze/summary/intervals.h"
#include "analyze/summary/kernel_summary.h"

namespace kerf {

// Copies with one direction and pair of memory kinds, or all memsets.
struct CopySummary {
  bool memset = false;
  Direction direction = Direction::unknown;
  MemoryKind source = MemoryKind::unknown;
  MemoryKind destination = MemoryKind::unknown;
  uint64_t count = 0;
  std::optional<int64_t> total_ns;    // absent if no copy has a duration
  std::optional<uint64_t> bytes;      // absent if any copy's size is
  std::optional<double> bytes_per_s;  // of the copies with both a size and a duration
};
// Such as "host to device, pageable".
std::string describe(const CopySummary& copies);

struct CallSummary {
  std::string name;
  DurationStats durations;
};

// Each is absent when the report did not record what it needs.
struct Totals {
  std::optional<uint64_t> kernel_launches;
  std::optional<int64_t> kernel_time_ns;        // a sum, so it exceeds the busy time when kernels overlap
  std::optional<int64_t> added_kernel_time_ns;  // that sum less what kernels waited on their streams: see early_start.h
  // From the first kernel, copy or memset to the end of the last, on any device, less the time that was not recorded.
  std::optional<int64_t> gpu_span_ns;
  std::optional<int64_t> gpu_busy_ns;    // the part of the span in which some device ran one of those
  std::optional<int64_t> unrecorded_ns;  // what the span leaves out: the gaps between windows of recording

  void set_span(const BusyTime& time);
};

struct Summary {
  Integrity integrity = Integrity::complete;
  bool whole = true;  // Report::whole(), which knows nothing of `doubts`
  std::vector<Diagnostic> diagnostics;
  Table<Recording> recordings;
  Table<Device> devices;
  Totals totals;
  KernelTable kernels;
  std::vector<CopySummary> copies;  // most time first, like the calls
  std::vector<CallSummary> calls;
  // The launch calls in which Kerf held the program up to collect counters. They are not among `calls`, and the GPU
  // was mostly idle during them.
  uint64_t paused_calls = 0;
  int64_t paused_ns = 0;

  std::vector<Doubt> doubts;  // their diagnostics are among those above

  void add(const std::vector<Doubt>& more);
  // The one test of whether elapsed time holds the profiler's pauses: it does if a launch in it was disturbed.
  bool paused_by_counters() const { return kernels.disturbed > 0; }
};

// For people: "rank 3" or "process 1234"; and "GPU 0", with the process where it has a rank or the ordinal is not
// unique.
std::string process_label(const Recording& recording);
std::vector<std::string> device_labels(const Summary& summary);

// The one whose command stands for the report: the launcher's, else the first with a command. Null without recordings.
const Recording* main_recording(const Table<Recording>& recordings);

// With those that several processes share joined into one, the gravest first.
std::vector<Diagnostic> distinct(const std::vector<Diagnostic>& diagnostics);

// Whether start times are real. They are not in a table of kernels that was imported from a counter profiler.
bool has_timeline(const Report& report);

class Summarizer {
 public:
  Summarizer() = default;
  // With a bounded `busy`, check that it is still exact after each batch, and start again with another if not.
  explicit Summarizer(StreamingUnion busy) : busy_(std::move(busy)) {}
  bool exact() const { return busy_.exact(); }

  // Takes each batch of a ReportBuilder's drain.
  void add(const Report& batch);
  // Takes a finished report once.
  void add_whole(const Report& report);
  // Only the events that start in `window`, which needs a finished report. Leaves the span and busy time absent.
  void add(const Report& report, TimeSpan window) { add(report, window, window); }
  void add(const Report& report, TimeSpan of_work, TimeSpan of_calls) { add_events(report, of_work, of_calls); }
  // `report` is the whole report, or what ReportBuilder::finish() returned.
  Summary finish(const Report& report);

 private:
  struct CopyTally {
    uint64_t count = 0;
    int64_t total_ns = 0;
  };

  struct SlowCall {
    uint64_t key = 0;  // its recording and correlation
    uint32_t row = 0;
    int64_t duration_ns = 0;
  };

  void add_events(const Report& report, std::optional<TimeSpan> window, TimeSpan of_calls = {INT64_MIN, INT64_MAX});
  void add_unrecorded(const Report& batch);
  void add_busy(const Report& batch);
  std::vector<CopySummary> finish_copies(const Report& report) const;

  KernelSummarizer kernels_;
  std::vector<CopyTally> copies_;  // by site, like the next two
  std::vector<CopyTally> memsets_;
  std::vector<uint32_t> call_rows_;
  std::unordered_map<uint32_t, uint32_t> call_row_by_name_;
  std::vector<Durations> calls_;
  // A call's kernel may come in a later batch, so those slow enough to hold a pause wait here until the end.
  std::vector<SlowCall> slow_calls_;
  std::unordered_set<uint64_t> disturbed_;
  StreamingUnion busy_;
  std::set<RecordingId> uses_gpu_;
  size_t streams_seen_ = 0;
  std::map<RecordingId, std::vector<TimeSpan>> unrecorded_;  // of processes that have no stream yet
};

Summary summarize(const Report& report);

}  // namespace kerf
