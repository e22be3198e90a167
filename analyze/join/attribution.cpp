#include "analyze/join/attribution.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "analyze/join/open_ranges.h"
#include "analyze/summary/early_start.h"
#include "analyze/summary/nearly_sorted.h"
#include "support/in_background.h"
#include "support/last_lookup.h"

namespace kerf {
namespace {

// How many calls that share a correlation are tried as the outermost.
constexpr size_t kMostCallsInOne = 64;

// The first index below `count` for which `before` is false, or `count`. It searches outwards from `guess` in growing
// steps, so it takes time logarithmic in the distance, and reads only memory near the answer.
template <class Before>
size_t partition_near(size_t guess, size_t count, const Before& before) {
  size_t low = guess;
  size_t high = guess;
  for (size_t step = 1; low > 0 && !before(low - 1); step *= 2) {
    high = low - 1;
    low -= std::min(low, step);
  }
  for (size_t step = 1; high < count && before(high); step *= 2) {
    low = high + 1;
    high = std::min(count, high + step);
  }
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    before(middle) ? low = middle + 1 : high = middle;
  }
  return low;
}

// One recording's calls in order of correlation. Where that is the table's own order, it stores nothing.
class CallIndex {
 public:
  explicit CallIndex(const EventRows& calls) : calls_(&calls) {}

  void add(uint32_t call, uint32_t correlation) {
    if (correlation <= last_correlation_) {
      distinct_ = false;
      sorted_ = sorted_ && correlation == last_correlation_;
    }
    last_correlation_ = correlation;
    if (!sorted_ || call != count_) {
      while (order_.size() < count_) order_.push_back(static_cast<uint32_t>(order_.size()));
      order_.push_back(call);
    }
    ++count_;
  }

  void sort() {
    if (sorted_) return;
    sort_nearly_sorted(order_.begin(), order_.end(),
                       [this](uint32_t a, uint32_t b) { return calls_->correlation(a) < calls_->correlation(b); });
  }

  // Work comes in about the order of its calls, so the answer is usually just after the last one.
  Position find(uint32_t correlation, int64_t work_start_ns) {
    if (distinct_ && guess_ < count_ && calls_->correlation(at(guess_)) == correlation) [[likely]]
      return at(guess_++);
    return search(correlation, work_start_ns);
  }

 private:
  [[gnu::noinline]] Position search(uint32_t correlation, int64_t work_start_ns) {
    const auto matches = [&](size_t i) { return i < count_ && calls_->correlation(at(i)) == correlation; };
    const size_t first =
        partition_near(guess_, count_, [&](size_t i) { return calls_->correlation(at(i)) < correlation; });
    guess_ = std::min(first + 1, count_);
    if (!matches(first)) return {};
    if (!matches(first + 1)) return at(first);
    const auto began_before = [&](size_t i) {
      return i <= first || (matches(i) && calls_->start_ns(at(i)) <= work_start_ns);
    };
    const size_t last = partition_near(first + 1, count_, began_before) - 1;
    size_t outermost = last - std::min(last - first, kMostCallsInOne);
    while (calls_->end_ns(at(outermost)) < calls_->end_ns(at(last))) ++outermost;
    return at(outermost);
  }

  uint32_t at(size_t i) const { return order_.empty() ? static_cast<uint32_t>(i) : order_[i]; }

