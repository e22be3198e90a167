#include "support/document/brief.h"

#include "support/document/document.h"
#include "support/error.h"
#include "support/text/escape.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

constexpr size_t kMostBytes = 4000;

// Width alone does not bound the bytes, since a character may have none.
std::string cut(std::string text, size_t width) {
  return text.size() <= 4 * width ? text : valid_utf8(std::string_view(text).substr(0, 4 * width));
}

}  // namespace

std::string Brevity::name(std::string_view whole) const { return cut(fit_name(printable(whole), width), width); }
std::string Brevity::text(std::string_view whole) const { return cut(elide(printable(whole), 5 * width), 5 * width); }

Brevity::Pairs Brevity::pairs(const Pairs& all) const {
  Pairs some;
  for (const auto& [key, value] : first(all)) some.emplace_back(name(key), name(value));
  return some;
}

std::string fit_brief(const std::function<std::string(const Brevity&)>& render) {
  std::string result;
  for (const Brevity brevity : {Brevity{5, 80}, {4, 80}, {3, 70}, {2, 60}, {1, 60}, {1, 20}, {1, 4}, {0, 4}}) {
    result = render(brevity);
    if (result.size() < kMostBytes) break;
  }
  return result;
}

void refuse_unless_brief_fits(std::string_view format, std::string_view table) {
  if (!table.empty() || format == "csv" || format == "html")
    throw Error("--brief gives text, markdown or json, and no single table: leave out one of the options");
}

}  // namespace kerf
