// What a comparison found. These are plain values that own their text, which is users' text: escape it to show it.
// Every time is a mean over the runs of its side, and is of one run or of one step as Comparison::basis says.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyze/labels/kernel_class.h"
#include "analyze/summary/host_line.h"
#include "diff/change.h"
#include "format/model/diagnostic.h"

namespace kerf {

enum class Basis {
  run,   // all that was recorded
  step,  // the mean step after warm-up
};
std::string_view to_string(Basis basis);

// How two kernels came to be paired, from the surest way to the least sure.
enum class Pairing { none, user, name, parameters, suffix, template_arguments, inferred };
std::string_view to_string(Pairing pairing);

// Something that moved and may account for a kernel's change.
struct ChangeReason {
  std::string code;         // stable, such as "sectors-per-request"
  std::string text;         // "global load sectors a request 32 → 4"
  bool incidental = false;  // it changed, but nothing ties it to the time
};

// A metric of one launch on both sides.
struct MetricChange {
  std::string name;
  std::string unit;
  std::optional<double> base_value;
  std::optional<double> new_value;

  // new / base - 1; none without both, or from zero to another value.
  std::optional<double> fraction() const;
};

// A source line whose text changed, or whose share of the kernel's time did.
struct LineChange {
  struct Side {
    uint32_t line = 0;
    std::string text;
    std::optional<uint64_t> samples;
    std::optional<double> share;  // of the kernel's samples
  };

  std::string file;
  std::optional<Side> base_line;  // none for a line that was added
  std::optional<Side> new_line;   // none for a line that was removed
  bool edited = false;            // false: the same text, but its samples moved
};

struct KernelChange {
  std::optional<std::string> base_name;  // short names; none on the side that lacks the kernel
  std::optional<std::string> new_name;
  std::string base_full_name;  // as in KernelSite::name; empty on the side that lacks the kernel
  std::string new_full_name;
  Pairing pairing = Pairing::none;
  Change time;                       // of all its launches; its verdict is the kernel's
  std::optional<Change> per_launch;  // none unless both sides have timed launches
  double base_launches = 0;
  double new_launches = 0;
  int64_t from_launch_count_ns = 0;  // these two sum to time.delta_ns()
  int64_t from_launch_time_ns = 0;
  double share = 0;                   // of GPU time, on the side where that is larger
  bool may_overlap_more = true;       // false where it is known to run beside other kernels no more than it did
  std::vector<ChangeReason> reasons;  // the likeliest cause first
  std::vector<size_t> replacements;   // those in Comparison::replacements that it is part of
  std::vector<MetricChange> metrics;  // by name
  std::vector<LineChange> lines;
  KernelClass kind;  // on the new side, where that has it

  const std::string& name() const { return new_name ? *new_name : *base_name; }
};

// Kernels that took the place of others, as in a fusion. Always inferred, from launch order and NVTX ranges.
struct Replacement {
  struct Member {
    size_t kernel = 0;         // in Comparison::kernels
    double base_launches = 0;  // these four count only what is inside `range`
    double new_launches = 0;
    int64_t base_ns = 0;
    int64_t new_ns = 0;
    EarlyTime early;
  };

  std::string range;  // a path, such as "step/forward/attention"; empty outside ranges
  Change time;        // of all members
  double share = 0;   // of GPU time, on the side where that is larger
  double base_launches = 0;
  double new_launches = 0;
  std::vector<Member> members;  // the largest gain first, the largest loss last
};

// One bar of the waterfall.
struct SpanPart {
  enum class Kind {
    kernel,
    copies,  // of one direction
    memsets,
    overlap,       // work that ran beside other work, and so was counted twice above: never positive
    idle,          // all that the next two leave
    warm_up_idle,  // only for Basis::run; without steps, the idle time before each kernel's first launch
    outside_idle,  // only for Basis::run, with steps
  };

  Kind kind = Kind::kernel;
  std::string label;
  std::optional<size_t> kernel;  // in Comparison::kernels
  int64_t base_ns = 0;
  int64_t new_ns = 0;
  EarlyTime early;  // the kernels' and, with the other sign, the overlap's

  int64_t delta_ns() const { return new_ns - base_ns; }
};
std::string_view to_string(SpanPart::Kind kind);

// The GPU work launched inside an NVTX range, nested ranges included.
struct RangeChange {
  std::string path;  // "step/forward/attention"
  std::string name;  // "attention"
  size_t depth = 0;  // 0 for an outermost range
  Change gpu_time;   // kernels, copies and memsets
  int64_t base_kernel_ns = 0;
  int64_t new_kernel_ns = 0;
  double base_launches = 0;
  double new_launches = 0;
};

// One of the user's lines, or functions. Its times are per steady step where the runs have steps, whatever the basis.
struct CodeChange {
  std::optional<HostLine> base_place;  // none on the side that lacks it
  std::optional<HostLine> new_place;
  Change wall_time;  // see analyze/stacks/profile.h
  Change gpu_time;
  double base_launches = 0;
  double new_launches = 0;

  const HostLine& place() const { return new_place ? *new_place : *base_place; }
};

// One range's own part of the mean steady step: see analyze/timeline/breakdown.h.
struct StepPartChange {
  std::string range;  // a path; empty for none
  Change wall_time;
  int64_t base_gpu_ns = 0;  // the parts of that in which the GPU worked
  int64_t new_gpu_ns = 0;

