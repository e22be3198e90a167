// A result for people, written once and rendered as terminal text, Markdown or HTML. All text in it is plain: the
// renderers escape it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kerf {

enum class Tone { plain, strong, faint, good, bad, warning };

struct Cell {
  Cell() = default;
  Cell(std::string content, Tone its_tone = Tone::plain) : text(std::move(content)), tone(its_tone) {}
  Cell(const char* content) : text(content) {}

  std::string text;
  Tone tone = Tone::plain;
  size_t indent = 0;          // levels, for a tree
  std::optional<double> bar;  // from 0 to 1: HTML shades that much of the cell
};

struct Column {
  enum Kind {
    number,  // to the right
    text,    // to the left
    name,    // to the left; shortened by fit_name() when the terminal is too narrow
    code,    // as a name, in a fixed-width font with its spaces kept
  };

  std::string title;
  Kind kind = number;
  bool spare = false;  // a narrow terminal drops it, the last first, rather than wrap or crush the names
};

struct TextTable {
  std::vector<Column> columns;  // with no titles at all, it has no heading row
  std::vector<std::vector<Cell>> rows;

  bool has_titles() const;
};

// One entry of a numbered list: a line of cells, and paragraphs under it.
struct ListItem {
  std::vector<Cell> title;
  std::vector<Cell> paragraphs;
};

class Document {
 public:
  struct Block {
    enum Kind { heading, paragraph, code, table, list, figure, begin_fold, end_fold };

    Kind kind = paragraph;
    Cell content;
    int level = 0;
    TextTable cells;
    std::vector<ListItem> items;
    bool open = false;
  };

  void heading(int level, std::string text);  // from 1
  void paragraph(std::string text, Tone tone = Tone::plain);
  void code(std::string lines);  // never wrapped
  void table(TextTable table);   // one without rows is left out
  void list(std::vector<ListItem> items);
  // Markup that is already escaped, such as a chart. Only HTML shows it.
  void figure(std::string html);
  // What lies between is folded away under `summary` in HTML and Markdown. Text shows it under a heading.
  void begin_fold(std::string summary, bool open = false);
  void end_fold();

  const std::vector<Block>& blocks() const { return blocks_; }

 private:
  std::vector<Block> blocks_;
};

// Printable text in at most `width` columns. A C++ name gives up its namespaces and then its end, which keeps the first
// template arguments that tell a framework's kernels apart. Other text loses its middle.
std::string fit_name(std::string_view name, size_t width);

struct TextStyle {
  bool colour = false;
  size_t width = 160;
  bool terminal = false;
};
// What suits standard output.
TextStyle stdout_style();

std::string render_text(const Document& document, const TextStyle& style);
std::string render_text(const TextTable& table, const TextStyle& style);
std::string render_markdown(const Document& document);
// A whole page, light and dark, with no script and nothing to fetch.
std::string render_html(const Document& document, std::string_view title);

}  // namespace kerf
