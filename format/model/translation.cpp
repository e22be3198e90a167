#include "format/model/translation.h"

#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

template <class T, class Make>
Id<T> remembered(std::unordered_map<uint32_t, Id<T>>& known, Id<T> id, const Make& make) {
  if (!id.valid()) return id;
  const auto found = known.find(id.index);
  return found != known.end() ? found->second : known.emplace(id.index, make()).first->second;
}

}  // namespace

int64_t shifted(int64_t time_ns, int64_t shift_ns) {
  const bool fits = shift_ns >= 0 ? time_ns <= kMaxTimeNs - shift_ns : time_ns >= -kMaxTimeNs - shift_ns;
  if (!fits) throw Error("the recordings' clocks are too far apart to share a timeline: open them one at a time");
  return time_ns + shift_ns;
}

Diagnostic clock_diagnostic(const Clock& target, const Recording& recording) {
  const Clock& clock = recording.clock;
  const std::string times = recording.host.empty() ? "times from another recording" : "times from " + recording.host;
  if (!clock.unix_offset_ns || !target.unix_offset_ns) {
    const char* fault = clock.unix_offset_ns ? " were merged with a recording that has" : " have";
    return {Severity::warning, "clocks-unrelated",
            times + fault + " no tie to the wall clock: durations hold, but not their order across recordings"};
  }
  const std::string error = clock.error_ns && target.error_ns
                                ? "up to " + format_duration(static_cast<double>(*clock.error_ns + *target.error_ns))
                                : "as much as the hosts' clocks differed, which was not recorded";
  return {Severity::note, "clocks-merged",
          formatted("{} were aligned by wall clock, and may be off by {}", times, error)};
}

void Translation::map_recording(RecordingId from, RecordingId to, int64_t shift_ns) {
  recordings_[from.index] = {to, shift_ns};
  last_recording_ = to;
}

RecordingId Translation::operator()(RecordingId id) { return id.valid() ? recordings_.at(id.index).id : id; }

DeviceId Translation::operator()(DeviceId id) {
  return remembered(devices_, id, [&] {
    Device device = from_.devices[id];
    device.recording = recordings_.contains(device.recording.index) ? (*this)(device.recording) : last_recording_;
    return to_.device(device);
  });
}

StreamId Translation::operator()(StreamId id) {
  return remembered(streams_, id, [&] {
    const Stream& stream = from_.streams[id];
    return to_.stream(
        {(*this)(stream.recording), (*this)(stream.device), stream.context, stream.number, (*this)(stream.name)});
  });
}

ThreadId Translation::operator()(ThreadId id) {
  return remembered(threads_, id, [&] {
    const Thread& thread = from_.threads[id];
    return to_.thread({(*this)(thread.recording), thread.number, (*this)(thread.name)});
  });
}

MetricId Translation::operator()(MetricId id) {
  return remembered(metrics_, id, [&] { return to_.metric(from_.metrics[id]); });
}

Id<SourceFile> Translation::operator()(Id<SourceFile> id) {
  return remembered(source_files_, id, [&] { return to_.source_file(from_.source_files[id]); });
}

// Without recursion, since a chunk that was just read may hold a chain of any length.
FrameId Translation::operator()(FrameId id) {
  std::vector<FrameId> chain;
  for (; id.valid() && !frames_.contains(id.index); id = from_.frames[id].caller) chain.push_back(id);
  FrameId copied = id.valid() ? frames_.at(id.index) : id;
  for (; !chain.empty(); chain.pop_back()) {
    const Frame& frame = from_.frames[chain.back()];
    copied =
        to_.frame({copied, frame.kind, (*this)(frame.function), (*this)(frame.file), frame.line, (*this)(frame.text)});
    frames_[chain.back().index] = copied;
  }
  return copied;
}

template <class Site>
void Translation::copy_events(const EventTable<Site>& table) {
  struct Mapped {
    Id<Site> site;
    int64_t shift_ns;
  };
  std::vector<Mapped> sites;
  sites.reserve(table.sites.size());
  for (const Site& site : table.sites) {
    sites.push_back({(*this)(table.sites.id_of(site)), recordings_.at(from_.recording_of(site).index).shift_ns});
  }
  for (const Event<Site> event : table) {
    const Mapped& mapped = sites[event.site.index];
    const int64_t start_ns = mapped.shift_ns == 0 ? event.start_ns : shifted(event.start_ns, mapped.shift_ns);
    to_.add(mapped.site, start_ns, event.duration_ns, event.correlation);
  }
}

void Translation::copy(const KernelProfile& profile) {
  KernelProfile copied = profile;
  const auto translate = [this](auto& field) { field = (*this)(field); };
  translate(copied.site);
  translate(copied.source_note);
  for (MetricValue& value : copied.values) translate(value.metric);
  for (MissingValue& missing : copied.missing) {
    translate(missing.metric);
    translate(missing.reason);
  }
  for (MetricId& metric : copied.instruction_metrics) translate(metric);
  for (Instruction& instruction : copied.instructions) {
    translate(instruction.function);
    translate(instruction.sass);
    translate(instruction.source.file);
    for (InstructionCount& count : instruction.counts) translate(count.metric);
  }
  to_.add(std::move(copied));
}

void Translation::copy(const Series& series) {
  const Target& target = recordings_.at(series.recording.index);
  Series copied{target.id, (*this)(series.device), (*this)(series.metric), series.samples};
  for (Sample& sample : copied.samples) sample.time_ns = shifted(sample.time_ns, target.shift_ns);
  to_.add(std::move(copied));
}

void Translation::copy_everything() {
  for (const Device& device : from_.devices) (*this)(from_.devices.id_of(device));
  for (const Stream& stream : from_.streams) (*this)(from_.streams.id_of(stream));
  for (const Thread& thread : from_.threads) (*this)(from_.threads.id_of(thread));
  for_each_event_table(from_, [this](const auto& table) { copy_events(table); });
  for (const KernelProfile& profile : from_.profiles) copy(profile);
  for (const Series& series : from_.series) copy(series);
  for (Diagnostic diagnostic : from_.diagnostics) {
    diagnostic.recording = (*this)(diagnostic.recording);
    to_.add(std::move(diagnostic));
  }
}

}  // namespace kerf
