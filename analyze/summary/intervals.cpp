#include "analyze/summary/intervals.h"

#include <bit>
#include <cstring>
#include <queue>
#include <span>
#include <utility>

#include "analyze/summary/nearly_sorted.h"
#include "support/error.h"

namespace kerf {
namespace {

constexpr size_t kPiecesPerCheckpoint = 32;

// A piece is one byte with the sizes of its gap and its length, and then their low bytes. Both are moved as whole
// words, which takes no branch, so the buffer keeps room for the longest piece.
constexpr size_t kLongestPiece = 1 + 2 * sizeof(int64_t);
static_assert(std::endian::native == std::endian::little);

size_t put_number(uint8_t* out, int64_t number) {
  std::memcpy(out, &number, sizeof number);
  return static_cast<size_t>(std::bit_width(static_cast<uint64_t>(number) | 1) + 7) / 8;
}

int64_t get_number(const uint8_t* in, size_t size) {
  uint64_t word = 0;
  std::memcpy(&word, in, sizeof word);
  return static_cast<int64_t>(word & (UINT64_MAX >> (64 - 8 * size)));
}

void sort_by_start(std::vector<TimeSpan>& intervals) {
  sort_nearly_sorted(intervals.begin(), intervals.end(),
                     [](const TimeSpan& a, const TimeSpan& b) { return a.start_ns < b.start_ns; });
}

// Calls `visit` with the pieces of all blocks.
template <class Visit>
void in_order_of_start(std::span<const PackedIntervals> blocks, const Visit& visit) {
  struct Head {
    TimeSpan piece;
    PackedIntervals::Reader reader;

    bool operator<(const Head& other) const { return piece.start_ns > other.piece.start_ns; }
  };
  std::priority_queue<Head> heads;
  for (const PackedIntervals& block : blocks) {
    PackedIntervals::Reader reader(block);
    if (const std::optional<TimeSpan> first = reader.next()) heads.push({*first, reader});
  }
  while (!heads.empty()) {
    Head head = heads.top();
    heads.pop();
    const int64_t others_start_ns = heads.empty() ? INT64_MAX : heads.top().piece.start_ns;
    std::optional<TimeSpan> piece = head.piece;
    for (; piece && piece->start_ns <= others_start_ns; piece = head.reader.next()) visit(*piece);
    if (piece) heads.push({*piece, head.reader});
  }
}

}  // namespace

void SpanSet::add(TimeSpan span) {
  if (span.duration_ns() <= 0) return;
  const auto first = std::ranges::lower_bound(pieces_, span.start_ns, {}, &TimeSpan::end_ns);
  auto last = first;
  for (; last != pieces_.end() && last->start_ns <= span.end_ns; ++last) {
    span = {std::min(span.start_ns, last->start_ns), std::max(span.end_ns, last->end_ns)};
  }
  pieces_.insert(pieces_.erase(first, last), span);
}

int64_t SpanSet::covered_ns(TimeSpan window) const {
  int64_t covered = 0;
  for_each_in(window, [&covered](TimeSpan part) { covered += part.duration_ns(); });
  return covered;
}

PackedIntervals::Reader::Reader(const PackedIntervals& intervals, size_t checkpoint)
    : intervals_(&intervals),
      offset_(intervals.checkpoints_[checkpoint].offset),
      end_ns_(intervals.checkpoints_[checkpoint].end_ns) {}

std::optional<TimeSpan> PackedIntervals::Reader::next() {
  const size_t used = intervals_->packed_.offset;
  if (offset_ >= used) return offset_++ == used ? intervals_->last_ : std::nullopt;
  const uint8_t* in = intervals_->bytes_.begin() + offset_;
  const size_t gap_size = *in >> 4;
  const size_t length_size = *in & 15;
  const int64_t start_ns = end_ns_ + get_number(in + 1, gap_size);
  end_ns_ = start_ns + get_number(in + 1 + gap_size, length_size);
  offset_ += 1 + gap_size + length_size;
  return TimeSpan{start_ns, end_ns_};
}

void PackedIntervals::add(TimeSpan interval) {
  if (last_ && interval.start_ns <= last_->end_ns) {
    last_->end_ns = std::max(last_->end_ns, interval.end_ns);
    return;
  }
  if (last_) {
    const size_t used = packed_.offset;
    bytes_.extend_to(used + kLongestPiece);
    const int64_t length_ns = last_->duration_ns();
    uint8_t* out = bytes_.begin() + used;
    const size_t gap_size = put_number(out + 1, last_->start_ns - packed_.end_ns);
    const size_t length_size = put_number(out + 1 + gap_size, length_ns);
    *out = static_cast<uint8_t>(gap_size << 4 | length_size);
    packed_ = {last_->end_ns, packed_.covered_ns + length_ns, used + 1 + gap_size + length_size};
    if (++packed_count_ % kPiecesPerCheckpoint == 0) checkpoints_.push_back(packed_);
  }
  last_ = interval;
}

size_t PackedIntervals::checkpoint_before(int64_t time_ns) const {
  const auto after = std::partition_point(checkpoints_.begin() + 1, checkpoints_.end(),
                                          [time_ns](const Checkpoint& point) { return point.end_ns <= time_ns; });
  return static_cast<size_t>(after - checkpoints_.begin()) - 1;
}

std::optional<TimeSpan> PackedIntervals::gap_at(int64_t time_ns) const {
  const size_t checkpoint = checkpoint_before(time_ns);
  std::optional<int64_t> start_ns;
  if (checkpoint > 0) start_ns = checkpoints_[checkpoint].end_ns;
  Reader reader(*this, checkpoint);
  std::optional<TimeSpan> piece = reader.next();
  for (; piece && piece->end_ns <= time_ns; piece = reader.next()) start_ns = piece->end_ns;
  if (!start_ns || !piece || piece->start_ns <= time_ns) return std::nullopt;
  return TimeSpan{*start_ns, piece->start_ns};
}

int64_t PackedIntervals::covered_before(int64_t time_ns) const {
  const size_t checkpoint = checkpoint_before(time_ns);
  int64_t covered = checkpoints_[checkpoint].covered_ns;
  Reader reader(*this, checkpoint);
  for (auto piece = reader.next(); piece && piece->start_ns < time_ns; piece = reader.next()) {
    covered += std::min(piece->end_ns, time_ns) - piece->start_ns;
  }
  return covered;
}

void StreamingUnion::pack() {
  if (loose_.empty()) return;
  sort_by_start(loose_);
  PackedIntervals block;
  for (const TimeSpan& interval : loose_) block.add(interval);
  blocks_.push_back(block);  // a copy has no spare capacity
  loose_.clear();
  if (blocks_.size() > most_blocks_) sum_up_older_half();
}

void StreamingUnion::add_unrecorded(TimeSpan span) {
  exact_ = exact_ && (summed_.empty() || span.start_ns >= summed_.extent().end_ns);
  unrecorded_.add(span);
}

void StreamingUnion::sum_up_older_half() {
  const auto newer = blocks_.begin() + static_cast<ptrdiff_t>(blocks_.size() / 2);
  summed_until_ns_ = INT64_MAX;
  for (auto block = newer; block != blocks_.end(); ++block) {
    summed_until_ns_ = std::min(summed_until_ns_, PackedIntervals::Reader(*block).next()->start_ns);
  }
  PackedIntervals after;
  in_order_of_start({blocks_.begin(), newer}, [&](TimeSpan piece) {
    if (piece.start_ns < summed_until_ns_) {
      summed_.add({piece.start_ns, std::min(piece.end_ns, summed_until_ns_)}, unrecorded_);
    }
    if (piece.end_ns > summed_until_ns_) after.add({std::max(piece.start_ns, summed_until_ns_), piece.end_ns});
  });
  blocks_.erase(blocks_.begin(), newer);
  blocks_.insert(blocks_.begin(), std::move(after));
}

BusyTime StreamingUnion::total() {
  KERF_ASSERT(exact_);
  pack();
  BusyTime all = summed_;
  in_order_of_start(blocks_, [&](TimeSpan piece) { all.add(piece, unrecorded_); });
  return all;
}

}  // namespace kerf