  int64_t gpu_delta_ns() const { return new_gpu_ns - base_gpu_ns; }
  int64_t idle_delta_ns() const { return wall_time.delta_ns() - gpu_delta_ns(); }
};

// A kind of step besides the one that takes most time, such as prefill beside decode.
struct OtherStepChange {
  std::string name;
  Change step_time;
  Change gpu_time;
};

// Present when every run has the same steps. Its times do not depend on the basis.
struct StepsChange {
  std::string name;
  double base_count = 0;  // warm-up included
  double new_count = 0;
  double base_warm_up_count = 0;
  double new_warm_up_count = 0;
  int64_t base_warm_up_ns = 0;  // all warm-up steps together; shown, never judged
  int64_t new_warm_up_ns = 0;
  int64_t base_warm_up_work_ns = 0;  // their GPU work beyond that of as many later steps; likewise
  int64_t new_warm_up_work_ns = 0;
  bool profiled_warm_up = false;    // counters were collected in it, in some run
  Change step_time;                 // of the mean step after warm-up
  Change step_gpu_time;             // likewise
  Change outside_gpu_time;          // in a whole run, launched outside every step
  Change outside_kernel_time;       // the kernels among that
  double outside_kernel_share = 0;  // of a whole run's GPU time, on the side where that is larger
  int64_t base_whole_gpu_ns = 0;
  int64_t base_median_ns = 0;  // of a step, as kerf-analyze gives it
  int64_t new_median_ns = 0;
  std::vector<int64_t> base_steps_ns;  // every step of each side's first run, in order
  std::vector<int64_t> new_steps_ns;
  bool inferred = false;
  bool follows_tuning = false;            // in some run. The work outside the steps is then shown, and not judged
  std::vector<StepPartChange> breakdown;  // the largest change first
  std::vector<OtherStepChange> others;    // those that every run has
};

struct FindingChange {
  std::string rule;
  Severity severity = Severity::warning;
  std::string kernel;  // empty where the finding names none; likewise the range
  std::string range;
  std::string message;  // from the side that has it
  std::optional<int64_t> estimated_saving_ns;
};

// Why the comparison may be unfair or incomplete.
struct ComparisonWarning {
  std::string code;  // stable, such as "different-gpu"
  std::string message;
};

struct ComparedRun {
  std::string path;
  Integrity integrity = Integrity::complete;
  bool whole = true;   // false when events were lost, or its totals are in doubt
  bool empty = false;  // no timed GPU work
  int64_t gpu_time_ns = 0;
  std::optional<int64_t> span_ns;
  std::vector<std::pair<std::string, std::string>> tags;  // Report::tags()
  int64_t early_ns = 0;                                   // beside gpu_time_ns: see EarlyTime
  std::string lack;                                       // why it is not whole, as a clause
};

// The share of GPU time from which a kernel matters to the gate.
constexpr double kShareThatMatters = 0.01;

// Those of all runs of a side.
std::vector<std::pair<std::string, std::string>> tags_of(const std::vector<ComparedRun>& runs);

struct Comparison {
  Verdict verdict = Verdict::same;
  std::string summary;  // one sentence that supports the verdict
  std::string method;   // one sentence on how sure the verdicts are
  std::string scope;    // one sentence on what the times are of
  Basis basis = Basis::run;
  double margin = 0;             // as a fraction: a smaller change is "same". Without intervals, this is the threshold
  bool has_intervals = false;    // several runs a side
  std::optional<int> more_runs;  // a side, likely to settle an inconclusive verdict
  std::vector<ComparedRun> base_runs;
  std::vector<ComparedRun> new_runs;
  std::vector<ComparisonWarning> warnings;

  // Without steps, and with most kernels launched more or less often by one factor: then totals are not judged.
  bool different_length = false;
  bool by_steps = false;           // the verdict and the gate go by step time, and not by the span
  bool elapsed_disturbed = false;  // the step time or the span holds the profiler's own pauses

  Change gpu_time;  // the sum of kernels, copies and memsets
  Change kernel_time;
  bool copies_comparable = true;  // false when only some runs recorded them: then only kernel time is judged
  std::optional<Change> span;     // from the first GPU work to the last; none without a timeline, like the next
  std::optional<Change> idle;
  // The parts sum exactly to `span` on each side, or to `gpu_time` where there is none. Kernels come first.
  std::vector<SpanPart> waterfall;

  std::vector<KernelChange> kernels;  // the largest change first
  std::vector<Replacement> replacements;
  std::optional<Change> unpaired;   // all removed kernels against all added ones that no replacement holds
  std::vector<RangeChange> ranges;  // each before those inside it
  std::optional<StepsChange> steps;
  // The largest change in wall time first. Empty unless every run has stacks.
  std::vector<CodeChange> host_lines;
  std::vector<CodeChange> functions;
  bool code_per_step = false;
  std::vector<FindingChange> fixed_findings;
  std::vector<FindingChange> introduced_findings;
};

// The waterfall for a chart: the kernels beyond the `max_kernels` that changed most are folded into one part, and parts
// that are zero on both sides are left out. It has the same sum.
std::vector<SpanPart> folded_waterfall(const Comparison& comparison, size_t max_kernels);
// Likewise of StepsChange::breakdown, with a part for each range's GPU work and one for its idle time.
std::vector<SpanPart> step_waterfall(const Comparison& comparison, size_t max_parts);

}  // namespace kerf
