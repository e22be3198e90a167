#include "viewer/core/timeline/curve.h"

#include <algorithm>

namespace kerf::view {

Curve::Curve(const std::vector<Sample>& samples, int64_t end_ns) : end_ns_(end_ns) {
  if (samples.empty()) return;
  levels_.emplace_back().reserve(samples.size());
  times_ns_.reserve(samples.size());
  for (const Sample& sample : samples) {
    times_ns_.push_back(sample.time_ns);
    levels_[0].push_back(sample.value);
  }
  lowest_ = std::ranges::min(levels_[0]);
  while (levels_.back().size() > 1) {
    const std::vector<double>& below = levels_.back();
    std::vector<double> maxima;
    for (size_t i = 0; i < below.size(); i += kFanOut) {
      maxima.push_back(*std::max_element(below.begin() + i, below.begin() + std::min(i + kFanOut, below.size())));
    }
    levels_.push_back(std::move(maxima));
  }
}

std::optional<double> Curve::peak(int64_t from_ns, int64_t to_ns) const {
  const auto begun_by = [&](int64_t time_ns) {
    return static_cast<size_t>(std::upper_bound(times_ns_.begin(), times_ns_.end(), time_ns) - times_ns_.begin());
  };
  size_t end = begun_by(to_ns);
  if (end == 0 || from_ns > end_ns_) return std::nullopt;
  size_t first = std::max<size_t>(begun_by(from_ns), 1) - 1;
  double highest = levels_[0][first];
  for (const std::vector<double>& level : levels_) {
    for (; first < end && first % kFanOut != 0; ++first) highest = std::max(highest, level[first]);
    for (; first < end && end % kFanOut != 0; --end) highest = std::max(highest, level[end - 1]);
    if (first == end) break;
    first /= kFanOut;
    end /= kFanOut;
  }
  return highest;
}

}  // namespace kerf::view
