#include "analyze/timeline/time_split.h"

#include <algorithm>

namespace kerf {
namespace {

enum class Activity { compute, communication, copy };

// Exposed time is what a union gains by one more activity: kernels over compute, and all work over kernels.
struct DeviceTimes {
  BusyTime all;
  RunningUnion kernels;
  RunningUnion by_activity[3];
  bool disturbed = false;
};

// Takes timed work in order of start.
class Splitter {
 public:
  explicit Splitter(const Report& report)
      : unrecorded(report),
        report_(report),
        activities_(report.kernels.sites.size()),
        devices_(report.devices.size()) {}

  const Unrecorded unrecorded;

  void add(const Work& work) {
    const DeviceId id = report_.streams[work.stream].device;
    if (!id.valid()) return;
    DeviceTimes& device = devices_[id.index];
    device.all.add(work.span(), unrecorded.by_device[id.index]);
    device.by_activity[static_cast<int>(activity_of(work))].add(work.start_ns, work.end_ns);
    if (work.is_kernel()) device.kernels.add(work.start_ns, work.end_ns);
    if (work.timing == Timing::disturbed) device.disturbed = true;
  }

  // Puts an instant on every device's line, so that its span reaches there.
  void reach(int64_t time_ns) {
    for (size_t i = 0; i < devices_.size(); ++i) devices_[i].all.add({time_ns, time_ns}, unrecorded.by_device[i]);
  }

  std::vector<TimeSplit> finish() const {
    std::vector<TimeSplit> splits;
    for (size_t i = 0; i < devices_.size(); ++i) {
      const auto& [all, kernels, by_activity, disturbed] = devices_[i];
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
  Activity activity_of(const Work& work) {
    if (!work.is_kernel()) return Activity::copy;
    std::optional<Activity>& known = activities_[work.site];
    if (!known) [[unlikely]] {
      const bool communicates =
          is_communication(report_.strings[report_.kernels.sites[Id<KernelSite>(work.site)].name]);
      known = communicates ? Activity::communication : Activity::compute;
    }
    return *known;
  }

  const Report& report_;
  std::vector<std::optional<Activity>> activities_;  // by kernel site
  std::vector<DeviceTimes> devices_;
};

// Calls `visit` with the timed work that reaches into `window`, clipped to it.
template <class Visit>
void for_each_clipped(const Report& report, TimeSpan window, int64_t look_back_ns, const Visit& visit) {
  if (!has_timeline(report)) return;
  for_each_work(report, {window.start_ns - look_back_ns, window.end_ns}, [&](Work work) {
    if (!has_duration(work.timing) || (work.start_ns < window.start_ns && work.end_ns <= window.start_ns)) return;
    work.start_ns = std::max(work.start_ns, window.start_ns);
    work.end_ns = std::min(work.end_ns, window.end_ns);
    visit(work);
  });
}

}  // namespace

std::optional<double> TimeSplit::communication_overlap() const {
  if (communication_ns == 0) return std::nullopt;
  return static_cast<double>(communication_ns - exposed_communication_ns) / static_cast<double>(communication_ns);
}

std::vector<TimeSplit> split_time(const Report& report, BusyTime& any_device) {
  Splitter splitter(report);
  for_each_clipped(report, kAllTime, 0, [&](const Work& work) {
    splitter.add(work);
    any_device.add(work.span(), splitter.unrecorded.any_device);
  });
  return splitter.finish();
}

std::vector<TimeSplit> split_steady_time(const Report& report, const std::vector<Steps>& steps) {
  if (steps.empty()) return {};
  const Phases phases(report, steps);
  Splitter splitter(report);
  for_each_clipped(report, kAllTime, 0, [&](const Work& work) {
    if (phases.at(report.streams[work.stream].recording, work.start_ns) == Phase::steady) splitter.add(work);
  });
  return splitter.finish();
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
  Splitter splitter(report);
  splitter.reach(window.start_ns);
  for_each_clipped(report, window, attribution.longest_work_ns, [&](const Work& work) { splitter.add(work); });
  splitter.reach(window.end_ns);
  WindowSummary result = {summarizer.finish(report), splitter.finish()};
  if (has_timeline(report))
    result.summary.totals.set_span(busy_time_in(report, attribution, splitter.unrecorded, window));
  return result;
}

}  // namespace kerf
