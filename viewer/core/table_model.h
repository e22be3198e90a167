// What a table holds, apart from how it is drawn: enough to sort, search, copy and export it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/table/data_table.h"

namespace kerf::view {

enum class Tone { normal, dim, accent, good, bad, warning, baseline };

struct Cell {
  std::string text;
  std::optional<double> number;  // unrounded, in the column's unit: what is sorted and exported
  Tone tone = Tone::normal;
  float bar = 0;     // from 0 to 1, drawn behind the text
  bool hot = false;  // whether the bar is a cost, and so in the colour of heat
};

// A number shown by `format`, or the mark for an absent one.
Cell number_cell(std::optional<double> value, std::string (*format)(double));
Cell duration_cell(std::optional<double> ns);
Cell count_cell(std::optional<double> count);

struct Column {
  enum class Kind { text, code, number };

  std::string title;
  float width = 0;  // 0 takes the room that is left
  Kind kind = Kind::text;
  std::string unit;  // of its numbers, for an export's heading
  std::string help;
  bool spare = false;  // hidden in a narrow table, to leave room for the names
};

using kerf::spare;
inline Column spare(Column column) {
  column.spare = true;
  return column;
}

Column number_column(std::string title, float width, std::string unit = "", std::string help = "");

// Cells are made when they are asked for, so a long table costs only the rows in view.
struct TableModel {
  std::vector<Column> columns;
  size_t rows = 0;
  std::function<Cell(size_t row, size_t column)> cell;
};

TableModel fixed_table(std::vector<Column> columns, std::vector<std::vector<Cell>> rows);

// Those columns of a declared table, or its own view. Bars are scaled so that the first row's is full.
TableModel model_of(const DataTable& table, const TableView& view = {});

// Adds a column that is the viewer's own.
void add_column(TableModel& table, Column column, std::function<Cell(size_t row)> cell);

struct SortOrder {
  size_t column = 0;
  bool descending = false;

  bool operator==(const SortOrder&) const = default;
};

// The rows that have a text cell matching `query`, in order. Absent numbers come last either way.
std::vector<uint32_t> arrange(const TableModel& table, std::optional<SortOrder> order, std::string_view query);

// With unrounded numbers, and empty fields for absent ones. No text in either can act as a spreadsheet's formula.
std::string to_csv(const TableModel& table, const std::vector<uint32_t>& rows);
std::string to_tab_separated(const TableModel& table, const std::vector<uint32_t>& rows);

}  // namespace kerf::view
