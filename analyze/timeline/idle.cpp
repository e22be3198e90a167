#include "analyze/timeline/idle.h"

#include <algorithm>
#include <unordered_map>

#include "analyze/summary/summary.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

int64_t overlap_ns(const EventRows& events, size_t i, TimeSpan span) {
  return std::min(events.end_ns(i), span.end_ns) - std::max(events.start_ns(i), span.start_ns);
}

bool covers_most(int64_t covered_ns, TimeSpan span) { return covered_ns > span.duration_ns() / 2; }

// The gaps that one thread ended, in order of start, with a cursor for a pass over its events.
struct ThreadGaps {
  std::vector<uint32_t> gaps;
  size_t next = 0;
};

// The name of the calls that fill most of each gap, together.
void find_covering_calls(const Report& report, std::vector<ThreadGaps> threads, std::vector<IdleGap>& gaps) {
  std::vector<std::unordered_map<uint32_t, int64_t>> by_name(gaps.size());
  std::vector<int64_t> in_call_until_ns(threads.size(), INT64_MIN);
  for (size_t call = 0; call < report.calls.size(); ++call) {
    const CallSite& site = report.calls.site(call);
    ThreadGaps& thread = threads[site.thread.index];
    if (report.calls.end_ns(call) <= in_call_until_ns[site.thread.index]) continue;
    in_call_until_ns[site.thread.index] = report.calls.end_ns(call);
    while (thread.next < thread.gaps.size() &&
           gaps[thread.gaps[thread.next]].span.end_ns <= report.calls.start_ns(call)) {
      by_name[thread.gaps[thread.next++]] = {};
    }
    for (size_t i = thread.next; i < thread.gaps.size(); ++i) {
      IdleGap& gap = gaps[thread.gaps[i]];
      if (gap.span.start_ns >= report.calls.end_ns(call)) break;
      int64_t& covered_ns = by_name[thread.gaps[i]][site.name.index];
      covered_ns += std::max<int64_t>(0, overlap_ns(report.calls, call, gap.span));
      if (!covers_most(covered_ns, gap.span)) continue;
      gap.host_activity = report.strings[site.name];
      gap.host_activity_ns = covered_ns;
    }
  }
}

// A range that covers most of a gap is open at its middle. This gives the last that began by then, on each gap's
// thread.
std::vector<Position> ranges_before_middles(const Report& report, std::vector<ThreadGaps> threads,
                                            const std::vector<IdleGap>& gaps) {
  const auto middle_ns = [&](uint32_t gap) { return gaps[gap].span.start_ns + gaps[gap].span.duration_ns() / 2; };
  for (ThreadGaps& thread : threads) {
    std::sort(thread.gaps.begin(), thread.gaps.end(),
              [&](uint32_t a, uint32_t b) { return middle_ns(a) < middle_ns(b); });
  }
  std::vector<Position> found(gaps.size());
  std::vector<Position> latest(threads.size());
  const auto settle = [&](size_t index, int64_t now_ns) {
    ThreadGaps& thread = threads[index];
    for (; thread.next < thread.gaps.size() && middle_ns(thread.gaps[thread.next]) < now_ns; ++thread.next) {
      found[thread.gaps[thread.next]] = latest[index];
    }
  };
  for (uint32_t range = 0; range < report.ranges.size(); ++range) {
    const uint32_t thread = report.ranges.site(range).thread.index;
    settle(thread, report.ranges.start_ns(range));
    latest[thread] = range;
  }
  for (size_t thread = 0; thread < threads.size(); ++thread) settle(thread, INT64_MAX);
  return found;
}

}  // namespace

std::string describe_host(const IdleGap& gap) {
  if (gap.queued) return "ahead: the next work was launched, and waited for something else";
  if (gap.host_activity.empty()) return "outside the recorded CUDA calls";
  return formatted("in {} for {}", gap.host_activity, format_duration(static_cast<double>(gap.host_activity_ns)));
}

