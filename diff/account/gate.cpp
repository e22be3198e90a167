#include "diff/account/gate.h"

#include <algorithm>

#include "diff/wording.h"
#include "support/document/document.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

constexpr size_t kNameWidth = 100;
// A run that is faster does not fail for a kernel that adds less than this share of its GPU time.
constexpr double kSmallShare = 0.005;

bool over(const Change& change, double limit) {
  return static_cast<double>(change.delta_ns()) > limit * static_cast<double>(change.base_ns);
}

class Checker {
 public:
  Checker(const Comparison& comparison, Gate& gate) : comparison_(comparison), gate_(gate) {}

  // More runs must never let through what one run per side would stop, so GPU work also fails when every new run is
  // over the limit against every base run, however wide the interval.
  void check_work(const std::string& what, const Change& change, const char* excuse) {
    const bool apart =
        change.verdict == Verdict::inconclusive && change.interval && change.least_increase > gate_.limit;
    check(what, change, change.verdict == Verdict::slower || (apart && !comparison_.different_length), excuse);
  }

  void check(const std::string& what, const Change& change, bool certain, const char* excuse) {
    if (!over(change, gate_.limit) || change.verdict == Verdict::same) return;
    std::string text = formatted("{} rose from {} to {}", what, format_duration(static_cast<double>(change.base_ns)),
                                 format_duration(static_cast<double>(change.new_ns)));
    if (change.fraction()) text += " (" + format_change(change) + ")";
    if (!certain && excuse == nullptr) {
      excuse = comparison_.different_length ? "the runs seem to differ in length"
               : comparison_.has_intervals  ? "the runs vary too much to tell"
                                            : "one run per side cannot tell";
    }
    if (excuse == nullptr) {
      gate_.failures.push_back(text + ".");
    } else {
      gate_.notes.push_back(formatted("{}, but {}.", text, excuse));
    }
  }

 private:
  const Comparison& comparison_;
  Gate& gate_;
};

// Work that runs side by side takes longer piece by piece, and yet ends sooner.
bool gained_by_overlap(const Comparison& comparison, double limit) {
  const auto overlap = std::ranges::find(comparison.waterfall, SpanPart::Kind::overlap, &SpanPart::kind);
  if (overlap == comparison.waterfall.end() || comparison.verdict != Verdict::faster) return false;
  const auto gain_ns = static_cast<double>(-overlap->delta_ns());
  return gain_ns > limit * static_cast<double>(comparison.gpu_time.base_ns) &&
         gain_ns > static_cast<double>(comparison.gpu_time.delta_ns());
}

// By kernel: the part of its change that lies in replacements, which are judged as a whole.
std::vector<int64_t> replaced_deltas(const Comparison& comparison) {
  std::vector<int64_t> deltas(comparison.kernels.size());
  for (const Replacement& replacement : comparison.replacements) {
    for (const Replacement::Member& member : replacement.members)
      deltas[member.kernel] += member.new_ns - member.base_ns;
  }
  return deltas;
}

std::string describe(const KernelChange& kernel) {
  const std::string name = "Kernel " + fit_name(kernel.name(), kNameWidth);
  return kernel.base_name == kernel.new_name ? name
                                             : name + ", formerly " + fit_name(*kernel.base_name, kNameWidth) + ",";
}

bool has_slower_launches(const KernelChange& kernel, double limit) {
  return kernel.share >= kShareThatMatters && kernel.per_launch && kernel.per_launch->verdict == Verdict::slower &&
         over(*kernel.per_launch, limit);
}

// What comparing by step leaves out of the tables.
void check_beside_steps(const Comparison& comparison, const char* excuse, Checker& checker, Gate& gate) {
  const StepsChange& steps = *comparison.steps;
  for (const OtherStepChange& other : steps.others)
    checker.check_work(formatted("GPU time per '{}'", elide(other.name, kNameWidth)), other.gpu_time, excuse);
  if (steps.follows_tuning) excuse = "that is tuning, which is judged only with --per run";
  const size_t failures = gate.failures.size();
  if (comparison.copies_comparable) checker.check_work("GPU time outside the steps", steps.outside_gpu_time, excuse);
  if (!steps.follows_tuning && gate.failures.size() == failures && steps.outside_kernel_share >= kShareThatMatters) {
    checker.check_work("Kernel time outside the steps", steps.outside_kernel_time, excuse);
  }
  const Change warm_up{steps.base_warm_up_work_ns, steps.new_warm_up_work_ns, Verdict::slower};
  if (static_cast<double>(warm_up.delta_ns()) > gate.limit * static_cast<double>(steps.base_whole_gpu_ns)) {
    checker.check("The extra GPU work of warm-up", warm_up, true, "warm-up is judged only with --per run");
  }
}

