// What the flat tables of events, in CSV and Arrow, say of a site.
#pragma once

#include "format/model/kernel_name.h"
#include "format/model/report.h"
#include "format/model/site_values.h"
#include "support/text/formatted.h"

namespace kerf::convert {

struct EventFacts {
  std::string_view kind;
  std::string_view name;
  std::string detail;
  Maybe<uint64_t> bytes;

  RecordingId recording;
  Maybe<uint32_t> pid;
  Maybe<uint32_t> rank;
  Maybe<uint32_t> device;  // its ordinal
  Maybe<uint64_t> stream;
  Maybe<uint64_t> thread;
};

inline EventFacts describe(const Report& report, const KernelSite& site) {
  return {"kernel", short_name(report.strings[site.name]), std::string(to_string(site.timing))};
}
inline EventFacts describe(const Report& /*report*/, const CopySite& site) {
  return {"copy", to_string(site.direction), formatted("{} to {}", to_string(site.source), to_string(site.destination)),
          site.bytes};
}
inline EventFacts describe(const Report& /*report*/, const MemsetSite& site) {
  return {"memset", "memset", std::string(to_string(site.memory)), site.bytes};
}
inline EventFacts describe(const Report& report, const CallSite& site) {
  return {"call", report.strings[site.name], site.result ? std::to_string(*site.result) : ""};
}
inline EventFacts describe(const Report& report, const RangeSite& site) {
  const std::string_view kind = site.kind == RangeKind::mark        ? "mark"
                                : site.kind == RangeKind::operation ? "operator"
                                                                    : "range";
  return {kind, report.strings[site.name], std::string(report.strings[site.domain])};
}
inline EventFacts describe(const Report& /*report*/, const MemorySite& site) {
  return {"memory", site.release ? "release" : "allocation", std::string(to_string(site.memory)), site.bytes};
}
inline EventFacts describe(const Report& /*report*/, const MigrationSite& site) {
  const bool fault = site.kind == MigrationKind::cpu_fault || site.kind == MigrationKind::gpu_fault;
  return {"migration", to_string(site.kind), fault ? formatted("{} faults", site.amount) : "",
          fault ? Maybe<uint64_t>() : site.amount};
}
// Any other kind goes by its declaration.
template <class Site>
EventFacts describe(const Report& report, const Site& site) {
  return {Site::kEventName, site_label(report, site)};
}

template <class Site>
EventFacts facts_of(const Report& report, const Site& site) {
  EventFacts facts = describe(report, site);
  facts.recording = report.recording_of(site);
  facts.pid = report.recordings[facts.recording].pid;
  facts.rank = report.recordings[facts.recording].rank;
  DeviceId device;
  if constexpr (requires { site.device; }) device = site.device;
  if constexpr (requires { site.thread; }) {
    if (site.thread.valid()) facts.thread = report.threads[site.thread].number;
  }
  if constexpr (requires { site.stream; }) {
    if (site.stream.valid()) {
      device = report.streams[site.stream].device;
      facts.stream = report.streams[site.stream].number;
    }
  }
  if (device.valid()) facts.device = report.devices[device].ordinal;
  return facts;
}

}  // namespace kerf::convert
