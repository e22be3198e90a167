#include "diff/account/totals.h"
#include "diff/account/steps.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace kerf {
namespace {

using Kind = SpanPart::Kind;

SpanPart part_of(Kind kind, std::string label, const RunValues& values) {
  return {kind, std::move(label), std::nullopt, std::llround(mean_of(values.base)), std::llround(mean_of(values.next))};
}

RunValues pageable_ns(const Sides& sides, Basis basis) {
  return sides.per_run([basis](const RunDigest& run) { return run.slice(basis).pageable_ns(); });
}

// Means are rounded part by part, so a total is set to the sum of its parts: it moves by a few nanoseconds at most.
Change summed(Change total, std::span<const SpanPart> parts) {
  total.base_ns = total.new_ns = 0;
  for (const SpanPart& part : parts) {
    total.base_ns += part.base_ns;
    total.new_ns += part.new_ns;
    total.early += part.early;
  }
  return total;
}

Change unjudged(const Change& change) {
  if (change.delta_ns() == 0) return change;
  return {.base_ns = change.base_ns, .new_ns = change.new_ns, .verdict = Verdict::inconclusive, .early = change.early};
}

// Time that holds the profiler's own work says nothing of the program.
Change unless_disturbed(Change change, const Sides& sides, Basis basis) {
  const bool natural = sides.every_run([basis](const RunDigest& run) { return !run.slice(basis).disturbed; });
  return natural ? change : unjudged(change);
}

void add_work(const Sides& sides, const Standards& standards, Comparison& comparison) {
  std::vector<SpanPart>& parts = comparison.waterfall;
  for (size_t i = 0; i < comparison.kernels.size(); ++i) {
    const KernelChange& kernel = comparison.kernels[i];
    parts.push_back({Kind::kernel, kernel.kind.label, i, kernel.time.base_ns, kernel.time.new_ns, kernel.time.early});
  }
  const RunValues kernel_ns = sides.per_run([&](const RunDigest& run) { return run.slice(sides.basis).kernel_ns(); });
  comparison.kernel_time = summed(judge(kernel_ns, standards.of_total()), parts);

  std::set<std::string> labels;
  for (const Side* side : {&sides.base, &sides.next}) {
    for (const RunDigest& run : side->runs) {
      for (const auto& [label, ns] : run.slice(sides.basis).transfer_ns) labels.insert(label);
    }
  }
  for (const std::string& label : labels) {
    parts.push_back(
        part_of(label == kMemsetsLabel ? Kind::memsets : Kind::copies, label, sides.per_run([&](const RunDigest& run) {
          const auto& transfers = run.slice(sides.basis).transfer_ns;
          return transfers.contains(label) ? transfers.at(label) : 0;
        })));
  }
  comparison.gpu_time =
      summed(judge_work(standards.gpu_ns(), pageable_ns(sides, sides.basis), standards.of_total()), parts);
  const bool recorded = sides.base.runs.front().conditions.has_copies;
  comparison.copies_comparable =
      sides.every_run([recorded](const RunDigest& run) { return run.conditions.has_copies == recorded; });
  if (!comparison.copies_comparable) comparison.gpu_time = unjudged(comparison.gpu_time);
}

// Idle time that a run spends once, by the part that shows it. Each is a part of the run's idle time.
std::vector<std::pair<SpanPart, RunValues>> start_up_idle(const Sides& sides, bool has_steps) {
  std::vector<std::pair<SpanPart, RunValues>> parts;
  const auto add = [&](Kind kind, const char* label, const auto& value) {
    const RunValues values = sides.per_run(value);
    parts.emplace_back(part_of(kind, label, values), values);
  };
  if (sides.basis == Basis::step) return parts;
  if (has_steps) {
    add(Kind::warm_up_idle, "idle in warm-up", [](const RunDigest& run) { return run.steps->warm_up_idle_ns; });
    add(Kind::outside_idle, "idle outside steps", [](const RunDigest& run) { return run.steps->outside_idle_ns; });
  } else if (sides.every_run([](const RunDigest& run) { return run.first_launch_idle_ns.has_value(); })) {
    add(Kind::warm_up_idle, "idle before first launches",
        [](const RunDigest& run) { return *run.first_launch_idle_ns; });
  }
  return parts;
}

void add_span(const Sides& sides, const Standards& standards, bool has_steps, Comparison& comparison) {
  const Basis basis = sides.basis;
  std::vector<SpanPart>& parts = comparison.waterfall;
  parts.push_back(part_of(Kind::overlap, "overlap",
                          sides.per_run([basis](const RunDigest& run) { return -run.slice(basis).overlap_ns; })));
  parts.back().early = {-comparison.kernel_time.early.base_ns, -comparison.kernel_time.early.new_ns};
  const RunValues idle = sides.per_run([basis](const RunDigest& run) { return *run.slice(basis).idle_ns; });
  const RunValues span = sides.per_run([basis](const RunDigest& run) { return *run.slice(basis).span_ns(); });
  const std::vector<std::pair<SpanPart, RunValues>> start_up = start_up_idle(sides, has_steps);
  RunValues steady_idle = idle;
  RunValues steady_span = span;
  for (const auto& [part, values] : start_up) {
    steady_idle -= values;
    steady_span -= values;
  }
  const size_t first_idle = parts.size();
  parts.push_back(part_of(Kind::idle,
                          start_up.empty() ? "idle"
                          : has_steps      ? "idle in steps"
                                           : "other idle",
                          steady_idle));
  for (const auto& [part, values] : start_up) parts.push_back(part);

  // Start-up varies with disk caches far more than the rest does, so with one run per side it cannot make a verdict.
  const auto judged = [&](const RunValues& whole, const RunValues& steady, double floor_ns) {
    Standard standard = standards.of_elapsed(steady_idle, pageable_ns(sides, basis));
    standard.floor_ns = floor_ns;
    standard.floor_name = basis == Basis::step ? "small relative to the step" : "small relative to the span";
    Change change = judge(whole, standard);
    if (!comparison.has_intervals && is_change(change.verdict) && judge(steady, standard).verdict != change.verdict) {
      change.verdict = Verdict::inconclusive;
    }
    return change;
  };
  comparison.span = unless_disturbed(summed(judged(span, steady_span, 0), parts), sides, basis);
  const double floor_ns = comparison.margin * std::min(mean_of(span.base), mean_of(span.next));
  comparison.idle =
      unless_disturbed(summed(judged(idle, steady_idle, floor_ns), std::span(parts).subspan(first_idle)), sides, basis);
}

void add_ranges(const Sides& sides, const Standards& standards, Comparison& comparison) {
  std::vector<std::vector<uint32_t>> children(sides.ranges.size());
  size_t count = 0;
  for (uint32_t i = 1; i < sides.ranges.size(); ++i) {
    if (standards.share(sides.ranges[i].gpu_ns) == 0) continue;
    children[sides.ranges[i].parent].push_back(i);
    ++count;
  }
  const auto visit = [&](const auto& self, uint32_t parent, size_t depth) -> void {
    for (const uint32_t index : children[parent]) {
      const Sides::Range& range = sides.ranges[index];
      const Standard standard = standards.of_part(range.gpu_ns, std::min(range.launches[0], range.launches[1]), count);
      RangeChange change{sides.path(index),
                         range.name,
                         depth,
                         judge_work(range.gpu_ns, range.pageable_ns, standard),
                         std::llround(range.kernel_ns[0]),
                         std::llround(range.kernel_ns[1]),
                         range.launches[0],
                         range.launches[1]};
      change.gpu_time.early = {std::llround(range.early_ns[0]), std::llround(range.early_ns[1])};
      if (mean_of(range.gpu_ns.base) == 0) change.gpu_time.verdict = Verdict::added;
      if (mean_of(range.gpu_ns.next) == 0) change.gpu_time.verdict = Verdict::removed;
      comparison.ranges.push_back(std::move(change));
      self(self, index, depth + 1);
    }
  };
  visit(visit, kNoRange, 0);
}

void leave_totals_unjudged(Comparison& comparison) {
  const auto doubt = [](Change& change) {
    if (change.verdict != Verdict::added && change.verdict != Verdict::removed) change = unjudged(change);
  };
  doubt(comparison.gpu_time);
  doubt(comparison.kernel_time);
  if (comparison.span) doubt(*comparison.span);
  if (comparison.idle) doubt(*comparison.idle);
  for (RangeChange& range : comparison.ranges) doubt(range.gpu_time);
}

StepsChange compare_steps(const Sides& sides, const Standards& standards, bool has_timeline) {
  const auto of_steps = [&sides](const auto& value) {
    return sides.per_run([&value](const RunDigest& run) { return value(*run.steps); });
  };
  using Steps = RunDigest::Steps;
  const RunValues counts = of_steps([](const Steps& steps) { return steps.lengths_ns.size(); });
  const RunValues warm_up_counts = of_steps([](const Steps& steps) { return steps.warm_up_count; });
  const RunValues warm_up_ns = of_steps([](const Steps& steps) { return steps.warm_up_ns; });
  const RunValues median_ns = of_steps([](const Steps& steps) { return steps.median_step_ns; });
  const auto early_of = [&](const auto& value) {
    const RunValues early_ns = of_steps(value);
    return EarlyTime{std::llround(mean_of(early_ns.base)), std::llround(mean_of(early_ns.next))};
  };
  StepsChange change{.name = sides.base.runs.front().steps->name,
                     .base_count = mean_of(counts.base),
                     .new_count = mean_of(counts.next),
                     .base_warm_up_count = mean_of(warm_up_counts.base),
                     .new_warm_up_count = mean_of(warm_up_counts.next),
                     .base_warm_up_ns = std::llround(mean_of(warm_up_ns.base)),
                     .new_warm_up_ns = std::llround(mean_of(warm_up_ns.next)),
                     .profiled_warm_up = !sides.every_run(
                         [](const RunDigest& run) { return !run.whole.disturbed || run.steps->mean.disturbed; }),
                     .base_median_ns = std::llround(mean_of(median_ns.base)),
                     .new_median_ns = std::llround(mean_of(median_ns.next)),
                     .base_steps_ns = sides.base.runs.front().steps->lengths_ns,
                     .new_steps_ns = sides.next.runs.front().steps->lengths_ns};

  const RunValues gpu_ns = of_steps([](const Steps& steps) { return steps.mean.gpu_ns(); });
  const RunValues step_ns = of_steps([](const Steps& steps) { return steps.mean_step_ns; });
  // With a filter on the work, all of a step that the chosen work does not fill is as doubtful as idle time.
  const RunValues idle_ns = of_steps([has_timeline](const Steps& steps) {
    return has_timeline ? *steps.mean.idle_ns : std::max(0.0, steps.mean_step_ns - steps.mean.gpu_ns());
  });
  const RunValues pageable = pageable_ns(sides, Basis::step);
  change.step_gpu_time = judge_work(gpu_ns, pageable, standards.of_total());
  change.step_gpu_time.early = early_of([](const Steps& steps) { return steps.mean.early_ns(); });
  change.step_time = unless_disturbed(judge(step_ns, standards.of_elapsed(idle_ns, pageable)), sides, Basis::step);

  // It counts only as far as it moves the GPU time of the whole run.
  const RunValues whole_ns = sides.per_run([](const RunDigest& run) { return run.whole.gpu_ns(); });
  Standard standard = standards.of_total();
  standard.typical_variance.reset();
  standard.floor_ns = standard.threshold * std::min(mean_of(whole_ns.base), mean_of(whole_ns.next));
  standard.floor_name = "small relative to all GPU time";
  change.outside_gpu_time =
      judge_work(of_steps([](const Steps& steps) { return steps.outside_gpu_ns; }),
                 of_steps([](const Steps& steps) { return steps.outside_pageable_ns; }), standard);

  change.outside_gpu_time.early = early_of([](const Steps& steps) { return steps.outside_early_ns; });
  const RunValues kernel_ns = of_steps([](const Steps& steps) { return steps.outside_kernel_ns; });
  standard.floor_ns = 0;
  change.outside_kernel_time = judge(kernel_ns, standard);
  change.outside_kernel_share = std::max(mean_of(kernel_ns.base) / std::max(1.0, mean_of(whole_ns.base)),
                                         mean_of(kernel_ns.next) / std::max(1.0, mean_of(whole_ns.next)));
  const RunValues work_ns = of_steps([](const Steps& steps) { return std::max(0.0, steps.warm_up_work_ns()); });
  change.base_warm_up_work_ns = std::llround(mean_of(work_ns.base));
  change.new_warm_up_work_ns = std::llround(mean_of(work_ns.next));
  change.base_whole_gpu_ns = std::llround(mean_of(whole_ns.base));
  return change;
}

}  // namespace

