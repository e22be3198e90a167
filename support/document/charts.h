// Inline SVG for Document::figure(). Labels are plain text. Colours come from the page, so they follow its theme.
#pragma once

#include <string>
#include <vector>

namespace kerf {

// The first six can be told apart with colour blindness.
enum class Colour { blue, orange, green, purple, sky, yellow, grey, good, bad };

using NumberFormat = std::string (*)(double);  // such as format_duration

// Horizontal bars on one scale, each from `from` to `to`: a bar chart, or a waterfall.
struct Bar {
  std::string label;
  double from = 0;
  double to = 0;
  std::string value_text;
  Colour colour = Colour::blue;
};
std::string bar_chart(const std::string& title, const std::vector<Bar>& bars);

struct Legend {
  std::string label;
  Colour colour = Colour::blue;
};
struct StackedBar {
  std::string label;
  std::vector<double> values;  // one for each part, none negative
};
std::string stacked_bar_chart(const std::string& title, const std::vector<Legend>& parts,
                              const std::vector<StackedBar>& bars, NumberFormat format);

struct Axis {
  std::string title;
  NumberFormat format = nullptr;  // format_number without one
  bool logarithmic = false;       // points that are not positive are left out; a linear y axis includes zero
};
struct PlotPoint {
  double x = 0;
  double y = 0;
  std::string label;  // written beside a marker
};
struct PlotSeries {
  enum Kind { line, stairs, markers, columns };

  Legend legend;  // left out without a label
  Kind kind = line;
  std::vector<PlotPoint> points;
};
// Empty when there is no point to draw.
std::string plot(const std::string& title, const Axis& x, const Axis& y, const std::vector<PlotSeries>& series);

}  // namespace kerf
