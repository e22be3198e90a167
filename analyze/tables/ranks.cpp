// Collectives, and the ranks that wait in them.
#include "analyze/tables/labels.h"
#include "analyze/tables/shared_columns.h"

namespace kerf {

DataTable collectives_table(const TableSource& source) {
  DataTable table("Collectives", "kind", "kinds");
  const auto row = table.set_rows(timeline_of(source.analysis).collectives.summaries);
  row.add("operation", "Collective", DataUnit::name, &CollectiveSummary::operation);
  row.add("group", "Group", DataUnit::name, &CollectiveSummary::group).unless_empty();
  row.add("group_size", "Ranks", DataUnit::integer, &CollectiveSummary::group_size);
  row.add("bytes", "Size", DataUnit::bytes, &CollectiveSummary::bytes);
  row.add("type", "Type", DataUnit::text, &CollectiveSummary::type).unless_empty();
  row.add("count", "Count", DataUnit::count, &CollectiveSummary::count);
  row.add("time_ns", "Time", DataUnit::ns, &CollectiveSummary::time_ns)
      .help("On the average rank, in the steady steps");
  row.add("wait_ns", "Waiting", DataUnit::ns, &CollectiveSummary::wait_ns)
      .help("For the last rank. It needs every rank of the group");
  row.add("transfer_ns", "Transfer", DataUnit::ns, &CollectiveSummary::transfer_ns);
  row.add("bus_bytes_per_s", "Bus bandwidth", DataUnit::bytes_per_s, &CollectiveSummary::bus_bytes_per_s);
  table.view = {"operation", spare("group"), spare("group_size"), "bytes",          "count",
                "time_ns",   "wait_ns",      "transfer_ns",       "bus_bytes_per_s"};
  return table;
}

DataTable ranks_table(const TableSource& source) {
  const Analysis& analysis = source.analysis;
  static const std::vector<RankTimes> none;
  const Collectives& job = timeline_of(analysis).collectives;
  DataTable table("Ranks in collectives", "rank", "ranks");
  const auto row = table.set_rows(job.matched > 0 ? job.ranks : none);
  add_process(row.part(&RankTimes::process), analysis);
  add_device(row.part(&RankTimes::device), analysis);
  row.add("rank", "Rank", DataUnit::integer,
          [&analysis](const RankTimes& r) { return analysis.summary.recordings[r.process].rank; });
  row.add("collectives", "Collectives", DataUnit::count, &RankTimes::collectives);
  row.add("times_last", "Arrived last", DataUnit::count, &RankTimes::times_last);
  row.add("wait_ns", "Waiting", DataUnit::ns, &RankTimes::wait_ns);
  row.add("transfer_ns", "Transfer", DataUnit::ns, &RankTimes::transfer_ns);
  row.add("late_start_ns", "Started late by", DataUnit::ns, &RankTimes::late_start_ns);
  table.view = {"device", "collectives", "times_last", "wait_ns", "transfer_ns", spare("late_start_ns")};
  return table;
}

}  // namespace kerf
