#include "support/document/document.h"

#include <algorithm>

#include "support/text/namespaces.h"
#include "support/text/utf8.h"

namespace kerf {

std::string fit_name(std::string_view name, size_t width) {
  if (display_width(name) <= width) return std::string(name);
  const std::string bare = without_namespaces(name);
  // Only what lies past the first few template arguments can be spared.
  if (width == 0 || display_width(bare) <= width || std::min(bare.find('<'), bare.size()) + 8 > width)
    return elide(bare, width);
  std::string head;
  size_t columns = 0;
  for (std::string_view rest = bare;;) {
    std::string next;
    append_character(next, take_character(rest));
    columns += display_width(next);
    if (columns >= width) return head + "…";
    head += next;
  }
}

bool TextTable::has_titles() const {
  return std::any_of(columns.begin(), columns.end(), [](const Column& column) { return !column.title.empty(); });
}

void Document::heading(int level, std::string text) { blocks_.push_back({Block::heading, std::move(text), level}); }

void Document::paragraph(std::string text, Tone tone) {
  blocks_.push_back({Block::paragraph, {std::move(text), tone}});
}

void Document::code(std::string lines) { blocks_.push_back({Block::code, std::move(lines)}); }

void Document::table(TextTable table) {
  if (!table.rows.empty()) blocks_.push_back({.kind = Block::table, .cells = std::move(table)});
}

void Document::list(std::vector<ListItem> items) {
  if (!items.empty()) blocks_.push_back({.kind = Block::list, .items = std::move(items)});
}

void Document::figure(std::string html) {
  if (!html.empty()) blocks_.push_back({Block::figure, std::move(html)});
}

void Document::begin_fold(std::string summary, bool open) {
  blocks_.push_back({.kind = Block::begin_fold, .content = std::move(summary), .open = open});
}

void Document::end_fold() { blocks_.push_back({Block::end_fold}); }

}  // namespace kerf
