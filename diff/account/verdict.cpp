#include "diff/account/verdict.h"

#include <algorithm>

#include "diff/statistics/judge.h"
#include "diff/wording.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

struct Measure {
  std::string label;
  const Change* change;
};

std::string clause(const Measure& measure) {
  const Change& change = *measure.change;
  const std::string figures = formatted("{} → {}", format_duration(static_cast<double>(change.base_ns)),
                                        format_duration(static_cast<double>(change.new_ns)));
  if (!change.fraction()) return formatted("{} went {}", measure.label, figures);
  if (change.verdict == Verdict::same) return formatted("{} is the same ({})", measure.label, figures);
  return formatted("{} {} {} ({}{})", measure.label,
                   change.delta_ns() == 0  ? "went"
                   : change.delta_ns() < 0 ? "fell"
                                           : "rose",
                   figures, format_change(change), change.verdict == Verdict::inconclusive ? ", inconclusive" : "");
}

std::string kernel_counts(const Comparison& comparison) {
  std::string text;
  for (const Verdict verdict :
       {Verdict::faster, Verdict::slower, Verdict::same, Verdict::inconclusive, Verdict::added, Verdict::removed}) {
    const auto count = static_cast<uint64_t>(std::ranges::count(
        comparison.kernels, verdict, [](const KernelChange& kernel) { return kernel.time.verdict; }));
    if (count > 0)
      text += formatted("{}{} {}", text.empty() ? " Kernels: " : ", ", format_count(count), to_string(verdict));
  }
  return text.empty() ? text : text + ".";
}

// Without steps the span holds the warm-up, which may be most of its change.
std::string start_up_note(const Comparison& comparison) {
  const auto part = std::ranges::find(comparison.waterfall, SpanPart::Kind::warm_up_idle, &SpanPart::kind);
  if (comparison.steps || part == comparison.waterfall.end() || comparison.span->verdict == Verdict::same ||
      2 * std::abs(part->delta_ns()) < std::abs(comparison.span->delta_ns())) {
    return {};
  }
  return formatted(
      " Idle time before kernels' first launches changed by {}; a range around each step sets warm-up apart.",
      format_delta(part->delta_ns()));
}

std::string describe_method(const Comparison& comparison) {
  const size_t base = comparison.base_runs.size();
  const size_t next = comparison.new_runs.size();
  const std::string runs = base != next ? formatted("{} base and {} new runs", base, next)
                           : base == 1  ? "One run per side"
                                        : formatted("{} runs per side", base);
  if (!comparison.has_intervals) {
    return formatted(
        "{}: verdicts use a plain threshold of {:g}% and claim no significance. Several runs per side give intervals "
        "(kerf-capture --repeat 3).",
        runs, 100 * comparison.margin);
  }
  return formatted(
      "{}: {:g}% intervals on per-run values, against a margin of {:g}%; those of kernels are widened for "
      "their number.",
      runs, 100 * (1 - kFalseAlarmRate), 100 * comparison.margin);
}

std::string describe_scope(const Comparison& comparison) {
  if (comparison.basis == Basis::step) {
    return formatted("The tables are of the mean '{}' after warm-up.", comparison.steps->name);
  }
  return comparison.base_runs.size() + comparison.new_runs.size() > 2 ? "The tables are of the mean run."
                                                                      : "The tables are of the whole run.";
}

}  // namespace

void conclude(Comparison& comparison) {
  comparison.method = describe_method(comparison);
  comparison.scope = describe_scope(comparison);

  // The most telling first.
  std::vector<Measure> measures;

  if (comparison.span) {
    measures.push_back(comparison.by_steps ? Measure{"mean step time", &comparison.steps->step_time}
                                           : Measure{"elapsed time", &*comparison.span});
  }
  measures.push_back(comparison.by_steps ? Measure{"GPU time per step", &comparison.steps->step_gpu_time}
                                         : Measure{"GPU time", &comparison.gpu_time});
  if (!comparison.copies_comparable) measures.back() = {"kernel time", &comparison.kernel_time};
  if (comparison.by_steps) {
    for (const OtherStepChange& other : comparison.steps->others) {
      if (is_change(other.gpu_time.verdict))
        measures.push_back({formatted("GPU time per '{}'", other.name), &other.gpu_time});
    }
  }
  // Set-up is mostly copies that vary from run to run, so it has a say only when it clearly moved.
  if (comparison.by_steps && comparison.copies_comparable && !comparison.steps->follows_tuning &&
      is_change(comparison.steps->outside_gpu_time.verdict)) {
    measures.push_back({"GPU time outside the steps", &comparison.steps->outside_gpu_time});
  }

  comparison.verdict = Verdict::same;
  for (const Measure& measure : measures) {
    comparison.summary += (comparison.summary.empty() ? "" : "; ") + clause(measure);
    if (!is_change(comparison.verdict) && measure.change->verdict != Verdict::same) {
      comparison.verdict = measure.change->verdict;
    }
  }
  comparison.summary = capitalized(comparison.summary) + "." + start_up_note(comparison) + kernel_counts(comparison);

  const auto unusable = [](const ComparedRun& run) { return run.empty || !run.whole; };
  if (std::ranges::any_of(comparison.base_runs, unusable) || std::ranges::any_of(comparison.new_runs, unusable)) {
    comparison.verdict = Verdict::inconclusive;
    comparison.summary = "A run is empty, incomplete or in doubt, so totals cannot be compared. " + comparison.summary;
  } else if (comparison.different_length) {
    comparison.verdict = Verdict::inconclusive;
    comparison.summary = "The runs seem to differ in length, so totals cannot be compared. " + comparison.summary;
  } else if (comparison.verdict == Verdict::inconclusive) {
    for (const Measure& measure : measures) {
      if (measure.change->verdict != Verdict::inconclusive) continue;
      if (!measure.change->more_runs) return comparison.more_runs.reset();
      comparison.more_runs = std::max(comparison.more_runs, measure.change->more_runs);
    }
  }
}

}  // namespace kerf
