#include "format/model/builder.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <tuple>

#include "format/model/translation.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

size_t hash_text(std::string_view text) { return std::hash<std::string_view>()(text); }

template <class T>
void fill(Maybe<T>& known, Maybe<T> offered) {
  if (!known) known = offered;
}

void fill(std::string& known, const std::string& offered) {
  if (known.empty()) known = offered;
}

uint64_t random_uid() {
  std::random_device source;
  return (uint64_t{source()} << 32 | source()) | 1;
}

// What it takes to move a recording's times onto the report's clock.
struct ClockShift {
  int64_t ns = 0;
  bool foreign = false;
};

}  // namespace

struct ReportBuilder::Indexes {
  HashIndex strings;
  HashIndex metrics;
  HashIndex source_files;
  HashIndex frames;
  std::vector<uint16_t> frame_depths;
  std::map<uint64_t, RecordingId> recordings;
  std::map<std::string, DeviceId> devices_by_uuid;
  std::map<std::pair<RecordingId, uint32_t>, DeviceId> devices_by_ordinal;
  std::map<std::tuple<RecordingId, DeviceId, uint32_t, uint64_t>, StreamId> streams;
  std::map<std::pair<RecordingId, uint64_t>, ThreadId> threads;
  std::map<std::tuple<RecordingId, DeviceId, MetricId>, size_t> series;
  std::map<std::tuple<RecordingId, std::string, std::string>, size_t> diagnostics;
  // Times are on its clock: the first recording that is tied to the wall clock, and until then the very first.
  RecordingId anchor = RecordingId(0);
  std::map<std::string, int64_t> clock_shifts_ns;
  std::map<uint64_t, int64_t> recording_shifts_ns;

  // One shift for each named clock, so that recordings from one host keep their exact order.
  ClockShift shift_onto(const Clock& target, const Clock& clock) {
    if (!clock.name.empty() && clock.name == target.name) return {};
    if (!clock.unix_offset_ns || !target.unix_offset_ns) return {0, true};
    const int64_t shift_ns = *clock.unix_offset_ns - *target.unix_offset_ns;
    if (clock.name.empty()) return {shift_ns, true};
    return {clock_shifts_ns.try_emplace(clock.name, shift_ns).first->second, true};
  }
};

ReportBuilder::ReportBuilder() : indexes_(std::make_unique<Indexes>()) {}

ReportBuilder::ReportBuilder(Drain drain, size_t batch_events)
    : indexes_(std::make_unique<Indexes>()), drain_(std::move(drain)), batch_events_(batch_events) {}

ReportBuilder::ReportBuilder(ReportBuilder&&) noexcept = default;
ReportBuilder& ReportBuilder::operator=(ReportBuilder&&) noexcept = default;
ReportBuilder::~ReportBuilder() = default;

StringId ReportBuilder::string(std::string_view text) {
  if (text.empty()) return {};
  text = text.substr(0, kMaxStringBytes);
  auto& texts = report_.strings.texts;
  const uint32_t index =
      indexes_->strings.find_or_add(hash_text(text), texts.size(), [&](uint32_t i) { return texts[i] == text; });
  if (index == texts.size()) texts.push_back(std::string(text));
  return {index};
}

RecordingId ReportBuilder::recording(Recording recording) {
  if (recording.uid == 0) recording.uid = random_uid();
  const auto [entry, added] = indexes_->recordings.try_emplace(recording.uid, report_.recordings.size());
  if (added) return report_.recordings.add(std::move(recording));
  report_.recordings[entry->second] = std::move(recording);
  return entry->second;
}

