#include "diff/render/cells.h"

#include <algorithm>

#include "diff/render/tables.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

TextTable change_cells(const Comparison& comparison, const Change* change) {
  DataTable table;
  const auto row = table.set_row(change);
  add_change(row);
  add_later_columns(row);
  const TableView view = change_view(comparison, "");
  return text_table(table, {view.begin() + 1, view.end()});
}

}  // namespace

Tone tone_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::faster:
      return Tone::good;
    case Verdict::slower:
      return Tone::bad;
    case Verdict::inconclusive:
      return Tone::warning;
    case Verdict::same:
      return Tone::faint;
    default:
      return Tone::plain;
  }
}

std::string format_ns(int64_t ns) { return format_duration(static_cast<double>(ns)); }

std::string format_launches(double base, double next) {
  const std::string before = format_number(base);
  const std::string after = format_number(next);
  return before == after ? before : before + " → " + after;
}

TextTable change_table(const Comparison& comparison, const char* first_title, std::vector<Column> more) {
  TextTable table = change_cells(comparison, nullptr);
  table.columns.insert(table.columns.begin(), {first_title, Column::name});
  table.columns.insert(table.columns.end(), more.begin(), more.end());
  return table;
}

std::vector<Cell> change_row(const Comparison& comparison, Cell name, const Change& change, std::vector<Cell> more) {
  std::vector<Cell> row = change_cells(comparison, &change).rows[0];
  row.insert(row.begin(), std::move(name));
  row.insert(row.end(), more.begin(), more.end());
  return row;
}

size_t shown_count(size_t count, const RenderOptions& options) {
  return options.top == 0 ? count : std::min(count, options.top);
}

void note_hidden(Document& document, size_t hidden, const char* what) {
  if (hidden == 0) return;
  document.paragraph(formatted("{} not shown: {}. --top 0 shows all.", what, format_count(hidden)), Tone::faint);
}

}  // namespace kerf
