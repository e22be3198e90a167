// What sampled counters say: by launch shape, against the GPU's roofs, and over time.
#include <algorithm>
#include <cmath>

#include "analyze/tables/labels.h"
#include "analyze/tables/shared_columns.h"
#include "analyze/tables/tables.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr size_t kMostLines = 8;

DataUnit unit_of(const LiveField& field) {
  return *field.unit == '%' ? DataUnit::fraction : *field.unit == 'b' ? DataUnit::bytes : DataUnit::number;
}

// An uncertainty is shown where it would change the second digit.
Cell estimate_cell(const LiveField& field, const LiveCounters::Value& estimate) {
  constexpr double kWorthShowing = 0.03;
  if (!estimate) return kAbsentText;
  const auto [value, uncertainty] = *estimate;
  if (unit_of(field) == DataUnit::fraction) {
    return formatted("{:.0f}%{}", 100 * value,
                     uncertainty >= kWorthShowing ? formatted(" ±{:.0f}", 100 * uncertainty) : "");
  }
  const auto format = unit_of(field) == DataUnit::bytes ? format_bytes : format_number;
  if (uncertainty <= kWorthShowing * value) return format(value);
  if (uncertainty >= value) return unit_of(field) == DataUnit::bytes ? "< " + format(value + uncertainty) : kAbsentText;
  return formatted("{} ±{:.0f}%", format(value), 100 * uncertainty / value);
}

struct RoofRow {
  std::string level;
  std::string name;
  double kernel_ns = 0;
  RoofTime time;
};

// Per steady step, where there are steps.
std::vector<RoofRow> roof_rows(const Analysis& analysis) {
  const Steps* steps = main_steps(timeline_of(analysis).steps);
  const double scale = steps != nullptr ? 1 / static_cast<double>(steps->steady_count()) : 1;
  std::vector<RoofRow> rows(1 + kKernelCategories);
  rows[0] = {steps != nullptr ? "step" : "run", "all kernels"};
  for (const KernelDetails& kernel : analysis.steady().details) {
    RoofRow& category = rows[1 + static_cast<size_t>(kernel.kind.category)];
    category.level = "category";
    category.name = to_string(kernel.kind.category);
    for (const ShapeDetails& shape : kernel.shapes) {
      for (RoofRow* row : {rows.data(), &category}) {
        row->kernel_ns += scale * static_cast<double>(shape.total_ns);
        row->time.add(roof_time_per_ns(shape.live.get()), scale * static_cast<double>(shape.total_ns));
      }
    }
  }
  const auto by_time = [](const RoofRow& a, const RoofRow& b) { return a.kernel_ns > b.kernel_ns; };
  std::stable_sort(rows.begin() + 1, rows.end(), by_time);
  std::erase_if(rows, [](const RoofRow& row) { return row.time.sampled_ns == 0; });
  if (rows.size() == 2) rows.pop_back();
  if (rows.empty() || !analysis.stacks) return rows;
  std::vector<RoofRow> lines;
  for (const LineCost& line : analysis.stacks->lines) {
    if (!line.place || line.cost.roofs.sampled_ns == 0) continue;
    lines.push_back({"line", describe(*line.place), analysis.stacks->per_step(static_cast<double>(line.cost.gpu_ns))});
    lines.back().time.add(line.cost.roofs, analysis.stacks->per_step(1));
  }
  std::ranges::stable_sort(lines, by_time);
  rows.insert(rows.end(), lines.begin(), lines.begin() + static_cast<ptrdiff_t>(std::min(lines.size(), kMostLines)));
  return rows;
}

}  // namespace

