// Unions of intervals. Busy time is always one of these, never a sum: work overlaps, even on one stream.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "format/model/report.h"
#include "support/large_vector.h"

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

inline int64_t middle_of(TimeSpan span) { return span.start_ns + span.duration_ns() / 2; }
inline bool covers_most(int64_t covered_ns, TimeSpan span) { return covered_ns > span.duration_ns() / 2; }

// A union of few intervals that is asked about often. Adding is quick in order of start.
class SpanSet {
 public:
  void add(TimeSpan span);
  const std::vector<TimeSpan>& pieces() const { return pieces_; }  // in order, and apart

  // Calls `visit` with the parts of the union that lie in `window`.
  template <class Visit>
  void for_each_in(TimeSpan window, const Visit& visit) const {
    auto piece = std::ranges::upper_bound(pieces_, window.start_ns, {}, &TimeSpan::end_ns);
    for (; piece != pieces_.end() && piece->start_ns < window.end_ns; ++piece) {
      visit(TimeSpan{std::max(piece->start_ns, window.start_ns), std::min(piece->end_ns, window.end_ns)});
    }
  }
  int64_t covered_ns(TimeSpan window) const;
  bool overlaps(TimeSpan window) const { return !pieces_.empty() && covered_ns(window) > 0; }

 private:
  std::vector<TimeSpan> pieces_;
};

// Divides the time from the first work to the end of the last into busy, idle and unrecorded. Work comes in order of
// start. A gap that overlaps a span in which nothing was recorded is unrecorded as a whole: see join/host_spans.h.
class BusyTime {
 public:
  void add(TimeSpan work, const SpanSet& unrecorded) {
    if (busy_.empty()) {
      start_ns_ = work.start_ns;
    } else if (work.start_ns > busy_.end_ns() && unrecorded.overlaps({busy_.end_ns(), work.start_ns})) {
      unrecorded_ns_ += work.start_ns - busy_.end_ns();
    }
    busy_.add(work.start_ns, work.end_ns);
  }

  bool empty() const { return busy_.empty(); }
  TimeSpan extent() const { return empty() ? TimeSpan() : TimeSpan{start_ns_, busy_.end_ns()}; }
  int64_t unrecorded_ns() const { return unrecorded_ns_; }
  int64_t span_ns() const { return extent().duration_ns() - unrecorded_ns_; }
  int64_t busy_ns() const { return busy_.length_ns(); }
  int64_t idle_ns() const { return span_ns() - busy_ns(); }

 private:
  RunningUnion busy_;
  int64_t start_ns_ = 0;
  int64_t unrecorded_ns_ = 0;
};

// A union of intervals that come in order of their starts, at about 5 bytes for each of its pieces. A piece is stored
// as its distance from the last and its length. Every few pieces a checkpoint holds the absolute time and the length so
// far, so a query is a binary search over checkpoints and a short walk.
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

  PackedIntervals() { checkpoints_.push_back(packed_); }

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

  LargeVector<uint8_t> bytes_;  // each piece's gap and length, up to packed_.offset
  LargeVector<Checkpoint> checkpoints_;
  Checkpoint packed_ = {-kMaxTimeNs};
  size_t packed_count_ = 0;
  std::optional<TimeSpan> last_;  // may still grow, so it is not packed
};

// A union of intervals that come in any order. Every `loose_count` of them are packed into a block. Past `most_blocks`,
// the older half of those is summed up and forgotten, which bounds the memory but assumes that nothing more will come
// for that time.
class StreamingUnion {
 public:
  explicit StreamingUnion(size_t loose_count = size_t{1} << 16, size_t most_blocks = SIZE_MAX)
      : loose_count_(loose_count), most_blocks_(most_blocks) {}
  // Holds the last 8 to 16 million intervals.
  static StreamingUnion bounded() { return StreamingUnion(size_t{1} << 16, 256); }

  void add(TimeSpan interval) {
    loose_.push_back(interval);
    exact_ = exact_ && interval.start_ns >= summed_until_ns_;
    if (loose_.size() >= loose_count_) pack();
  }
  void add_unrecorded(TimeSpan span);

  // False once something has started in the time that was summed up. There is no total then.
  bool exact() const { return exact_; }
  BusyTime total();

 private:
  void pack();
  void sum_up_older_half();

  size_t loose_count_;
  size_t most_blocks_;
  std::vector<TimeSpan> loose_;
  std::vector<PackedIntervals> blocks_;
  SpanSet unrecorded_;
  int64_t summed_until_ns_ = INT64_MIN;
  BusyTime summed_;
  bool exact_ = true;
};

}  // namespace kerf
