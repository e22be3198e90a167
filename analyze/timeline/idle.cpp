#include "analyze/timeline/idle.h"

#include <algorithm>
#include <unordered_map>

#include <tuple>
#include "analyze/join/range_names.h"
#include "analyze/summary/summary.h"
#include "support/last_lookup.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

int64_t overlap_ns(const EventRows& events, size_t i, TimeSpan span) {
  return std::min(events.end_ns(i), span.end_ns) - std::max(events.start_ns(i), span.start_ns);
}

const char* overhead_name(OverheadKind kind) {
  switch (kind) {
    case OverheadKind::jit_compilation:
      return "JIT compilation";
    case OverheadKind::lazy_loading:
      return "lazy loading";
    case OverheadKind::module_loading:
      return "module loading";
    case OverheadKind::command_buffer_full:
      return "a wait for room in the command buffer";
    case OverheadKind::profiler_buffer_request:
      return "the profiler's own buffer requests";
    case OverheadKind::profiler_flush:
      return "the profiler's own buffer flushes";
    case OverheadKind::profiler_instrumentation:
      return "the profiler's own instrumentation";
    case OverheadKind::profiler_resource:
      return "the profiler's own resource management";
    case OverheadKind::unknown:
      break;
  }
  return "";
}

struct LongestGaps {
  size_t count = 0;
  std::vector<IdleGap> heap;  // with the shortest on top
  int64_t shortest_ns = 0;    // once it is full

  static bool longer(const IdleGap& a, const IdleGap& b) { return a.span.duration_ns() > b.span.duration_ns(); }

  [[gnu::noinline]] void add(DeviceId device, TimeSpan span, WorkRef next) {
    if (heap.size() == count) {
      std::ranges::pop_heap(heap, longer);
      heap.pop_back();
    }
    heap.push_back({.device = device, .span = span, .next = next});
    std::ranges::push_heap(heap, longer);
    if (heap.size() == count) shortest_ns = heap.front().span.duration_ns();
  }
};

// The gaps that one thread ended, in order of start, with a cursor for a pass over its events.
struct ThreadGaps {
  std::vector<uint32_t> gaps;
  size_t next = 0;
};

// The name of the calls that fill most of each gap, together.
void find_covering_calls(const Report& report, int64_t longest_call_ns, std::vector<ThreadGaps> threads,
                         std::vector<IdleGap>& gaps) {
  SpanSet near_gaps;
  for (const IdleGap& gap : gaps) near_gaps.add({gap.span.start_ns - longest_call_ns, gap.span.end_ns});
  std::vector<std::unordered_map<uint32_t, int64_t>> by_name(gaps.size());
  std::vector<int64_t> in_call_until_ns(threads.size(), INT64_MIN);
  const auto add = [&](size_t call) {
    const CallSite& site = report.calls.site(call);
    ThreadGaps& thread = threads[site.thread.index];
    if (report.calls.end_ns(call) <= in_call_until_ns[site.thread.index]) return;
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
  };
  for (const TimeSpan window : near_gaps.pieces()) {
    const size_t end = report.calls.first_at_or_after(window.end_ns);
    for (size_t call = report.calls.first_at_or_after(window.start_ns); call < end; ++call) add(call);
  }
}

// A range that covers most of a gap is open at its middle. This gives the last that began by then, on each gap's
// thread.
std::vector<Position> ranges_before_middles(const Report& report, std::vector<ThreadGaps> threads,
                                            const std::vector<IdleGap>& gaps) {
  const auto middle_ns = [&](uint32_t gap) { return middle_of(gaps[gap].span); };
  for (ThreadGaps& thread : threads) {
    std::sort(thread.gaps.begin(), thread.gaps.end(),
              [&](uint32_t a, uint32_t b) { return middle_ns(a) < middle_ns(b); });
  }
  std::vector<Position> found(gaps.size());
  std::vector<Position> latest(threads.size());
  const auto advance = [&](size_t index, int64_t now_ns) {
    ThreadGaps& thread = threads[index];
    for (; thread.next < thread.gaps.size() && middle_ns(thread.gaps[thread.next]) < now_ns; ++thread.next) {
      found[thread.gaps[thread.next]] = latest[index];
    }
  };
  for (uint32_t range = 0; range < report.ranges.size(); ++range) {
    const uint32_t thread = report.ranges.site(range).thread.index;
    advance(thread, report.ranges.start_ns(range));
    latest[thread] = range;
  }
  for (size_t thread = 0; thread < threads.size(); ++thread) advance(thread, INT64_MAX);
  return found;
}

}  // namespace