DataTable live_table(const TableSource& source) {
  struct Row {
    const KernelSummary* kernel;
    const KernelDetails* details;
    const ShapeDetails* shape;
  };
  const Analysis& analysis = source.analysis.steady();
  std::vector<Row> rows;
  for (const KernelSummary& kernel : analysis.summary.kernels.rows) {
    const KernelDetails& details = analysis.details[analysis.summary.kernels.rows.id_of(kernel).index];
    for (const ShapeDetails& shape : details.shapes) {
      if (shape.live) rows.push_back({&kernel, &details, &shape});
    }
  }
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) { return row.shape->total_ns; });
  DataTable table("Live counters, per launch", "launch shape", "launch shapes");
  const auto row = table.set_rows(std::move(rows));
  row.add("kernel", "Kernel", DataUnit::name, [](const Row& r) { return r.kernel->name; })
      .shown_as([](const Row& r) -> Cell { return r.details->kind.label; });
  const auto shape = row.part(&Row::shape);
  shape.add("grid", "Grid", DataUnit::number, [](const ShapeDetails& s) { return dimensions_text(s.site.grid); });
  shape.add("block", "Block", DataUnit::number, [](const ShapeDetails& s) { return dimensions_text(s.site.block); });
  shape.add("launches", "Launches", DataUnit::count, &ShapeDetails::launches);
  shape.add("mean_ns", "Mean", DataUnit::ns,
            [](const ShapeDetails& s) -> int64_t { return std::llround(s.mean_ns.value_or(0)); });
  shape.part(&ShapeDetails::counters)
      .where([](const KernelCounters& counters) { return counters.bound != Bound::unknown; })
      .add("bound", "Bound", DataUnit::text, &KernelCounters::bound);
  const auto live = shape.part(&ShapeDetails::live);
  live.add("sampled_launches", "Sampled", DataUnit::count, &LiveCounters::launches);
  for (const LiveField& field : kLiveFields) {
    const auto estimate = live.part(field.value);
    estimate.add(field.key, field.title, unit_of(field), &Estimate::value).shown_as([&field](const Estimate& one) {
      return estimate_cell(field, one);
    });
    estimate.add(formatted("{}_uncertainty", field.key), formatted("{} ±", field.title), unit_of(field),
                 &Estimate::uncertainty);
  }
  live.add("absent_reason", "Why it is missing", DataUnit::name, &LiveCounters::absent_reason).unless_empty();
  table.view = {"kernel",
                spare("grid"),
                "mean_ns",
                "bound",
                "dram_read_bytes",
                spare("dram_write_bytes"),
                "dram_active",
                "tensor_active",
                spare("issue_active"),
                spare("occupancy"),
                spare("threads_per_instruction")};
  return table;
}

DataTable roofs_table(const TableSource& source) {
  DataTable table("Distance from the roofs", "row", "rows");
  const auto row = table.set_rows(roof_rows(source.analysis));
  const auto share = [](double RoofTime::* part) {
    return [part](const RoofRow& r) { return r.time.*part / r.time.sampled_ns; };
  };
  row.add("level", "Of", DataUnit::text, &RoofRow::level);
  row.add("name", "Name", DataUnit::name, &RoofRow::name);
  row.add("gpu_ns", "GPU time", DataUnit::ns, [](const RoofRow& r) -> int64_t { return std::llround(r.kernel_ns); });
  row.add("sampled_share", "Sampled", DataUnit::fraction,
          [](const RoofRow& r) { return std::min(1.0, r.time.sampled_ns / r.kernel_ns); })
      .help("Of that time, in kernels that have live counters. The other columns are of those kernels");
  row.add("memory_roof_share", "Of memory roof", DataUnit::fraction, share(&RoofTime::memory_ns));
  row.add("tensor_roof_share", "Of tensor roof", DataUnit::fraction, share(&RoofTime::tensor_ns));
  row.add("at_roofs_ns", "Time at the roofs", DataUnit::ns,
          [](const RoofRow& r) -> int64_t { return std::llround(r.time.least_ns); })
      .help("If each kernel ran at the nearer of its two roofs. Other units may keep it from that");
  return table;
}

DataTable utilization_table(const TableSource& source) {
  const Analysis& analysis = source.analysis;
  DataTable table(timeline_of(analysis).steps.empty() ? "Utilization" : "Utilization in steady steps", "GPU", "GPUs");
  const auto row = table.set_rows(timeline_of(analysis).utilization);
  add_device(row.part(&Utilization::device), analysis);
  row.add("sm", "SMs", DataUnit::fraction, &Utilization::sm);
  row.add("tensor", "Tensor", DataUnit::fraction, &Utilization::tensor);
  row.add("dram", "DRAM", DataUnit::fraction, &Utilization::dram);
  row.add("sampled_ns", "Sampled", DataUnit::ns, &Utilization::sampled_ns);
  row.add("missed_ns", "Missed", DataUnit::ns, &Utilization::missed_ns);
  const auto miss = row.part(&Utilization::longest_miss);
  miss.add("longest_miss_ns", "Longest miss", DataUnit::ns, &TimeSpan::duration_ns);
  miss.add("longest_miss_start_ns", "At", DataUnit::ns,
           [&analysis](const TimeSpan& span) { return span.start_ns - analysis.scope.origin_ns; });
  return table;
}

}  // namespace kerf
