#include "support/text/json_writer.h"

#include <cmath>
#include <utility>

#include "support/text/escape.h"
#include "support/text/formatted.h"

namespace kerf {

void JsonWriter::begin_item() {
  if (std::exchange(after_key_, false) || depth_ == 0) return;
  out_ += std::exchange(first_, false) ? "\n" : ",\n";
  out_.append(2 * depth_, ' ');
}

void JsonWriter::literal(std::string_view text) {
  begin_item();
  out_ += text;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_ += ": ";
  after_key_ = true;
  return *this;
}

void JsonWriter::null() { literal("null"); }

void JsonWriter::value(std::string_view text) {
  begin_item();
  append_json_string(out_, text);
}

void JsonWriter::value(bool truth) { literal(truth ? "true" : "false"); }

// Twelve digits hide the last bits, in which platforms' mathematics differ. Whole numbers stay exact.
void JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  const bool whole = number == std::floor(number) && std::abs(number) < 9e15;
  literal(whole ? std::to_string(static_cast<int64_t>(number)) : formatted("{:.12g}", number));
}

void JsonWriter::open(char bracket) {
  literal({&bracket, 1});
  ++depth_;
  first_ = true;
}

void JsonWriter::close(char bracket) {
  --depth_;
  if (!std::exchange(first_, false)) out_.append(1, '\n').append(2 * depth_, ' ');
  out_ += bracket;
  if (depth_ == 0) out_ += '\n';
}

}  // namespace kerf
