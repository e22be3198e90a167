#include "diff/account/compare.h"

#include <algorithm>
#include <cmath>

#include "diff/account/fairness.h"
#include "diff/account/findings.h"
#include "diff/account/kernels.h"
#include "diff/account/totals.h"
#include "diff/account/verdict.h"
#include "support/error.h"

namespace kerf {
namespace {

// Warm-up whose own GPU work, such as autotuning, exceeds this share of the run's would bias the run's totals.
constexpr double kMostWarmUpWork = 0.02;

Basis choose_basis(std::span<const RunDigest> base, std::span<const RunDigest> next, std::optional<Basis> wanted) {
  if (!have_common_steps(base, next)) {
    if (wanted != Basis::step) return Basis::run;
    throw Error(
        "--per step needs steps of one name in every run. Put an NVTX range around each step, or leave "
        "the option out");
  }
  const auto needs_steps = [&](const RunDigest& run) {
    return run.steps->has_partial_steps || run.steps->lengths_ns.size() != base.front().steps->lengths_ns.size() ||
           std::abs(run.steps->warm_up_work_ns()) > kMostWarmUpWork * run.whole.gpu_ns();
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

std::vector<ComparedRun> list_runs(std::span<const RunDigest> runs, Basis basis) {
  std::vector<ComparedRun> list;
  for (const RunDigest& run : runs) {
    const RunDigest::Slice& slice = run.slice(basis);
    list.push_back(
        {run.path, run.integrity, run.losses.empty(), run.whole.gpu_ns() == 0, std::llround(slice.gpu_ns())});
    list.back().tags = run.tags;
    if (const std::optional<double> span_ns = slice.span_ns()) list.back().span_ns = std::llround(*span_ns);
  }
  return list;
}

}  // namespace

Comparison compare(std::span<const RunDigest> base, std::span<const RunDigest> next, const CompareOptions& options) {
  KERF_ASSERT(!base.empty() && !next.empty());
  Comparison comparison{.basis = choose_basis(base, next, options.basis)};
  comparison.has_intervals = base.size() > 1 && next.size() > 1;
  comparison.margin = comparison.has_intervals ? options.margin : options.threshold;
  comparison.base_runs = list_runs(base, comparison.basis);
  comparison.new_runs = list_runs(next, comparison.basis);

  const Sides sides = gather_sides(base, next, comparison.basis);
  std::vector<KernelPair> pairs =
      infer_renames(sides.base.plan, sides.next.plan, pair_by_name(sides.base.plan, sides.next.plan, options.pairs));
  const Standards standards(sides, pairs, options);
  comparison.different_length = !options.basis && differ_in_length(sides, pairs);
  account_for_kernels(sides, standards, pairs, comparison);
  account_for_totals(sides, standards, comparison);
  compare_findings(sides, pairs, comparison);
  comparison.warnings = find_unfairness(sides, pairs, comparison);
  comparison.by_steps = comparison.steps && options.basis != Basis::run;
  conclude(comparison);
  return comparison;
}

}  // namespace kerf
