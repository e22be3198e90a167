#include "tests/diff/program.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace kerf {
void PrintTo(Verdict verdict, std::ostream* out) { *out << to_string(verdict); }
}  // namespace kerf

namespace kerf::test {
namespace {

class Recorder {
 public:
  explicit Recorder(const Program& program) : gap_ns_(program.gap_ns), domain_(builder_.string(program.domain)) {
    const RecordingId recording = builder_.recording(
        {.producer = program.producer,
         .coverage = {.kernels = true, .copies = program.records_copies, .calls = true, .ranges = true},
         .settings = {{"set", program.set}, {"graphs", program.whole_graphs ? "whole" : "nodes"}},
         .ended = program.ended});
    const DeviceId device = builder_.device(
        {.recording = recording, .name = program.gpu, .compute_major = 9, .compute_minor = 0, .sm_count = 132});
    for (const uint64_t i : {0U, 1U}) streams_[i] = builder_.stream({recording, device, 1, i});
    thread_ = builder_.thread({recording, 1});
    const MetricId clock = builder_.metric({std::string(series_metric::kSmClock), "cycle/s"});
    builder_.add(Series{recording, device, clock, {{0, program.sm_clock_hz}}});
  }

  void launch(const std::vector<Op>& operations) {
    int64_t opened_ns = now_ns;
    for (size_t i = 0; i < operations.size(); ++i) {
      const Op& op = operations[i];
      if (!op.beside) start_ns_ = now_ns + gap_ns_;
      const CallSite call{builder_.string(op.name.ends_with("copy") ? "cudaMemcpyAsync" : "cudaLaunchKernel"), thread_};
      builder_.add(builder_.site(call), start_ns_ - (op.beside ? 10 : 20), 5, ++correlation_);
      const StreamId stream = streams_[op.beside ? 1 : 0];
      if (op.name.ends_with("copy")) {
        const MemoryKind source = op.name == "copy" ? MemoryKind::pinned : MemoryKind::pageable;
        builder_.add(builder_.site(CopySite{1024U, stream, Direction::host_to_device, source}), start_ns_, op.ns,
                     correlation_);
      } else {
        const KernelSite site{builder_.string(op.name), stream, {op.grid, 1, 1}, {256, 1, 1}, {}, 32U, 0U, 0U, 0U};
        builder_.add(builder_.site(site), start_ns_, op.ns, correlation_);
      }
      now_ns = std::max(now_ns, start_ns_ + op.ns);
      if (i + 1 < operations.size() && operations[i + 1].range == op.range) continue;
      if (!op.range.empty()) close_range(op.range, opened_ns + 1, domain_);
      opened_ns = now_ns;
    }
  }

  void close_range(const std::string& name, int64_t opened_ns, StringId domain = {}) {
    builder_.add(builder_.site(RangeSite{builder_.string(name), domain, thread_}), opened_ns, now_ns - opened_ns);
  }

  void stop_recording_for(int64_t duration_ns) {
    builder_.add(builder_.site(UnrecordedSite{RecordingId(0)}), now_ns, duration_ns);
    now_ns += duration_ns;
  }

  Report finish() { return builder_.finish(); }

  int64_t now_ns = 0;