DeviceId ReportBuilder::device(const Device& device) {
  const DeviceId next(report_.devices.size());
  const std::pair place(device.recording, device.ordinal);
  DeviceId id = next;
  if (const auto known = indexes_->devices_by_uuid.find(device.uuid); known != indexes_->devices_by_uuid.end()) {
    id = known->second;
  } else if (const auto seen = indexes_->devices_by_ordinal.find(place); seen != indexes_->devices_by_ordinal.end()) {
    if (device.uuid.empty() || report_.devices[seen->second].uuid.empty()) id = seen->second;
  }
  indexes_->devices_by_ordinal.try_emplace(place, id);
  if (!device.uuid.empty()) indexes_->devices_by_uuid.try_emplace(device.uuid, id);
  if (id == next) return report_.devices.add(device);

  Device& known = report_.devices[id];
  for (const auto text : {&Device::uuid, &Device::name, &Device::chip}) fill(known.*text, device.*text);
  for (const auto number :
       {&Device::compute_major, &Device::compute_minor, &Device::sm_count, &Device::max_threads_per_sm,
        &Device::max_blocks_per_sm, &Device::registers_per_sm, &Device::shared_bytes_per_sm,
        &Device::max_shared_bytes_per_block, &Device::l2_bytes, &Device::sm_clock_khz, &Device::memory_clock_khz}) {
    fill(known.*number, device.*number);
  }
  fill(known.memory_bytes, device.memory_bytes);
  fill(known.memory_bytes_per_s, device.memory_bytes_per_s);
  return id;
}

StreamId ReportBuilder::stream(const Stream& stream) {
  const auto [entry, added] = indexes_->streams.try_emplace(
      {stream.recording, stream.device, stream.context, stream.number}, report_.streams.size());
  if (added) return report_.streams.add(stream);
  if (!stream.name.empty()) report_.streams[entry->second].name = stream.name;
  return entry->second;
}

ThreadId ReportBuilder::thread(const Thread& thread) {
  const auto [entry, added] = indexes_->threads.try_emplace({thread.recording, thread.number}, report_.threads.size());
  if (added) return report_.threads.add(thread);
  if (!thread.name.empty()) report_.threads[entry->second].name = thread.name;
  return entry->second;
}

MetricId ReportBuilder::metric(const Metric& metric) {
  auto& metrics = report_.metrics;
  const MetricId id(indexes_->metrics.find_or_add(
      hash_text(metric.name), metrics.size(), [&](uint32_t i) { return metrics[MetricId(i)].name == metric.name; }));
  if (id.index == metrics.size()) return metrics.add(metric);
  fill(metrics[id].unit, metric.unit);
  fill(metrics[id].description, metric.description);
  return id;
}

Id<SourceFile> ReportBuilder::source_file(SourceFile file) {
  if (file.text.size() > kMaxSourceBytes) file.text.clear();
  auto& files = report_.source_files;
  const Id<SourceFile> id(
      indexes_->source_files.find_or_add(hash_text(file.path) ^ hash_text(file.text), files.size(),
                                         [&](uint32_t i) { return files[Id<SourceFile>(i)] == file; }));
  return id.index == files.size() ? files.add(std::move(file)) : id;
}

FrameId ReportBuilder::frame(const Frame& frame) {
  static_assert(std::has_unique_object_representations_v<Frame>);
  const size_t depth = frame.caller.valid() ? indexes_->frame_depths[frame.caller.index] + 1U : 1U;
  if (depth > kMaxStackDepth) {
    add(Diagnostic{Severity::note, "stacks-too-deep",
                   "frames deeper than 512, the limit, count as the one that calls them"});
    return frame.caller;
  }
  Table<Frame>& frames = report_.frames;
  const FrameId id(indexes_->frames.find_or_add(hash_text({reinterpret_cast<const char*>(&frame), sizeof frame}),
                                                frames.size(),
                                                [&](uint32_t i) { return frames[FrameId(i)] == frame; }));
  if (id.index < frames.size()) return id;
  indexes_->frame_depths.push_back(static_cast<uint16_t>(depth));
  return frames.add(frame);
}

void ReportBuilder::add(KernelProfile profile) {
  const auto unusable = [](const MetricValue& value) { return !std::isfinite(value.value); };
  for (const MetricValue& value : profile.values) {
    if (unusable(value)) profile.missing.push_back({value.metric, string("the value was not a number")});
  }
  std::erase_if(profile.values, unusable);
  report_.profiles.push_back(std::move(profile));
}

void ReportBuilder::add(Series series) {
  std::erase_if(series.samples, [](const Sample& sample) { return !std::isfinite(sample.value); });
  for (const Sample& sample : series.samples) {
    if (sample.time_ns < -kMaxTimeNs || sample.time_ns > kMaxTimeNs) refuse_time(sample.time_ns, 0);
  }
  if (series.samples.empty()) return;
  const auto [entry, added] =
      indexes_->series.try_emplace({series.recording, series.device, series.metric}, report_.series.size());
  if (added) {
    report_.series.push_back(std::move(series));
  } else {
    auto& samples = report_.series[entry->second].samples;
    samples.insert(samples.end(), series.samples.begin(), series.samples.end());
  }
}

