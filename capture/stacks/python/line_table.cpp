#include "capture/stacks/python/line_table.h"

#include <algorithm>

namespace kerf::capture {
namespace {

// Pairs of the distance to the next line's first instruction, and the change of line.
int64_t line_in_3_9(std::string_view table, int64_t line, int64_t offset) {
  for (; table.size() >= 2; table.remove_prefix(2)) {
    offset -= static_cast<uint8_t>(table[0]);
    if (offset < 0) break;
    line += static_cast<int8_t>(table[1]);
  }
  return line;
}

// Pairs of the length of a run of instructions, and its change of line.
int64_t line_in_3_10(std::string_view table, int64_t line, int64_t offset) {
  for (; table.size() >= 2; table.remove_prefix(2)) {
    const bool has_line = static_cast<int8_t>(table[1]) != INT8_MIN;
    if (has_line) line += static_cast<int8_t>(table[1]);
    offset -= static_cast<uint8_t>(table[0]);
    if (offset < 0) return has_line ? line : 0;
  }
  return 0;
}

// Six bits per byte, the lowest first, with the sign in the lowest bit.
int64_t signed_number(std::string_view bytes) {
  int64_t value = 0;
  for (size_t i = 0; i < std::min<size_t>(bytes.size(), 6); ++i) {
    value |= static_cast<int64_t>(bytes[i] & 0x3f) << 6 * i;
    if ((bytes[i] & 0x40) == 0) break;
  }
  return value % 2 == 0 ? value / 2 : -(value / 2);
}

// Only an entry's first byte has the high bit. It holds the entry's form, and the length of its run less 1.
int64_t line_since_3_11(std::string_view table, int64_t line, int64_t offset) {
  constexpr int kSameLine = 10;  // and the forms below it; the next two go down one and two lines
  constexpr int kFirstWithNumber = 13;
  constexpr int kNoLine = 15;
  for (size_t i = 0; i < table.size(); ++i) {
    const auto head = static_cast<uint8_t>(table[i]);
    if (head < 0x80) continue;
    const int form = head >> 3 & 0xf;
    if (form < kFirstWithNumber) {
      line += std::max(form - kSameLine, 0);
    } else if (form != kNoLine) {
      line += signed_number(table.substr(i + 1));
    }
    offset -= int64_t{2} * ((head & 7) + 1);
    if (offset < 0) return form == kNoLine ? 0 : line;
  }
  return 0;
}

}  // namespace

uint32_t line_at(int minor, std::string_view table, int64_t first_line, int64_t offset) {
  if (offset < 0) return 0;
  const auto find = minor == 9 ? line_in_3_9 : minor == 10 ? line_in_3_10 : line_since_3_11;
  const int64_t line = find(table, first_line, offset);
  return line > 0 && line <= INT32_MAX ? static_cast<uint32_t>(line) : 0;
}

}  // namespace kerf::capture
