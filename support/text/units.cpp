#include "support/text/units.h"

#include <cmath>
#include <initializer_list>

#include "support/text/formatted.h"

namespace kerf {
namespace {

std::string three_digits(double value) {
  const double size = std::abs(value);
  return formatted("{:.{}f}", value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

// The smallest unit is whole; each of the others is `step` times the one before.
std::string scaled(double value, double step, std::initializer_list<const char*> units) {
  if (!std::isfinite(value)) return kAbsentText;
  const auto* unit = units.begin();
  for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  if (unit == units.begin()) return formatted("{} {}", std::llround(value), *unit);
  return three_digits(value) + " " + *unit;
}

}  // namespace

std::string format_duration(double ns) { return scaled(ns, 1000, {"ns", "µs", "ms", "s"}); }

std::string format_bytes(double bytes) { return scaled(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"}); }

std::string format_bandwidth(double bytes_per_s) {
  return scaled(bytes_per_s, 1000, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
}

std::string format_count(uint64_t count) {
  std::string text = std::to_string(count);
  for (size_t i = text.size(); i > 3; i -= 3) text.insert(i - 3, 1, ',');
  return text;
}

std::string format_percent(double fraction) {
  return std::isfinite(fraction) ? formatted("{:.1f}%", 100 * fraction) : kAbsentText;
}

std::string format_number(double value) {
  if (!std::isfinite(value)) return kAbsentText;
  const double size = std::abs(value);
  if (size >= 1e15 || (size < 1 && size > 0)) return formatted("{:.3g}", value);
  if (size < 99.95 && size != std::floor(size)) return three_digits(value);
  return (value < 0 ? "-" : "") + format_count(static_cast<uint64_t>(std::llround(size)));
}

std::string format_counted(uint64_t count, const char* one, const char* many) {
  return format_count(count) + ' ' + (count == 1 ? one : many);
}

}  // namespace kerf
