// Kernels, copies, operators and API calls.
#include "analyze/render/fields.h"
#include "analyze/render/kernel/kernel_render.h"
#include "analyze/render/labels.h"
#include "analyze/render/report_page.h"
#include "support/text/escape.h"

namespace kerf {
namespace {

constexpr size_t kWidestTitle = 110;

void append_statistics(std::vector<Cell>& row, const std::optional<DurationStats>& stats) {
  if (!stats) {
    row.insert(row.end(), 3, kAbsentText);
  } else {
    row.insert(row.end(),
               {duration_cell(stats->mean_ns()), duration_cell(stats->median_ns), duration_cell(stats->p95_ns)});
  }
}

std::string shape_text(const KernelSummary& kernel) {
  const LaunchShape& shape = kernel.shapes[0];
  if (!shape.grid.known() && !shape.block.known()) return kAbsentText;
  const auto differs = [&](const LaunchShape& other) { return other.grid != shape.grid || other.block != shape.block; };
  return formatted("{}{} × {}", std::ranges::any_of(kernel.shapes, differs) ? "* " : "", dimensions_text(shape.grid),
                   dimensions_text(shape.block));
}

void add_timing_notes(ReportPage& page) {
  const KernelTable& kernels = page.analysis.summary.kernels;
  const auto note = [&](uint64_t count, const char* what) {
    if (count > 0) page.document.paragraph(format_counted(count, "launch", "launches") + what, Tone::faint);
  };
  note(kernels.disturbed,
       " ran while counters were collected. Such a launch counts at the mean of the undisturbed ones of its shape, "
       "where there are any.");
  note(kernels.untimed, " came without timestamps, so the totals are too low.");
  note(kernels.unfinished, " had not finished when the recording ended.");
}

}  // namespace

void add_kernels(ReportPage& page) {
  const Analysis& analysis = page.analysis;
  const KernelTable& kernels = analysis.summary.kernels;
  if (kernels.rows.empty()) return;
  page.section("Kernels", ReportPage::major);
  const size_t count = page.shown(kernels.rows.size());
  const auto bound_of = [](const KernelDetails& details) {
    return details.counters ? details.counters->bound : Bound::unknown;
  };
  const bool has_bounds =
      std::any_of(analysis.details.begin(), analysis.details.begin() + static_cast<ptrdiff_t>(count),
                  [&](const KernelDetails& details) { return bound_of(details) != Bound::unknown; });
  TextTable table = {{{"Kernel", Column::name},
                      {"Launches"},
                      {"Total"},
                      {"Share"},
                      {"Mean"},
                      {"Median", Column::number, true},
                      {"p95", Column::number, true},
                      {"Grid × block", Column::number, true},
                      {"Regs", Column::number, true},
                      {"Occupancy", Column::number, true}}};
  if (has_bounds) table.columns.push_back({"Bound", Column::text});
  bool several_shapes = false;
  for (size_t i = 0; i < count; ++i) {
    const KernelSummary& kernel = kernels.rows[KernelId(i)];
    const KernelDetails& details = analysis.details[i];
    std::vector<Cell>& row = table.rows.emplace_back();
    row = {kernel.name, format_count(kernel.launches), kernel.durations ? duration_cell(kernel.total_ns) : kAbsentText,
           share_cell(kernel.total_ns, kernel.durations ? kernels.total_ns : 0)};
    append_statistics(row, kernel.durations);
    several_shapes |= row.emplace_back(shape_text(kernel)).text.starts_with('*');
    const Maybe<uint32_t> registers = kernel.shapes[0].registers;
    row.emplace_back(registers ? std::to_string(*registers) : kAbsentText);
    const ShapeDetails* shape = details_of(kernel.shapes[0], 0, details);
    row.emplace_back(shape && shape->occupancy ? format_percent(shape->occupancy->fraction) : kAbsentText);
    if (has_bounds)
      row.emplace_back(bound_of(details) == Bound::unknown ? kAbsentText : std::string(to_string(bound_of(details))));
  }
  page.document.table(std::move(table));
  std::string notes = "Occupancy is theoretical.";
  if (several_shapes) notes += " A * marks the heaviest of several launch shapes.";
  if (count < kernels.rows.size()) {
    int64_t rest_ns = 0;
    for (size_t i = count; i < kernels.rows.size(); ++i) rest_ns += kernels.rows[KernelId(i)].total_ns;
    notes += formatted(" The other {} took {}; --top 0 lists all.",
                       format_counted(kernels.rows.size() - count, "kernel", "kernels"),
                       share_cell(rest_ns, kernels.total_ns).text);
  }
  if (!page.layout.details && !page.has_charts()) notes += " For all about one, add --kernel NAME.";
  page.document.paragraph(notes, Tone::faint);
  add_timing_notes(page);
  if (page.has_charts()) page.document.figure(roofline_chart(analysis));
}

void add_copies(ReportPage& page) {
  if (page.analysis.summary.copies.empty()) return;
  page.section("Copies");
  TextTable table = {{{"Kind", Column::text}, {"Count"}, {"Total"}, {"Size"}, {"Mean size"}, {"Bandwidth"}}};
  for (const CopySummary& copies : page.analysis.summary.copies) {
    const auto size = [&](uint64_t parts) {
      return copies.bytes ? format_bytes(static_cast<double>(*copies.bytes) / static_cast<double>(parts)) : kAbsentText;
    };
    table.rows.push_back({describe(copies), format_count(copies.count), duration_cell(copies.total_ns), size(1),
                          size(copies.count),
                          copies.bytes_per_s ? format_bandwidth(*copies.bytes_per_s) : kAbsentText});
  }
  page.document.table(std::move(table));
}

void add_operators(ReportPage& page) {
  if (!page.analysis.timeline) return;
  const std::vector<OperatorSummary>& operators = page.analysis.timeline->ranges.operators;
  if (operators.empty()) return;
  page.section("Operators");
  TextTable table = {{{"Operator", Column::name}, {"Calls"}, {"Own GPU time"}, {"Share"}, {"Kernels"}, {"Copies"}}};
  const int64_t all_ns = page.analysis.timeline->ranges.all_work().gpu_ns();
  for (size_t i = 0; i < page.shown(operators.size()); ++i) {
    const WorkTotals& work = operators[i].self;
    table.rows.push_back({operators[i].name, format_count(operators[i].instances), duration_cell(work.gpu_ns()),
                          share_cell(work.gpu_ns(), all_ns), format_count(work.kernel_launches),
                          format_count(work.copies)});
  }
  page.table(std::move(table), operators.size(), "operator", "operators");
}

void add_calls(ReportPage& page) {
  const std::vector<CallSummary>& calls = page.analysis.summary.calls;
  if (calls.empty()) return;
  page.section("API calls");
  TextTable table = {{{"Call", Column::name}, {"Count"}, {"Host time"}, {"Mean"}, {"Median"}, {"p95"}, {"Longest"}}};
  for (size_t i = 0; i < page.shown(calls.size()); ++i) {
    const DurationStats& stats = calls[i].durations;
    std::vector<Cell>& row = table.rows.emplace_back();
    row = {calls[i].name, format_count(stats.count), duration_cell(stats.total_ns)};
    append_statistics(row, stats);
    row.emplace_back(duration_cell(stats.max_ns));
  }
  page.table(std::move(table), calls.size(), "call", "calls");
}

void add_each_kernel(ReportPage& page) {
  const Analysis& analysis = page.analysis;
  if (analysis.summary.kernels.rows.empty() || (!page.layout.details && !page.has_charts())) return;
  page.section("Each kernel", ReportPage::major);
  for (size_t i = 0; i < page.shown(analysis.summary.kernels.rows.size()); ++i) {
    const KernelSummary& kernel = analysis.summary.kernels.rows[KernelId(i)];
    page.document.begin_fold(fit_name(printable(kernel.name), kWidestTitle), i == 0);
    for (const std::string& name : kernel.full_names) {
      if (name != kernel.name) page.document.paragraph(name, Tone::faint);
    }
    add_kernel_details(page.document, analysis.details[i], true);
    page.document.end_fold();
  }
}

}  // namespace kerf