std::vector<LaunchLatency> measure_launch_latency(const Report& report, const Attribution& attribution) {
  struct Tally {
    Durations all;
    Durations when_idle;
    uint64_t count = 0;
    uint64_t impossible = 0;
    int64_t busy_until_ns = INT64_MIN;
  };
  if (!has_timeline(report)) return {};
  std::vector<Tally> tallies(report.devices.size());
  std::vector<bool> seen(report.calls.size());
  for_each_work(report, kAllTime, [&](const Work& work) {
    const DeviceId device = report.streams[work.stream].device;
    if (!device.valid() || !has_duration(work.timing)) return;
    Tally& tally = tallies[device.index];
    const Position call = attribution.call_of(work.ref);
    if (call && !seen[*call] && work.ref.kind == WorkKind::kernel && work.timing == Timing::measured) {
      const int64_t called_ns = report.calls.start_ns(*call);
      ++tally.count;
      if (work.start_ns < called_ns || work.start_ns - called_ns > kMaxDurationNs) {
        ++tally.impossible;
      } else {
        tally.all.add(work.start_ns - called_ns);
        if (tally.busy_until_ns <= called_ns) tally.when_idle.add(work.start_ns - called_ns);
      }
    }
    if (call) seen[*call] = true;
    tally.busy_until_ns = std::max(tally.busy_until_ns, work.end_ns);
  });
  std::vector<LaunchLatency> latencies;
  for (size_t i = 0; i < tallies.size(); ++i) {
    // Kernels that start before their calls show that the two clocks disagree, and then no latency can be trusted.
    if (tallies[i].count == 0 || tallies[i].impossible > tallies[i].count / 100) continue;
    latencies.push_back({DeviceId(i), tallies[i].all.stats(), tallies[i].when_idle.stats()});
  }
  return latencies;
}

void explain_gaps(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                  std::vector<IdleGap>& gaps) {
  if (gaps.empty()) return;
  std::vector<ThreadGaps> threads(report.threads.size());
  for (uint32_t i = 0; i < gaps.size(); ++i) {
    gaps[i].next_name = work_name(report, gaps[i].next);
    const Position call = attribution.call_of(gaps[i].next);
    gaps[i].queued = call && report.calls.end_ns(*call) <= gaps[i].span.start_ns;
    if (call && !gaps[i].queued) threads[report.calls.site(*call).thread.index].gaps.push_back(i);
  }
  for (ThreadGaps& thread : threads) {
    std::sort(thread.gaps.begin(), thread.gaps.end(),
              [&](uint32_t a, uint32_t b) { return gaps[a].span.start_ns < gaps[b].span.start_ns; });
  }
  find_covering_calls(report, threads, gaps);

  const std::vector<Position> candidates = ranges_before_middles(report, std::move(threads), gaps);
  for (size_t i = 0; i < gaps.size(); ++i) {
    IdleGap& gap = gaps[i];
    const auto covering = [&](Position range) {
      while (range && !covers_most(overlap_ns(report.ranges, *range, gap.span), gap.span)) {
        range = attribution.parent_of_range[*range];
      }
      return range;
    };
    Position range = gap.queued ? attribution.range_of(gap.next) : covering(candidates[i]);
    if (!range) range = covering(attribution.range_of(gap.next));
    if (!range) continue;
    gap.range_row = ranges.row_of_range[*range];
    gap.range = ranges.path(gap.range_row);
    const RangeSite& site = report.ranges.site(*range);
    if (gap.host_activity.empty() && !gap.queued && site.kind == RangeKind::operation) {
      gap.host_activity = report.strings[site.name];
      gap.host_activity_ns = overlap_ns(report.ranges, *range, gap.span);
    }
  }
}

std::vector<IdleGap> longest_gaps(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                                  const std::vector<Steps>& steps, size_t count) {
  if (!has_timeline(report) || count == 0) return {};
  const auto longer = [](const IdleGap& a, const IdleGap& b) { return a.span.duration_ns() > b.span.duration_ns(); };
  std::vector<IdleGap> gaps;  // a heap, with the shortest on top
  std::vector<GapFinder> finders(report.devices.size());
  const Phases phases(report, steps);
  for_each_work(report, kAllTime, [&](const Work& work) {
    const Stream& stream = report.streams[work.stream];
    if (!stream.device.valid()) return;
    const Gap* gap = finders[stream.device.index].add(work);
    if (!gap || !gap->natural) return;
    if (gaps.size() == count) {
      if (gap->span.duration_ns() <= gaps.front().span.duration_ns()) return;
      std::pop_heap(gaps.begin(), gaps.end(), longer);
      gaps.pop_back();
    }
    const int64_t middle_ns = gap->span.start_ns + gap->span.duration_ns() / 2;
    gaps.push_back({.device = stream.device,
                    .span = gap->span,
                    .next = work.ref,
                    .warm_up = middle_ns < phases.steady(stream.recording).start_ns});
    std::push_heap(gaps.begin(), gaps.end(), longer);
  });
  std::sort_heap(gaps.begin(), gaps.end(), longer);
  explain_gaps(report, attribution, ranges, gaps);
  return gaps;
}

}  // namespace kerf