void account_for_totals(const Sides& sides, const Standards& standards, Comparison& comparison) {
  const bool has_steps = have_common_steps(sides.base.runs, sides.next.runs);
  const bool has_timeline = sides.every_run([](const RunDigest& run) { return run.whole.idle_ns.has_value(); });
  add_work(sides, standards, comparison);
  if (has_timeline) add_span(sides, standards, has_steps, comparison);
  add_ranges(sides, standards, comparison);
  const Basis judged = has_steps ? Basis::step : Basis::run;
  comparison.elapsed_disturbed =
      has_timeline && !sides.every_run([judged](const RunDigest& run) { return !run.slice(judged).disturbed; });
  if (comparison.different_length) leave_totals_unjudged(comparison);
  if (!has_steps) return;
  comparison.steps = compare_steps(sides, standards, has_timeline);
  if (sides.basis == Basis::step) {
    comparison.steps->step_gpu_time = comparison.gpu_time;
    comparison.steps->step_time = comparison.span.value_or(comparison.steps->step_time);
  }
  const auto has_one_clock = [](const RunDigest& run) {
    return std::ranges::none_of(run.doubts, [](const Doubt& doubt) { return doubt.diagnostic.code == kClockSkewCode; });
  };
  if (!sides.every_run(has_one_clock)) comparison.steps->step_time = unjudged(comparison.steps->step_time);
}

}  // namespace kerf
