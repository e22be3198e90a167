#include "analyze/join/attribution.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "analyze/summary/nearly_sorted.h"
#include "analyze/join/open_ranges.h"

namespace kerf {
namespace {

constexpr ptrdiff_t kMostCallsInOne = 64;

// One recording's calls by correlation.
class CallIndex {
 public:
  void reserve(size_t count) { keys_.reserve(count); }
  void add(uint32_t correlation, size_t call) { keys_.push_back(uint64_t{correlation} << 32 | call); }
  void sort() { sort_nearly_sorted(keys_.begin(), keys_.end(), std::less<>()); }

  Position find(const EventRows& calls, uint32_t correlation, int64_t work_start_ns) {
    const auto call_of = [](uint64_t key) { return static_cast<uint32_t>(key); };
    const auto matches = [&](Iterator key) { return key != keys_.end() && *key >> 32 == correlation; };
    const Iterator first = seek(uint64_t{correlation} << 32);
    if (!matches(first)) return {};
    if (!matches(first + 1)) return call_of(*first);

    const auto began_before = [&](uint64_t key) {
      return key >> 32 == correlation && calls.start_ns(call_of(key)) <= work_start_ns;
    };
    const Iterator last = std::partition_point(first + 1, keys_.cend(), began_before) - 1;
    for (Iterator key = last - std::min(last - first, kMostCallsInOne); key != last; ++key) {
      if (calls.end_ns(call_of(*key)) >= calls.end_ns(call_of(*last))) return call_of(*key);
    }
    return call_of(*last);
  }

 private:
  using Iterator = std::vector<uint64_t>::const_iterator;

  // Work comes in about the order of its calls, so the answer is usually just after the last one.
  Iterator seek(uint64_t key) {
    Iterator first = keys_.begin();
    Iterator last = keys_.end();
    if (hint_ < keys_.size() && (hint_ == 0 || keys_[hint_ - 1] < key)) {
      first += static_cast<ptrdiff_t>(hint_);
      if (last - first > 8 && first[8] >= key) last = first + 8;
    }
    const Iterator found = std::lower_bound(first, last, key);
    hint_ = static_cast<size_t>(found - keys_.cbegin());
    return found;
  }

  std::vector<uint64_t> keys_;  // the correlation, then the position
  size_t hint_ = 0;
};

std::vector<CallIndex> index_calls(const Report& report) {
  std::vector<uint32_t> recordings;
  for (const CallSite& site : report.calls.sites) recordings.push_back(report.recording_of(site).index);
  std::vector<size_t> counts(report.recordings.size());
  for (size_t call = 0; call < report.calls.size(); ++call) ++counts[recordings[report.calls.site_index(call)]];
  std::vector<CallIndex> indexes(counts.size());
  for (size_t i = 0; i < counts.size(); ++i) indexes[i].reserve(counts[i]);
  for (size_t call = 0; call < report.calls.size(); ++call) {
    const uint32_t correlation = report.calls.correlation(call);
    if (correlation != 0) indexes[recordings[report.calls.site_index(call)]].add(correlation, call);
  }
  for (CallIndex& index : indexes) index.sort();
  return indexes;
}

void find_calls(const Report& report, Attribution& attribution) {
  std::vector<CallIndex> indexes = index_calls(report);
  const auto join = [&](const auto& table, WorkKind kind) {
    std::vector<Position>& calls = attribution.call_of_work[static_cast<int>(kind)];
    calls.reserve(table.size());
    for (const auto work : table) {
      CallIndex& index = indexes[report.recording_of(table.site(work)).index];
      calls.push_back(work.correlation == 0 ? Position() : index.find(report.calls, work.correlation, work.start_ns));
      attribution.longest_work_ns = std::max(attribution.longest_work_ns, work.duration_ns);
    }
  };
  join(report.kernels, WorkKind::kernel);
  join(report.copies, WorkKind::copy);
  join(report.memsets, WorkKind::memset);
}

}  // namespace

Attribution attribute(const Report& report) {
  Attribution attribution;
  find_calls(report, attribution);
  find_open_ranges(report, attribution);
  return attribution;
}

std::vector<WorkRef> work_of_call(const Report& report, const Attribution& attribution, uint32_t call) {
  // Some tools' GPU clocks run a little ahead of the host's.
  constexpr int64_t kSkewNs = 1'000'000'000;
  std::vector<WorkRef> found;
  for (const WorkKind kind : {WorkKind::kernel, WorkKind::copy, WorkKind::memset}) {
    const std::vector<Position>& calls = attribution.call_of_work[static_cast<int>(kind)];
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