HostWork host_work_of(std::string_view name) {
  const auto has_any = [name](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts,
                               [name](std::string_view part) { return name.find(part) != std::string_view::npos; });
  };
  if (names_compilation(name)) return HostWork::compiling;
  if (has_any({"_MultiProcessingDataLoaderIter", "_try_get_data"})) return HostWork::waiting_for_workers;
  return has_any({"DataLoader", "dataloader", "data_loader"}) ? HostWork::loading_input : HostWork::unknown;
}

std::string describe_host(const IdleGap& gap) {
  if (gap.queued) return "ahead: the next work was launched, and waited for something else";
  if (gap.host_activity.empty()) return "outside the recorded CUDA calls";
  return formatted("in {} for {}", gap.host_activity, format_duration(static_cast<double>(gap.host_activity_ns)));
}

void FirstLaunchGaps::add_other(TimeSpan gap, KernelId first_launch_of) {
  const bool transfer = !first_launch_of.valid();
  if (transfer && !since_kernel_.empty() && since_kernel_.back().duration_ns() < kLongGapNs) since_kernel_.pop_back();
  if (gap.duration_ns() > 0) since_kernel_.push_back(gap);
  if (transfer) return;
  launched_.resize(std::max<size_t>(launched_.size(), first_launch_of.index + 1));
  launched_[first_launch_of.index] = 1;
  for (const TimeSpan span : since_kernel_) gaps_.add(span);
  since_kernel_.clear();
}

Waits measure_waits(const Report& report, const Attribution& attribution, size_t gap_count, int64_t later_ns) {
  // More kernels than this that start before their calls show that the two clocks disagree.
  constexpr uint64_t kLaunchesPerImpossible = 100;
  struct DeviceWaits {
    GapFinder finder;
    Durations when_busy;
    Durations when_idle;
    uint64_t count = 0;
    uint64_t impossible = 0;
  };
  if (!has_timeline(report)) return {};
  const Unrecorded unrecorded(report);
  std::vector<DeviceWaits> devices;
  for (const SpanSet& spans : unrecorded.by_device) devices.push_back({GapFinder(spans)});
  std::vector<bool> seen(report.calls.size());
  LongestGaps gaps{gap_count};
  LongestGaps later_gaps{gap_count};
  LastLookup<StreamId, DeviceId> device_of;

  for_each_work(report, kAllTime, [&](const Work& work) {
    const DeviceId id = device_of(work.stream, [&] { return report.streams[work.stream].device; });
    if (!id.valid()) return;
    DeviceWaits& device = devices[id.index];
    const int64_t busy_until_ns = device.finder.busy_until_ns();
    const Gap gap = device.finder.add(work);
    if (gap.span.duration_ns() > gaps.shortest_ns && gap.natural) gaps.add(id, gap.span, work.ref);
    if (gap.span.duration_ns() > later_gaps.shortest_ns && gap.natural && gap.span.start_ns >= later_ns)
      later_gaps.add(id, gap.span, work.ref);

    const Position call = attribution.call_of(work.ref);
    if (!call || !has_duration(work.timing) || seen[*call]) return;
    seen[*call] = true;
    if (!work.is_kernel() || work.timing != Timing::measured) return;
    const int64_t called_ns = report.calls.start_ns(*call);
    ++device.count;
    if (work.start_ns < called_ns || work.start_ns - called_ns > kMaxDurationNs) {
      ++device.impossible;
      return;
    }
    const bool idle =
        busy_until_ns <= called_ns &&
        (gap.span.duration_ns() > 0 || !unrecorded.by_device[id.index].overlaps({busy_until_ns, work.start_ns}));
    idle ? device.when_idle.add(work.start_ns - called_ns) : device.when_busy.add(work.start_ns - called_ns);
  });

  std::ranges::sort_heap(gaps.heap, LongestGaps::longer);
  std::ranges::sort_heap(later_gaps.heap, LongestGaps::longer);
  Waits waits = {{}, std::move(gaps.heap), std::move(later_gaps.heap)};
  for (size_t i = 0; i < devices.size(); ++i) {
    if (devices[i].count == 0 || devices[i].impossible > devices[i].count / kLaunchesPerImpossible) continue;
    Durations& all = devices[i].when_busy;
    all.add(devices[i].when_idle);
    waits.latencies.push_back({DeviceId(i), all.stats(), devices[i].when_idle.stats()});
  }
  return waits;
}

