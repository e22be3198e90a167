#include "format/convert/csv/export.h"

#include <type_traits>

#include "format/model/kernel_name.h"
#include "format/model/site_values.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

constexpr std::string_view kHeader =
    "kind,start_ns,duration_ns,correlation,name,detail,recording,pid,rank,device,stream,thread,bytes,"
    "grid_x,grid_y,grid_z,block_x,block_y,block_z,registers,static_shared_bytes,dynamic_shared_bytes\n";

template <class T>
std::string cell(Maybe<T> number) {
  return number ? std::to_string(*number) : "";
}

std::string cells(Dim3 size) { return size.known() ? formatted("{},{},{}", size.x, size.y, size.z) : ",,"; }

struct Description {
  std::string_view kind;
  std::string_view name;
  std::string detail;
  Maybe<uint64_t> bytes;
};

Description describe(const Report& report, const KernelSite& site) {
  return {"kernel", short_name(report.strings[site.name]), std::string(to_string(site.timing))};
}
Description describe(const Report& /*report*/, const CopySite& site) {
  return {"copy", to_string(site.direction), formatted("{} to {}", to_string(site.source), to_string(site.destination)),
          site.bytes};
}
Description describe(const Report& /*report*/, const MemsetSite& site) {
  return {"memset", "memset", std::string(to_string(site.memory)), site.bytes};
}
Description describe(const Report& report, const CallSite& site) {
  return {"call", report.strings[site.name], cell(site.result)};
}
Description describe(const Report& report, const RangeSite& site) {
  const std::string_view kind = site.kind == RangeKind::mark        ? "mark"
                                : site.kind == RangeKind::operation ? "operator"
                                                                    : "range";
  return {kind, report.strings[site.name], std::string(report.strings[site.domain])};
}
Description describe(const Report& /*report*/, const MemorySite& site) {
  return {"memory", site.release ? "release" : "allocation", std::string(to_string(site.memory)), site.bytes};
}
Description describe(const Report& /*report*/, const MigrationSite& site) {
  const bool fault = site.kind == MigrationKind::cpu_fault || site.kind == MigrationKind::gpu_fault;
  return {"migration", to_string(site.kind), fault ? formatted("{} faults", site.amount) : "",
          fault ? Maybe<uint64_t>() : site.amount};
}
// Any other kind goes by its declaration.
template <class Site>
Description describe(const Report& report, const Site& site) {
  return {Site::kEventName, site_label(report, site)};
}

// The cells before an event's own, and those after them.
template <class Site>
std::pair<std::string_view, std::string> site_cells(const Report& report, const Site& site) {
  DeviceId device;
  Maybe<uint64_t> stream;
  Maybe<uint64_t> thread;
  std::string launch = ",,,,,,,,";
  if constexpr (requires { site.device; }) device = site.device;
  if constexpr (requires { site.thread; }) {
    if (site.thread.valid()) thread = report.threads[site.thread].number;
  }
  if constexpr (requires { site.stream; }) {
    if (site.stream.valid()) {
      device = report.streams[site.stream].device;
      stream = report.streams[site.stream].number;
    }
  }
  if constexpr (std::is_same_v<Site, KernelSite>) {
    launch = formatted("{},{},{},{},{}", cells(site.grid), cells(site.block), cell(site.registers),
                       cell(site.static_shared_bytes), cell(site.dynamic_shared_bytes));
  }
  const Description about = describe(report, site);
  const RecordingId id = report.recording_of(site);
  const Recording& recording = report.recordings[id];
  return {about.kind, formatted("{},{},{},{},{},{},{},{},{},{}\n", csv_text(about.name), csv_text(about.detail),
                                id.index, cell(recording.pid), cell(recording.rank),
                                device.valid() ? std::to_string(report.devices[device].ordinal) : "", cell(stream),
                                cell(thread), cell(about.bytes), launch)};
}

std::vector<std::string> write_csv(const Report& report, const KernelOrigins& /*origins*/, OutputFile& file) {
  const int64_t first_ns = origin_ns(report);
  PerEventTable<std::vector<std::pair<std::string_view, std::string>>> known;
  std::string out(kHeader);
  for_each_in_time_order(report, [&](const auto& table, const auto& event) {
    const auto& site = table.site(event);
    auto& of_table = known[table];
    of_table.resize(table.sites.size());
    auto& fixed = of_table[event.site.index];
    if (fixed.first.empty()) fixed = site_cells(report, site);
    const EventTimes times = event_times(report, site, event, first_ns);
    const auto time = [](std::optional<int64_t> ns) { return ns ? std::to_string(*ns) : ""; };
    out += formatted("{},{},{},{},{}", fixed.first, time(times.start_ns), time(times.duration_ns),
                     time(times.correlation), fixed.second);
    write_if_full(out, file);
  });
  file.write(out);

  std::vector<std::string> left_out;
  if (!report.profiles.empty()) left_out.emplace_back("kernels' counters");
  if (!report.series.empty()) left_out.emplace_back("sampled clocks and utilization");
  return left_out;
}

}  // namespace

const Exporter kCsvExporter = {"csv", write_csv};

}  // namespace kerf::convert
