#include "format/convert/csv/numbers.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>

#include "format/convert/csv/reader.h"
#include "format/convert/import/decimal.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kMaxNumberBytes = 80;
constexpr std::string_view kDigits = "0123456789";

// What only ever separates thousands: spaces of several widths, and apostrophes, in UTF-8 and in Windows-1252.
constexpr std::string_view kGroupMarks[] = {" ", "\xc2\xa0",     "\xe2\x80\xaf", "\xe2\x80\x89",
                                            "'", "\xe2\x80\x99", "\xa0",         "\x92"};

// The digits of "1,204,224", or of India's "12,04,224", where `mark` or a space separates them.
std::optional<std::string> ungrouped(std::string_view text, char mark) {
  std::string digits;
  for (bool first = true;; first = false) {
    const size_t length = std::min(text.find_first_not_of(kDigits), text.size());
    const bool last = length == text.size();
    const bool fits =
        first ? last || (length >= 1 && length <= 3 && text[0] != '0') : length == 3 || (length == 2 && !last);
    if (!fits || (!last && text[length] != mark && text[length] != ' ')) return std::nullopt;
    digits += text.substr(0, length);
    if (last) return digits;
    text.remove_prefix(length + 1);
  }
}

std::optional<double> read_with(std::string_view mantissa, int exponent, char decimal_mark) {
  const size_t point = mantissa.find(decimal_mark);
  const std::string_view fraction = point == kNowhere ? "" : mantissa.substr(point + 1);
  const std::optional<std::string> whole = ungrouped(mantissa.substr(0, point), decimal_mark == '.' ? ',' : '.');
  if (!whole || fraction.find_first_not_of(kDigits) != kNowhere || (whole->empty() && fraction.empty()))
    return std::nullopt;
  // With no decimal mark left, strtod() reads the same in every locale.
  const std::string plain = formatted("{}{}e{}", *whole, fraction, exponent - static_cast<int>(fraction.size()));
  const double value = std::strtod(plain.c_str(), nullptr);
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

std::optional<WrittenNumber> NumberReader::read(std::string_view text, size_t column, uint32_t line) {
  if (text.starts_with('\'')) text.remove_prefix(1);
  if (text.ends_with('%')) text = trimmed(text.substr(0, text.size() - 1));
  const bool negative = text.starts_with('-') || text.starts_with("\xe2\x88\x92");
  if (negative || text.starts_with('+')) text.remove_prefix(text[0] == '\xe2' ? 3 : 1);
  if (text.empty() || text.size() > kMaxNumberBytes) return std::nullopt;

  const size_t letter = text.find_first_of("eE");
  const std::optional<int64_t> exponent = letter == kNowhere ? 0 : parse_integer(text.substr(letter + 1));
  if (!exponent || *exponent < -400 || *exponent > 400) return std::nullopt;
  std::string mantissa(text.substr(0, letter));
  if (mantissa.find_first_not_of("0123456789., ") != kNowhere) {
    for (const std::string_view mark : kGroupMarks) {
      for (size_t i = 0; (i = mantissa.find(mark, i)) != kNowhere; ++i) mantissa.replace(i, mark.size(), 1, ' ');
    }
  }
  const std::optional<double> with_dot = read_with(mantissa, static_cast<int>(*exponent), '.');
  const std::optional<double> with_comma = read_with(mantissa, static_cast<int>(*exponent), ',');
  if (!with_dot && !with_comma) return std::nullopt;

  WrittenNumber number{with_dot ? *with_dot : *with_comma, line, 0, letter != kNowhere};
  if (with_dot && with_comma) {
    const size_t mark = mantissa.find_first_of(".,");
    number.value = std::min(*with_dot, *with_comma);
    // Thousands are separated in one way only, and not at all beside an exponent.
    if (mark != kNowhere && !number.scientific && mantissa.find(' ') == kNowhere) number.doubtful_mark = mantissa[mark];
  } else {
    if (column >= columns_.size()) columns_.resize(column + 1);
    for (Evidence* evidence : {&file_, &columns_[column]})
      (with_dot ? evidence->dot_is_decimal : evidence->comma_is_decimal) = true;
  }
  if (negative) number.value = -number.value;
  return number;
}

std::optional<char> NumberReader::Evidence::decimal_mark() const {
  return dot_is_decimal == comma_is_decimal ? std::nullopt : std::optional(dot_is_decimal ? '.' : ',');
}

double NumberReader::settle(const WrittenNumber& number, size_t column, std::string_view title,
                            Quantity quantity) const {
  if (number.doubtful_mark == 0 || quantity == Quantity::percentage) return number.value;
  const double thousands = std::round(number.value * 1000);
  if (quantity == Quantity::whole && number.value != std::floor(number.value)) return thousands;
  std::optional<char> decimal_mark = column < columns_.size() ? columns_[column].decimal_mark() : std::nullopt;
  if (!decimal_mark) decimal_mark = file_.decimal_mark();
  if (decimal_mark) return *decimal_mark == number.doubtful_mark ? number.value : thousands;
  if (quantity == Quantity::whole && !file_.dot_is_decimal) return thousands;

  std::string written = formatted("{:.3f}", number.value);
  std::ranges::replace(written, '.', number.doubtful_mark);
  throw Error(
      formatted("line {}: \"{}\" for {} is ambiguous: it may be {} or {}, and the file's other numbers do not "
                "tell. Write it as \"{}0\" or \"{}\", or export again with LC_ALL=C",
                number.line, written, title, number.value, thousands, written, thousands));
}

}  // namespace kerf::convert
