// Where a steady step's time goes, what is set apart from it, and what it would be after a change.
#include "analyze/tables/labels.h"
#include "analyze/tables/shared_columns.h"

namespace kerf {
namespace {

struct Row {
  const Breakdown* of;
  const Breakdown::Row* range;
};

void add_parts(DataTable& table, const ColumnsOf<Row>& row) {
  const auto range = row.part(&Row::range);
  range.add("range_path", "Range", DataUnit::name, &Breakdown::Row::range)
      .unless_empty()
      .shown_as(
          [](const Breakdown::Row& r) { return r.range.empty() ? Cell("(in no range)", Tone::faint) : Cell(r.range); });
  const auto parts = range.part(&Breakdown::Row::parts);
  parts.add("wall_ns", "Wall time", DataUnit::ns, &WallParts::wall_ns).help("Without the ranges inside it");
  row.only(DataColumn::people).add("share", "Share", DataUnit::share, [](const Row& r) {
    return share_of(r.range->parts.wall_ns(), r.of->total.wall_ns());
  });
  parts.add("gpu_ns", "GPU work", DataUnit::ns, &WallParts::gpu_ns)
      .help("Where work overlaps, that on the critical path");
  parts.add("host_ns", "Idle for the host", DataUnit::ns, &WallParts::host_ns)
      .help("The GPU idled until the host had launched more");
  parts.add("latency_ns", "Idle after launch", DataUnit::ns, &WallParts::latency_ns)
      .help("The next work had been launched, and had yet to start");
  table.view = {"range_path", "wall_ns", "share", "gpu_ns", "host_ns", spare("latency_ns")};
}

void add_rows(const Breakdown& breakdown, std::vector<Row>& rows) {
  for (const Breakdown::Row& range : breakdown.rows) rows.push_back({&breakdown, &range});
}

std::optional<double> change_of(const Prediction& one) {
  const std::optional<int64_t> before = one.step_ns ? one.baseline_step_ns : one.baseline_run_ns;
  const std::optional<int64_t> after = one.step_ns ? one.step_ns : one.run_ns;
  return after && before ? share_of(*after - *before, *before) : std::nullopt;
}

}  // namespace

DataTable parts_table(const Breakdown& breakdown) {
  std::vector<Row> rows;
  add_rows(breakdown, rows);
  DataTable table("Step by range", "range", "ranges");
  add_parts(table, table.set_rows(std::move(rows)));
  return table;
}

DataTable breakdown_table(const TableSource& source) {
  const TimelineAnalysis& timeline = timeline_of(source.analysis);
  std::vector<Row> rows;
  for (const Breakdown& breakdown : timeline.breakdowns) add_rows(breakdown, rows);
  DataTable table("Step by range", "range", "ranges");
  const auto row = table.set_rows(std::move(rows));
  row.add("step", "Step", DataUnit::name, [&timeline](const Row& r) { return timeline.steps[r.of->kind].name; });
  add_parts(table, row);
  if (timeline.breakdowns.size() > 1) table.view.insert(table.view.begin(), "step");
  return table;
}

DataTable predictions_table(const std::vector<Prediction>& predictions) {
  DataTable table("What if", "prediction", "predictions");
  const auto row = table.set_rows(predictions);
  row.add("scenario", "Scenario", DataUnit::name, &Prediction::scenario);
  row.add("step", "Step", DataUnit::name, &Prediction::step).unless_empty();
  row.add("step_ns", "Predicted step", DataUnit::ns, &Prediction::step_ns).help("The median");
  row.add("baseline_step_ns", "Step now", DataUnit::ns, &Prediction::baseline_step_ns)
      .help("The median, without the profiler's cost as far as that is known");
  row.add("saving_per_step_ns", "Saving per step", DataUnit::ns, &Prediction::saving_per_step_ns)
      .help("Of the mean, with the time between steps");
  row.add("run_ns", "Predicted run", DataUnit::ns, &Prediction::run_ns);
  row.add("baseline_run_ns", "Run now", DataUnit::ns, &Prediction::baseline_run_ns);
  row.add("remark", "Remark", DataUnit::name, &Prediction::remark).unless_empty();
  row.only(DataColumn::people)
      .add("change", "Change", DataUnit::fraction, change_of)
      .shown_as([](const Prediction& p) -> Cell {
        const std::optional<double> change = change_of(p);
        return change ? (*change > 0 ? "+" : "") + format_percent(*change) : kAbsentText;
      });
  const auto any = [&predictions](const auto& test) { return std::ranges::any_of(predictions, test); };
  table.view = any([](const Prediction& p) { return !p.step.empty(); })
                   ? TableView{"scenario", "baseline_step_ns", "step_ns", "change", spare("saving_per_step_ns")}
                   : TableView{"scenario", "baseline_run_ns", "run_ns", "change"};
  if (any([&](const Prediction& p) { return p.step != predictions.front().step; }))
    table.view.insert(table.view.begin() + 1, "step");
  if (any([](const Prediction& p) { return !p.remark.empty(); })) table.view.emplace_back("remark");
  return table;
}

DataTable what_if_table(const TableSource& source) { return predictions_table(source.analysis.what_if); }

DataTable set_up_table(const Analysis& analysis) {
  DataTable table;
  const auto set_up = table.set_row(analysis.set_up ? &*analysis.set_up : nullptr);
  set_up.add("duration_ns", "Time", DataUnit::ns, &SetUp::duration_ns);
  set_up.add("warm_up_steps", "Warm-up steps", DataUnit::count, &SetUp::warm_up_steps);
  set_up.add("kernel_launches", "Kernels", DataUnit::count, &SetUp::kernel_launches);
  set_up.add("kernel_time_ns", "Kernel time", DataUnit::ns, &SetUp::kernel_ns);
  return table;
}

}  // namespace kerf
