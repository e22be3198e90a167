#include <algorithm>
#include <numeric>

#include "support/cli/terminal.h"
#include "support/document/document.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

constexpr size_t kGutter = 2;
constexpr size_t kNarrowestName = 24;
constexpr size_t kReadableName = 32;
constexpr size_t kWidestParagraph = 110;

std::string painted(const std::string& text, Tone tone, const TextStyle& style) {
  static constexpr const char* kCodes[] = {"", "1", "2", "32", "31", "33"};
  if (!style.colour || tone == Tone::plain || text.empty()) return text;
  return formatted("\x1b[{}m{}\x1b[0m", kCodes[static_cast<int>(tone)], text);
}

void append_paragraph(std::string& out, const Cell& paragraph, size_t indent, const TextStyle& style) {
  const size_t width = std::clamp(style.width, size_t{40}, kWidestParagraph) - indent;
  const std::string text = printable(paragraph.text);
  std::string line;
  const auto end_line = [&] {
    out += std::string(indent, ' ') + painted(line, paragraph.tone, style) + '\n';
    line.clear();
  };
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(' ', start), text.size());
    const std::string_view word = std::string_view(text).substr(start, end - start);
    if (!line.empty() && display_width(line) + 1 + display_width(word) > width) end_line();
    if (!line.empty()) line += ' ';
    line += word;
    start = end + 1;
  }
  end_line();
}

void append_list(std::string& out, const std::vector<ListItem>& items, const TextStyle& style) {
  const size_t digits = std::to_string(items.size()).size();
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0 && !items[i - 1].paragraphs.empty()) out += '\n';
    out += formatted("{:>{}}.", i + 1, digits);
    for (const Cell& cell : items[i].title) {
      out += (&cell == items[i].title.data() ? " " : "  ") + painted(printable(cell.text), cell.tone, style);
    }
    out += '\n';
    for (const Cell& paragraph : items[i].paragraphs) append_paragraph(out, paragraph, digits + 2, style);
  }
}

void append_code(std::string& out, std::string_view lines) {
  while (!lines.empty()) {
    const size_t end = std::min(lines.find('\n'), lines.size());
    out += "  " + printable(lines.substr(0, end)) + '\n';
    lines.remove_prefix(std::min(end + 1, lines.size()));
  }
}

size_t least_width(const std::vector<Column>& columns, const std::vector<size_t>& widths) {
  size_t total = kGutter * (widths.size() - 1);
  for (size_t i = 0; i < widths.size(); ++i) {
    total += columns[i].kind == Column::name ? std::min(widths[i], kReadableName) : widths[i];
  }
  return total;
}

// Names give way, the widest first, until the table fits.
void fit(const std::vector<Column>& columns, size_t available, std::vector<size_t>& widths) {
  const auto shrinks = [&](size_t i) { return columns[i].kind == Column::name || columns[i].kind == Column::code; };
  for (size_t i = 0; i < widths.size(); ++i) {
    if (shrinks(i)) widths[i] = std::min(widths[i], std::max(available, kNarrowestName));
  }
  for (size_t total = std::accumulate(widths.begin(), widths.end(), kGutter * (widths.size() - 1)); total > available;
       --total) {
    size_t* widest = nullptr;
    for (size_t i = 0; i < widths.size(); ++i) {
      if (shrinks(i) && widths[i] > kNarrowestName && (!widest || widths[i] > *widest)) widest = &widths[i];
    }
    if (!widest) return;
    --*widest;
  }
}

}  // namespace

TextStyle stdout_style() {
  return {wants_colour(stdout), terminal_width(stdout).value_or(TextStyle().width), is_terminal(stdout)};
}

std::string render_text(const TextTable& table, const TextStyle& style) {
  std::vector<Column> columns = table.columns;
  if (columns.empty()) return "";
  std::vector<std::vector<Cell>> rows;
  if (table.has_titles()) {
    rows.emplace_back();
    for (const Column& column : columns) rows.back().emplace_back(column.title, Tone::faint);
  }
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  std::vector<size_t> widths(columns.size());
  for (std::vector<Cell>& row : rows) {
    row.resize(columns.size());
    for (size_t i = 0; i < row.size(); ++i) {
      row[i].text = std::string(2 * row[i].indent, ' ') + printable(row[i].text);
      widths[i] = std::max(widths[i], display_width(row[i].text));
    }
  }
  for (size_t i = columns.size(); i-- > 1 && least_width(columns, widths) > style.width;) {
    if (!columns[i].spare) continue;
    const auto at = static_cast<ptrdiff_t>(i);
    columns.erase(columns.begin() + at);
    widths.erase(widths.begin() + at);
    for (std::vector<Cell>& row : rows) row.erase(row.begin() + at);
  }
  fit(columns, style.width, widths);

  std::string out;
  for (const std::vector<Cell>& row : rows) {
    size_t spaces = 0;  // held back, so that no line ends in them
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string text = (columns[i].kind == Column::name ? fit_name : elide)(row[i].text, widths[i]);
      const size_t padding = widths[i] - display_width(text);
      const bool right = columns[i].kind == Column::number;
      if (right) spaces += padding;
      if (!text.empty()) out += std::string(std::exchange(spaces, 0), ' ') + painted(text, row[i].tone, style);
      spaces += kGutter + (right ? 0 : padding);
    }
    out += '\n';
  }
  return out;
}

std::string render_text(const Document& document, const TextStyle& style) {
  using Block = Document::Block;
  std::string out;
  const Block* previous = nullptr;
  for (const Block& block : document.blocks()) {
    if (block.kind == Block::figure || block.kind == Block::end_fold) continue;
    const bool is_heading = block.kind == Block::heading || block.kind == Block::begin_fold;
    const bool under_heading = previous && (previous->kind == Block::heading || previous->kind == Block::begin_fold);
    const bool runs_on = block.kind == Block::code && previous && previous->kind == Block::paragraph;
    if (previous && (is_heading || !(under_heading || runs_on))) out += '\n';
    previous = &block;
    if (is_heading) {
      const std::string title = printable(block.content.text);
      out += painted(title, Tone::strong, style) + '\n';
      const bool underlined = block.level == 1 || (block.level == 2 && !style.colour);
      if (underlined) out += std::string(std::min(display_width(title), style.width), "=-"[block.level - 1]) + '\n';
    } else if (block.kind == Block::paragraph) {
      append_paragraph(out, block.content, 0, style);
    } else if (block.kind == Block::code) {
      append_code(out, block.content.text);
    } else if (block.kind == Block::table) {
      out += render_text(block.cells, style);
    } else {
      append_list(out, block.items, style);
    }
  }
  return out;
}

}  // namespace kerf
