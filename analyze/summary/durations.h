// Statistics of many durations in bounded memory, whatever order they come in.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace kerf {

struct DurationStats {
  uint64_t count = 0;
  int64_t total_ns = 0;
  int64_t min_ns = 0;
  int64_t median_ns = 0;  // of an even count, halfway between the middle two, rounded down
  int64_t p95_ns = 0;     // the smallest that 95% do not exceed
  int64_t max_ns = 0;

  double mean_ns() const { return static_cast<double>(total_ns) / static_cast<double>(count); }
  bool operator==(const DurationStats&) const = default;
};

// Exact up to kExactCount durations. Beyond that it keeps a histogram, and the median and p95 are within 0.2%.
class Durations {
 public:
  static constexpr size_t kExactCount = 16384;

  // Not negative.
  void add(int64_t duration_ns) {
    const size_t index = octave_of(duration_ns);
    if (index >= octaves_.size() || octaves_[index].empty()) return add_loose(duration_ns);
    count_in(octaves_[index], index, duration_ns);
  }
  void add(const Durations& other);
  std::optional<DurationStats> stats() const;

 private:
  static constexpr int kBucketBits = 9;  // so a bucket is at most 1/512 of its values wide
  static constexpr size_t kBucketsPerOctave = size_t{1} << kBucketBits;

  struct Bucket {
    uint64_t count = 0;
    int64_t total_ns = 0;
  };

  static size_t octave_of(int64_t duration_ns) {
    return static_cast<size_t>(std::bit_width(static_cast<uint64_t>(duration_ns) >> kBucketBits));
  }
  void count_in(std::vector<Bucket>& buckets, size_t index, int64_t duration_ns) {
    Bucket& bucket = buckets[static_cast<size_t>(duration_ns >> (index == 0 ? 0 : index - 1)) % kBucketsPerOctave];
    ++bucket.count;
    bucket.total_ns += duration_ns;
    if (duration_ns < min_ns_) min_ns_ = duration_ns;
    if (duration_ns > max_ns_) max_ns_ = duration_ns;
  }
  void add_loose(int64_t duration_ns);
  size_t loose_count() const { return short_.size() + long_.size(); }
  template <class Visit>
  void for_each_loose(const Visit& visit) const;
  void bin();
  std::vector<Bucket>& octave(size_t index);
  int64_t at_rank(uint64_t rank) const;

  // Not yet in the histogram. Nearly all are under four seconds, and take half the room.
  std::vector<uint32_t> short_;
  std::vector<int64_t> long_;
  std::vector<std::vector<Bucket>> octaves_;  // each is empty until a duration falls in it
  int64_t min_ns_ = INT64_MAX;                // of those in the histogram
  int64_t max_ns_ = 0;
};

}  // namespace kerf
