#include "viewer/core/table_model.h"

#include <algorithm>

#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/core/text_match.h"

namespace kerf::view {
namespace {

bool row_matches(const TableModel& table, size_t row, std::string_view query) {
  for (size_t column = 0; column < table.columns.size(); ++column) {
    if (table.columns[column].kind != Column::Kind::number && matches_query(table.cell(row, column).text, query)) {
      return true;
    }
  }
  return false;
}

std::string delimited(const TableModel& table, const std::vector<uint32_t>& rows, char separator,
                      std::string (*text_field)(std::string_view)) {
  std::string out;
  const auto end_field = [&](size_t column) { out += column + 1 == table.columns.size() ? '\n' : separator; };
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    out += text_field(column.unit.empty() ? column.title : formatted("{} ({})", column.title, column.unit));
    end_field(i);
  }
  for (const uint32_t row : rows) {
    for (size_t i = 0; i < table.columns.size(); ++i) {
      const Cell cell = table.cell(row, i);
      if (cell.number) {
        out += formatted("{}", *cell.number);
      } else if (cell.text != kAbsentText) {
        out += text_field(cell.text);
      }
      end_field(i);
    }
  }
  return out;
}

}  // namespace

Cell number_cell(std::optional<double> value, std::string (*format)(double)) {
  return value ? Cell{format(*value), value} : Cell{kAbsentText, std::nullopt, Tone::dim};
}

Cell duration_cell(std::optional<double> ns) { return number_cell(ns, format_duration); }

Cell count_cell(std::optional<double> count) {
  return number_cell(count, [](double value) {
    const bool whole = value >= 0 && value < 1e18 && value == static_cast<double>(static_cast<uint64_t>(value));
    return whole ? format_count(static_cast<uint64_t>(value)) : format_number(value);
  });
}

Column number_column(std::string title, float width, std::string unit, std::string help) {
  return {std::move(title), width, Column::Kind::number, std::move(unit), std::move(help)};
}

TableModel fixed_table(std::vector<Column> columns, std::vector<std::vector<Cell>> rows) {
  const size_t count = rows.size();
  return {std::move(columns), count, [cells = std::move(rows)](size_t row, size_t column) {
            return column < cells[row].size() ? cells[row][column] : Cell{};
          }};
}

std::vector<uint32_t> arrange(const TableModel& table, std::optional<SortOrder> order, std::string_view query) {
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < table.rows; ++row) {
    if (query.empty() || row_matches(table, row, query)) rows.push_back(row);
  }
  if (!order || order->column >= table.columns.size()) return rows;
  std::vector<Cell> keys(table.rows);
  for (const uint32_t row : rows) keys[row] = table.cell(row, order->column);
  const bool by_number = table.columns[order->column].kind == Column::Kind::number;
  std::stable_sort(rows.begin(), rows.end(), [&](uint32_t a, uint32_t b) {
    if (by_number && (!keys[a].number || !keys[b].number)) return keys[a].number.has_value();
    if (order->descending) std::swap(a, b);
    return by_number ? *keys[a].number < *keys[b].number : keys[a].text < keys[b].text;
  });
  return rows;
}

std::string to_csv(const TableModel& table, const std::vector<uint32_t>& rows) {
  return delimited(table, rows, ',', csv_text);
}

std::string to_tab_separated(const TableModel& table, const std::vector<uint32_t>& rows) {
  // Spreadsheets read pasted fields as they read CSV's, quotes included.
  return delimited(table, rows, '\t', [](std::string_view text) { return csv_text(printable(text)); });
}

}  // namespace kerf::view
