#include "analyze/timeline/time_split.h"

#include <algorithm>
#include "support/last_lookup.h"

namespace kerf {
namespace {

enum class Activity { compute, communication, copy, unknown };

// Exposed time is what a union gains by one more activity: kernels over compute, and all work over kernels.
struct DeviceTimes {
  const SpanSet* unrecorded = nullptr;
  BusyTime all;
  RunningUnion kernels;
  RunningUnion by_activity[3];
  bool disturbed = false;
};

// Kernels are looked at as they turn up, since a window may hold few of a report's many.
class Activities {
 public:
  explicit Activities(const Report& report)
      : report_(report), by_site_(report.kernels.sites.size(), Activity::unknown) {}

  Activity of(const Work& work) {
    if (!work.is_kernel()) return Activity::copy;
    return by_site_[work.site] != Activity::unknown ? by_site_[work.site] : look_up(work.site);
  }

 private:
  [[gnu::noinline]] Activity look_up(uint32_t site) {
    const bool communicates = is_communication(report_.strings[report_.kernels.sites[Id<KernelSite>(site)].name]);
    return by_site_[site] = communicates ? Activity::communication : Activity::compute;
  }

  const Report& report_;
  std::vector<Activity> by_site_;
};

// Takes timed work in order of start.
class Splitter {
 public:
  Splitter(const Report& report, const Unrecorded& unrecorded) : report_(report) {
    for (const SpanSet& spans : unrecorded.by_device) devices_.push_back({&spans});
  }

  void add(const Work& work, DeviceId id, Activity activity) {
    DeviceTimes& device = devices_[id.index];
    device.all.add(work.span(), *device.unrecorded);
    if (activity == Activity::compute) [[likely]] {
      device.by_activity[0].add(work.start_ns, work.end_ns);
    } else {
      device.by_activity[static_cast<int>(activity)].add(work.start_ns, work.end_ns);
    }
    if (work.is_kernel()) device.kernels.add(work.start_ns, work.end_ns);
    if (work.timing == Timing::disturbed) device.disturbed = true;
  }

  // Puts an instant on every device's line, so that its span reaches there.
  void reach(int64_t time_ns) {
    for (DeviceTimes& device : devices_) device.all.add({time_ns, time_ns}, *device.unrecorded);
  }

  std::vector<TimeSplit> finish() const {
    std::vector<TimeSplit> splits;
    for (size_t i = 0; i < devices_.size(); ++i) {
      const auto& [unrecorded, all, kernels, by_activity, disturbed] = devices_[i];
      if (kernels.empty() && by_activity[2].empty()) continue;
      splits.push_back({DeviceId(i), all.extent(), all.busy_ns(), by_activity[0].length_ns(),
                        by_activity[1].length_ns(), by_activity[2].length_ns(),
                        kernels.length_ns() - by_activity[0].length_ns(), all.busy_ns() - kernels.length_ns(),
                        all.unrecorded_ns(), disturbed});
    }
    std::ranges::stable_sort(splits, {}, [&](const TimeSplit& split) {
      const Device& device = report_.devices[split.device];
      return std::pair(device.recording.valid() ? report_.recordings[device.recording].rank : Maybe<uint32_t>(),
                       device.ordinal);
    });
    return splits;
  }

 private:
  const Report& report_;
  std::vector<DeviceTimes> devices_;
};

// Calls `visit` with the timed work that reaches into `window`, clipped to it.
template <class Visit>
void for_each_clipped(const Report& report, TimeSpan window, int64_t look_back_ns, const Visit& visit) {
  if (!has_timeline(report)) return;
  for_each_work(report, {window.start_ns - look_back_ns, window.end_ns}, [&](const Work& work) {
    if (!has_duration(work.timing) || (work.start_ns < window.start_ns && work.end_ns <= window.start_ns)) return;
    visit(Work{work.ref, std::max(work.start_ns, window.start_ns), std::min(work.end_ns, window.end_ns), work.stream,
               work.timing, work.site});
  });
}

}  // namespace

std::optional<double> TimeSplit::communication_overlap() const {
  if (communication_ns == 0) return std::nullopt;
  return static_cast<double>(communication_ns - exposed_communication_ns) / static_cast<double>(communication_ns);
}

TimeSplits split_time(const Report& report, const std::vector<Steps>& steps) {
  if (!has_timeline(report)) return {};
  const Unrecorded unrecorded(report);
  const Phases phases(report, steps);
  const bool has_steps = !steps.empty();
  Activities activities(report);
  Splitter whole(report, unrecorded);
  Splitter steady(report, unrecorded);
  BusyTime any_device;
  LastLookup<StreamId, const Stream*> streams;
  for_each_work(report, kAllTime, [&](const Work& work) {
    if (!has_duration(work.timing)) return;
    any_device.add(work.span(), unrecorded.any_device);
    const Stream& stream = *streams(work.stream, [&] { return &report.streams[work.stream]; });
    if (!stream.device.valid()) return;
    const Activity activity = activities.of(work);
    whole.add(work, stream.device, activity);
    if (has_steps && phases.is_steady(stream.recording, work.start_ns)) steady.add(work, stream.device, activity);
  });
  return {whole.finish(), steady.finish(), any_device};
}

BusyTime busy_time_in(const Report& report, const Attribution& attribution, const Unrecorded& unrecorded,
                      TimeSpan window) {
  BusyTime time;
  time.add({window.start_ns, window.start_ns}, unrecorded.any_device);
  for_each_clipped(report, window, attribution.longest_work_ns,
                   [&](const Work& work) { time.add(work.span(), unrecorded.any_device); });
  time.add({window.end_ns, window.end_ns}, unrecorded.any_device);
  return time;
}

WindowSummary summarize_window(const Report& report, const Attribution& attribution, TimeSpan window) {
  Summarizer summarizer;
  summarizer.add(report, window);
  const Unrecorded unrecorded(report);
  Activities activities(report);
  Splitter splitter(report, unrecorded);
  splitter.reach(window.start_ns);
  for_each_clipped(report, window, attribution.longest_work_ns, [&](const Work& work) {
    const DeviceId device = report.streams[work.stream].device;
    if (device.valid()) splitter.add(work, device, activities.of(work));
  });
  splitter.reach(window.end_ns);
  WindowSummary result = {summarizer.finish(report), splitter.finish()};
  if (has_timeline(report)) result.summary.totals.set_span(busy_time_in(report, attribution, unrecorded, window));
  return result;
}

}  // namespace kerf
