#pragma once

#include <optional>
#include <string>
#include <vector>

#include "viewer/widgets/surface.h"

namespace kerf::view {

struct Bar {
  std::string label;
  double from = 0;
  double to = 0;
  ImU32 colour = 0;
  Cell value;                      // shown to its right
  std::optional<double> baseline;  // marked with a tick
  std::string help;
};

constexpr float kBarRowHeight = 24;

// One row a bar, on an axis from `low` to `high`. Returns the bar that was clicked.
std::optional<size_t> bar_chart(const char* id, const std::vector<Bar>& bars, double low, double high,
                                float label_width = 150);

struct Segment {
  double share = 0;
  ImU32 colour = 0;
  std::string help;
};

// One bar whose segments fill `size` between them.
void stacked_bar(const std::vector<Segment>& segments, ImVec2 size);

// Starts a plot that only shows: no dragging, zooming or menus. When it returns true, end it with ImPlot::EndPlot().
bool begin_plot(const char* id, ImVec2 size);
// Labels an ImPlot axis with one of support/text/units.h.
void format_axis(int axis, std::string (*format)(double));

}  // namespace kerf::view
