// One duration on both sides of a comparison, with what may be said about the difference.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kerf {

enum class Verdict { same, faster, slower, inconclusive, added, removed };
std::string_view to_string(Verdict verdict);
constexpr bool is_change(Verdict verdict) { return verdict == Verdict::faster || verdict == Verdict::slower; }

// Of new / base - 1, so 0.05 is 5% slower.
struct ChangeInterval {
  double low = 0;
  double high = 0;
};

// What kernels that start early are not charged (analyze/summary/early_start.h). JSON's older keys still hold it.
struct EarlyTime {
  int64_t base_ns = 0;
  int64_t new_ns = 0;

  EarlyTime& operator+=(EarlyTime more) { return *this = {base_ns + more.base_ns, new_ns + more.new_ns}; }
  bool any() const { return base_ns != 0 || new_ns != 0; }
};

struct Change {
  int64_t base_ns = 0;  // both are means over the runs of their side
  int64_t new_ns = 0;
  Verdict verdict = Verdict::same;
  std::optional<ChangeInterval> interval;  // only with several runs per side
  std::optional<int> more_runs;            // a side, likely to settle an inconclusive interval
  std::optional<double> least_increase;    // from the slowest base run to the fastest new one, as a fraction

  std::string_view why_same;  // for a change that is beyond the margin, such as "under 100 ns per launch"
  EarlyTime early;

  int64_t delta_ns() const { return new_ns - base_ns; }
  // new / base - 1; none when the base is zero.
  std::optional<double> fraction() const;
};

}  // namespace kerf
