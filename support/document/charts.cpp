#include "support/document/charts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

constexpr double kWidth = 900;
constexpr double kCharacterWidth = 7;  // a little more than the average at the page's font size
constexpr double kRowHeight = 26;
constexpr double kValueWidth = 130;
constexpr size_t kLabelCharacters = 42;

std::string css(Colour colour) {
  static constexpr const char* kNames[] = {"blue", "orange", "green", "purple", "sky", "yellow", "grey", "good", "bad"};
  return formatted("var(--{})", kNames[static_cast<int>(colour)]);
}

std::string escaped(const std::string& text) { return html_text(printable(text)); }
std::string shortened(const std::string& label) { return elide(printable(label), kLabelCharacters); }
double width_of(const std::string& label) {
  return kCharacterWidth * static_cast<double>(display_width(shortened(label)));
}

std::string text_at(double x, double y, const char* anchor, const std::string& label, const char* style = "label") {
  return formatted(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" class="{}">{}</text>)", x, y, anchor, style,
                   html_text(shortened(label)));
}

std::string box(double x, double y, double width, double height, Colour colour, const std::string& tooltip) {
  return formatted(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"><title>{}</title></rect>)",
                   x, y, width, height, css(colour), escaped(tooltip));
}

std::string grid_line(double x1, double y1, double x2, double y2) {
  return formatted(R"(<path class="grid" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", x1, y1, x2, y2);
}

std::string figure(const std::string& title, const std::vector<Legend>& legend, double height, const std::string& svg) {
  std::string keys;
  for (const Legend& key : legend) {
    if (key.label.empty()) continue;
    keys += formatted(R"(<span><i style="background:{}"></i>{}</span>)", css(key.colour), escaped(key.label));
  }
  return formatted(R"(<figure><figcaption>{0}</figcaption><div class="legend">{1}</div>)"
                   R"(<svg viewBox="0 0 {2} {3}" role="img" aria-label="{0}">{4}</svg></figure>)",
                   escaped(title), keys, kWidth, height, svg);
}

template <class Bars>
double label_column(const Bars& bars) {
  double width = 0;
  for (const auto& bar : bars) width = std::max(width, width_of(bar.label));
  return width + 16;
}

// Maps values on an axis to pixels.
class Scale {
 public:
  Scale(const Axis& axis, double low, double high, double from_px, double to_px)
      : logarithmic_(axis.logarithmic), low_(position(low)), high_(position(high)), from_px_(from_px), to_px_(to_px) {
    if (high_ - low_ <= 1e-12 * std::abs(low_)) high_ = low_ + std::max(1.0, 1e-3 * std::abs(low_));
    const double rough = (high_ - low_) / 6;
    const double power = std::pow(10.0, std::floor(std::log10(rough)));
    step_ = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    if (logarithmic_) step_ = std::max(1.0, std::floor(rough));
  }

  void round_outward() {
    low_ = std::floor(low_ / step_) * step_;
    high_ = std::ceil(high_ / step_) * step_;
  }
  double operator()(double value) const {
    return from_px_ + (position(value) - low_) / (high_ - low_) * (to_px_ - from_px_);
  }
  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int i = 0; i < 20; ++i) {
      const double at = (std::ceil(low_ / step_ - 1e-6) + i) * step_;
      if (at > high_ + step_ * 1e-6) break;
      values.push_back(logarithmic_ ? std::pow(10.0, at) : at);
    }
    return values;
  }

 private:
  double position(double value) const { return logarithmic_ ? std::log10(value) : value; }

  bool logarithmic_;
  double low_;
  double high_;
  double from_px_;
  double to_px_;
  double step_ = 1;
};

std::string tick_text(const Axis& axis, double value) { return (axis.format ? axis.format : format_number)(value); }

// Places markers' labels, leaving out those that would run into an earlier one. The tooltip still names them.
class Labels {
 public:
  std::string place(double x, double y, const std::string& label) {
    if (label.empty()) return "";
    const double width = width_of(label);
    for (const double baseline : {y + 4, y + 17, y - 9}) {
      for (const double left : {x + 8, x - 8 - width}) {
        const auto hits = [&](const Taken& other) {
          return std::abs(other.baseline - baseline) < 13 && left < other.right && other.left < left + width;
        };
        if (left < 0 || left + width > kWidth || std::any_of(taken_.begin(), taken_.end(), hits)) continue;
        taken_.push_back({left, left + width, baseline});
        return left > x ? text_at(left, baseline, "start", label) : text_at(x - 8, baseline, "end", label);
      }
    }
    return "";
  }

 private:
  struct Taken {
    double left, right, baseline;
  };
  std::vector<Taken> taken_;
};

std::string draw_path(const PlotSeries& series, const Scale& x, const Scale& y) {
  std::string path;
  for (const PlotPoint& point : series.points) {
    const char* pattern = path.empty() ? "M" : series.kind == PlotSeries::stairs ? "H" : "L";
    path += formatted("{}{:.1f}{}{:.1f}", pattern, x(point.x), *pattern == 'H' ? 'V' : ' ', y(point.y));
  }
  return formatted(R"(<path d="{}" fill="none" stroke="{}" stroke-width="2"/>)", path, css(series.legend.colour));
}

}  // namespace

