#pragma once

#include <optional>
#include <vector>

#include "format/model/profile.h"

namespace kerf::view {

// A value over time, each sample holding until the next. A pyramid of maxima finds the peak under a pixel in
// logarithmic time, so no spike is lost at any zoom.
class Curve {
 public:
  Curve() = default;
  // `samples` are in order of time. The last holds until `end_ns`.
  Curve(const std::vector<Sample>& samples, int64_t end_ns);

  double peak() const { return levels_.empty() ? 0 : levels_.back().front(); }
  // Whether it stays within 2% of its peak, so that a drawing would show nothing.
  bool is_flat() const { return lowest_ >= 0.98 * peak(); }
  // The highest value from `from_ns` to `to_ns`, both included. None where nothing was sampled.
  std::optional<double> peak(int64_t from_ns, int64_t to_ns) const;

 private:
  static constexpr size_t kFanOut = 8;

  std::vector<int64_t> times_ns_;
  std::vector<std::vector<double>> levels_;  // the values, then the maxima of each kFanOut of the level before
  int64_t end_ns_ = 0;
  double lowest_ = 0;
};

}  // namespace kerf::view