void check_kernels(const Comparison& comparison, double limit, const char* excuse, Checker& checker) {
  const auto check = [&](const std::string& what, const Change& change, const char* other_excuse) {
    const bool small =
        static_cast<double>(change.delta_ns()) < kSmallShare * static_cast<double>(comparison.gpu_time.base_ns);
    checker.check_work(what, change,
                       other_excuse == nullptr && small && comparison.verdict == Verdict::faster
                           ? "that adds under 0.5% of GPU time, and the run is faster"
                           : other_excuse);
  };
  const std::vector<int64_t> replaced_ns = replaced_deltas(comparison);
  for (size_t i = 0; i < comparison.kernels.size(); ++i) {
    const KernelChange& kernel = comparison.kernels[i];
    if (kernel.pairing == Pairing::none || kernel.share < kShareThatMatters) continue;
    const bool own = over({kernel.time.base_ns, kernel.time.new_ns - replaced_ns[i]}, limit);
    check(describe(kernel), kernel.time,
          !own                      ? "it took over the work of other kernels"
          : kernel.may_overlap_more ? excuse
                                    : nullptr);
    if (has_slower_launches(kernel, limit) && !over(kernel.time, limit)) {
      checker.check("A launch of " + fit_name(kernel.name(), kNameWidth), *kernel.per_launch, true,
                    "there are fewer of them");
    }
  }
  for (const Replacement& replacement : comparison.replacements) {
    if (replacement.share < kShareThatMatters) continue;
    const std::string& name = comparison.kernels[replacement.members.back().kernel].name();
    check(formatted("The work that {} took over{}", fit_name(name, kNameWidth),
                    replacement.range.empty() ? "" : " in " + elide(replacement.range, kNameWidth)),
          replacement.time, excuse);
  }
  if (comparison.unpaired && static_cast<double>(comparison.unpaired->new_ns) >=
                                 kShareThatMatters * static_cast<double>(comparison.gpu_time.new_ns)) {
    check("The time of kernels without a partner", *comparison.unpaired, excuse);
  }
}

}  // namespace

std::string_view to_string(Gate::Outcome outcome) {
  return outcome == Gate::Outcome::passed ? "passed" : outcome == Gate::Outcome::failed ? "failed" : "unusable";
}

CompareOptions sensitive_to(double limit, CompareOptions options) {
  options.margin = std::min(options.margin, limit);
  options.threshold = std::min(options.threshold, limit);
  return options;
}

Gate check_gate(const Comparison& comparison, double limit) {
  Gate gate{.limit = limit};
  for (const std::vector<ComparedRun>* runs : {&comparison.base_runs, &comparison.new_runs}) {
    for (const ComparedRun& run : *runs) {
      if (run.whole && !run.empty) continue;
      gate.failures.push_back(formatted("{} is {}, so it cannot show that nothing regressed. Capture it again.",
                                        run.path, run.whole ? "empty" : "incomplete or in doubt (" + run.lack + ")"));
      gate.outcome = Gate::Outcome::unusable;
    }
  }
  if (gate.outcome == Gate::Outcome::unusable) return gate;

  Checker checker(comparison, gate);
  const char* excuse = gained_by_overlap(comparison, limit) ? "more work now overlaps, and the run is faster" : nullptr;
  if (comparison.copies_comparable) {
    checker.check_work("GPU time", comparison.gpu_time, excuse);
  } else {
    checker.check_work("Kernel time", comparison.kernel_time, excuse);
  }
  if (comparison.basis == Basis::step) check_beside_steps(comparison, excuse, checker, gate);
  if (comparison.span) {
    const Change& elapsed = comparison.by_steps ? comparison.steps->step_time : *comparison.span;
    checker.check(comparison.by_steps ? "Step time" : "Elapsed time", elapsed, elapsed.verdict == Verdict::slower,
                  comparison.elapsed_disturbed ? "it holds the pauses in which counters were collected"
                  : comparison.has_intervals   ? nullptr
                                               : "elapsed time fails the gate only with several runs per side");
  }
  check_kernels(comparison, limit, excuse, checker);
  if (!gate.failures.empty()) {
    gate.outcome = Gate::Outcome::failed;
  } else if (comparison.different_length && over(comparison.gpu_time, limit)) {
    gate.outcome = Gate::Outcome::unusable;
    gate.failures.emplace_back(
        "The new runs hold more work, which may be a regression or only a longer run. Make them equally long, or pass "
        "--per run to judge the totals as they are.");
  } else if (comparison.different_length &&
             std::ranges::any_of(comparison.kernels,
                                 [limit](const KernelChange& kernel) { return has_slower_launches(kernel, limit); })) {
    gate.outcome = Gate::Outcome::unusable;
    gate.failures.emplace_back(
        "The new runs hold fewer and slower launches, which may be a regression in a shorter run or only larger "
        "batches. Make them equally long, or pass --per run to judge the totals as they are.");
  }
  return gate;
}

}  // namespace kerf
