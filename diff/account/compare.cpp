#include "diff/account/compare.h"

#include <algorithm>
#include <cmath>

#include "diff/account/code.h"
#include "diff/account/fairness.h"
#include "diff/account/findings.h"
#include "diff/account/kernels.h"
#include "diff/account/steps.h"
#include "diff/account/totals.h"
#include "diff/account/verdict.h"
#include "diff/run/warm_up.h"
#include "support/error.h"

namespace kerf {
namespace {

// Warm-up whose own GPU work, such as autotuning, exceeds this share of the run's would bias the run's totals.
constexpr double kMostWarmUpWork = 0.02;

Basis choose_basis(std::span<const RunDigest> base, std::span<const RunDigest> next, std::optional<Basis> wanted) {
  if (!have_common_steps(base, next)) {
    if (wanted != Basis::step) return Basis::run;
    throw Error(
        "--per step needs the same steps in every run. Say what they are with --steps, or leave the option out");
  }
  const auto needs_steps = [&](const RunDigest& run) {
    return run.steps->has_partial_steps || run.steps->lengths_ns.size() != base.front().steps->lengths_ns.size() ||
           std::abs(run.steps->warm_up_work_ns()) + (run.steps->follows_tuning ? run.steps->outside_kernel_ns : 0) >
               kMostWarmUpWork * run.whole.gpu_ns();
  };
  const bool needed = std::ranges::any_of(base, needs_steps) || std::ranges::any_of(next, needs_steps);
  return wanted.value_or(needed ? Basis::step : Basis::run);
}

// One or two kernels that are launched more often are a change in the program as likely as a longer run of it.
bool differ_in_length(const Sides& sides, const std::vector<KernelPair>& pairs) {
  const auto paired = std::ranges::count_if(pairs, [](const KernelPair& pair) { return pair.how != Pairing::none; });
  return paired > 2 && !have_common_steps(sides.base.runs, sides.next.runs) &&
         !same_count(length_ratio(sides.base.plan, sides.next.plan, pairs), 1);
}

// Jobs that lack ranks compare only if every run has the same ones.
std::string lack_of(const RunDigest& run, const Sides& sides, bool different_length) {
  const auto missing = std::ranges::find(run.doubts, kMissingRanksCode,
                                         [](const Doubt& doubt) { return std::string_view(doubt.diagnostic.code); });
  const auto same_ranks = [&run](const RunDigest& other) { return other.conditions.ranks == run.conditions.ranks; };
  const auto at_edge = std::ranges::find_if(run.doubts, &Doubt::at_edge);
  // The runs may then differ in length only by what an edge hides.
  if (at_edge != run.doubts.end() && different_length) return at_edge->reason;
  return missing != run.doubts.end() && !sides.every_run(same_ranks) ? missing->reason : run.lack();
}

std::vector<ComparedRun> list_runs(std::span<const RunDigest> runs, const Sides& sides, bool different_length) {
  std::vector<ComparedRun> list;
  for (const RunDigest& run : runs) {
    const RunDigest::Slice& slice = run.slice(sides.basis);
    const std::string lack = lack_of(run, sides, different_length);
    list.push_back({run.path, run.integrity, lack.empty(), run.whole.gpu_ns() == 0, std::llround(slice.gpu_ns())});
    list.back().early_ns = std::llround(slice.early_ns());
    list.back().lack = lack;
    list.back().tags = run.tags;
    if (const std::optional<double> span_ns = slice.span_ns()) list.back().span_ns = std::llround(*span_ns);
  }
  return list;
}

}  // namespace

Comparison compare(std::span<const RunDigest> base, std::span<const RunDigest> next, const CompareOptions& options) {
  KERF_ASSERT(!base.empty() && !next.empty());
  const size_t warm_up = have_common_steps(base, next) ? std::max(longest_warm_up(base), longest_warm_up(next)) : 0;
  const auto aligned_base = warm_up > 0 ? with_warm_up(base, warm_up) : std::nullopt;
  const auto aligned_next = warm_up > 0 ? with_warm_up(next, warm_up) : std::nullopt;
  if (aligned_base) base = *aligned_base;
  if (aligned_next) next = *aligned_next;

  Comparison comparison{.basis = choose_basis(base, next, options.basis)};
  comparison.has_intervals = base.size() > 1 && next.size() > 1;
  comparison.margin = comparison.has_intervals ? options.margin : options.threshold;

  const Sides sides = gather_sides(base, next, comparison.basis);

  std::vector<KernelPair> pairs =
      infer_renames(sides.base.plan, sides.next.plan, pair_by_name(sides.base.plan, sides.next.plan, options.pairs));
  const Standards standards(sides, pairs, options);
  comparison.different_length = !options.basis && differ_in_length(sides, pairs);
  comparison.base_runs = list_runs(base, sides, comparison.different_length);
  comparison.new_runs = list_runs(next, sides, comparison.different_length);
  account_for_kernels(sides, standards, pairs, comparison);
  account_for_totals(sides, standards, comparison);
  account_for_steps(sides, standards, comparison);
  account_for_code(sides, standards, comparison);
  compare_findings(sides, pairs, comparison);
  comparison.warnings = find_unfairness(sides, pairs, comparison);
  comparison.by_steps = comparison.steps && options.basis != Basis::run;
  conclude(comparison);
  return comparison;
}

}  // namespace kerf
