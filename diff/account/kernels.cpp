#include "diff/account/kernels.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "diff/explain/lines.h"
#include "diff/explain/reasons.h"

namespace kerf {
namespace {

// Some tools time to the microsecond.
constexpr double kCoarsestTickNs = 1000;
// How far a time taken while counters were collected may be from the natural one.
constexpr double kDisturbedDoubt = 0.2;

std::optional<RunValues> per_launch_values(const RunValues& time, const RunValues& launches) {
  const auto divide = [](const std::vector<double>& ns, const std::vector<double>& counts) {
    std::vector<double> quotients;
    for (size_t i = 0; i < ns.size(); ++i) {
      if (ns[i] > 0) quotients.push_back(ns[i] / counts[i]);
    }
    return quotients;
  };
  RunValues values;
  values.base = divide(time.base, launches.base);
  values.next = divide(time.next, launches.next);
  return values.base.empty() || values.next.empty() ? std::nullopt : std::optional(values);
}

// Launches that came or went count at what one took on the side that has them, and the change per launch counts for
// those that both sides have. So neither part exceeds the larger total, and swapping the sides only turns the signs.
void split_change(KernelChange& kernel) {
  kernel.from_launch_count_ns = kernel.time.delta_ns();
  if (kernel.pairing == Pairing::none) return;
  const double each_ns = kernel.base_launches > kernel.new_launches
                             ? static_cast<double>(kernel.time.base_ns) / kernel.base_launches
                             : static_cast<double>(kernel.time.new_ns) / kernel.new_launches;
  kernel.from_launch_count_ns = std::llround((kernel.new_launches - kernel.base_launches) * each_ns);
  kernel.from_launch_time_ns = kernel.time.delta_ns() - kernel.from_launch_count_ns;
}

KernelChange compare_kernel(const Sides& sides, const Standards& standards, const KernelPair& pair, size_t count,
                            bool whole) {
  const Side::Kernel* base = pair.base == kNoKernel ? nullptr : &sides.base.kernels[pair.base];
  const Side::Kernel* next = pair.next == kNoKernel ? nullptr : &sides.next.kernels[pair.next];
  const RunValues time = kernel_values(sides, pair, &Side::Kernel::total_ns);
  const RunValues launches = kernel_values(sides, pair, &Side::Kernel::launches);
  KernelChange kernel{.pairing = pair.how,
                      .base_launches = mean_of(launches.base),
                      .new_launches = mean_of(launches.next),
                      .share = standards.share(time)};
  const auto name = [](const Side::Kernel* side, std::optional<std::string>& short_name, std::string& full_name) {
    if (side == nullptr) return;
    short_name = side->digest->name;
    full_name = side->digest->full_names.empty() ? *short_name : side->digest->full_names.front();
  };
  name(base, kernel.base_name, kernel.base_full_name);
  name(next, kernel.new_name, kernel.new_full_name);
  kernel.kind = (next != nullptr ? next : base)->digest->details.kind;

  const double fewest_launches = std::min(kernel.base_launches, kernel.new_launches);
  Standard standard = standards.of_part(time, fewest_launches, count);
  const double base_early_ns = base == nullptr ? 0 : base->early_ns;
  const double new_early_ns = next == nullptr ? 0 : next->early_ns;
  const EarlyTime early = {std::llround(base_early_ns), std::llround(new_early_ns)};
  if (base == nullptr || next == nullptr) {
    kernel.time = judge(time, standard);
    kernel.time.early = early;
    kernel.time.why_same = {};
    kernel.time.verdict = base == nullptr ? Verdict::added : Verdict::removed;
    split_change(kernel);
    return kernel;
  }

  const Figure overlapped_before = base->digest->details.overlapped;
  const Figure overlapped_now = next->digest->details.overlapped;
  kernel.may_overlap_more = !overlapped_before || !overlapped_now || overlapped_now > overlapped_before;

  // One stray launch, or one tick of a coarse clock, is no change.
  const double tick_ns = kCoarsestTickNs / std::sqrt(std::min(base->digest->instances, next->digest->instances));
  standard.doubt_ns = std::max({base->stray_ns, next->stray_ns, tick_ns * std::min(fewest_launches, 1.0)});
  if (base->digest->only_disturbed != next->digest->only_disturbed) {
    standard.doubt_ns = std::max(standard.doubt_ns, kDisturbedDoubt * std::min(mean_of(time.base), mean_of(time.next)));
  }
  kernel.time = judge(time, standard);
  kernel.time.early = early;
  if (const std::optional<RunValues> each = per_launch_values(time, launches)) {
    standard.floor_ns /= fewest_launches;
    standard.doubt_ns /= fewest_launches;
    kernel.per_launch = judge(*each, standard);
    kernel.per_launch->early = {std::llround(base_early_ns / kernel.base_launches),
                                std::llround(new_early_ns / kernel.new_launches)};
  }
  // Launches that were lost, or that a shorter run never came to, change the total but not the time of one.
  if (!whole && (!kernel.per_launch || kernel.per_launch->verdict != kernel.time.verdict)) {
    kernel.time.verdict = Verdict::inconclusive;
  }
  split_change(kernel);
  if (pair.how == Pairing::name && !std::ranges::is_permutation(base->digest->full_names, next->digest->full_names)) {
    kernel.pairing = Pairing::parameters;
  }
  return kernel;
}

Replacement compare_substitution(const Sides& sides, const Standards& standards, const std::vector<KernelPair>& pairs,
                                 const Substitution& substitution, size_t count) {
  Replacement replacement{.range = sides.path(substitution.range)};
  RunValues all(sides.base.runs.size(), sides.next.runs.size());
  double stray_ns = 0;
  for (const uint32_t index : substitution.pairs) {
    Replacement::Member member{.kernel = index};
    const auto read = [&](const Side& side, uint32_t kernel, std::vector<double>& sums, double& launches, int64_t& ns,
                          int64_t& early_ns) {
      const std::optional<size_t> place = side.place_index.find(substitution.range, kernel);
      if (!place) return;
      for (size_t run = 0; run < sums.size(); ++run) sums[run] += side.place_ns[*place * sums.size() + run];
      launches = side.plan.places[*place].launches;
      ns = std::llround(side.plan.places[*place].total_ns);
      early_ns = std::llround(side.plan.places[*place].early_ns);
      stray_ns = std::max(stray_ns, side.kernels[kernel].stray_ns);
    };
    read(sides.base, pairs[index].base, all.base, member.base_launches, member.base_ns, member.early.base_ns);
    read(sides.next, pairs[index].next, all.next, member.new_launches, member.new_ns, member.early.new_ns);
    replacement.base_launches += member.base_launches;
    replacement.new_launches += member.new_launches;
    replacement.members.push_back(member);
  }
  std::ranges::sort(replacement.members, {}, [](const Replacement::Member& member) {
    return std::pair(member.new_ns - member.base_ns, member.kernel);
  });
  Standard standard = standards.of_part(all, std::min(replacement.base_launches, replacement.new_launches), count);
  standard.doubt_ns = stray_ns;
  replacement.time = judge(all, standard);
  for (const Replacement::Member& member : replacement.members) replacement.time.early += member.early;
  replacement.share = standards.share(all);
  return replacement;
}

std::optional<Change> compare_unpaired(const Sides& sides, const Standards& standards,
                                       const std::vector<KernelPair>& pairs, const std::vector<KernelChange>& kernels) {
  RunValues all(sides.base.runs.size(), sides.next.runs.size());
  EarlyTime early;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i].how != Pairing::none || !kernels[i].replacements.empty()) continue;
    all += kernel_values(sides, pairs[i], &Side::Kernel::total_ns);
    early += kernels[i].time.early;
  }
  if (mean_of(all.base) <= 0 || mean_of(all.next) <= 0) return std::nullopt;
  Change change = judge(all, standards.of_total());
  change.early = early;
  return change;
}

}  // namespace

