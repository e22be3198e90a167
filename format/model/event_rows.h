// The storage behind every EventTable: 20 bytes an event, whatever its kind.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>
#include "support/large_vector.h"

namespace kerf {

// Bounds on every time and duration in a report, so that the difference of any two times fits.
constexpr int64_t kMaxTimeNs = int64_t{3} << 60;  // the year 2079, as Unix time
constexpr int64_t kMaxDurationNs = int64_t{1} << 55;

class EventRows {
 public:
  size_t size() const { return rows_.size(); }
  bool empty() const { return rows_.empty(); }
  int64_t start_ns(size_t i) const { return rows_[i].start_ns; }
  int64_t duration_ns(size_t i) const {
    const uint32_t duration = rows_[i].duration;
    return duration < kLong ? duration : long_durations_[duration - kLong];
  }
  int64_t end_ns(size_t i) const { return start_ns(i) + duration_ns(i); }
  uint32_t correlation(size_t i) const { return rows_[i].correlation; }
  uint32_t site_index(size_t i) const { return rows_[i].site; }

  // The position of the first event that starts at `time_ns` or later. Needs sorted rows.
  size_t first_at_or_after(int64_t time_ns) const;

  void append(int64_t start_ns, int64_t duration_ns, uint32_t correlation, uint32_t site) {
    const uint32_t duration = duration_ns < kLong ? static_cast<uint32_t>(duration_ns) : store_long(duration_ns);
    rows_.push_back({start_ns, duration, correlation, site});
  }
  void reserve(size_t count) { rows_.reserve(count); }
  void clear_events();

  // By start, then the longer first, so that a range precedes those inside it. Stable, and linear on nearly sorted
  // rows.
  void sort();

 private:
  static constexpr uint32_t kLong = uint32_t{1} << 31;  // from here on, `duration` indexes long_durations_
#pragma pack(push, 4)
  struct Row {
    int64_t start_ns;
    uint32_t duration;
    uint32_t correlation;
    uint32_t site;
  };
#pragma pack(pop)

  uint32_t store_long(int64_t duration_ns);

  LargeVector<Row> rows_;
  std::vector<int64_t> long_durations_;
};

}  // namespace kerf