void ReportBuilder::add(Diagnostic diagnostic) {
  const auto [entry, added] = indexes_->diagnostics.try_emplace(
      {diagnostic.recording, diagnostic.code, diagnostic.message}, report_.diagnostics.size());
  if (added) {
    report_.diagnostics.push_back(std::move(diagnostic));
  } else {
    report_.diagnostics[entry->second].count += diagnostic.count;
  }
}

bool ReportBuilder::has_recording(uint64_t uid) const { return indexes_->recordings.contains(uid); }

void ReportBuilder::merge(const Report& other, bool replace_recordings) {
  const auto adopt = [](const Clock& target, Clock& clock) {
    clock.name = target.name;
    clock.unix_offset_ns = target.unix_offset_ns;
  };
  Translation translation(other, *this);
  for (const Recording& original : other.recordings) {
    const auto [shift, added] = indexes_->recording_shifts_ns.try_emplace(original.uid, 0);
    if (!replace_recordings && has_recording(original.uid)) {
      translation.map_recording(other.recordings.id_of(original), indexes_->recordings[original.uid], shift->second);
      continue;
    }
    Recording moved = original;
    std::optional<Diagnostic> doubt;
    if (!report_.recordings.empty() && report_.recordings[indexes_->anchor].uid != original.uid) {
      const Clock& target = report_.recordings[indexes_->anchor].clock;
      if (added) {
        const ClockShift needed = indexes_->shift_onto(target, original.clock);
        shift->second = needed.ns;
        if (needed.foreign && original.coverage.timeline) doubt = clock_diagnostic(target, original);
      }
      if (added && !target.unix_offset_ns && original.clock.unix_offset_ns) {
        indexes_->anchor = RecordingId(report_.recordings.size());
        for (Recording& earlier : report_.recordings) adopt(original.clock, earlier.clock);
      } else {
        adopt(target, moved.clock);
      }
    }
    if (moved.start_ns) moved.start_ns = shifted(*moved.start_ns, shift->second);
    if (moved.end_ns) moved.end_ns = shifted(*moved.end_ns, shift->second);
    translation.map_recording(other.recordings.id_of(original), recording(std::move(moved)), shift->second);
    if (doubt) add(std::move(*doubt));
  }
  translation.copy_everything();
}

void ReportBuilder::refuse_time(int64_t start_ns, int64_t duration_ns) {
  throw Error(formatted("an event at {} ns that lasts {} ns is beyond what a clock could give", start_ns, duration_ns));
}

void ReportBuilder::drain() {
  drain_(report_);
  for_each_event_table(report_, [](EventRows& rows) { rows.clear_events(); });
  report_.profiles.clear();
  report_.series.clear();
  indexes_->series.clear();
  batched_ = 0;
}

Report ReportBuilder::take_part() {
  if (drain_) drain();
  for_each_event_table(report_, [](EventRows& rows) { rows.sort(); });
  for (Series& series : report_.series) std::ranges::stable_sort(series.samples, {}, &Sample::time_ns);
  return std::move(report_);
}

Report ReportBuilder::finish() {
  for (const Recording& recording : report_.recordings) {
    const RecordingId id = report_.recordings.id_of(recording);
    const auto explained = indexes_->diagnostics.lower_bound({id, std::string(kTruncatedCode), ""});
    if (recording.ended || (explained != indexes_->diagnostics.end() && std::get<0>(explained->first) == id &&
                            std::get<1>(explained->first) == kTruncatedCode)) {
      continue;
    }
    std::string who = recording.role == Recording::Role::launcher ? "the capture" : "a recording";
    if (recording.role == Recording::Role::program && recording.pid) who = formatted("process {}", *recording.pid);
    add(Diagnostic{Severity::loss, std::string(kTruncatedCode),
                   who + " has no end: it was killed or is still running, or the file was cut short. "
                         "What came last is missing",
                   0, id});
  }
  return take_part();
}

}  // namespace kerf