void account_for_kernels(const Sides& sides, const Standards& standards, std::vector<KernelPair>& pairs,
                         Comparison& comparison) {
  using Ranked = std::tuple<int64_t, int64_t, std::string_view, size_t>;
  std::vector<Ranked> ranking;
  for (size_t i = 0; i < pairs.size(); ++i) {
    const RunValues time = kernel_values(sides, pairs[i], &Side::Kernel::total_ns);
    const int64_t base_ns = std::llround(mean_of(time.base));
    const int64_t new_ns = std::llround(mean_of(time.next));
    const std::string& name = pairs[i].next == kNoKernel ? sides.base.plan.kernels[pairs[i].base].name
                                                         : sides.next.plan.kernels[pairs[i].next].name;
    ranking.emplace_back(-std::abs(new_ns - base_ns), -(base_ns + new_ns), name, i);
  }
  std::ranges::sort(ranking);
  const std::vector<KernelPair> unsorted = pairs;
  for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = unsorted[std::get<3>(ranking[i])];

  const bool whole =
      !comparison.different_length && sides.every_run([](const RunDigest& run) { return run.lack().empty(); });
  comparison.kernels.reserve(pairs.size());
  for (const KernelPair& pair : pairs) {
    comparison.kernels.push_back(compare_kernel(sides, standards, pair, pairs.size(), whole));
  }

  const std::vector<Substitution> substitutions = infer_substitutions(sides.base.plan, sides.next.plan, pairs);
  for (const Substitution& substitution : substitutions) {
    comparison.replacements.push_back(
        compare_substitution(sides, standards, pairs, substitution, substitutions.size()));
  }
  std::ranges::stable_sort(comparison.replacements, {},
                           [](const Replacement& replacement) { return -std::abs(replacement.time.delta_ns()); });
  for (size_t i = 0; i < comparison.replacements.size(); ++i) {
    for (const Replacement::Member& member : comparison.replacements[i].members) {
      comparison.kernels[member.kernel].replacements.push_back(i);
    }
  }
  comparison.unpaired = compare_unpaired(sides, standards, pairs, comparison.kernels);

  LineComparer lines;
  for (size_t i = 0; i < pairs.size(); ++i) {
    KernelChange& kernel = comparison.kernels[i];
    if (pairs[i].how != Pairing::none) {
      const KernelDetails& base = sides.base.kernels[pairs[i].base].digest->details;
      const KernelDetails& next = sides.next.kernels[pairs[i].next].digest->details;
      kernel.reasons = find_reasons(kernel, base, next);
      kernel.metrics = compare_metrics(base, next);
      if (base.source && next.source) kernel.lines = lines.compare(kernel, *base.source, *next.source);
    }
    add_replacement_reason(comparison, i);
  }
}

}  // namespace kerf
