#include "format/model/event_rows.h"

#include <algorithm>

namespace kerf {

void EventRows::clear_events() {
  rows_.clear();
  long_durations_.clear();
}

uint32_t EventRows::store_long(int64_t duration_ns) {
  long_durations_.push_back(duration_ns);
  return kLong + static_cast<uint32_t>(long_durations_.size() - 1);
}

size_t EventRows::first_at_or_after(int64_t time_ns) const {
  const Row* found =
      std::partition_point(rows_.begin(), rows_.end(), [time_ns](const Row& row) { return row.start_ns < time_ns; });
  return static_cast<size_t>(found - rows_.begin());
}

// Rows arrive as sorted runs, one a chunk, that mostly overlap only at their ends. Neighbouring runs are merged in
// rounds, each merge touching only the overlap.
void EventRows::sort() {
  const auto length = [this](const Row& row) -> int64_t {
    return row.duration < kLong ? row.duration : long_durations_[row.duration - kLong];
  };
  const auto before = [&length](const Row& a, const Row& b) {
    return a.start_ns != b.start_ns ? a.start_ns < b.start_ns : length(a) > length(b);
  };
  constexpr ptrdiff_t kShortestRun = 256;
  Row* const end = rows_.end();
  std::vector<Row*> bounds{rows_.begin()};
  while (bounds.back() != end) {
    Row* const first = bounds.back();
    Row* last = std::is_sorted_until(first, end, before);
    if (last - first < kShortestRun && last != end) {
      last = first + std::min(kShortestRun, end - first);
      std::stable_sort(first, last, before);
    }
    bounds.push_back(last);
  }
  const size_t runs = bounds.size() - 1;
  for (size_t width = 1; width < runs; width *= 2) {
    for (size_t i = 0; i + width < runs; i += 2 * width) {
      Row* const middle = bounds[i + width];
      Row* const first = std::upper_bound(bounds[i], middle, *middle, before);
      Row* const last = std::lower_bound(middle, bounds[std::min(i + 2 * width, runs)], middle[-1], before);
      std::inplace_merge(first, middle, last, before);
    }
  }
}

}  // namespace kerf
