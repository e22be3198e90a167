#include "analyze/tables/shared_columns.h"

namespace kerf {

DataTable copies_table(const TableSource& source) {
  DataTable table("Copies", "kind of copy", "kinds of copy");
  const auto row = table.set_rows(source.analysis.summary.copies);
  row.add("kind", "Kind", DataUnit::text, [](const CopySummary& c) { return c.memset ? "memset" : "copy"; });
  const auto copy = row.where([](const CopySummary& c) { return !c.memset; });
  copy.add("direction", "Direction", DataUnit::text, &CopySummary::direction);
  copy.add("source_memory", "From", DataUnit::text, &CopySummary::source);
  copy.add("destination_memory", "To", DataUnit::text, &CopySummary::destination);
  row.add("count", "Count", DataUnit::count, &CopySummary::count);
  row.add("total_ns", "Total", DataUnit::ns, &CopySummary::total_ns);
  row.add("bytes", "Size", DataUnit::bytes, &CopySummary::bytes);
  row.add("bytes_per_s", "Bandwidth", DataUnit::bytes_per_s, &CopySummary::bytes_per_s);
  const auto shown = row.only(DataColumn::people);
  shown.add("description", "Kind", DataUnit::text, [](const CopySummary& c) { return describe(c); });
  shown.add("mean_bytes", "Mean size", DataUnit::bytes, [](const CopySummary& c) {
    return c.bytes ? Figure(static_cast<double>(*c.bytes) / static_cast<double>(c.count)) : std::nullopt;
  });
  table.view = {"description", "count", "total_ns", "bytes", "mean_bytes", "bytes_per_s"};
  return table;
}

DataTable call_times_table(const std::vector<CallSummary>& calls) {
  DataTable table("API calls", "call", "calls");
  const auto call = table.set_rows(calls);
  const auto durations = call.part(&CallSummary::durations);
  call.add("name", "Call", DataUnit::name, &CallSummary::name);
  durations.add("count", "Count", DataUnit::count, &DurationStats::count);
  durations.add("total_ns", "Host time", DataUnit::ns, &DurationStats::total_ns);
  add_statistics(durations);
  table.view = {"name", "count", "total_ns", "mean_ns", "median_ns", "p95_ns", "max_ns"};
  return table;
}

DataTable calls_table(const TableSource& source) { return call_times_table(source.analysis.summary.calls); }

}  // namespace kerf
