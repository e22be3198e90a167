#include "support/text/utf8.h"

#include <algorithm>
#include <utility>

namespace kerf {
namespace {

size_t character_width(char32_t c) {
  if (c < 0x300) return 1;
  using Range = std::pair<char32_t, char32_t>;
  static constexpr Range kCombining[] = {{0x300, 0x36F}, {0x200B, 0x200D}, {0x20D0, 0x20FF}, {0xFE00, 0xFE0F}};
  static constexpr Range kWide[] = {{0x1100, 0x115F}, {0x2E80, 0xA4CF}, {0xAC00, 0xD7A3},   {0xF900, 0xFAFF},
                                    {0xFE30, 0xFE6F}, {0xFF00, 0xFF60}, {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFD}};
  const auto holds = [c](const Range& range) { return c >= range.first && c <= range.second; };
  if (std::ranges::any_of(kCombining, holds)) return 0;
  return std::ranges::any_of(kWide, holds) ? 2 : 1;
}

}  // namespace

char32_t take_character(std::string_view& text) {
  const auto byte = [&text](size_t i) -> char32_t { return static_cast<unsigned char>(text[i]); };
  char32_t character = byte(0);
  size_t length = 1;
  if (character >= 0x80) {
    length = character >= 0xF0 ? 4 : character >= 0xE0 ? 3 : 2;
    bool valid = character >= 0xC0 && character < 0xF8 && length <= text.size();
    character &= 0x7FU >> length;
    for (size_t i = 1; valid && i < length; ++i) {
      valid = (byte(i) & 0xC0) == 0x80;
      character = character << 6 | (byte(i) & 0x3F);
    }
    constexpr char32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (!valid || character < kSmallest[length] || character > 0x10FFFF || (character >> 11) == (0xD800 >> 11)) {
      character = kReplacementCharacter;
      length = 1;
    }
  }
  text.remove_prefix(length);
  return character;
}

void append_character(std::string& text, char32_t character) {
  const int trailing = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  constexpr char32_t kLead[] = {0, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(kLead[trailing] | character >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | (character >> (6 * i) & 0x3F));
}

std::string valid_utf8(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) append_character(result, take_character(text));
  return result;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += character_width(take_character(text));
  return width;
}

std::string elide(std::string_view text, size_t width) {
  const size_t whole = display_width(text);
  if (whole <= width) return std::string(text);
  if (width == 0) return {};
  const size_t tail = (width - 1) / 3;
  const size_t head = width - 1 - tail;
  std::string result;
  bool cut = false;
  for (size_t column = 0; !text.empty();) {
    const char32_t character = take_character(text);
    const size_t next = column + character_width(character);
    if (next <= head || column >= whole - tail) {
      append_character(result, character);
    } else if (!std::exchange(cut, true)) {
      result += "…";
    }
    column = next;
  }
  return result;
}

std::filesystem::path to_path(std::string_view text) { return std::u8string(text.begin(), text.end()); }

std::string from_path(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

std::string_view file_name_of(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

}  // namespace kerf
