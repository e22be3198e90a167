#include "capture/session/part.h"

#include "capture/system/linux/threads.h"

namespace kerf::capture {
namespace {

// A program may make streams and threads without end. Forgetting old ones costs at most a name.
constexpr size_t kMaxPlaces = size_t{1} << 16;

template <class Map, class Value>
void remember(Map& map, uint32_t key, const Value& value) {
  if (map.size() >= kMaxPlaces) map.clear();
  map[key] = value;
}

}  // namespace

Part::Part(const Recording& recording, Places& places) : recording_(builder_.recording(recording)), places_(places) {}

DeviceId Part::device(uint32_t ordinal) {
  DeviceId& id = devices_[ordinal];
  if (id.valid()) return id;
  if (!places_.devices.contains(ordinal)) places_.devices[ordinal] = describe_device(places_.cupti, ordinal);
  Device device = places_.devices[ordinal];
  device.recording = recording_;
  return id = builder_.device(device);
}

StreamId Part::stream(uint32_t ordinal, uint32_t context, uint32_t number) {
  StreamId& id = streams_[number];
  if (id.valid() && builder_.report().streams[id].context == context) return id;
  remember(places_.streams, number, Places::StreamPlace{ordinal, context});
  remember(places_.context_devices, context, ordinal);
  const auto named = places_.stream_names.find(number);
  const StringId name = named != places_.stream_names.end() ? builder_.string(named->second) : StringId();
  return id = builder_.stream({recording_, device(ordinal), context, number, name});
}

StreamId Part::stream(uint32_t context, uint32_t number) {
  const auto device = places_.context_devices.find(context);
  return device != places_.context_devices.end() ? stream(device->second, context, number) : StreamId();
}

ThreadId Part::thread(uint32_t number) {
  ThreadId& id = threads_[number];
  if (id.valid()) return id;
  const auto named = places_.thread_names.find(number);
  const std::string name = named != places_.thread_names.end() ? named->second : system::thread_name(number);
  return id = builder_.thread({recording_, number, builder_.string(name)});
}

void Part::name_stream(uint32_t number, const std::string& name) {
  remember(places_.stream_names, number, name);
  streams_.erase(number);
  if (const auto known = places_.streams.find(number); known != places_.streams.end()) {
    stream(known->second.ordinal, known->second.context, number);
  }
}

void Part::name_thread(uint32_t number, const std::string& name) {
  remember(places_.thread_names, number, name);
  threads_.erase(number);
  thread(number);
}

void Part::add_unrecorded(int64_t start_ns, int64_t end_ns) {
  builder_.add(builder_.site(UnrecordedSite{recording_}), start_ns, end_ns - start_ns);
}

void Part::diagnose(Severity severity, std::string code, std::string message, uint64_t count) {
  builder_.add(Diagnostic{severity, std::move(code), std::move(message), count, recording_});
}

bool Part::has_content() const {
  const Report& report = builder_.report();
  return report.event_count() > 0 || !report.profiles.empty() || !report.series.empty() ||
         !report.diagnostics.empty() || !report.devices.empty() || !report.threads.empty();
}

}  // namespace kerf::capture
