#include "analyze/join/host_spans.h"

#include <set>

namespace kerf {

Unrecorded::Unrecorded(const Report& report)
    : by_recording(report.recordings.size()), by_device(report.devices.size()) {
  if (report.unrecorded.empty()) return;
  std::vector<std::set<DeviceId>> devices(report.recordings.size());
  for (const Stream& stream : report.streams) devices[stream.recording.index].insert(stream.device);
  for (const Event<UnrecordedSite> event : report.unrecorded) {
    const uint32_t recording = report.unrecorded.site(event).recording.index;
    const TimeSpan span = {event.start_ns, event.end_ns()};
    by_recording[recording].add(span);
    for (const DeviceId device : devices[recording]) {
      any_device.add(span);
      if (device.valid()) by_device[device.index].add(span);
    }
  }
}

Overheads::Overheads(const Report& report)
    : report_(report), by_thread_(report.threads.size()), by_recording_(report.recordings.size()) {
  for (const Event<OverheadSite> event : report.overheads) {
    const OverheadSite& site = report.overheads.site(event);
    if (site.kind == OverheadKind::unknown) continue;
    ByKind& spans = site.thread.valid() ? by_thread_[site.thread.index] : by_recording_[site.recording.index];
    spans[site.kind].add({event.start_ns, event.end_ns()});
    if (is_profilers_own(site.kind)) profilers_own_.add({event.start_ns, event.end_ns()});
  }
}

template <class Visit>
void Overheads::for_each_kind(ThreadId thread, const Visit& visit) const {
  for (const auto& [kind, spans] : by_thread_[thread.index]) visit(kind, spans);
  for (const auto& [kind, spans] : by_recording_[report_.threads[thread].recording.index]) visit(kind, spans);
}

SpanSet Overheads::profilers_own(ThreadId thread, TimeSpan span) const {
  SpanSet own;
  for_each_kind(thread, [&](OverheadKind kind, const SpanSet& spans) {
    if (is_profilers_own(kind)) spans.for_each_in(span, [&own](TimeSpan part) { own.add(part); });
  });
  return own;
}

std::optional<std::pair<OverheadKind, int64_t>> Overheads::covering(ThreadId thread, TimeSpan span) const {
  std::optional<std::pair<OverheadKind, int64_t>> least;
  for_each_kind(thread, [&](OverheadKind kind, const SpanSet& spans) {
    const int64_t covered_ns = spans.covered_ns(span);
    if (covers_most(covered_ns, span) && (!least || covered_ns < least->second)) least = {kind, covered_ns};
  });
  return least;
}

}  // namespace kerf
