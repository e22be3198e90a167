// Kernels, their launch shapes and their metrics.
#include "analyze/render/kernel/kernel_render.h"
#include "analyze/tables/labels.h"
#include "analyze/tables/shared_columns.h"

namespace kerf {
namespace {

const KernelDetails& details_of(const Analysis& analysis, const KernelSummary& kernel) {
  return analysis.details[analysis.summary.kernels.rows.id_of(kernel).index];
}

// The two lists have the same shapes, and nearly always the same order.
const ShapeDetails* details_of(const LaunchShape& shape, size_t position, const KernelDetails& kernel) {
  for (size_t i = 0; i < kernel.shapes.size(); ++i) {
    const ShapeDetails& details = kernel.shapes[(position + i) % kernel.shapes.size()];
    const KernelSite& site = details.site;
    if (details.device == shape.device && site.grid == shape.grid && site.block == shape.block &&
        site.cluster == shape.cluster && site.registers == shape.registers &&
        site.static_shared_bytes == shape.static_shared_bytes &&
        site.dynamic_shared_bytes == shape.dynamic_shared_bytes) {
      return &details;
    }
  }
  return nullptr;
}

template <class Row>
void add_times(const ColumnsOf<Row>& row) {
  const auto times = row.part([](const Row& all) -> const LaunchTimes& { return all; });
  times.add("launches", "Launches", DataUnit::count, &LaunchTimes::launches);
  times.where([](const LaunchTimes& t) { return t.durations.has_value(); })
      .add("total_ns", "Total", DataUnit::ns, &LaunchTimes::total_ns);
  add_statistics(times.part(&LaunchTimes::durations));
  times.add("disturbed_launches", "Disturbed", DataUnit::count, &LaunchTimes::disturbed);
  times.add("untimed_launches", "Untimed", DataUnit::count, &LaunchTimes::untimed);
  times.add("unfinished_launches", "Unfinished", DataUnit::count, &LaunchTimes::unfinished);
}

// They equal the times above unless launches started early, and are what people see. They go last, as new columns must.
template <class Row>
void add_added_times(const ColumnsOf<Row>& row, const KernelTable& kernels) {
  const auto times = row.part([](const Row& all) -> const LaunchTimes& { return all; }).known_if(kernels.knows_early);
  times.add("early_launches", "Started early", DataUnit::count, &LaunchTimes::early_launches)
      .help("Before the kernel ahead of it on its stream had ended");
  const auto added = times.group("added", "Added", [](const LaunchTimes& t) { return t.added ? &t : nullptr; });
  added.add("total_ns", "Total", DataUnit::ns, &LaunchTimes::added_ns);
  added.add("share", "Share", DataUnit::share,
            [&kernels](const LaunchTimes& t) { return share_of(t.added_ns(), kernels.added_ns()); });
  add_statistics(added.part(&LaunchTimes::added));
}

void add_launch(const ColumnsOf<LaunchShape>& shape, const ColumnsOf<ShapeDetails>& details) {
  const auto add_size = [&shape](const char* key, const char* title, Dim3 LaunchShape::* size) {
    shape.only(DataColumn::flat).part(size).where(&Dim3::known).add(key, title, DataUnit::number, dimensions_text);
  };
  add_size("grid", "Grid", &LaunchShape::grid);
  add_size("block", "Block", &LaunchShape::block);
  shape.add("registers", "Regs", DataUnit::integer, &LaunchShape::registers);
  shape.add("static_shared_bytes", "Static shared", DataUnit::bytes, &LaunchShape::static_shared_bytes);
  shape.add("dynamic_shared_bytes", "Dynamic shared", DataUnit::bytes, &LaunchShape::dynamic_shared_bytes);
  shape.add("local_bytes", "Local", DataUnit::bytes, &LaunchShape::local_bytes);
  const auto occupancy = details.part(&ShapeDetails::occupancy);
  occupancy.add("theoretical_occupancy", "Occupancy", DataUnit::fraction, &Occupancy::fraction);
  occupancy.add("occupancy_limiter", "Limited by", DataUnit::text, &Occupancy::limiter);
  details.add("waves", "Waves", DataUnit::number, &ShapeDetails::waves);
}

void write_size(JsonWriter& json, Dim3 size) {
  json.array([&] {
    for (const uint32_t extent : {size.x, size.y, size.z}) json.value(extent);
  });
}

DataTable shapes_of(const Analysis& analysis, std::span<const KernelSummary> kernels) {
  struct Row {
    const KernelSummary* kernel;
    const LaunchShape* shape;
    const ShapeDetails* details;
  };
  std::vector<Row> rows;
  for (const KernelSummary& kernel : kernels) {
    for (size_t i = 0; i < kernel.shapes.size(); ++i) {
      rows.push_back({&kernel, &kernel.shapes[i], details_of(kernel.shapes[i], i, details_of(analysis, kernel))});
    }
  }
  DataTable table("Launch shapes", "launch shape", "launch shapes");
  const auto row = table.set_rows(std::move(rows));
  const auto shape = row.part(&Row::shape);
  row.part(&Row::kernel).only(DataColumn::flat).add("kernel", "Kernel", DataUnit::name, &KernelSummary::name);
  add_device(shape.part(&LaunchShape::device), analysis);
  shape.part(&LaunchShape::grid).where(&Dim3::known).add_json("grid", write_size);
  shape.part(&LaunchShape::block).where(&Dim3::known).add_json("block", write_size);
  shape.part(&LaunchShape::cluster).where(&Dim3::known).add_json("cluster", write_size);
  add_times(shape);
  add_launch(shape, row.part(&Row::details));
  add_added_times(shape, analysis.summary.kernels);
  table.view = charged_view(analysis.summary.kernels, {"kernel", "device", "grid", "block", "launches", "total_ns",
                                                       "median_ns", spare("registers"), spare("theoretical_occupancy"),
                                                       spare("occupancy_limiter"), spare("waves")});
  return table;
}

// That of the shape with the most time, marked if others differ.
std::string launch_text(const KernelSummary& kernel) {
  const LaunchShape& shape = kernel.shapes[0];
  if (!shape.grid.known() && !shape.block.known()) return kAbsentText;
  const auto differs = [&](const LaunchShape& other) { return other.grid != shape.grid || other.block != shape.block; };
  return formatted("{}{} × {}", std::ranges::any_of(kernel.shapes, differs) ? "* " : "", dimensions_text(shape.grid),
                   dimensions_text(shape.block));
}

ColumnsOf<KernelSummary> add_kernel_times(DataTable& table, const KernelTable& kernels) {
  auto kernel = table.set_rows(kernels.rows);
  kernel.add("name", "Kernel", DataUnit::name, &KernelSummary::name).shown_as([](const KernelSummary& k) -> Cell {
    return k.early_launches > 0 ? kEarlyMark + k.name : k.name;
  });
  add_times(kernel);
  kernel.where([](const KernelSummary& k) { return k.durations.has_value(); })
      .add("share", "Share", DataUnit::share, &KernelSummary::share)
      .help("Of all kernel time")
      .shown_as([&kernels](const KernelSummary& k) { return share_cell(k.total_ns, kernels.total_ns); });
  return kernel;
}

}  // namespace

TableView charged_view(const KernelTable& kernels, TableView view) {
  if (kernels.early_launches == 0) return view;
  const std::pair<std::string_view, ShownColumn> kCharged[] = {{"total_ns", {"added_total_ns", "Total"}},
                                                               {"share", {"added_share", "Share"}},
                                                               {"mean_ns", {"added_mean_ns", "Mean"}},
                                                               {"median_ns", {"added_median_ns", "Median"}},
                                                               {"p95_ns", {"added_p95_ns", "p95"}}};
  for (ShownColumn& column : view) {
    for (const auto& [key, charged] : kCharged) {
      if (key == column.key) column = column.spare ? spare(charged) : charged;
    }
  }
  return view;
}

DataTable kernel_times_table(const KernelTable& kernels) {
  DataTable table;
  add_added_times(add_kernel_times(table, kernels), kernels);
  return table;
}

DataTable kernels_table(const TableSource& source) {
  const Analysis& analysis = source.analysis;
  DataTable table("Kernels", "kernel", "kernels");
  const auto kernel = add_kernel_times(table, analysis.summary.kernels);
  kernel.part(&KernelSummary::full_names).add_json("full_names", write_values<std::string>);
  kernel.add("shapes", "Shapes", DataUnit::count, [](const KernelSummary& k) { return k.shapes.size(); })
      .as_json([&](JsonWriter& json, const KernelSummary& k) { write_rows(json, shapes_of(analysis, {&k, 1})); });
  const auto flat = kernel.only(DataColumn::flat);
  add_launch(flat.part([](const KernelSummary& k) { return k.shapes.data(); }),
             flat.part([&](const KernelSummary& k) { return details_of(k.shapes[0], 0, details_of(analysis, k)); }));
  kernel.only(DataColumn::people).add("launch", "Grid × block", DataUnit::number, launch_text);

  const auto details = kernel.part([&](const KernelSummary& k) { return &details_of(analysis, k); });
  details.add_json("metrics", [](JsonWriter& json, const KernelDetails& d) {
    json.object([&] {
      if (!d.counters) return;
      for (const MetricReading& metric : d.counters->metrics) json.field(metric.name, metric.value);
    });
  });
  details.add_json_keys(write_kernel_details);
  details.only(DataColumn::people)
      .part(&KernelDetails::counters)
      .where([](const KernelCounters& counters) { return counters.bound != Bound::unknown; })
      .add("bound", "Bound", DataUnit::text, &KernelCounters::bound);
  kernel.add_json("lines", [&](JsonWriter& json, const KernelSummary& k) {
    write_rows(json, kernel_lines_table(analysis, analysis.summary.kernels.rows.id_of(k)));
  });
  add_added_times(kernel, analysis.summary.kernels);
  const auto steady = kernel.only(DataColumn::nested)
                          .known_if(analysis.timeline.has_value())
                          .part([&analysis](const KernelSummary& k) -> const LaunchTimes* {
                            static const LaunchTimes none;
                            const KernelTable& later = analysis.steady().summary.kernels;
                            const KernelId row = later.row_of(k.sites.front());
                            return row.valid() ? &later.rows[row] : &none;
                          });
  steady.add("steady_launches", "Launches after set-up", DataUnit::count, &LaunchTimes::launches);
  steady.add("steady_total_ns", "Total after set-up", DataUnit::ns, &LaunchTimes::added_ns);
  const auto kind = details.part(&KernelDetails::kind);
  kernel
      .add("label", "Kernel", DataUnit::name,
           [&](const KernelSummary& k) { return details_of(analysis, k).kind.label; })
      .shown_as([&](const KernelSummary& k) -> Cell {
        return (k.early_launches > 0 ? kEarlyMark : "") + details_of(analysis, k).kind.label;
      });
  kind.add("category", "Category", DataUnit::text, &KernelClass::category);
  kind.add("library", "Library", DataUnit::text, &KernelClass::library).unless_empty();
  kernel.where(&KernelSummary::variant).add("variant", "Variant", DataUnit::count, &KernelSummary::variant);
  table.view = charged_view(analysis.summary.kernels,
                            {"label", "launches", "total_ns", "share", "mean_ns", spare("median_ns"), spare("p95_ns"),
                             spare("launch"), spare("registers"), spare("theoretical_occupancy")});
  if (has_library_kernels(analysis)) table.view.insert(table.view.begin() + 1, "category");
  return table;
}

DataTable shapes_table(const TableSource& source) {
  return shapes_of(source.analysis,
                   {source.analysis.summary.kernels.rows.begin(), source.analysis.summary.kernels.rows.end()});
}

DataTable metrics_table(const TableSource& source) {
  using Row = std::pair<const KernelSummary*, const MetricReading*>;
  std::vector<Row> rows;
  for (const KernelSummary& kernel : source.analysis.summary.kernels.rows) {
    const KernelDetails& details = details_of(source.analysis, kernel);
    if (!details.counters) continue;
    for (const MetricReading& metric : details.counters->metrics) rows.emplace_back(&kernel, &metric);
  }
  DataTable table("Metrics", "metric", "metrics");
  const auto row = table.set_rows(std::move(rows));
  const auto metric = row.part(&Row::second);
  row.part(&Row::first).add("kernel", "Kernel", DataUnit::name, &KernelSummary::name);
  metric.add("metric", "Metric", DataUnit::text, &MetricReading::name);
  metric.add("value", "Per launch", DataUnit::number, &MetricReading::value);
  metric.add("unit", "Unit", DataUnit::text, &MetricReading::unit);
  metric.add("absent_reason", "Why it is missing", DataUnit::name, &MetricReading::absent_reason);
  return table;
}

}  // namespace kerf
