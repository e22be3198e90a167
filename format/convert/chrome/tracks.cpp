#include "format/convert/chrome/tracks.h"

#include "support/text/escape.h"
#include "support/text/formatted.h"

namespace kerf::convert {

std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

uint32_t Tracks::process(RecordingId recording, DeviceId device) {
  const auto [entry, added] = processes_.try_emplace({recording, device}, last_id_ + 1);
  if (!added) return entry->second;
  ++last_id_;
  const Recording& about = report_.recordings[recording];
  std::string title = about.rank ? formatted("rank {}: ", *about.rank) : "";
  if (device.valid()) {
    const Device& gpu = report_.devices[device];
    title += formatted("GPU {}{}{}", gpu.ordinal, gpu.name.empty() ? "" : " ", gpu.name);
  } else {
    title += about.command.empty() ? "CPU" : about.command[0];
  }
  if (about.pid) title += formatted(" (pid {})", *about.pid);
  out_ += formatted(R"(,{}{{"ph":"M","name":"process_name","pid":{},"tid":0,"args":{{"name":{}}}}})", '\n', last_id_,
                    json_string(title));
  out_ += formatted(R"(,{}{{"ph":"M","name":"process_sort_index","pid":{},"tid":0,"args":{{"sort_index":{}}}}})", '\n',
                    last_id_, 2 * uint64_t{recording.index} + device.valid());
  return last_id_;
}

uint32_t Tracks::add_lane(const Track& track, const std::string& title) {
  out_ += formatted(R"(,{}{{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}{}}}}})", '\n', track.pid,
                    ++last_id_, json_string(title), track.args);
  return last_id_;
}

void Tracks::start(Track& track, uint32_t pid, std::string title, std::string args) {
  track = {pid, 0, std::move(title), std::move(args)};
  track.tid = add_lane(track, track.title);
}

Lane Tracks::place(Track& track, TimeSpan span, bool may_use_first, bool nests) {
  std::vector<int64_t>& open = track.open_ends_ns;
  while (!open.empty() && open.back() <= span.start_ns) open.pop_back();
  if (may_use_first && (open.empty() || (nests && span.end_ns <= open.back()))) {
    open.push_back(span.end_ns);
    return {track.pid, track.tid};
  }
  auto& lanes = track.extra_lanes;
  const bool reused = !lanes.empty() && lanes.top().first <= span.start_ns;
  const uint32_t tid =
      reused ? lanes.top().second : add_lane(track, formatted("{}, lane {}", track.title, lanes.size() + 2));
  if (reused) lanes.pop();
  lanes.emplace(span.end_ns, tid);
  return {track.pid, tid};
}

Lane Tracks::on_thread(ThreadId thread, TimeSpan span, bool nests) {
  Track& track = threads_[thread];
  if (track.tid == 0) {
    const Thread& about = report_.threads[thread];
    const std::string_view name = report_.strings[about.name];
    start(track, process(about.recording), formatted("thread {}{}{}", about.number, name.empty() ? "" : " ", name),
          formatted(R"(,"recording":{},"thread":{},"thread name":{})", about.recording.index, about.number,
                    json_string(name)));
  }
  return place(track, span, nests, nests);
}

Lane Tracks::on_stream(StreamId stream, TimeSpan span) {
  Track& track = streams_[stream];
  if (track.tid == 0) {
    const Stream& about = report_.streams[stream];
    const std::string_view name = report_.strings[about.name];
    start(track, process(about.recording, about.device),
          formatted("stream {}{}{}", about.number, name.empty() ? "" : " ", name));
  }
  return place(track, span, true, false);
}

Lane Tracks::on_recording(RecordingId recording, std::string_view title, TimeSpan span) {
  Track& track = others_[{recording, title}];
  if (track.tid == 0) start(track, process(recording), std::string(title));
  return place(track, span, true, false);
}

}  // namespace kerf::convert
