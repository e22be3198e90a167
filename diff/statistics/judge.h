// From one value a run to a verdict. The run is the sample, never the launch: launches in one process share clocks,
// temperature and memory placement. Everything works on the logarithm of new / base, so swapping sides mirrors it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "diff/change.h"

namespace kerf {

// The chance that a comparison of equal programs has any interval that misses zero, among one family of values.
constexpr double kFalseAlarmRate = 0.05;
// A change that would take more runs per side than this to settle gets no estimate.
constexpr int kMostRuns = 100;

// Nanoseconds, one value a run. Neither side is empty.
struct RunValues {
  std::vector<double> base;
  std::vector<double> next;

  RunValues() = default;
  RunValues(size_t base_runs, size_t new_runs) : base(base_runs), next(new_runs) {}
  bool several_a_side() const { return base.size() > 1 && next.size() > 1; }
  RunValues& operator+=(const RunValues& other);
  RunValues& operator-=(const RunValues& other);
};

double mean_of(std::span<const double> values);

// The variance between runs over the squared mean, pooled over both sides. None unless each has several runs and time.
std::optional<double> relative_variance(const RunValues& values);

// What a change is held against.
struct Standard {
  double margin = 0;            // with several runs per side: a smaller change is "same"
  double floor_ns = 0;          // always: so is one below this
  std::string_view floor_name;  // says what that is, for Change::why_same
  double false_alarm_rate = kFalseAlarmRate;
  // The relative variance of values like this one. A few runs estimate their own so poorly that it is blended in.
  std::optional<double> typical_variance;

  double threshold = 0;  // without several runs per side: a smaller change is "same"
  double doubt_ns = 0;   // and a larger one that is still below this is "inconclusive"
};

// With several runs per side: faster or slower when the change exceeds the margin and its interval is clear of half the
// margin; the same when the change is within the margin and its interval within twice the margin; else inconclusive.
Change judge(const RunValues& values, const Standard& standard);

// The part of kFalseAlarmRate for one of `count` values that holds `share` of their sum. Half is dealt out evenly and
// half by share (a weighted Bonferroni correction), so many tiny kernels do not blunt the test of a large one.
double false_alarm_share(double share, size_t count);

}  // namespace kerf
