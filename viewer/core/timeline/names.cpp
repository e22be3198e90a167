#include "viewer/core/timeline/names.h"

#include "format/model/kernel_name.h"
#include "format/model/site_values.h"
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

struct SiteNames {
  std::string_view kind;  // also the name of its track, for a kind that tracks.cpp does not place itself
  std::string_view event;
};

// Each kind of event needs an overload.
SiteNames names_of(const Report& report, const KernelSite& site) {
  return {"Kernel", short_name(report.strings[site.name])};
}
SiteNames names_of(const Report& /*report*/, const CopySite& site) {
  return {"Copy", pick(site.direction, {"Copy", "Copy host to device", "Copy device to host", "Copy device to device",
                                        "Copy host to host", "Copy between GPUs"})};
}
SiteNames names_of(const Report& /*report*/, const MemsetSite& /*site*/) { return {"Memset", "Memset"}; }
SiteNames names_of(const Report& report, const CallSite& site) { return {"API call", report.strings[site.name]}; }
SiteNames names_of(const Report& report, const RangeSite& site) { return {"Range", report.strings[site.name]}; }
SiteNames names_of(const Report& /*report*/, const SyncSite& site) {
  return {"Synchronization", pick(site.kind, {"Wait", "Wait for an event", "Stream waits for an event",
                                              "Wait for a stream", "Wait for the device"})};
}
SiteNames names_of(const Report& /*report*/, const MemorySite& /*site*/) { return {}; }  // shown as a curve
SiteNames names_of(const Report& /*report*/, const MigrationSite& site) {
  return {"Unified memory", pick(site.kind, {"Migration", "Migration to the device", "Migration to the host",
                                             "Migration between GPUs", "GPU page faults", "CPU page faults"})};
}
SiteNames names_of(const Report& /*report*/, const OverheadSite& site) {
  return {"Overhead", pick(site.kind, {"Overhead", "JIT compilation", "Lazy kernel loading", "Module loading",
                                       "Command buffer full", "Profiler: buffer request", "Profiler: buffer flush",
                                       "Profiler: instrumentation", "Profiler: resource setup"})};
}
SiteNames names_of(const Report& report, const StackSite& site) { return {"Host stack", site_label(report, site)}; }
SiteNames names_of(const Report& /*report*/, const UnrecordedSite& /*site*/) {
  return {"Not recorded", "Between capture windows"};
}

}  // namespace

std::optional<WorkRef> work_of(EventRef event) {
  if (event.kind() > EventKind::memset) return std::nullopt;
  return WorkRef{static_cast<WorkKind>(event.kind()), static_cast<uint32_t>(event.position())};
}

std::string_view site_name(const Report& report, EventKind kind, uint32_t site) {
  std::string_view name;
  with_table(report, kind, [&]<class Site>(const EventTable<Site>& table) {
    name = names_of(report, table.sites[Id<Site>(site)]).event;
  });
  return name;
}

size_t site_count(const Report& report, EventKind kind) {
  size_t count = 0;
  with_table(report, kind, [&](const auto& table) { count = table.sites.size(); });
  return count;
}

std::string_view kind_name(const Report& report, EventKind kind) {
  std::string_view name;
  with_table(report, kind, [&]<class Site>(const EventTable<Site>&) { name = names_of(report, Site()).kind; });
  return kind == EventKind::projected ? "Range on the GPU" : name;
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
