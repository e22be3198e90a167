#include "diff/statistics/judge.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "diff/statistics/student_t.h"

namespace kerf {
namespace {

// How many degrees of freedom Standard::typical_variance counts for.
constexpr int kTypicalDegrees = 4;

double relative_squares(std::span<const double> values) {
  const double mean = mean_of(values);
  double sum = 0;
  for (const double value : values) sum += (value / mean - 1) * (value / mean - 1);
  return sum;
}

// The fewest further runs per side after which `room` would hold half the interval, if the runs go on as they began.
std::optional<int> runs_to_settle(const RunValues& values, double room, double variance, int borrowed_degrees,
                                  double false_alarm_rate) {
  const auto settles = [&](int more) {
    const int base = static_cast<int>(values.base.size()) + more;
    const int next = static_cast<int>(values.next.size()) + more;
    const double error = std::sqrt(variance * (1.0 / base + 1.0 / next));
    return t_tails(room / error, base + next - 2 + borrowed_degrees) <= false_alarm_rate;
  };
  if (!settles(kMostRuns)) return std::nullopt;
  int low = 0;
  int high = kMostRuns;
  while (high - low > 1) {
    const int middle = (low + high) / 2;
    (settles(middle) ? high : low) = middle;
  }
  return high;
}

void judge_by_interval(const RunValues& values, const Standard& standard, double shift, double margin, Change& change) {
  int degrees = static_cast<int>(values.base.size() + values.next.size()) - 2;
  double variance = *relative_variance(values);
  const int borrowed = standard.typical_variance ? kTypicalDegrees : 0;
  variance = (degrees * variance + borrowed * standard.typical_variance.value_or(0)) / (degrees + borrowed);
  degrees += borrowed;
  const double error = std::sqrt(variance * (1.0 / values.base.size() + 1.0 / values.next.size()));
  const double half_width = t_critical(standard.false_alarm_rate, degrees) * error;
  change.interval = {std::expm1(shift - half_width), std::expm1(shift + half_width)};

  const bool beyond = std::abs(shift) > margin;
  const double room = beyond ? std::abs(shift) - margin / 2 : 2 * margin - std::abs(shift);
  if (half_width <= room) {
    change.verdict = !beyond ? Verdict::same : shift > 0 ? Verdict::slower : Verdict::faster;
  } else {
    change.verdict = Verdict::inconclusive;
    change.more_runs = runs_to_settle(values, room, variance, borrowed, standard.false_alarm_rate);
  }
}

}  // namespace

RunValues& RunValues::operator+=(const RunValues& other) {
  for (size_t i = 0; i < base.size(); ++i) base[i] += other.base[i];
  for (size_t i = 0; i < next.size(); ++i) next[i] += other.next[i];
  return *this;
}

RunValues& RunValues::operator-=(const RunValues& other) {
  for (size_t i = 0; i < base.size(); ++i) base[i] -= other.base[i];
  for (size_t i = 0; i < next.size(); ++i) next[i] -= other.next[i];
  return *this;
}

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::optional<double> relative_variance(const RunValues& values) {
  if (!values.several_a_side() || mean_of(values.base) <= 0 || mean_of(values.next) <= 0) return std::nullopt;
  return (relative_squares(values.base) + relative_squares(values.next)) /
         static_cast<double>(values.base.size() + values.next.size() - 2);
}

Change judge(const RunValues& values, const Standard& standard) {
  const double base = mean_of(values.base);
  const double next = mean_of(values.next);
  Change change{.base_ns = std::llround(base), .new_ns = std::llround(next)};
  const Verdict direction = next > base ? Verdict::slower : Verdict::faster;
  const double size_ns = std::abs(next - base);
  if (base <= 0 || next <= 0) {
    if (size_ns > standard.floor_ns) change.verdict = size_ns > standard.doubt_ns ? direction : Verdict::inconclusive;
    if (size_ns > 0 && change.verdict == Verdict::same) change.why_same = standard.floor_name;
    return change;
  }
  const auto [base_least, base_most] = std::ranges::minmax(values.base);
  const auto [new_least, new_most] = std::ranges::minmax(values.next);
  change.least_increase = new_least / base_most - 1;

  const double shift = std::log(next) - std::log(base);
  const double floor = standard.floor_ns / std::min(base, next);
  if (values.several_a_side()) {
    judge_by_interval(values, standard, shift, std::log1p(std::max(standard.margin, floor)), change);
  } else if (std::abs(shift) > std::log1p(std::max(standard.threshold, floor))) {
    const bool apart = new_least > base_most || base_least > new_most;
    change.verdict = apart && size_ns > standard.doubt_ns ? direction : Verdict::inconclusive;
  }
  const double margin = values.several_a_side() ? standard.margin : standard.threshold;
  if (change.verdict == Verdict::same && std::abs(shift) > std::log1p(margin)) change.why_same = standard.floor_name;
  return change;
}

double false_alarm_share(double share, size_t count) {
  return kFalseAlarmRate * (share + 1.0 / static_cast<double>(count)) / 2;
}

}  // namespace kerf
