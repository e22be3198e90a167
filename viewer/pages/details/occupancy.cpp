// How many warps an SM can hold, and how that would change with another launch.
#include <implot.h>

#include <algorithm>

#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/pages/details/cards.h"

namespace kerf::view {
namespace {

using Points = std::vector<OccupancyCurves::Point>;

struct Demand {
  const char* title;
  uint32_t BlockDemand::* amount;
  Points OccupancyCurves::* curve;
  std::string (*format)(double);
};

std::string format_whole(double value) { return formatted("{:.0f}", value); }

constexpr Demand kDemands[] = {
    {"Threads per block", &BlockDemand::threads, &OccupancyCurves::by_threads, format_whole},
    {"Registers per thread", &BlockDemand::registers, &OccupancyCurves::by_registers, format_whole},
    {"Shared memory per block", &BlockDemand::shared_bytes, &OccupancyCurves::by_shared_bytes, format_bytes}};

bool same_demands(const BlockDemand& a, const BlockDemand& b) {
  return std::ranges::all_of(kDemands, [&](const Demand& demand) { return a.*demand.amount == b.*demand.amount; });
}

void plot_curve(const Demand& demand, const Points& points, OccupancyCurves::Point current,
                std::optional<OccupancyCurves::Point> base) {
  std::vector<double> xs, ys;
  for (const OccupancyCurves::Point& point : points) {
    xs.push_back(point.value);
    ys.push_back(point.fraction);
  }
  const double top = std::max(xs.back(), 1.0);
  double step = 1;
  while (step * 4 < top) step *= 2;
  ImPlot::SetupAxesLimits(-top * 0.03, top * 1.05, 0, 1.06, ImPlotCond_Always);
  format_axis(ImAxis_X1, demand.format);
  format_axis(ImAxis_Y1, [](double fraction) { return format_whole(100 * fraction) + "%"; });
  ImPlot::SetupAxisTicks(ImAxis_X1, 0, 4 * step, 5);
  ImPlot::SetupAxisTicks(ImAxis_Y1, 0, 1, 5);
  ImPlot::SetNextLineStyle(to_vec(palette().series[0]), 1.5F);
  ImPlot::SetNextFillStyle(to_vec(palette().series[0]), 0.12F);
  ImPlot::PlotStairs("##occupancy", xs.data(), ys.data(), static_cast<int>(xs.size()),
                     ImPlotStairsFlags_PreStep | ImPlotStairsFlags_Shaded);
  ImDrawList& list = *ImPlot::GetPlotDrawList();
  if (base) list.AddCircle(ImPlot::PlotToPixels(base->value, base->fraction), 6, palette().baseline, 0, 2);
  list.AddCircleFilled(ImPlot::PlotToPixels(current.value, current.fraction), 4.5F, palette().text);
}

// Moves between the curve's points. Returns the one that was chosen.
std::optional<uint32_t> slider(const Demand& demand, const Points& points, uint32_t value, float width) {
  const auto found = std::ranges::lower_bound(points, value, {}, &OccupancyCurves::Point::value);
  const int last = static_cast<int>(points.size()) - 1;
  int place = std::min(static_cast<int>(found - points.begin()), last);
  ImGui::SetNextItemWidth(width);
  const bool moved = ImGui::SliderInt("##demand", &place, 0, last, "", ImGuiSliderFlags_NoInput);
  draw_text(ImGui::GetItemRectMin() + ImVec2(0, ImGui::GetStyle().FramePadding.y), width,
            formatted("{}: {}", demand.title, demand.format(value)), palette().text, Align::centre);
  return moved ? std::optional(points[place].value) : std::nullopt;
}

}  // namespace

void OccupancyCard::draw(const ShownKernel& shown) {
  const Card card("occupancy", "Occupancy", {}, "drag a slider to try another launch");
  const ShapeDetails& shape = shown.shape;
  if (!shape.sm || !shape.demand || !shape.occupancy) {
    return paragraph(
        "This needs the GPU's properties and the launch's block size, registers and shared memory. Every "
        "capture by Kerf records them.",
        Tone::dim);
  }
  if (!same_demands(launched_, *shape.demand)) launched_ = tried_ = *shape.demand;
  const bool trying = !same_demands(tried_, launched_);
  // Another launch would get a carve-out of its own from the driver.
  tried_.carveout_bytes = trying ? std::nullopt : shape.demand->carveout_bytes;
  tried_.cluster_blocks = shape.demand->cluster_blocks;
  const Occupancy result = occupancy(*shape.sm, tried_);
  const ShapeDetails* base = shown.base_shape != nullptr && shown.base_shape->occupancy ? shown.base_shape : nullptr;

  Cell remark;
  if (base != nullptr) remark = was_remark(base->occupancy->fraction, result.fraction, format_percent);
  if (trying) remark = {"launched at " + format_percent(shape.occupancy->fraction), {}, Tone::dim};
  figure(trying ? "What if" : "Theoretical",
         {format_percent(result.fraction), {}, trying ? Tone::accent : Tone::normal}, remark);
  const auto next = [](std::string_view name, const Cell& value, const Cell& its_remark = {}) {
    ImGui::SameLine(0, 32);
    figure(name, value, its_remark);
  };
  if (const Figure achieved = shape.counters ? shape.counters->achieved_occupancy : Figure(); achieved && !trying) {
    next("Achieved", {format_percent(*achieved)},
         was_remark(base != nullptr && base->counters ? base->counters->achieved_occupancy : Figure(), achieved,
                    format_percent));
  }
  next("Blocks per SM", count_cell(result.blocks_per_sm),
       {result.blocks_per_sm == 0 ? "cannot be launched" : "", {}, Tone::bad});
  next("Warps per SM", count_cell(result.warps_per_sm), {formatted("of {}", shape.sm->max_warps), {}, Tone::dim});
  if (shape.waves && !trying) next("Waves", number_cell(shape.waves, format_number));
  if (result.fraction < 1) next("Limited by", {std::string(describe(result.limiter))});
  if (trying) {
    align_right(button_width("Reset"));
    if (button("Reset")) tried_ = launched_;
  }

  const OccupancyCurves curves = occupancy_curves(*shape.sm, tried_);
  const float width = column_width(3);
  for (const Demand& demand : kDemands) {
    const Points& points = curves.*demand.curve;
    if (points.empty()) continue;
    if (&demand != kDemands) ImGui::SameLine(0, kGap);
    ImGui::PushID(demand.title);
    ImGui::BeginGroup();
    {
      const FontScope font(kSmallSize);
      std::optional<OccupancyCurves::Point> before;
      if (base != nullptr && base->demand) before = {(*base->demand).*demand.amount, base->occupancy->fraction};
      if (begin_plot("##curve", {width, 160})) {
        plot_curve(demand, points, {tried_.*demand.amount, result.fraction}, before);
        ImPlot::EndPlot();
      }
    }
    tried_.*demand.amount = slider(demand, points, tried_.*demand.amount, width).value_or(tried_.*demand.amount);
    ImGui::EndGroup();
    ImGui::PopID();
  }
}

}  // namespace kerf::view
