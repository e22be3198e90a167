#include "analyze/pattern/pattern.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "format/model/event_rows.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

// A number and one of `units`. Zero needs none.
std::optional<int64_t> scaled(std::string_view text, std::initializer_list<std::pair<std::string_view, double>> units) {
  double digits = 0;
  double divisor = 0;  // 0 until the point
  bool has_digit = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text.front() == '.' && divisor == 0) {
      divisor = 1;
    } else if (text.front() >= '0' && text.front() <= '9') {
      digits = digits * 10 + (text.front() - '0');
      divisor *= 10;
      has_digit = true;
    } else {
      break;
    }
  }
  if (!has_digit) return std::nullopt;
  while (text.starts_with(' ')) text.remove_prefix(1);
  if (digits == 0 && text.empty()) return 0;
  for (const auto& [name, scale] : units) {
    const double value = digits * scale / std::max(divisor, 1.0);
    if (text == name && value <= static_cast<double>(kMaxDurationNs)) return std::llround(value);
  }
  return std::nullopt;
}

}  // namespace

Pattern::Pattern(const std::string& expression, std::string_view origin)
    : compiled_(std::make_shared<const RE2>(expression, RE2::Quiet)) {
  if (!compiled_->ok()) {
    throw Error(formatted("{}: '{}' is not a regular expression ({}); put \\ before a character such as ( [ or *",
                          origin, expression, compiled_->error()));
  }
}

bool Pattern::matches(std::string_view text) const {
  return text.find(compiled_->pattern()) != std::string_view::npos || RE2::PartialMatch(text, *compiled_);
}

std::string exact_pattern(const std::string& text) { return '^' + RE2::QuoteMeta(text) + '$'; }

int64_t parse_duration_ns(std::string_view text, std::string_view origin) {
  if (const auto ns = scaled(text, {{"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"min", 60e9}}))
    return *ns;
  throw Error(
      formatted("{}: '{}' is not a time; give a number and a unit, as in 1.5s, 200ms, 40us or 800ns", origin, text));
}

std::optional<double> parse_number(std::string_view text) {
  const std::optional<int64_t> millionths = scaled(text, {{"", 1e6}});
  return millionths ? std::optional(static_cast<double>(*millionths) / 1e6) : std::nullopt;
}

int64_t parse_bytes(std::string_view text, std::string_view origin) {
  const auto bytes = scaled(
      text, {{"B", 1}, {"kB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}});
  if (bytes) return *bytes;
  throw Error(
      formatted("{}: '{}' is not a size; give a number and a unit, as in 512B, 48KiB, 64MiB or 1.5GB", origin, text));
}

}  // namespace kerf
