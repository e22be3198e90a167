#include <algorithm>

#include "support/document/document.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

// A pull request's comment has a size limit, and a template's name can run to kilobytes.
constexpr size_t kWidestName = 120;

std::string inline_text(std::string_view text, Tone tone) {
  const std::string escaped = markdown_text(text);
  const bool bold = tone != Tone::plain && tone != Tone::faint && !text.empty();
  // Asterisks would not take effect beside a space or an escaped character.
  return bold ? "<b>" + escaped + "</b>" : escaped;
}

std::string cell_text(const Cell& cell, Column::Kind kind) {
  std::string out;
  for (size_t i = 0; i < cell.indent; ++i) out += "&emsp;";
  if (kind != Column::name && kind != Column::code) return out + inline_text(cell.text, cell.tone);
  out += inline_text((kind == Column::name ? fit_name : elide)(printable(cell.text), kWidestName), cell.tone);
  return kind == Column::code && !cell.text.empty() ? "<code>" + out + "</code>" : out;
}

void append_table(std::string& out, const TextTable& table) {
  for (const Column& column : table.columns) out += "| " + markdown_text(column.title) + ' ';
  out += "|\n";
  for (const Column& column : table.columns) out += column.kind == Column::number ? "| --: " : "| --- ";
  out += "|\n";
  for (const std::vector<Cell>& row : table.rows) {
    for (size_t i = 0; i < table.columns.size(); ++i) {
      out += "| " + (i < row.size() ? cell_text(row[i], table.columns[i].kind) : "") + ' ';
    }
    out += "|\n";
  }
}

void append_list(std::string& out, const std::vector<ListItem>& items) {
  for (size_t i = 0; i < items.size(); ++i) {
    const std::string number = formatted("{}. ", i + 1);
    out += number;
    for (const Cell& cell : items[i].title) {
      out += (&cell == items[i].title.data() ? "" : " · ") + inline_text(cell.text, cell.tone);
    }
    out += '\n';
    for (const Cell& paragraph : items[i].paragraphs) {
      out += '\n' + std::string(number.size(), ' ') + inline_text(paragraph.text, paragraph.tone) + '\n';
    }
  }
}

void append_code(std::string& out, std::string_view lines) {
  size_t longest_run = 2;
  size_t run = 0;
  for (const char c : lines) longest_run = std::max(longest_run, run = c == '`' ? run + 1 : 0);
  const std::string fence = std::string(longest_run + 1, '`') + '\n';
  out += fence;
  while (!lines.empty()) {
    const size_t end = std::min(lines.find('\n'), lines.size());
    out += printable(lines.substr(0, end)) + '\n';
    lines.remove_prefix(std::min(end + 1, lines.size()));
  }
  out += fence;
}

}  // namespace

std::string render_markdown(const Document& document) {
  using Block = Document::Block;
  std::string out;
  for (const Block& block : document.blocks()) {
    if (block.kind == Block::figure) continue;
    if (!out.empty()) out += '\n';
    const std::string& text = block.content.text;
    switch (block.kind) {
      case Block::heading:
        // One level down, since a comment's own title is the first.
        out += std::string(static_cast<size_t>(std::clamp(block.level + 1, 2, 6)), '#') + ' ' + markdown_text(text);
        out += '\n';
        break;
      case Block::paragraph:
        out += inline_text(text, block.content.tone) + '\n';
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
      case Block::begin_fold:
        out += "<details><summary><code>" + html_text(printable(text)) + "</code></summary>\n";
        break;
      case Block::end_fold:
        out += "</details>\n";
        break;
      case Block::figure:
        break;
    }
  }
  return out;
}

}  // namespace kerf
