#include "analyze/summary/durations.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace kerf {

std::vector<Durations::Bucket>& Durations::octave(size_t index) {
  if (index >= octaves_.size()) octaves_.resize(index + 1);
  if (octaves_[index].empty()) octaves_[index].resize(kBucketsPerOctave);
  return octaves_[index];
}

template <class Visit>
void Durations::for_each_loose(const Visit& visit) const {
  for (const int64_t duration_ns : short_) visit(duration_ns);
  for (const int64_t duration_ns : long_) visit(duration_ns);
}

void Durations::add_loose(int64_t duration_ns) {
  duration_ns <= UINT32_MAX ? short_.push_back(static_cast<uint32_t>(duration_ns)) : long_.push_back(duration_ns);
  if (!octaves_.empty() || loose_count() > kExactCount) bin();
}

void Durations::bin() {
  for_each_loose([this](int64_t duration_ns) {
    const size_t index = octave_of(duration_ns);
    count_in(octave(index), index, duration_ns);
  });
  short_ = std::vector<uint32_t>();
  long_ = std::vector<int64_t>();
}

void Durations::add(const Durations& other) {
  for (size_t index = 0; index < other.octaves_.size(); ++index) {
    for (size_t i = 0; i < other.octaves_[index].size(); ++i) {
      Bucket& bucket = octave(index)[i];
      bucket.count += other.octaves_[index][i].count;
      bucket.total_ns += other.octaves_[index][i].total_ns;
    }
  }
  min_ns_ = std::min(min_ns_, other.min_ns_);
  max_ns_ = std::max(max_ns_, other.max_ns_);
  other.for_each_loose([this](int64_t duration_ns) { add(duration_ns); });
}

// A bucket stands for its mean, which is exact where the GPU's clock ticks more coarsely than buckets do.
int64_t Durations::at_rank(uint64_t rank) const {
  for (const std::vector<Bucket>& buckets : octaves_) {
    for (const Bucket& bucket : buckets) {
      if (rank < bucket.count) return bucket.total_ns / static_cast<int64_t>(bucket.count);
      rank -= bucket.count;
    }
  }
  fail_assertion("rank < count", __FILE__, __LINE__);
}

std::optional<DurationStats> Durations::stats() const {
  if (loose_count() == 0 && octaves_.empty()) return std::nullopt;
  Durations all = *this;
  if (!octaves_.empty()) all.bin();
  std::vector<int64_t> exact;
  exact.reserve(all.loose_count());
  all.for_each_loose([&exact](int64_t duration_ns) { exact.push_back(duration_ns); });
  DurationStats stats = {.count = exact.size(), .min_ns = all.min_ns_, .max_ns = all.max_ns_};
  for (const int64_t duration_ns : exact) {
    stats.total_ns += duration_ns;
    stats.min_ns = std::min(stats.min_ns, duration_ns);
    stats.max_ns = std::max(stats.max_ns, duration_ns);
  }
  for (const std::vector<Bucket>& buckets : all.octaves_) {
    for (const Bucket& bucket : buckets) {
      stats.count += bucket.count;
      stats.total_ns += bucket.total_ns;
    }
  }
  // Ranks are asked for in rising order, so each search can leave out what lies below the last.
  auto settled = exact.begin();
  const auto at = [&](uint64_t rank) {
    if (exact.empty()) return all.at_rank(rank);
    const auto wanted = exact.begin() + static_cast<ptrdiff_t>(rank);
    std::nth_element(std::exchange(settled, wanted), wanted, exact.end());
    return *wanted;
  };
  const int64_t lower_middle_ns = at((stats.count - 1) / 2);
  stats.median_ns = (lower_middle_ns + at(stats.count / 2)) / 2;
  stats.p95_ns = at((stats.count * 95 + 99) / 100 - 1);
  return stats;
}

}  // namespace kerf
