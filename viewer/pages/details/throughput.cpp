// How near a kernel comes to the hardware's limits.
#include <implot.h>

#include <algorithm>
#include <cmath>

#include "analyze/render/kernel/kernel_charts.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/pages/details/cards.h"

namespace kerf::view {
namespace {

// Such as "1.5 T", for an axis whose ticks are powers of ten.
std::string format_scaled(double value) {
  const char* const prefixes[] = {"", " k", " M", " G", " T", " P"};
  size_t prefix = 0;
  for (; prefix + 1 < std::size(prefixes) && value >= 999.5; ++prefix) value /= 1000;
  return formatted("{:.3g}{}", value, prefixes[prefix]);
}

ImU32 colour_of(Arithmetic arithmetic) {
  constexpr size_t kSeries[] = {1, 0, 3, 2};
  return palette().series[kSeries[static_cast<size_t>(arithmetic)]];
}

bool can_plot(const Roofline::Point& point) { return point.flop_per_byte > 0.0 && point.flop_per_s > 0; }

// Whole decades around the points and the roofs' knees.
ImPlotRect limits_of(const Roofline& roofline, const Roofline* base) {
  ImPlotRect limits(1, 100, INFINITY, 0);
  const auto include = [&](double x, double y) {
    limits = {std::min(limits.X.Min, x / 2), std::max(limits.X.Max, x * 2), std::min(limits.Y.Min, y / 2),
              std::max(limits.Y.Max, y * 2)};
  };
  for (const Roofline::Roof& roof : roofline.roofs) {
    if (roof.flop_per_s > 0) include(roof.flop_per_s / *roofline.dram_bytes_per_s, roof.flop_per_s);
  }
  for (const Roofline* side : {&roofline, base}) {
    if (side == nullptr) continue;
    for (const Roofline::Point& point : side->points) {
      if (can_plot(point)) include(*point.flop_per_byte, point.flop_per_s);
    }
  }
  const auto decade = [](double value, double (*round)(double)) {
    return std::pow(10, round(std::log10(std::clamp(value, 1e-9, 1e21))));
  };
  const double left = decade(limits.X.Min, std::floor);
  return {left, decade(limits.X.Max, std::ceil),
          decade(std::min(limits.Y.Min, left * *roofline.dram_bytes_per_s), std::floor),
          std::clamp(limits.Y.Max * 2, 1e3, 1e21)};
}

// ImPlot's own minor ticks would crowd a logarithmic axis.
void setup_decades(ImAxis axis, ImPlotRange range) {
  std::vector<double> decades;
  for (int power = std::lround(std::log10(range.Min)); std::pow(10, power) <= range.Max * 1.001; ++power) {
    decades.push_back(std::pow(10, power));
  }
  ImPlot::SetupAxisScale(axis, ImPlotScale_Log10);
  format_axis(axis, format_scaled);
  ImPlot::SetupAxisTicks(axis, decades.data(), static_cast<int>(decades.size()));
}

void plot_roofline(const Roofline& roofline, const Roofline* base) {
  const ImPlotRect limits = limits_of(roofline, base);
  const double bandwidth = *roofline.dram_bytes_per_s;
  ImPlot::SetupAxes("FLOP per byte of DRAM traffic", "FLOP/s");
  ImPlot::SetupAxesLimits(limits.X.Min, limits.X.Max, limits.Y.Min, limits.Y.Max, ImPlotCond_Always);
  setup_decades(ImAxis_X1, limits.X);
  setup_decades(ImAxis_Y1, limits.Y);
  ImDrawList& list = *ImPlot::GetPlotDrawList();
  ImPlot::PushPlotClipRect();
  double top = 0;
  for (const Roofline::Roof& roof : roofline.roofs) {
    if (!(roof.flop_per_s > 0)) continue;
    top = std::max(top, roof.flop_per_s);
    list.AddLine(ImPlot::PlotToPixels(roof.flop_per_s / bandwidth, roof.flop_per_s),
                 ImPlot::PlotToPixels(limits.X.Max, roof.flop_per_s), colour_of(roof.arithmetic), 1.5F);
  }
  if (top > 0) {
    list.AddLine(ImPlot::PlotToPixels(limits.X.Min, limits.X.Min * bandwidth),
                 ImPlot::PlotToPixels(top / bandwidth, top), palette().dim, 1.5F);
  }
  const auto place = [](const Roofline::Point& point) {
    return ImPlot::PlotToPixels(*point.flop_per_byte, point.flop_per_s);
  };
  for (size_t i = 0; base != nullptr && i < base->points.size(); ++i) {
    if (!can_plot(base->points[i])) continue;
    if (i == 0 && !roofline.points.empty() && can_plot(roofline.points[0])) {
      list.AddLine(place(base->points[0]), place(roofline.points[0]), with_alpha(palette().baseline, 0.6F));
    }
    list.AddCircleFilled(place(base->points[i]), 5, palette().panel);
    list.AddCircle(place(base->points[i]), 5, palette().baseline, 0, 2);
  }
  for (const Roofline::Point& point : roofline.points) {
    if (!can_plot(point)) continue;
    list.AddCircleFilled(place(point), 7, palette().panel);
    list.AddCircleFilled(place(point), 5.5F, colour_of(point.arithmetic));
  }
  ImPlot::PopPlotClipRect();
}

void draw_roofline_key(const Roofline& roofline, const Roofline* base) {
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, 3);
  for (const Roofline* side : {&roofline, base}) {
    if (side == nullptr) continue;
    for (const Roofline::Point& point : side->points) {
      const bool own = side == &roofline;
      label(formatted("{} {}, {}", own ? "●" : "○", describe(point.arithmetic), own ? "this kernel" : "baseline"),
            own ? Tone::normal : Tone::baseline);
      label(format_flops(point.flop_per_s), Tone::dim);
      if (point.fraction_of_roof) label(format_percent(*point.fraction_of_roof) + " of its roof", Tone::dim);
      ImGui::Dummy({1, 2});
    }
  }
  if (roofline.points.empty()) {
    paragraph("No floating-point work was counted.");
    ImGui::Dummy({1, 2});
  }
  label("Roofs");
  for (const Roofline::Roof& roof : roofline.roofs) {
    legend_item(colour_of(roof.arithmetic),
                formatted("{} {}", describe(roof.arithmetic), format_flops(roof.flop_per_s)));
  }
  legend_item(palette().dim, "DRAM " + format_bandwidth(*roofline.dram_bytes_per_s));
  ImGui::PopStyleVar();
}

}  // namespace

