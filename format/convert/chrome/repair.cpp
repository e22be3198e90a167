#include "format/convert/chrome/repair.h"

#include <algorithm>

#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf::convert {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpace = " \n\r\t";

// Where the text of the member's string begins. `key` has its quotes.
size_t string_of(std::string_view event, std::string_view key) {
  const size_t at = event.find(key);
  const size_t quote = at == kNowhere ? kNowhere : event.find_first_not_of(": \n\r\t", at + key.size());
  return quote != kNowhere && event[quote] == '"' ? quote + 1 : kNowhere;
}

bool starts_with_member(std::string_view text) {
  constexpr std::string_view kKeys[] = {R"("pid":)", R"("tid":)", R"("ts":)",  R"("dur":)",
                                        R"("ph":)",  R"("cat":)", R"("args":)"};
  if (!text.starts_with(',')) return false;
  text.remove_prefix(std::min(text.find_first_not_of(kSpace, 1), text.size()));
  return std::ranges::any_of(kKeys, [text](std::string_view key) { return text.starts_with(key); });
}

}  // namespace

std::string repaired_json(std::string_view json) {
  std::string out;
  bool in_string = false;
  size_t last_token = kNowhere;
  for (size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    if (in_string && c == '\\') {
      const std::string_view rest = json.substr(i + 1, 5);
      const bool valid = rest.starts_with('u')
                             ? rest.size() == 5 && rest.find_first_not_of("0123456789abcdefABCDEF", 1) == kNowhere
                             : rest.find_first_of("\"\\/bfnrt") == 0;
      out += c;
      out += valid ? json[++i] : c;
      continue;
    }
    if (in_string && static_cast<unsigned char>(c) < ' ') {
      out += formatted("\\u{:04x}", static_cast<int>(c));
      continue;
    }
    if (!in_string && (c == ',' || c == '}' || c == ']') && last_token != kNowhere) {
      if (out[last_token] == ',') out[last_token] = ' ';
      if (out[last_token] == ':') out += "null";
    }
    if (c == '"') in_string = !in_string;
    if (kSpace.find(c) == kNowhere) last_token = out.size();
    out += c;
  }
  return valid_utf8(out);
}

std::optional<std::string> with_name_escaped(std::string_view event) {
  const size_t first = string_of(event, R"("name")");
  if (first == kNowhere || !category_of_broken(event)) return std::nullopt;
  std::string out(event.substr(0, first));
  for (size_t i = first; i < event.size(); ++i) {
    if (event[i] == '"' && starts_with_member(event.substr(i + 1))) return out.append(event.substr(i));
    if (event[i] == '"' || event[i] == '\\') out += '\\';
    out += event[i];
  }
  return std::nullopt;
}

std::optional<std::string_view> category_of_broken(std::string_view event) {
  // Where bytes were lost, the start of one event has run into the end of another, and members repeat or are missing.
  for (const std::string_view key : {R"("ph":)", R"("cat":)", R"("pid":)", R"("ts":)"}) {
    if (event.find(key) == kNowhere || event.find(key) != event.rfind(key)) return std::nullopt;
  }
  const size_t first = string_of(event, R"("cat")");
  if (first == kNowhere || event.find('\0') != kNowhere) return std::nullopt;
  return event.substr(first, event.find('"', first) - first);
}

}  // namespace kerf::convert
