#include "viewer/core/timeline/tracks.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "analyze/analysis.h"
#include "analyze/join/range_names.h"
#include "analyze/labels/kernel_patterns.h"
#include "support/text/formatted.h"
#include "viewer/core/timeline/names.h"

namespace kerf::view {
namespace {

using Kind = Track::Kind;

// GPUs go by rank and ordinal. A thread's ranges and calls stay together, and the oldest thread comes first.
void sort_tracks(const Report& report, std::vector<Track>& tracks) {
  const auto key = [&](const Track& track) {
    const uint64_t thread = track.on_thread() ? report.threads[ThreadId(track.owner)].number : 0;
    uint64_t place = UINT64_MAX;
    if (track.group < report.devices.size()) {
      const Device& device = report.devices[DeviceId(track.group)];
      const uint64_t rank = device.recording.valid() ? report.recordings[device.recording].rank.value_or(0) : 0;
      place = rank << 32 | device.ordinal;
    }
    return std::tuple(place, track.group, track.on_thread() ? Kind::ranges : track.kind, thread, track.owner,
                      track.kind);
  };
  std::stable_sort(tracks.begin(), tracks.end(), [&](const Track& a, const Track& b) { return key(a) < key(b); });
}

uint32_t process_group(const Report& report, RecordingId recording) {
  return static_cast<uint32_t>(report.devices.size()) + recording.index;
}

uint32_t device_group(const Report& report, DeviceId device, RecordingId recording) {
  return device.valid() ? device.index : process_group(report, recording);
}

std::string_view range_track_name(RangeKind kind) {
  if (kind == RangeKind::operation) return "Operators";
  if (kind == RangeKind::mark) return "Marks";
  return kind == RangeKind::start_end ? "NVTX spans" : "NVTX";
}

// Gives each site its track first, so that an event costs one look-up.
class TrackBuilder {
 public:
  explicit TrackBuilder(const Report& report) : report_(report) {}

  std::vector<Track> build() {
    add_work();
    for_each_event_table(report_, [this]<class Site>(const EventTable<Site>& table) {
      if constexpr (!requires(Site site) { site.timing; }) add_table(table);
    });
    std::vector<Track> used;
    for (size_t i = 0; i < tracks_.size(); ++i) {
      if (packers_[i].empty()) continue;
      used.push_back(std::move(tracks_[i]));
      used.back().lanes = std::make_shared<const std::vector<Lane>>(packers_[i].take());
    }
    return used;
  }

 private:
  uint32_t find(Track track) {
    const auto [entry, added] =
        index_.try_emplace({track.kind, track.group, track.owner, track.name}, static_cast<uint32_t>(tracks_.size()));
    if (added) {
      tracks_.push_back(std::move(track));
      packers_.emplace_back();
    }
    return entry->second;
  }

  uint32_t thread_track(Kind kind, ThreadId thread, std::string name) {
    return find({kind, process_group(report_, report_.threads[thread].recording), thread.index, std::move(name)});
  }

  uint32_t track_of(const RangeSite& site) {
    std::string name(range_track_name(site.kind));
    if (!site.domain.empty()) name += formatted(" ({})", report_.strings[site.domain]);
    return thread_track(Kind::ranges, site.thread, std::move(name));
  }

  uint32_t track_of(const CallSite& site) { return thread_track(Kind::calls, site.thread, "CUDA API"); }

  // Any other kind gets one track for each device, if its sites name one, or else for each process.
  template <class Site>
  uint32_t track_of(const Site& site) {
    const RecordingId recording = report_.recording_of(site);
    const std::string name(kind_name(report_, kind_of(table_of<Site>(report_))));
    if constexpr (requires { site.device; }) {
      return find({Kind::on_device, device_group(report_, site.device, recording), 0, name});
    } else {
      return find({Kind::on_process, process_group(report_, recording), recording.index, name});
    }
  }

  template <class Site>
  void add_table(const EventTable<Site>& table) {
    const EventKind kind = kind_of(table);
    if (kind_name(report_, kind).empty()) return;
    std::vector<uint32_t> by_site;
    for (const Site& site : table.sites) by_site.push_back(track_of(site));
    for (size_t i = 0; i < table.size(); ++i) {
      packers_[by_site[table.site_index(i)]].add({kind, i}, table.start_ns(i), table.duration_ns(i));
    }
  }

  void add_work() {
    std::vector<std::array<uint32_t, 2>> by_stream;  // for untimed work, and for timed
    for (const Stream& stream : report_.streams) {
      const StreamId id = report_.streams.id_of(stream);
      const uint32_t group = device_group(report_, stream.device, stream.recording);
      const std::string name = stream_name(report_, id);
      by_stream.push_back(
          {find({Kind::untimed, group, id.index, name + ", not timed"}), find({Kind::stream, group, id.index, name})});
    }
    for_each_work(report_, kAllTime, [&](const Work& work) {
      packers_[by_stream[work.stream.index][has_duration(work.timing) ? 1 : 0]].add(event_of(work.ref), work.start_ns,
                                                                                    work.duration_ns());
    });
  }