void add_leading_gaps(const Report& report, const std::vector<Steps>& steps, size_t count, std::vector<IdleGap>& gaps) {
  for (const Steps& process : steps) {
    const Step& first = process.steps.front();
    if (!first.gpu || first.disturbed || process.source == StepSource::inferred) continue;
    std::vector<bool> has_worked(report.devices.size());
    for_each_work(report, {kAllTime.start_ns, first.gpu->start_ns + 1}, [&](const Work& work) {
      const Stream& stream = report.streams[work.stream];
      if (!stream.device.valid() || has_worked[stream.device.index]) return;
      has_worked[stream.device.index] = true;
      if (stream.recording == process.recording && work.start_ns == first.gpu->start_ns &&
          work.start_ns > first.window.start_ns) {
        gaps.push_back({.device = stream.device, .span = {first.window.start_ns, work.start_ns}, .next = work.ref});
      }
    });
  }
  std::ranges::stable_sort(gaps, LongestGaps::longer);
  gaps.resize(std::min(gaps.size(), count));
}

void explain_gaps(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                  const std::vector<Steps>& steps, std::vector<IdleGap>& gaps) {
  if (gaps.empty()) return;
  std::vector<ThreadGaps> threads(report.threads.size());
  const Phases phases(report, steps);
  for (uint32_t i = 0; i < gaps.size(); ++i) {
    const RecordingId process = report.streams[work_at(report, gaps[i].next).stream].recording;
    gaps[i].warm_up = phases.at(process, middle_of(gaps[i].span)) < Phase::steady;
    gaps[i].next_name = work_name(report, gaps[i].next);
    const Position call = attribution.call_of(gaps[i].next);
    gaps[i].queued = call && report.calls.end_ns(*call) <= gaps[i].span.start_ns + gaps[i].span.duration_ns() / 10;
    if (call && !gaps[i].queued) threads[report.calls.site(*call).thread.index].gaps.push_back(i);
  }
  for (ThreadGaps& thread : threads) {
    std::sort(thread.gaps.begin(), thread.gaps.end(),
              [&](uint32_t a, uint32_t b) { return gaps[a].span.start_ns < gaps[b].span.start_ns; });
  }
  find_covering_calls(report, attribution.longest_call_ns, threads, gaps);
  // Overhead happens inside a call, and says more than its name does.
  const Overheads overheads(report);
  for (size_t thread = 0; thread < threads.size(); ++thread) {
    for (const uint32_t i : threads[thread].gaps) {
      const auto overhead = overheads.covering(ThreadId(thread), gaps[i].span);
      if (!overhead) continue;
      std::tie(gaps[i].overhead, gaps[i].host_activity_ns) = *overhead;
      gaps[i].host_activity = overhead_name(overhead->first);
    }
  }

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
    for (Position outer = range; outer && !gap.queued; outer = attribution.parent_of_range[*outer])
      gap.host_work = std::max(gap.host_work, host_work_of(report.strings[report.ranges.site(*outer).name]));
    const RangeSite& site = report.ranges.site(*range);
    if (gap.host_activity.empty() && !gap.queued && site.kind == RangeKind::operation) {
      gap.host_activity = report.strings[site.name];
      gap.host_activity_ns = overlap_ns(report.ranges, *range, gap.span);
    }
  }
}

}  // namespace kerf
