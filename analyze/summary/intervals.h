// Unions of intervals. Busy time is always one of these, never a sum: work overlaps, even on one stream.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "format/model/report.h"

namespace kerf {

// The length of a union of intervals that come in order of their starts, in constant memory.
class RunningUnion {
 public:
  void add(int64_t start_ns, int64_t end_ns) {
    if (end_ns > end_ns_) {
      length_ns_ += end_ns - std::max(start_ns, end_ns_);
      end_ns_ = end_ns;
    }
  }
  int64_t length_ns() const { return length_ns_; }
  bool empty() const { return end_ns_ == INT64_MIN; }
  int64_t end_ns() const { return end_ns_; }  // the latest so far

 private:
  int64_t length_ns_ = 0;
  int64_t end_ns_ = INT64_MIN;
};

// Widens `span` to hold `more`.
inline void extend(std::optional<TimeSpan>& span, TimeSpan more) {
  span = span ? TimeSpan{std::min(span->start_ns, more.start_ns), std::max(span->end_ns, more.end_ns)} : more;
}

// A union of intervals that come in order of their starts, at about 5 bytes for each of its pieces.
class PackedIntervals {
 public:
  class Reader {
   public:
    explicit Reader(const PackedIntervals& intervals, size_t checkpoint = 0);
    std::optional<TimeSpan> next();

   private:
    const PackedIntervals* intervals_;
    size_t offset_;
    int64_t end_ns_;
  };

  // Growing would hold two copies for a moment; room that stays unused is never touched.
  void reserve(size_t pieces) { bytes_.reserve(6 * pieces); }
  void add(TimeSpan interval);
  // The part of `window` that the union covers. Takes a binary search.
  int64_t covered_ns(TimeSpan window) const { return covered_before(window.end_ns) - covered_before(window.start_ns); }
  // The stretch between two pieces that holds `time_ns`, if it is in one.
  std::optional<TimeSpan> gap_at(int64_t time_ns) const;

 private:
  // Where reading can start: what precedes it ends at `end_ns` and covers `covered_ns`.
  struct Checkpoint {
    int64_t end_ns = 0;
    int64_t covered_ns = 0;
    size_t offset = 0;
  };

  size_t checkpoint_before(int64_t time_ns) const;
  int64_t covered_before(int64_t time_ns) const;

  std::vector<uint8_t> bytes_;  // each piece's gap and length, up to packed_.offset
  std::vector<Checkpoint> checkpoints_ = {{-kMaxTimeNs}};
  Checkpoint packed_ = {-kMaxTimeNs};
  size_t packed_count_ = 0;
  std::optional<TimeSpan> last_;  // may still grow, so it is not packed
};

// A union of intervals that come in any order. Every `loose_count` of them are packed into a block. Past `most_blocks`,
// the older half of those is settled into a length, which bounds the memory but takes them to be over and done with.
class StreamingUnion {
 public:
  explicit StreamingUnion(size_t loose_count = size_t{1} << 16, size_t most_blocks = SIZE_MAX)
      : loose_count_(loose_count), most_blocks_(most_blocks) {}
  // Holds the last 8 to 16 million intervals.
  static StreamingUnion bounded() { return StreamingUnion(size_t{1} << 16, 256); }

  void add(TimeSpan interval) {
    loose_.push_back(interval);
    exact_ = exact_ && interval.start_ns >= settled_until_ns_;
    if (loose_.size() >= loose_count_) pack();
  }
  // False once an interval has started in what was settled. There is no length then.
  bool exact() const { return exact_; }
  std::optional<TimeSpan> span();
  int64_t length_ns();

 private:
  void pack();
  void settle();

  size_t loose_count_;
  size_t most_blocks_;
  std::vector<TimeSpan> loose_;
  std::vector<PackedIntervals> blocks_;
  std::optional<TimeSpan> span_;
  int64_t settled_until_ns_ = INT64_MIN;
  int64_t settled_ns_ = 0;
  bool exact_ = true;
};

}  // namespace kerf
