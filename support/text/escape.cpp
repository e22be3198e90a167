#include "support/text/escape.h"

#include <algorithm>

#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

bool is_control(char32_t c) { return c < 0x20 || (c >= 0x7F && c < 0xA0); }

bool moves_text(char32_t c) { return (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069); }

bool is_alphanumeric(char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const char32_t c = take_character(text);
    if (is_control(c)) {
      result += formatted("\\x{:02x}", static_cast<unsigned>(c));
    } else if (moves_text(c)) {
      result += formatted("\\u{:04x}", static_cast<unsigned>(c));
    } else {
      append_character(result, c);
    }
  }
  return result;
}

std::string printable_lines(std::string_view text) {
  std::string result;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    result += printable(text.substr(0, end)) + '\n';
  }
  return result + printable(text);
}

std::string html_text(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char32_t c = take_character(text);
    if (c == '&' || c == '<' || c == '>' || c == '"' || c == '\'') {
      result += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '"' ? "&quot;" : "&#39;";
    } else {
      append_character(result, (is_control(c) && c != '\n' && c != '\t') || moves_text(c) ? kReplacementCharacter : c);
    }
  }
  return result;
}

std::string markdown_text(std::string_view text) {
  const std::string line = printable(text);
  std::string result;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const std::string_view rest = std::string_view(line).substr(i);
    const bool inside_word = i > 0 && rest.size() > 1 && is_alphanumeric(line[i - 1]) && is_alphanumeric(rest[1]);
    if (c == '<' || c == '>' || c == '&') {
      result += html_text(rest.substr(0, 1));
      continue;
    }
    if (one_of(c, "\\`*[]|~$#") || (c == '_' && !inside_word)) result += '\\';
    result += c;
    // GitHub finds mentions and bare links after undoing escapes, so only a break in the text stops them.
    if (c == '@' || c == '#' || rest.starts_with("://") || rest.starts_with("ww.")) result += "&#8203;";
  }
  return result;
}

std::string csv_text(std::string_view text) {
  std::string cell = valid_utf8(text);
  std::ranges::replace(cell, '\0', ' ');
  const size_t first = cell.find_first_not_of(' ');
  if (first != std::string::npos && one_of(cell[first], "=+-@\t\r\n")) cell.insert(0, 1, '\'');
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const char32_t c = take_character(text);
    if (c == '"' || c == '\\') {
      out += '\\';
      out += static_cast<char>(c);
    } else if (is_control(c) || moves_text(c)) {
      out += formatted("\\u{:04x}", static_cast<unsigned>(c));
    } else {
      append_character(out, c);
    }
  }
  out += '"';
}

std::string shell_word(std::string_view word) {
  const auto plain = [](char c) { return is_alphanumeric(c) || one_of(c, "_-./:,+@"); };
  // An equals sign is only special in a command's name, and no name starts with a dash.
  const auto plain_in_option = [&](char c) { return plain(c) || (c == '=' && word.starts_with('-')); };
  if (!word.empty() && std::ranges::all_of(word, plain_in_option)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string shell_command(const std::vector<std::string>& words) {
  std::string command;
  for (const std::string& word : words) command += (command.empty() ? "" : " ") + shell_word(word);
  return command;
}

}  // namespace kerf
