#include "format/convert/csv/export.h"

#include <type_traits>

#include "format/convert/export/event_facts.h"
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

// The cells before an event's own, and those after them.
template <class Site>
std::pair<std::string_view, std::string> site_cells(const Report& report, const Site& site) {
  std::string launch = ",,,,,,,,";
  if constexpr (std::is_same_v<Site, KernelSite>) {
    launch = formatted("{},{},{},{},{}", cells(site.grid), cells(site.block), cell(site.registers),
                       cell(site.static_shared_bytes), cell(site.dynamic_shared_bytes));
  }
  const EventFacts facts = facts_of(report, site);
  return {facts.kind, formatted("{},{},{},{},{},{},{},{},{},{}\n", csv_text(facts.name), csv_text(facts.detail),
                                facts.recording.index, cell(facts.pid), cell(facts.rank), cell(facts.device),
                                cell(facts.stream), cell(facts.thread), cell(facts.bytes), launch)};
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