  const Report& report_;
  std::vector<Track> tracks_;
  std::vector<LanePacker> packers_;  // beside tracks_
  std::map<std::tuple<Kind, uint32_t, uint32_t, std::string>, uint32_t> index_;
};

void choose_hues(const Report& report, Timeline& timeline) {
  std::unordered_map<std::string_view, uint8_t> by_name;
  // Ranges cover most of the screen, so they come first, and the first to open gets the calmest colour.
  for (size_t i = 0; i < std::min<size_t>(report.ranges.size(), 64); ++i) {
    by_name.emplace(range_label(report.strings[report.ranges.site(i).name]), static_cast<uint8_t>(by_name.size()));
  }
  for (size_t index = 0; index < kEventKinds; ++index) {
    const auto kind = static_cast<EventKind>(index);
    if (kind_name(report, kind).empty()) continue;
    for (uint32_t site = 0; site < site_count(report, kind); ++site) {
      std::string_view name = site_name(report, kind, site);
      if (kind == EventKind::range || kind == EventKind::projected) name = range_label(name);
      timeline.hues[index].push_back(by_name.emplace(name, static_cast<uint8_t>(by_name.size())).first->second);
    }
  }
}

void label_kernels(const Report& report, const KernelPatterns& patterns, Timeline& timeline) {
  std::vector<std::string> labels;
  std::unordered_map<std::string_view, KernelClass> by_name;
  for (uint32_t site = 0; site < report.kernels.sites.size(); ++site) {
    const std::string_view name = site_name(report, EventKind::kernel, site);
    const auto [known, added] = by_name.try_emplace(name);
    if (added) known->second = patterns.classify(name);
    const KernelClass& kind = known->second;
    labels.push_back(kind.label);
    if (kind.category != KernelCategory::other && kind.label != name)
      timeline.hues[static_cast<size_t>(EventKind::kernel)][site] = static_cast<uint8_t>(kind.category);
  }
  timeline.kernel_labels = std::make_shared<const std::vector<std::string>>(std::move(labels));
}

void add_series(const Report& report, Timeline& timeline) {
  const std::pair<std::string_view, const char*> known[] = {{series_metric::kSmUtilization, "SM use"},
                                                            {series_metric::kTensorUtilization, "Tensor use"},
                                                            {series_metric::kDramUtilization, "DRAM use"},
                                                            {series_metric::kSmClock, "SM clock"}};
  for (const auto& [metric, name] : known) {
    for (const Series& series : report.series) {
      if (report.metrics[series.metric].name != metric || series.samples.size() < 2) continue;
      const bool clock = metric == series_metric::kSmClock;
      std::vector<Sample> samples = series.samples;
      // A utilization is stamped with the end of its interval, and so holds from the sample before.
      for (size_t i = 0; !clock && i + 1 < samples.size(); ++i) samples[i].value = std::max(samples[i + 1].value, 0.0);
      timeline.tracks.push_back({clock ? Kind::clock : Kind::utilization,
                                 device_group(report, series.device, series.recording), 0, name, nullptr,
                                 std::make_shared<const Curve>(samples, samples.back().time_ns)});
    }
  }
}

void add_projected(const Report& report, const Attribution& attribution, Timeline& timeline) {
  auto rows = std::make_shared<EventRows>();
  std::map<uint32_t, LanePacker> by_device;
  for (const ProjectedRange& range : project_ranges(report, attribution)) {
    if (!range.device.valid()) continue;
    by_device[range.device.index].add({EventKind::projected, rows->size()}, range.span.start_ns,
                                      range.span.duration_ns());
    rows->append(range.span.start_ns, range.span.duration_ns(), range.range, report.ranges.site_index(range.range));
  }
  for (auto& [device, packer] : by_device) {
    timeline.tracks.push_back(
        {Kind::projected, device, device, "NVTX on GPU", std::make_shared<const std::vector<Lane>>(packer.take())});
  }
  timeline.tables.rows[static_cast<size_t>(EventKind::projected)] = rows.get();
  timeline.projected = std::move(rows);
}

bool may_hold(const Track& track, const Report& report, EventRef event) {
  switch (event.kind()) {
    case EventKind::call:
      return track.kind == Kind::calls && track.owner == report.calls.site(event.position()).thread.index;
    case EventKind::range:
      return track.kind == Kind::ranges && track.owner == report.ranges.site(event.position()).thread.index;
    case EventKind::projected:
      return track.kind == Kind::projected;
    default:
      if (!work_of(event)) return track.lanes && (*track.lanes)[0][0].kind() == event.kind();
      return (track.kind == Kind::stream || track.kind == Kind::untimed) &&
             track.owner == work_at(report, *work_of(event)).stream.index;
  }
}

}  // namespace

Timeline build_timeline(const Report& report, int64_t origin_ns, const std::string& kernel_patterns) {
  Timeline timeline;
  for_each_event_table(report,
                       [&](const auto& table) { timeline.tables.rows[static_cast<size_t>(kind_of(table))] = &table; });
  const std::optional<TimeSpan> bounds = report.bounds();
  if (!bounds || !has_timeline(report)) return timeline;
  for_each_event_table(report, [](const EventRows& rows) {
    if (rows.size() <= EventRef::kMaxPositions) return;
    throw Error(formatted("it has more than {} events of one kind: view a part, with --from and --to",
                          EventRef::kMaxPositions));
  });
  timeline.bounds = timeline.focus = *bounds;
  timeline.bounds.start_ns = std::min(bounds->start_ns, origin_ns);
  for (const Device& device : report.devices)
    timeline.groups.push_back(device_name(report, report.devices.id_of(device)));
  for (const Recording& recording : report.recordings) timeline.groups.push_back(process_name(recording));
  timeline.tracks = TrackBuilder(report).build();
  add_series(report, timeline);
  choose_hues(report, timeline);
  label_kernels(report, *KernelPatterns::load(kernel_patterns), timeline);
  sort_tracks(report, timeline.tracks);
  return timeline;
}

Timeline with_analysis(Timeline timeline, const Report& report, const Attribution& attribution,
                       const Analysis& analysis) {
  if (timeline.tracks.empty()) return timeline;
  std::optional<TimeSpan> steady;
  for (const Steps& process : analysis.timeline->steps) {
    extend(steady, {process.steps[process.warm_up_count].window.start_ns, process.steps.back().window.end_ns});
  }
  if (steady && steady->duration_ns() < timeline.focus.duration_ns() / 2) timeline.focus = *steady;
  add_projected(report, attribution, timeline);
  for (const MemoryUse& use : analysis.timeline->memory) {
    if (use.samples.empty()) continue;
    std::vector<Sample> samples;
    for (const MemorySample& sample : use.samples)
      samples.push_back({sample.time_ns, static_cast<double>(sample.bytes)});
    if (!use.device.valid() && timeline.groups.back() != "Host") timeline.groups.emplace_back("Host");
    const uint32_t group = use.device.valid() ? use.device.index : static_cast<uint32_t>(timeline.groups.size() - 1);
    timeline.tracks.push_back({Kind::memory, group, 0, use.device.valid() ? "Memory" : "Pinned memory", nullptr,
                               std::make_shared<const Curve>(samples, timeline.bounds.end_ns)});
  }
  sort_tracks(report, timeline.tracks);
  return timeline;
}

std::optional<LanePlace> locate(const Timeline& timeline, const Report& report, EventRef event) {
  const int64_t start_ns = timeline.tables.start_ns(event);
  for (size_t track = 0; track < timeline.tracks.size(); ++track) {
    if (!may_hold(timeline.tracks[track], report, event)) continue;
    const std::vector<Lane>& lanes = *timeline.tracks[track].lanes;
    for (size_t index = 0; index < lanes.size(); ++index) {
      const Lane& lane = lanes[index];
      for (size_t i = lane.first_at_or_after(timeline.tables, start_ns);
           i < lane.size() && timeline.tables.start_ns(lane[i]) == start_ns; ++i) {
        if (lane[i] == event) return LanePlace{track, index};
      }
    }
  }
  return std::nullopt;
}

std::vector<float> overview(const Timeline& timeline, size_t count) {
  std::vector<float> shares(count);
  const bool any_work = std::any_of(timeline.tracks.begin(), timeline.tracks.end(),
                                    [](const Track& track) { return track.kind == Kind::stream; });
  const double stretch_ns = static_cast<double>(timeline.bounds.duration_ns()) / static_cast<double>(count);
  for (const Track& track : timeline.tracks) {
    if (stretch_ns == 0 || (any_work ? track.kind != Kind::stream : !track.on_thread())) continue;
    int64_t before_ns = 0;
    for (size_t i = 0; i < count; ++i) {
      const auto end_ns = timeline.bounds.start_ns + static_cast<int64_t>(stretch_ns * static_cast<double>(i + 1));
      const int64_t until_ns = track.lanes->front().busy_until(timeline.tables, end_ns);
      shares[i] =
          std::clamp(static_cast<float>(static_cast<double>(until_ns - before_ns) / stretch_ns), shares[i], 1.0F);
      before_ns = until_ns;
    }
  }
  return shares;
}

}  // namespace kerf::view
