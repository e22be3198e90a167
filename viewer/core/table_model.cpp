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

Column column_of(const DataColumn& declared) {
  constexpr float kPointsPerLetter = 7;  // of a title
  const auto number = [&](float width, const char* unit) {
    return number_column(declared.title, std::max(width, kPointsPerLetter * static_cast<float>(declared.title.size())),
                         unit, declared.help);
  };
  switch (declared.unit) {
    case DataUnit::name:
    case DataUnit::text:
      return {.title = declared.title, .help = declared.help};
    case DataUnit::ns:
    case DataUnit::time_ns:
      return number(68, "ns");
    case DataUnit::bytes:
      return number(76, "bytes");
    case DataUnit::bytes_per_s:
      return number(84, "bytes/s");
    case DataUnit::fraction:
    case DataUnit::share:
      return number(62, "fraction");
    default:
      return number(70, "");
  }
}

Cell cell_of(const DataColumn& column, size_t row) {
  // In the order of kerf::Tone.
  constexpr Tone kTones[] = {Tone::normal, Tone::normal, Tone::dim, Tone::good, Tone::bad, Tone::warning};
  const kerf::Cell cell = column.cell(row);
  if (cell.text == kAbsentText) return number_cell(std::nullopt, format_number);
  const double bar = cell.bar > 0.0 ? *cell.bar / std::max(*cell.bar, column.cell(0).bar.value_or(1)) : 0;
  // A device is a number to programs and a label to people.
  const bool is_text = column.unit == DataUnit::name || column.unit == DataUnit::text;
  return {cell.text, is_text ? std::nullopt : number_of(column.value(row)), kTones[static_cast<size_t>(cell.tone)],
          static_cast<float>(bar)};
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

TableModel model_of(const DataTable& table, const TableView& view) {
  const TableView& shown = view.empty() ? table.view : view;
  std::vector<DataColumn> columns = table.columns(shown);
  TableModel model = {.rows = table.size()};
  for (size_t i = 0; i < columns.size(); ++i) {
    model.columns.push_back(column_of(columns[i]));
    model.columns.back().spare = !shown.empty() && shown[i].spare;
  }
  model.cell = [columns = std::move(columns)](size_t row, size_t column) { return cell_of(columns[column], row); };
  return model;
}

void add_column(TableModel& table, Column column, std::function<Cell(size_t row)> cell) {
  table.cell = [others = std::move(table.cell), added = table.columns.size(), cell = std::move(cell)](
                   size_t row, size_t i) { return i == added ? cell(row) : others(row, i); };
  table.columns.push_back(std::move(column));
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
