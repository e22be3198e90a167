#include "viewer/core/names.h"

#include "format/model/kernel_name.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "support/text/utf8.h"

namespace kerf::view {
namespace {

static_assert(static_cast<int>(WorkKind::kernel) == static_cast<int>(EventKind::kernel) &&
              static_cast<int>(WorkKind::copy) == static_cast<int>(EventKind::copy) &&
              static_cast<int>(WorkKind::memset) == static_cast<int>(EventKind::memset));

template <class Enum, size_t Count>
std::string_view pick(Enum value, const std::string_view (&names)[Count]) {
  const auto index = static_cast<size_t>(value);
  return names[index < Count ? index : 0];
}

}  // namespace

std::optional<WorkRef> work_of(EventRef event) {
  if (event.kind() > EventKind::memset) return std::nullopt;
  return WorkRef{static_cast<WorkKind>(event.kind()), static_cast<uint32_t>(event.position())};
}

std::string_view site_name(const Report& report, EventKind kind, uint32_t site) {
  switch (kind) {
    case EventKind::kernel:
      return short_name(report.strings[report.kernels.sites[Id<KernelSite>(site)].name]);
    case EventKind::copy:
      return pick(report.copies.sites[Id<CopySite>(site)].direction,
                  {"Copy", "Copy host to device", "Copy device to host", "Copy device to device", "Copy host to host",
                   "Copy between GPUs"});
    case EventKind::memset:
      return "Memset";
    case EventKind::call:
      return report.strings[report.calls.sites[Id<CallSite>(site)].name];
    case EventKind::sync:
      return pick(
          report.syncs.sites[Id<SyncSite>(site)].kind,
          {"Wait", "Wait for an event", "Stream waits for an event", "Wait for a stream", "Wait for the device"});
    case EventKind::migration:
      return pick(report.migrations.sites[Id<MigrationSite>(site)].kind,
                  {"Migration", "Migration to the device", "Migration to the host", "Migration between GPUs",
                   "GPU page faults", "CPU page faults"});
    default:
      return report.strings[report.ranges.sites[Id<RangeSite>(site)].name];
  }
}

size_t site_count(const Report& report, EventKind kind) {
  const size_t counts[kEventKinds] = {report.kernels.sites.size(),    report.copies.sites.size(),
                                      report.memsets.sites.size(),    report.calls.sites.size(),
                                      report.ranges.sites.size(),     report.syncs.sites.size(),
                                      report.migrations.sites.size(), report.ranges.sites.size()};
  return counts[static_cast<size_t>(kind)];
}

std::string_view kind_name(EventKind kind) {
  return pick(
      kind, {"Kernel", "Copy", "Memset", "API call", "Range", "Synchronization", "Unified memory", "Range on the GPU"});
}

std::string device_name(const Report& report, DeviceId id) {
  if (!id.valid()) return "GPU";
  const Device& device = report.devices[id];
  std::string name = formatted("GPU {}", device.ordinal);
  if (device.recording.valid() && report.recordings[device.recording].rank) {
    name += formatted(" of rank {}", *report.recordings[device.recording].rank);
  }
  return device.name.empty() ? name : name + " · " + device.name;
}

std::string process_name(const Recording& recording) {
  std::string name = recording.role == Recording::Role::launcher ? "Launcher" : "Process";
  if (recording.pid) name += formatted(" {}", *recording.pid);
  if (recording.rank) name += formatted(" · rank {}", *recording.rank);
  if (recording.role == Recording::Role::program && !recording.command.empty()) {
    name += formatted(" · {}", file_name_of(recording.command.front()));
  }
  return name;
}

std::string stream_name(const Report& report, StreamId id) {
  const Stream& stream = report.streams[id];
  if (stream.name.empty()) return formatted("Stream {}", stream.number);
  return formatted("{} (stream {})", report.strings[stream.name], stream.number);
}

std::string thread_name(const Report& report, ThreadId id) {
  const Thread& thread = report.threads[id];
  if (thread.name.empty()) return formatted("Thread {}", thread.number);
  return formatted("Thread {} · {}", thread.number, report.strings[thread.name]);
}

std::string format_dim(Dim3 dim) {
  if (!dim.known()) return kAbsentText;
  std::string text = format_count(dim.x);
  if (dim.y > 1 || dim.z > 1) text += " × " + format_count(dim.y);
  if (dim.z > 1) text += " × " + format_count(dim.z);
  return text;
}

}  // namespace kerf::view
