// GPU work by the range, operator and step that launched it.
#include "analyze/tables/labels.h"
#include "analyze/tables/shared_columns.h"

namespace kerf {
namespace {

std::string_view remark_on(const Step& step) {
  if (step.disturbed) return "slowed by collecting counters";
  if (step.described) return "slowed by describing operators";
  if (step.warm_up) return "warm-up";
  return step.outlier ? "much slower than the rest" : "";
}

void add_step(DataTable& table, const ColumnsOf<Step>& step, const Analysis& analysis) {
  add_span(step.part(&Step::window), analysis);
  step.part(&Step::host).add("host_ns", "Host time", DataUnit::ns, &TimeSpan::duration_ns);
  add_work(step.part(&Step::work), 0);
  step.add("warm_up", "Warm-up", DataUnit::text, &Step::warm_up);
  step.add("outlier", "Slow", DataUnit::text, &Step::outlier);
  step.add("disturbed", "With counters", DataUnit::text, &Step::disturbed);
  add_added_time(step.part(&Step::work));
  step.only(DataColumn::people).add("remark", "Remark", DataUnit::text, remark_on).shown_as([](const Step& s) {
    return Cell(std::string(remark_on(s)), Tone::warning);
  });
  table.view = {"step", {"start_ns", "Start"}, {"duration_ns", "Time"}, "gpu_time_ns", "kernel_launches", "remark"};
}

// The mean over the steps after the warm-up.
template <class Member>
auto per_steady_step(Member member) {
  return [member](const Steps& process) {
    const auto steady = std::span(process.steps).subspan(process.warm_up_count);
    double total = 0;
    for (const Step& step : steady) total += static_cast<double>(std::invoke(member, step.work));
    return total / static_cast<double>(steady.size());
  };
}

}  // namespace

DataTable ranges_table(const TableSource& source) {
  const RangeTable& ranges = timeline_of(source.analysis).ranges;
  DataTable table("NVTX ranges", "range", "ranges");
  const auto range = table.set_rows(ranges.rows);
  range.add("name", "Range", DataUnit::name, &RangeSummary::name).shown_as([](const RangeSummary& r) {
    Cell name = r.unclosed > 0 ? r.name + " (some incomplete)" : r.name;
    name.indent = r.depth;
    return name;
  });
  range.add("path", "Path", DataUnit::name,
            [&ranges](const RangeSummary& r) { return ranges.path(ranges.rows.id_of(r)); });
  range.add("depth", "Depth", DataUnit::integer, &RangeSummary::depth);
  range.add("instances", "Count", DataUnit::count, &RangeSummary::instances)
      .shown_as(
          [](const RangeSummary& r) -> Cell { return r.instances > 0 ? format_count(r.instances) : kAbsentText; });
  range.add("unclosed", "Incomplete", DataUnit::count, &RangeSummary::unclosed);
  range.where([](const RangeSummary& r) { return r.instances > 0; })
      .add("host_ns", "Host time", DataUnit::ns, &RangeSummary::host_ns)
      .help("The time that it was open");
  const auto with_work = range.known_if(ranges.has_work);
  add_work(with_work.part(&RangeSummary::total), ranges.all_work().added_gpu_ns());
  with_work.part(&RangeSummary::self).add("self_gpu_time_ns", "Own GPU time", DataUnit::ns, &WorkTotals::gpu_ns);
  range.add("domain", "Domain", DataUnit::name, &RangeSummary::domain).unless_empty();
  add_added_time(with_work.part(&RangeSummary::total));
  table.view = {"name", "instances", "host_ns", "gpu_time_ns", "share", "kernel_launches", "copies"};
  return table;
}

DataTable outside_ranges_table(const RangeTable& ranges) {
  DataTable table;
  const auto work = table.set_row(&ranges.outside).known_if(ranges.has_work);
  add_work(work, ranges.all_work().added_gpu_ns());
  add_added_time(work);
  table.view = {"gpu_time_ns", "share", "kernel_launches", "copies"};
  return table;
}

DataTable operators_table(const TableSource& source) {
  const RangeTable& ranges = timeline_of(source.analysis).ranges;
  DataTable table("Operators", "operator", "operators");
  const auto row = table.set_rows(ranges.operators);
  row.add("name", "Operator", DataUnit::name, &OperatorSummary::name);
  row.add("instances", "Calls", DataUnit::count, &OperatorSummary::instances);
  add_work(row.part(&OperatorSummary::self), ranges.all_work().added_gpu_ns());
  add_added_time(row.part(&OperatorSummary::self));
  table.view = {"name", "instances", {"gpu_time_ns", "Own GPU time"}, "share", "kernel_launches", "copies"};
  return table;
}

DataTable process_steps_table(const Analysis& analysis, const Steps& process) {
  DataTable table;
  const auto step = table.set_rows(process.steps);
  step.only(DataColumn::flat).add("step", "Step", DataUnit::count, [&process](const Step& s) {
    return &s - process.steps.data() + 1;
  });
  add_step(table, step, analysis);
  return table;
}

DataTable steps_table(const TableSource& source) {
  struct Row {
    RecordingId process;
    const Steps* kind;
    size_t number;
    const Step* step;
  };
  std::vector<Row> rows;
  for (const Steps& process : timeline_of(source.analysis).steps) {
    for (size_t i = 0; i < process.steps.size(); ++i)
      rows.push_back({process.recording, &process, i + 1, &process.steps[i]});
  }
  DataTable table("Steps", "step", "steps");
  const auto row = table.set_rows(std::move(rows));
  add_process(row.part(&Row::process), source.analysis);
  row.add("step", "Step", DataUnit::count, &Row::number);
  add_step(table, row.part(&Row::step), source.analysis);
  row.part(&Row::kind).add("name", "Kind", DataUnit::name, &Steps::name);
  table.view.insert(table.view.begin(), {"process", ShownColumn("name")});
  return table;
}

DataTable step_summary_table(const TableSource& source) {
  const Analysis& analysis = source.analysis;
  DataTable table("Steps", "row", "rows");
  const auto process = table.set_rows(timeline_of(analysis).steps);
  add_process(process.part(&Steps::recording), analysis);
  process.add("name", "Step", DataUnit::name, &Steps::name);
  process.add("warm_up_count", "Warm-up steps", DataUnit::count, &Steps::warm_up_count);
  const auto steady = process.group("steady", "", &Steps::steady);
  steady.add("count", "Steady steps", DataUnit::count, &DurationStats::count);
  add_statistics(steady);
  process.add_json("instances",
                   [&](JsonWriter& json, const Steps& p) { write_rows(json, process_steps_table(analysis, p)); });
  process.add("source", "Found by", DataUnit::text, &Steps::source);
  process.add("unprofiled_ns", "Without Kerf", DataUnit::ns, &Steps::unprofiled_ns).help("The median, estimated");
  process.add("replayed_ns", "Replayed", DataUnit::ns, &Steps::replayed_ns)
      .help("The median in the model, with no change");
  const auto shown = process.only(DataColumn::people);
  shown.add("launches", "Kernels per step", DataUnit::number, per_steady_step(&WorkTotals::kernel_launches));
  shown.add("kernel_time_ns", "Kernel time per step", DataUnit::ns, per_steady_step(&WorkTotals::added_kernel_ns));
  table.view = {"name",
                "steady_count",
                "steady_median_ns",
                spare("steady_p95_ns"),
                spare({"steady_min_ns", "Fastest"}),
                {"steady_max_ns", "Slowest"},
                "launches",
                "kernel_time_ns"};
  const std::vector<Steps>& kinds = timeline_of(analysis).steps;
  if (std::ranges::any_of(kinds, [](const Steps& kind) { return kind.unprofiled_ns.has_value(); }))
    table.view.insert(table.view.begin() + 3, "unprofiled_ns");
  if (!kinds.empty() && kinds.front().recording != kinds.back().recording)
    table.view.insert(table.view.begin(), "process");
  return table;
}

}  // namespace kerf