 private:
  ReportBuilder builder_;
  StreamId streams_[2];
  ThreadId thread_;
  int64_t gap_ns_;
  StringId domain_;
  int64_t start_ns_ = 0;
  uint32_t correlation_ = 0;
};

Verdict mirror(Verdict verdict) {
  switch (verdict) {
    case Verdict::faster:
      return Verdict::slower;
    case Verdict::slower:
      return Verdict::faster;
    case Verdict::added:
      return Verdict::removed;
    case Verdict::removed:
      return Verdict::added;
    default:
      return verdict;
  }
}

void expect_mirrored(const Change& forward, const Change& backward) {
  EXPECT_EQ(forward.delta_ns(), -backward.delta_ns());
  EXPECT_EQ(forward.verdict, mirror(backward.verdict));
  EXPECT_EQ(forward.more_runs, backward.more_runs);
  ASSERT_EQ(forward.interval.has_value(), backward.interval.has_value());
  if (forward.interval) {
    EXPECT_NEAR((1 + forward.interval->high) * (1 + backward.interval->low), 1, 1e-3);
  }
}

}  // namespace

Report record(const Program& program) {
  Recorder recorder(program);
  recorder.launch(program.setup);
  for (int i = 0; i < program.steps; ++i) {
    const int64_t opened_ns = recorder.now_ns;
    if (i == 0) {
      recorder.launch(program.first_step);
      recorder.now_ns += program.warm_up_ns;
    }
    recorder.launch(program.step);
    if (program.marks_steps) recorder.close_range("step", opened_ns);
    if (program.unrecorded_ns == 0 || i % 3 != 2) continue;
    const int64_t cut_ns = recorder.now_ns;
    recorder.launch({program.step.begin(), program.step.begin() + static_cast<ptrdiff_t>(program.cut_step_ops)});
    recorder.stop_recording_for(program.unrecorded_ns);
    if (program.marks_steps) recorder.close_range("step", cut_ns);
  }
  return recorder.finish();
}

RunDigest digest(const Program& program) {
  const Report report = record(program);
  Attribution attribution;
  Analysis analysis = analyze(report, {.steps = program.marks_steps ? "auto" : "none"}, attribution);
  return digest_run("synthetic", report, attribution, std::move(analysis));
}

Comparison compare(const Program& base, const Program& next, const CompareOptions& options) {
  return kerf::compare(digest(base), digest(next), options);
}

const KernelChange& kernel(const Comparison& comparison, std::string_view name) {
  for (const KernelChange& one : comparison.kernels) {
    if (one.base_name == name || one.new_name == name) return one;
  }
  throw Error("no kernel " + std::string(name));
}

const RangeChange& range(const Comparison& comparison, std::string_view name) {
  const auto found = std::ranges::find(comparison.ranges, name, &RangeChange::name);
  if (found == comparison.ranges.end()) throw Error("no range " + std::string(name));
  return *found;
}

std::vector<std::string> warning_codes(const Comparison& comparison) {
  std::vector<std::string> codes;
  for (const ComparisonWarning& warning : comparison.warnings) codes.push_back(warning.code);
  return codes;
}

std::vector<std::string> reason_codes(const KernelChange& kernel, size_t most) {
  std::vector<std::string> codes;
  for (size_t i = 0; i < std::min(most, kernel.reasons.size()); ++i) codes.push_back(kernel.reasons[i].code);
  return codes;
}

void expect_parts_sum(const Comparison& comparison) {
  const Change& whole = comparison.span.value_or(comparison.gpu_time);
  for (const size_t kernels : {size_t{0}, size_t{2}, comparison.kernels.size()}) {
    int64_t base_ns = 0;
    int64_t new_ns = 0;
    for (const SpanPart& part : folded_waterfall(comparison, kernels)) {
      base_ns += part.base_ns;
      new_ns += part.new_ns;
      EXPECT_GE(std::min(part.base_ns, part.new_ns) * (part.kind == SpanPart::Kind::overlap ? -1 : 1), 0) << part.label;
    }
    EXPECT_EQ(base_ns, whole.base_ns);
    EXPECT_EQ(new_ns, whole.new_ns);
  }
  for (const KernelChange& one : comparison.kernels) {
    EXPECT_EQ(one.from_launch_count_ns + one.from_launch_time_ns, one.time.delta_ns()) << one.name();
  }
}

void expect_mirrored(const Comparison& forward, const Comparison& backward) {
  EXPECT_EQ(forward.verdict, mirror(backward.verdict));
  expect_mirrored(forward.gpu_time, backward.gpu_time);
  if (forward.span) expect_mirrored(*forward.span, backward.span.value());
  ASSERT_EQ(forward.kernels.size(), backward.kernels.size());
  for (const KernelChange& one : forward.kernels) {
    SCOPED_TRACE(one.name());
    const auto other = std::ranges::find_if(backward.kernels, [&](const KernelChange& candidate) {
      return candidate.base_name == one.new_name && candidate.new_name == one.base_name;
    });
    ASSERT_NE(other, backward.kernels.end());
    expect_mirrored(one.time, other->time);
    EXPECT_EQ(one.pairing, other->pairing);
    EXPECT_EQ(one.from_launch_count_ns, -other->from_launch_count_ns);
    EXPECT_EQ(one.replacements.size(), other->replacements.size());
    EXPECT_EQ(one.reasons.size(), other->reasons.size());
  }
  ASSERT_EQ(forward.ranges.size(), backward.ranges.size());
  for (const RangeChange& one : forward.ranges) {
    const auto other = std::ranges::find(backward.ranges, one.path, &RangeChange::path);
    ASSERT_NE(other, backward.ranges.end());
    expect_mirrored(one.gpu_time, other->gpu_time);
  }
  EXPECT_EQ(forward.fixed_findings.size(), backward.introduced_findings.size());
  EXPECT_EQ(forward.introduced_findings.size(), backward.fixed_findings.size());
}

}  // namespace kerf::test