std::string bar_chart(const std::string& title, const std::vector<Bar>& bars) {
  if (bars.empty()) return "";
  double low = 0;
  double high = 0;
  for (const Bar& bar : bars) {
    low = std::min({low, bar.from, bar.to});
    high = std::max({high, bar.from, bar.to});
  }
  const double left = label_column(bars);
  const Scale x({}, low, high, left, kWidth - kValueWidth);
  const double height = kRowHeight * static_cast<double>(bars.size()) + 6;
  std::string svg = grid_line(x(0), 0, x(0), height);
  double y = 6;
  for (const Bar& bar : bars) {
    const double start = x(std::min(bar.from, bar.to));
    const double width = std::max(1.0, x(std::max(bar.from, bar.to)) - start);
    svg += text_at(left - 8, y + 14, "end", bar.label);
    svg += box(start, y, width, kRowHeight - 7, bar.colour, bar.label + ": " + bar.value_text);
    svg += text_at(start + width + 6, y + 14, "start", bar.value_text, "tick");
    y += kRowHeight;
  }
  return figure(title, {}, height, svg);
}

std::string stacked_bar_chart(const std::string& title, const std::vector<Legend>& parts,
                              const std::vector<StackedBar>& bars, NumberFormat format) {
  if (bars.empty()) return "";
  double high = 0;
  for (const StackedBar& bar : bars) high = std::max(high, std::accumulate(bar.values.begin(), bar.values.end(), 0.0));
  const double left = label_column(bars);
  const Scale x({}, 0, high, left, kWidth - kValueWidth);
  std::string svg;
  double y = 6;
  for (const StackedBar& bar : bars) {
    svg += text_at(left - 8, y + 14, "end", bar.label);
    double sum = 0;
    for (size_t i = 0; i < std::min(parts.size(), bar.values.size()); ++i) {
      const double value = bar.values[i];
      if (!(value > 0)) continue;
      svg += box(x(sum), y, x(value) - left, kRowHeight - 7, parts[i].colour, parts[i].label + ": " + format(value));
      sum += value;
    }
    svg += text_at(x(sum) + 6, y + 14, "start", format(sum), "tick");
    y += kRowHeight;
  }
  return figure(title, parts, y, svg);
}

std::string plot(const std::string& title, const Axis& x_axis, const Axis& y_axis,
                 const std::vector<PlotSeries>& all_series) {
  std::vector<PlotSeries> shown = all_series;
  std::vector<Legend> legend;
  double x_low = HUGE_VAL, x_high = -HUGE_VAL, y_low = y_axis.logarithmic ? HUGE_VAL : 0, y_high = -HUGE_VAL;
  bool has_columns = false;
  for (PlotSeries& series : shown) {
    std::erase_if(series.points, [&](const PlotPoint& p) {
      return !std::isfinite(p.x) || !std::isfinite(p.y) || (x_axis.logarithmic && p.x <= 0) ||
             (y_axis.logarithmic && p.y <= 0);
    });
    if (series.points.empty()) continue;
    legend.push_back(series.legend);
    has_columns |= series.kind == PlotSeries::columns;
    for (const PlotPoint& point : series.points) {
      x_low = std::min(x_low, point.x);
      x_high = std::max(x_high, point.x);
      y_low = std::min(y_low, point.y);
      y_high = std::max(y_high, point.y);
    }
  }
  if (legend.empty()) return "";

  const double left = 92, right = kWidth - 30, top = 12, bottom = y_axis.logarithmic ? 380 : 220;
  const double margin = has_columns && !x_axis.logarithmic ? 0.5 : 0;
  const Scale x(x_axis, x_low - margin, x_high + margin, left, right);
  Scale y(y_axis, y_low, y_high, bottom, top);
  y.round_outward();
  std::string svg;
  for (const double tick : y.ticks()) {
    svg += grid_line(left, y(tick), right, y(tick));
    svg += text_at(left - 6, y(tick) + 4, "end", tick_text(y_axis, tick), "tick");
  }
  for (const double tick : x.ticks()) {
    if (has_columns && tick != std::round(tick)) continue;
    svg += grid_line(x(tick), has_columns ? bottom : top, x(tick), bottom + 4);
    svg += text_at(x(tick), bottom + 18, "middle", tick_text(x_axis, tick), "tick");
  }
  svg += text_at((left + right) / 2, bottom + 36, "middle", x_axis.title, "tick");
  svg += R"svg(<g transform="rotate(-90)">)svg" + text_at(-(top + bottom) / 2, 12, "middle", y_axis.title, "tick");
  svg += "</g>";

  Labels labels;
  for (const PlotSeries& series : shown) {
    if (series.kind == PlotSeries::line || series.kind == PlotSeries::stairs) {
      if (!series.points.empty()) svg += draw_path(series, x, y);
      continue;
    }
    for (const PlotPoint& p : series.points) {
      const std::string tooltip = formatted("{} ({}, {})", p.label, tick_text(x_axis, p.x), tick_text(y_axis, p.y));
      if (series.kind == PlotSeries::columns) {
        const double width = std::clamp(0.8 * (x(p.x + 1) - x(p.x)), 1.0, 60.0);
        svg += box(x(p.x) - width / 2, y(p.y), width, std::max(1.0, bottom - y(p.y)), series.legend.colour, tooltip);
      } else {
        svg += formatted(R"(<circle cx="{:.1f}" cy="{:.1f}" r="5" fill="{}"><title>{}</title></circle>)", x(p.x),
                         y(p.y), css(series.legend.colour), escaped(tooltip));
        svg += labels.place(x(p.x), y(p.y), p.label);
      }
    }
  }
  return figure(title, legend, bottom + 44, svg);
}

}  // namespace kerf