  const EventRows* calls_;
  LargeVector<uint32_t> order_;
  size_t count_ = 0;
  size_t guess_ = 0;
  uint32_t last_correlation_ = 0;
  bool sorted_ = true;
  bool distinct_ = true;  // known to have no correlation twice
};

[[gnu::noinline]] void note_early(LargeVector<int64_t>& by_kernel, uint32_t kernel, int64_t early_ns) {
  while (by_kernel.size() < kernel) by_kernel.push_back(0);
  by_kernel.push_back(early_ns);
}

void find_calls(const Report& report, Attribution& attribution) {
  std::vector<CallIndex> indexes(report.recordings.size(), CallIndex(report.calls));
  LastLookup<ThreadId, CallIndex*> of_thread;
  int64_t longest_ns = 0;
  for (uint32_t i = 0; i < report.calls.size(); ++i) {
    const ThreadId thread = report.calls.site(i).thread;
    CallIndex& index = *of_thread(thread, [&] { return &indexes[report.threads[thread].recording.index]; });
    if (const uint32_t correlation = report.calls.correlation(i); correlation != 0) index.add(i, correlation);
    longest_ns = std::max(longest_ns, report.calls.duration_ns(i));
  }
  attribution.longest_call_ns = longest_ns;
  for (CallIndex& index : indexes) index.sort();

  std::vector<bool>& launches = attribution.launches = std::vector<bool>(report.calls.size());
  EarlyStarts starts;
  LastLookup<StreamId, CallIndex*> of_stream;
  for_each_work(report, kAllTime, [&](const Work& work) {
    const uint32_t correlation = rows_of(report, work.ref.kind).correlation(work.ref.index);
    CallIndex& index = *of_stream(work.stream, [&] { return &indexes[report.streams[work.stream].recording.index]; });
    const Position call = correlation == 0 ? Position() : index.find(correlation, work.start_ns);
    attribution.call_of_work[static_cast<int>(work.ref.kind)].push_back(call);
    attribution.longest_work_ns = std::max(attribution.longest_work_ns, work.duration_ns());
    if (call) launches[*call] = true;
    if (const int64_t early_ns = work.is_kernel() ? starts.early_ns(work.stream, work.timing, work.span()) : 0) {
      note_early(attribution.early_ns_of_kernel, work.ref.index, early_ns);
    }
  });
}

}  // namespace

Attribution attribute(const Report& report) {
  Attribution attribution;
  find_calls(report, attribution);
  auto unmatched = in_background(is_worth_threads(report), [&] { return find_unmatched(report, attribution); });
  find_open_ranges(report, attribution);
  attribution.unmatched = unmatched.get();
  return attribution;
}

std::vector<WorkRef> work_of_call(const Report& report, const Attribution& attribution, uint32_t call) {
  // Some tools' GPU clocks run a little ahead of the host's.
  constexpr int64_t kSkewNs = 1'000'000'000;
  std::vector<WorkRef> found;
  for (const WorkKind kind : {WorkKind::kernel, WorkKind::copy, WorkKind::memset}) {
    const LargeVector<Position>& calls = attribution.call_of_work[static_cast<int>(kind)];
    const size_t first = rows_of(report, kind).first_at_or_after(report.calls.start_ns(call) - kSkewNs);
    for (size_t i = first; i < calls.size(); ++i) {
      if (*calls[i] == call) found.push_back({kind, static_cast<uint32_t>(i)});
    }
  }
  return found;
}

Position enclosing_nvtx_range(const Report& report, const Attribution& attribution, Position range) {
  while (range && report.ranges.site(*range).kind == RangeKind::operation) range = attribution.parent_of_range[*range];
  return range;
}

std::vector<ProjectedRange> project_ranges(const Report& report, const Attribution& attribution) {
  // Each range has a chain of pieces, one for each device.
  std::vector<ProjectedRange> pieces;
  std::vector<Position> next_piece;
  std::vector<Position> first_piece(report.ranges.size());
  const auto widen = [&](Position range, DeviceId device, TimeSpan span) {
    range = enclosing_nvtx_range(report, attribution, range);
    if (!range) return;
    for (Position piece = first_piece[*range]; piece; piece = next_piece[*piece]) {
      if (pieces[*piece].device != device) continue;
      TimeSpan& known = pieces[*piece].span;
      known = {std::min(known.start_ns, span.start_ns), std::max(known.end_ns, span.end_ns)};
      return;
    }
    next_piece.push_back(first_piece[*range]);
    first_piece[*range] = static_cast<uint32_t>(pieces.size());
    pieces.push_back({span, *range, device});
  };
  for_each_work(report, kAllTime, [&](const Work& work) {
    if (!has_duration(work.timing)) return;
    widen(attribution.range_of(work.ref), report.streams[work.stream].device, {work.start_ns, work.end_ns});
  });
  for (size_t range = report.ranges.size(); range-- > 0;) {
    for (Position piece = first_piece[range]; piece; piece = next_piece[*piece]) {
      widen(attribution.parent_of_range[range], pieces[*piece].device, pieces[*piece].span);
    }
  }
  std::sort(pieces.begin(), pieces.end(), [](const ProjectedRange& a, const ProjectedRange& b) {
    return std::tie(a.span.start_ns, b.span.end_ns, a.range, a.device) <
           std::tie(b.span.start_ns, a.span.end_ns, b.range, b.device);
  });
  return pieces;
}

}  // namespace kerf
