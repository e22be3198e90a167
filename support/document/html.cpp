#include <algorithm>

#include "support/document/document.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {
namespace embedded {
std::string_view page_css();
}

namespace {

using Block = Document::Block;

constexpr size_t kWidestName = 80;  // the whole of a longer one is its tooltip

const char* class_of(Tone tone) {
  static constexpr const char* kClasses[] = {"plain", "strong", "faint", "good", "bad", "warning"};
  return kClasses[static_cast<int>(tone)];
}

const char* class_of(Column::Kind kind) {
  static constexpr const char* kClasses[] = {"number", "text", "name", "code"};
  return kClasses[kind];
}

std::string escaped(std::string_view text) { return html_text(printable(text)); }

std::string element(const char* tag, const Cell& cell) {
  return formatted("<{0} class=\"{1}\">{2}</{0}>", tag, class_of(cell.tone), escaped(cell.text));
}

void append_cell(std::string& out, const Cell& cell, Column::Kind kind) {
  out += formatted("<td class=\"{} {}{}\"", class_of(kind), class_of(cell.tone), cell.bar ? " bar" : "");
  std::string style;
  if (cell.bar && *cell.bar > 0) style += formatted("--fill:{:.1f}%;", 100 * std::min(*cell.bar, 1.0));
  if (cell.indent > 0) style += formatted("padding-left:{}px;", 10 + 16 * cell.indent);
  if (!style.empty()) out += " style=\"" + style + '"';
  const std::string text = printable(cell.text);
  const std::string shown = kind == Column::name ? fit_name(text, kWidestName) : text;
  if (shown != text) out += " title=\"" + html_text(text) + '"';
  out += '>' + html_text(shown) + "</td>";
}

void append_table(std::string& out, const TextTable& table) {
  out += "<div class=\"scroll\"><table>";
  if (table.has_titles()) {
    out += "<thead><tr>";
    for (const Column& column : table.columns) {
      out += formatted("<th class=\"{}\">{}</th>", class_of(column.kind), escaped(column.title));
    }
    out += "</tr></thead>";
  }
  out += "<tbody>\n";
  for (const std::vector<Cell>& row : table.rows) {
    out += "<tr>";
    for (size_t i = 0; i < table.columns.size(); ++i) {
      append_cell(out, i < row.size() ? row[i] : Cell(), table.columns[i].kind);
    }
    out += "</tr>\n";
  }
  out += "</tbody></table></div>";
}

void append_list(std::string& out, const std::vector<ListItem>& items) {
  out += "<ol>\n";
  for (const ListItem& item : items) {
    out += "<li><div>";
    for (const Cell& cell : item.title) out += element("span", cell) + ' ';
    out += "</div>";
    for (const Cell& paragraph : item.paragraphs) out += element("p", paragraph);
    out += "</li>\n";
  }
  out += "</ol>";
}

void append_code(std::string& out, std::string_view lines) {
  out += "<pre>";
  while (!lines.empty()) {
    const size_t end = std::min(lines.find('\n'), lines.size());
    out += escaped(lines.substr(0, end)) + '\n';
    lines.remove_prefix(std::min(end + 1, lines.size()));
  }
  out += "</pre>";
}

// Links to the sections between a title and the next one.
void append_contents(std::string& out, const std::vector<Block>& blocks, size_t title) {
  std::string links;
  size_t count = 0;
  for (size_t i = title + 1; i < blocks.size() && blocks[i].level != 1; ++i) {
    if (blocks[i].level != 2) continue;
    links += formatted("<a href=\"#s{}\">{}</a>", i, escaped(blocks[i].content.text));
    ++count;
  }
  if (count > 3) out += "<nav>" + links + "</nav>";
}

}  // namespace

std::string render_html(const Document& document, std::string_view title) {
  std::string out = formatted(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
      "<title>{}</title>\n<style>\n{}</style>\n</head>\n<body>\n<main>\n",
      escaped(title), embedded::page_css());
  const std::vector<Block>& blocks = document.blocks();
  for (size_t i = 0; i < blocks.size(); ++i) {
    const Block& block = blocks[i];
    const std::string& text = block.content.text;
    switch (block.kind) {
      case Block::heading:
        out += formatted("<h{0} id=\"s{1}\">{2}</h{0}>", std::clamp(block.level, 1, 6), i, escaped(text));
        if (block.level == 1) append_contents(out, blocks, i);
        break;
      case Block::paragraph:
        out += element("p", block.content);
        break;
      case Block::code:
        append_code(out, text);
        break;
      case Block::table:
        append_table(out, block.cells);
        break;
      case Block::list:
        append_list(out, block.items);
        break;
      case Block::figure:
        out += text;
        break;
      case Block::begin_fold:
        out += formatted("<details{}><summary>{}</summary>", block.open ? " open" : "", escaped(text));
        break;
      case Block::end_fold:
        out += "</details>";
        break;
    }
    out += '\n';
  }
  return out + "</main>\n</body>\n</html>\n";
}

}  // namespace kerf
