#include "diff/wording.h"

#include <cmath>

#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {

std::string format_delta(int64_t delta_ns) {
  return (delta_ns > 0 ? "+" : "") + format_duration(static_cast<double>(delta_ns));
}

std::string format_signed_percent(double fraction) {
  if (!std::isfinite(fraction)) return kAbsentText;
  if (std::abs(fraction) < 0.0005) return "0.0%";
  return fraction >= 9.9995 ? "+" + format_number(100 * fraction) + "%" : formatted("{:+.1f}%", 100 * fraction);
}

std::string format_change(const Change& change) {
  return change.fraction() ? format_signed_percent(*change.fraction()) : kAbsentText;
}

std::string format_interval(const Change& change) {
  if (!change.interval) return kAbsentText;
  return format_signed_percent(change.interval->low) + " to " + format_signed_percent(change.interval->high);
}

std::string capitalized(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text;
}

}  // namespace kerf
