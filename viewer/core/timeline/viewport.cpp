#include "viewer/core/timeline/viewport.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "support/text/formatted.h"

namespace kerf::view {
namespace {

constexpr double kNarrowestNs = 20;
constexpr double kOverscroll = 0.02;  // of the view, so that the first and last events stand clear of its edges

double clamped_span(const Viewport& view, double span_ns) {
  const double widest = static_cast<double>(view.bounds.duration_ns()) / (1 - 2 * kOverscroll);
  return std::clamp(span_ns, kNarrowestNs, std::max(widest, kNarrowestNs));
}

void clamp_to_bounds(Viewport& view) {
  const double last = static_cast<double>(view.bounds.duration_ns()) - view.span_ns * (1 - kOverscroll);
  view.offset_ns = std::max(std::min(view.offset_ns, last), -view.span_ns * kOverscroll);
}

// The least of 1, 2, 5, 10, 20 and so on that is at least `least`.
int64_t round_step(double least) {
  for (int64_t decade = 1;; decade *= 10) {
    for (const int64_t multiple : {1, 2, 5}) {
      if (static_cast<double>(decade * multiple) >= std::min(least, 1e18)) return decade * multiple;
    }
  }
}

double middle_offset(const Viewport& view, TimeSpan span) {
  return static_cast<double>(span.start_ns - view.bounds.start_ns) + static_cast<double>(span.duration_ns()) / 2;
}

}  // namespace

float Viewport::x_of(int64_t time_ns) const {
  const double x = (static_cast<double>(time_ns - bounds.start_ns) - offset_ns) / ns_per_pixel();
  return static_cast<float>(std::clamp(x, -1e5, 1e5));
}

int64_t Viewport::time_at(float x) const { return bounds.start_ns + std::llround(offset_ns + x * ns_per_pixel()); }

void Viewport::zoom(double factor, float x) {
  const double anchor_ns = offset_ns + x * ns_per_pixel();
  span_ns = clamped_span(*this, span_ns / factor);
  offset_ns = anchor_ns - x * ns_per_pixel();
  clamp_to_bounds(*this);
}

void Viewport::pan(double pixels) {
  offset_ns += pixels * ns_per_pixel();
  clamp_to_bounds(*this);
}

void Viewport::fit(TimeSpan span, double margin) {
  span_ns = clamped_span(*this, static_cast<double>(span.duration_ns()) * (1 + 2 * margin));
  offset_ns = middle_offset(*this, span) - span_ns / 2;
  clamp_to_bounds(*this);
}

void Viewport::reveal(TimeSpan span) {
  const auto duration_ns = static_cast<double>(span.duration_ns());
  if (duration_ns > 0 && duration_ns < span_ns / 200) return fit(span, 20);
  if (duration_ns > span_ns) return fit(span, 0.25);
  if (x_of(span.start_ns) >= 0 && x_of(span.end_ns) <= width) return;
  offset_ns = middle_offset(*this, span) - span_ns / 2;
  clamp_to_bounds(*this);
}

std::vector<Tick> ticks(const Viewport& viewport, float spacing) {
  const int64_t step_ns = round_step(spacing * viewport.ns_per_pixel());
  int64_t decade_ns = 1;
  while (decade_ns <= step_ns / 10) decade_ns *= 10;
  std::vector<Tick> result;
  const auto first = static_cast<int64_t>(std::max(viewport.offset_ns, 0.0)) / step_ns * step_ns;
  // Far into a run, whole times would differ only in their last digits. The first in view then has its time, and the
  // others their distance from it.
  constexpr int64_t kMostStepsSpelt = 1000;
  std::optional<int64_t> anchor;
  for (int64_t at = first; static_cast<double>(at) <= viewport.offset_ns + viewport.span_ns; at += step_ns) {
    const float x = viewport.x_of(viewport.bounds.start_ns + at);
    result.push_back({x, anchor ? "+" + format_time(at - *anchor, decade_ns) : format_time(at, decade_ns)});
    if (!anchor && x >= 0 && first / step_ns >= kMostStepsSpelt) anchor = at;
    if (at > viewport.bounds.duration_ns() - step_ns) break;
  }
  return result;
}

std::string format_time(int64_t offset_ns, int64_t precision_ns) {
  if (offset_ns == 0) return "0";
  const int64_t magnitude = std::abs(offset_ns);
  const char* const units[] = {"ns", "µs", "ms", "s"};
  size_t unit = 0;
  int64_t scale = 1;
  for (; unit < 3 && magnitude / scale >= 1000; ++unit) scale *= 1000;
  std::string text = formatted("{}{}", offset_ns < 0 ? "-" : "", magnitude / scale);
  int digits = 0;
  for (int64_t place = scale / 10; place >= std::max<int64_t>(precision_ns, 1); place /= 10, ++digits) {
    if (digits % 3 == 0) text += digits == 0 ? '.' : ' ';
    text += static_cast<char>('0' + magnitude / place % 10);
  }
  return text + ' ' + units[unit];
}

}  // namespace kerf::view
