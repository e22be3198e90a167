#include "support/text/namespaces.h"

namespace kerf {

std::string without_namespaces(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  const auto is_word_character = [](char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  std::string text;
  for (size_t end = name.find("::"); end != std::string_view::npos; end = name.find("::")) {
    size_t start = end;
    while (start > 0 && is_word_character(name[start - 1])) --start;
    if (name.substr(0, end).ends_with(kAnonymous)) start = end - kAnonymous.size();
    text += name.substr(0, start == end ? end + 2 : start);
    name.remove_prefix(end + 2);
  }
  return text += name;
}

}  // namespace kerf
