// Strict reading of a user's TOML file. The library is slow to compile, so include this only where a file is parsed.
#pragma once

#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 16
#include <toml++/toml.h>

#include <algorithm>
#include <vector>

#include "support/error.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {

// Everything throws Error, naming the file, the line, the problem and the page of the manual.
class TomlReader {
 public:
  static constexpr size_t kMaxBytes = size_t{1} << 18;

  TomlReader(std::string_view origin, const char* manual) : origin_(printable(origin)), manual_(manual) {}

  toml::table parse(std::string_view text) const {
    if (text.size() > kMaxBytes) refuse(1, "the file holds more than 256 KiB: split it");
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) refuse(1, "this is UTF-16: save it as UTF-8");
    size_t line = 1;
    size_t dots = 0;
    for (const char c : text) {
      if (c == '\n') {
        ++line;
        dots = 0;
      } else if (c == '.' && ++dots > kMaxDotsInLine) {
        refuse(line, "the line holds too much: split it");
      }
    }
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      refuse(error.source().begin.line, formatted("not valid TOML ({})", printable(error.description())));
    }
  }

 protected:
  static std::string shown(std::string_view text) { return elide(printable(text), 120); }

  [[noreturn]] void refuse(size_t line, std::string_view problem) const {
    throw Error(formatted("{}:{}: {}; see {}", origin_, std::max<size_t>(line, 1), problem, manual_));
  }

  [[noreturn]] void refuse(const toml::node& node, std::string_view problem) const {
    refuse(node.source().begin.line, problem);
  }

  void allow_keys(const toml::table& table, const std::vector<std::string_view>& allowed) const {
    for (const auto& [key, value] : table) {
      if (std::ranges::find(allowed, key.str()) != allowed.end()) continue;
      std::string names;
      for (const std::string_view name : allowed) names += formatted("{}{}", names.empty() ? "" : ", ", name);
      refuse(value, formatted("unknown key '{}': here the keys are {}", shown(key.str()), names));
    }
  }

  const toml::node& required(const toml::table& table, std::string_view key) const {
    const toml::node* node = table.get(key);
    if (node == nullptr) refuse(table, formatted("'{}' is missing", key));
    return *node;
  }

  std::string text(const toml::node& node, std::string_view key) const {
    if (!node.is_string()) refuse(node, formatted("'{}' takes text in quotes", key));
    return node.as_string()->get();
  }

  const toml::table& table(const toml::node& node, std::string_view key) const {
    if (!node.is_table()) refuse(node, formatted("'{}' takes entries of the form {{ key = value }}", key));
    return *node.as_table();
  }

  const toml::array& list(const toml::table& table, std::string_view key) const {
    static const toml::array none;
    const toml::node* node = table.get(key);
    if (node == nullptr) return none;
    if (!node->is_array()) refuse(*node, formatted("'{}' takes a list in square brackets", key));
    return *node->as_array();
  }

 private:
  // The library recurses once for each part of a dotted key, so a line's dots are bounded before it sees them.
  static constexpr size_t kMaxDotsInLine = 500;

  std::string origin_;
  const char* manual_;
};

}  // namespace kerf
