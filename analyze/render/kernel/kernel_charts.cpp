#include "analyze/render/kernel/kernel_charts.h"

#include <algorithm>
#include <cmath>

#include "analyze/analysis.h"
#include "analyze/render/kernel/kernel_render.h"
#include "support/document/charts.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr size_t kMostKernels = 16;
constexpr double kLeastBar = 0.01;

struct Marker {
  std::string label;
  const Roofline::Point* point;
};

Colour colour_of(Arithmetic arithmetic) {
  constexpr Colour kColours[] = {Colour::purple, Colour::blue, Colour::green, Colour::orange};
  return kColours[static_cast<size_t>(arithmetic)];
}

// Draws only the roofs that have a marker under them.
std::string draw_roofline(Figure slope, const std::vector<Roofline::Roof>& roofs, const std::vector<Marker>& markers) {
  if (markers.empty() || !(slope > 0.0)) return "";
  double left = HUGE_VAL;
  double right = 0;
  const auto include = [&](double flop_per_byte) {
    left = std::min(left, flop_per_byte / 2);
    right = std::max(right, flop_per_byte * 2);
  };
  for (const Marker& marker : markers) include(*marker.point->flop_per_byte);
  for (const Roofline::Roof& roof : roofs) include(roof.flop_per_s / *slope);

  std::vector<PlotSeries> series;
  for (const Arithmetic arithmetic : {Arithmetic::fp64, Arithmetic::fp32, Arithmetic::fp16, Arithmetic::tensor}) {
    PlotSeries points{{"", colour_of(arithmetic)}, PlotSeries::markers};
    for (const auto& [label, point] : markers) {
      if (point->arithmetic == arithmetic) points.points.push_back({*point->flop_per_byte, point->flop_per_s, label});
    }
    if (points.points.empty()) continue;
    if (const auto roof = std::ranges::find(roofs, arithmetic, &Roofline::Roof::arithmetic); roof != roofs.end()) {
      const double peak = roof->flop_per_s;
      series.push_back({{formatted("{} roof, {}", describe(arithmetic), format_flops(peak)), colour_of(arithmetic)},
                        PlotSeries::line,
                        {{left, left * *slope}, {peak / *slope, peak}, {right, peak}}});
    } else {
      points.legend.label = describe(arithmetic);
    }
    series.push_back(std::move(points));
  }
  return plot(formatted("Roofline, with DRAM at {}", format_bandwidth(*slope)),
              {"Operations per byte of DRAM traffic", nullptr, true}, {"", format_flops, true}, series);
}

Bar bar_of(std::string label, double fraction, Colour colour) {
  return {std::move(label), 0, fraction, format_percent(fraction), colour};
}

}  // namespace

std::string format_flops(double flop_per_s) {
  const char* prefix = "";
  for (const char* next : {"k", "M", "G", "T", "P"}) {
    if (flop_per_s < 999.5) break;
    flop_per_s /= 1000;
    prefix = next;
  }
  return formatted("{} {}FLOP/s", format_number(flop_per_s), prefix);
}

std::string roofline_chart(const Roofline& roofline) {
  std::vector<Marker> markers;
  for (const Roofline::Point& point : roofline.points) {
    if (point.flop_per_byte > 0.0) markers.push_back({std::string(describe(point.arithmetic)), &point});
  }
  return draw_roofline(roofline.dram_bytes_per_s, roofline.roofs, markers);
}

std::string roofline_chart(const Analysis& analysis) {
  const KernelDetails* first = nullptr;  // its device's roofs are drawn, so other devices' kernels are left out
  std::vector<Roofline::Roof> roofs;
  std::vector<Marker> markers;
  for (uint32_t i = 0; i < analysis.details.size() && markers.size() < kMostKernels; ++i) {
    const KernelDetails& details = analysis.details[i];
    if (!details.counters || details.counters->roofline.points.empty()) continue;
    const Roofline& roofline = details.counters->roofline;
    if (first == nullptr) first = &details;
    if (!(roofline.points[0].flop_per_byte > 0.0) || details.shapes[0].device != first->shapes[0].device) continue;
    markers.push_back({analysis.summary.kernels.rows[KernelId(i)].name, roofline.points.data()});
    roofs.insert(roofs.end(), roofline.roofs.begin(), roofline.roofs.end());
  }
  // Clocks and tensor types differ from kernel to kernel: the highest roof of each kind is the one drawn.
  std::ranges::stable_sort(roofs, std::ranges::greater(), &Roofline::Roof::flop_per_s);
  return first == nullptr ? "" : draw_roofline(first->counters->roofline.dram_bytes_per_s, roofs, markers);
}

std::string stall_chart(const std::vector<Portion>& stalls) {
  const Portion* dominant = dominant_stall(stalls);
  std::vector<Bar> bars;
  for (const Portion& stall : stalls) {
    if (stall.fraction < kLeastBar) continue;
    bars.push_back(bar_of(stall.label, stall.fraction, &stall == dominant ? Colour::orange : Colour::sky));
  }
  return bar_chart("Where warps' time goes", bars);
}

std::string speed_of_light_chart(const KernelCounters& counters) {
  const SpeedOfLight& speed = counters.speed_of_light;
  std::vector<Bar> bars;
  for (const auto& [label, load] : {std::pair{"DRAM", speed.dram},
                                    {"L2", speed.l2},
                                    {"L1", speed.l1},
                                    {"SMs", speed.sm},
                                    {"Issue slots", speed.issue}}) {
    if (load) bars.push_back(bar_of(label, *load, Colour::blue));
  }
  for (const Portion& pipe : counters.pipes) {
    if (pipe.fraction >= kLeastBar) bars.push_back(bar_of(pipe.label, pipe.fraction, Colour::sky));
  }
  if (!bars.empty()) bars.insert(bars.begin(), bar_of("Peak", 1, Colour::grey));
  return bar_chart("How busy each unit is", bars);
}

}  // namespace kerf
