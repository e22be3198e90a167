// How long a kernel's launches took, and in which shapes.
#include <implot.h>

#include <algorithm>

#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/core/timeline/names.h"
#include "viewer/pages/details/cards.h"

namespace kerf::view {
namespace {

constexpr size_t kBins = 40;

void plot_histogram(const DurationHistogram& histogram, int64_t median_ns, std::optional<int64_t> base_median_ns) {
  const auto bin_ns = static_cast<double>(histogram.bin_ns);
  std::vector<double> middles, counts;
  for (const uint64_t count : histogram.counts) {
    middles.push_back(static_cast<double>(histogram.first_ns) + bin_ns * (static_cast<double>(counts.size()) + 0.5));
    counts.push_back(static_cast<double>(count));
  }
  const double margin = 2 * bin_ns;
  const double low = std::max(middles.front() - margin, 0.0);
  const double high = middles.back() + margin;
  const double most = *std::ranges::max_element(counts);
  ImPlot::SetupAxes(nullptr, "launches", ImPlotAxisFlags_NoGridLines);
  ImPlot::SetupAxesLimits(low, high, 0, most * 1.08, ImPlotCond_Always);

  format_axis(ImAxis_Y1, [](double count) { return format_count(static_cast<uint64_t>(std::max(count, 0.0))); });
  const Viewport axis = {{0, kMaxDurationNs}, low, high - low, ImGui::GetWindowWidth()};
  const std::vector<Tick> all = ticks(axis, 90);
  std::vector<double> marks;
  std::vector<const char*> labels;
  for (const Tick& tick : all) {
    marks.push_back(low + tick.x * axis.ns_per_pixel());
    labels.push_back(tick.label.c_str());
  }
  ImPlot::SetupAxisTicks(ImAxis_X1, marks.data(), static_cast<int>(marks.size()), labels.data());
  ImPlot::SetupAxisTicks(ImAxis_Y1, 0, most, 2);
  ImPlot::SetNextFillStyle(to_vec(palette().series[0]));
  ImPlot::SetNextLineStyle(to_vec(palette().series[0]));
  ImPlot::PlotBars("##launches", middles.data(), counts.data(), static_cast<int>(counts.size()), bin_ns * 0.75);
  for (const auto& [at_ns, colour] :
       {std::pair(std::optional(median_ns), palette().text), {base_median_ns, palette().baseline}}) {
    if (!at_ns) continue;
    const auto at = static_cast<double>(*at_ns);
    ImPlot::SetNextLineStyle(to_vec(colour), 1.5F);
    ImPlot::PlotInfLines("##median", &at, 1);
  }
}

}  // namespace

void DurationsCard::draw(const PageContext& context, const ShownKernel& shown, ImVec2 size) {
  const KernelSummary& kernel = shown.summary;
  const Card card("durations", "Durations", size,
                  kernel.only_disturbed() ? "timed while counters were collected"
                  : kernel.disturbed > 0  ? "without those timed while counters were collected"
                                          : "of all its launches");
  if (!kernel.durations) return paragraph("None of its launches was timed.", Tone::dim);
  std::optional<int64_t> base_median_ns;
  if (const KernelId base = context.compared != nullptr ? context.compared->base_kernel(kernel.name) : KernelId();
      base.valid()) {
    if (const auto& stats = context.compared->base_analysis().summary.kernels.rows[base].durations)
      base_median_ns = stats->median_ns;
  }
  const FontScope font(kSmallSize);
  const DurationStats& stats = *kernel.durations;
  legend_item(palette().text, "median " + format_duration(stats.median_ns));
  if (base_median_ns) {
    ImGui::SameLine(0, 14);
    legend_item(palette().baseline, "baseline's " + format_duration(*base_median_ns));
  }
  ImGui::SameLine(0, 14);
  label(formatted("p95 {}, longest {}", format_duration(stats.p95_ns), format_duration(stats.max_ns)), Tone::dim);
  const DurationHistogram* histogram =
      await(histogram_, std::pair(context.contents->version, shown.id), [contents = context.contents, id = shown.id] {
        return duration_histogram(*contents->report, contents->insights->analysis.summary.kernels, id, kBins);
      });
  if (histogram == nullptr || histogram->counts.empty() || !begin_plot("##histogram", {-1, -1})) return;
  plot_histogram(*histogram, stats.median_ns, base_median_ns);
  ImPlot::EndPlot();
}

std::optional<size_t> draw_shapes(const PageContext& context, const ShownKernel& shown, std::optional<size_t> chosen,
                                  ImVec2 size) {
  const std::vector<ShapeDetails>& shapes = shown.details.shapes;
  const Card card("shapes", "Launch shapes", size, shapes.size() > 1 ? "click one to see it alone" : "");
  TableModel table = {{{"Grid"},
                       spare({"Block", 60}),
                       number_column("Launches", 70),
                       number_column("Mean", 68, "ns"),
                       spare(number_column("Total", 68, "ns")),
                       spare(number_column("Occupancy", 78, "fraction", "Theoretical"))},
                      shapes.size()};
  if (context.report().devices.size() > 1) table.columns.push_back({"GPU", 60});
  table.cell = [&](size_t row, size_t column) -> Cell {
    const ShapeDetails& shape = shapes[row];
    if (column < 2) return {format_dim(column == 0 ? shape.site.grid : shape.site.block)};
    if (column == 2) return count_cell(shape.launches);
    if (column < 5) return duration_cell(column == 3 || !shape.mean_ns ? shape.mean_ns : Figure(shape.total_ns));
    if (column == 5) return number_cell(shape.occupancy ? Figure(shape.occupancy->fraction) : Figure(), format_percent);
    return {device_name(context.report(), shape.device)};
  };
  return draw_table(table,
                    {.name = "launch-shapes", .height = -FLT_MIN, .selectable = shapes.size() > 1, .selected = chosen})
      .selected;
}

}  // namespace kerf::view