bool has_roofline(const KernelCounters& counters) {
  return counters.roofline.dram_bytes_per_s > 0.0 && !counters.roofline.roofs.empty();
}

void draw_speed_of_light(const ShownKernel& shown, ImVec2 size) {
  const Card card("speed of light", "Speed of light", size, "share of each unit's peak");
  const struct {
    const char* label;
    Figure SpeedOfLight::* figure;
    size_t series;
    const char* help;
  } units[] = {
      {"Compute (SM)", &SpeedOfLight::sm, 0, "The busiest part of the SMs"},
      {"Issue slots", &SpeedOfLight::issue, 0, "How often the schedulers issue an instruction"},
      {"Memory", &SpeedOfLight::memory, 2, "CUPTI's figure for the memory system as a whole. One part can be higher"},
      {"L1 and texture", &SpeedOfLight::l1, 2, ""},
      {"L2 cache", &SpeedOfLight::l2, 2, ""},
      {"Busiest L2 slice", &SpeedOfLight::busiest_l2_slice, 2,
       "Far above L2 as a whole when accesses crowd on few addresses"},
      {"DRAM", &SpeedOfLight::dram, 2, ""},
      {"SMs with work", &SpeedOfLight::sm_active, 6, "For how much of the kernel the average SM held a warp"}};
  std::vector<Bar> bars;
  for (const auto& unit : units) {
    const Figure value = shown.counters->speed_of_light.*unit.figure;
    if (!value) continue;
    bars.push_back(
        fraction_bar(unit.label, *value,
                     shown.base_counters != nullptr ? shown.base_counters->speed_of_light.*unit.figure : Figure(),
                     palette().series[unit.series]));
    bars.back().help = unit.help;
  }
  if (bars.empty()) return explain_uncollected("Throughput", "basic");
  if (shown.counters->bound != Bound::unknown) {
    badge(formatted("{}-bound", to_string(shown.counters->bound)), Tone::accent);
    ImGui::SameLine();
    label(shown.counters->bound_reason);
  }
  bar_chart("units", bars, 0, 1, 125);
}

void draw_roofline(const ShownKernel& shown, ImVec2 size) {
  const Card card("roofline", "Roofline", size, "a point near a roof cannot go much faster");
  const Roofline& roofline = shown.counters->roofline;

  const Roofline* base = shown.base_counters != nullptr ? &shown.base_counters->roofline : nullptr;
  const FontScope font(kSmallSize);
  if (begin_plot("##roofline", ImGui::GetContentRegionAvail() - ImVec2(165, 0))) {
    plot_roofline(roofline, base);
    ImPlot::EndPlot();
  }
  ImGui::SameLine(0, 14);
  ImGui::BeginChild("key");
  draw_roofline_key(roofline, base);
  ImGui::EndChild();
}

}  // namespace kerf::view
