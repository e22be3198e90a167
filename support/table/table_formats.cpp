#include "support/table/table_formats.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

void write_value(JsonWriter& json, const DataValue& value) {
  std::visit(
      [&json]<class T>(const T& known) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          json.null();
        } else {
          json.value(known);
        }
      },
      value);
}

void write_nested(JsonWriter& json, const std::vector<DataColumn>& columns, size_t row) {
  for (const DataColumn& column : columns) {
    if (column.audience == DataColumn::flat || column.audience == DataColumn::people) continue;
    if (column.as_json) {
      column.as_json(json, row);
    } else if (const DataValue value = column.value(row); column.members && value != DataValue()) {
      json.key(column.key).object([&] { write_nested(json, *column.members, row); });
    } else {
      write_value(json.key(column.key), value);
    }
  }
}

std::string csv_cell(const DataValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return csv_text(*text);
  std::string number;
  JsonWriter json(number);
  write_value(json, value);
  return number == "null" ? "" : number;
}

std::string render_csv(const TableParts& table) {
  const bool sourced = !table.source_key.empty();
  std::string out = sourced ? table.source_key + ',' : "";
  for (const DataColumn& column : table.parts[0].second.flat_columns()) out += column.key + ',';
  out.back() = '\n';
  for (const auto& [source, part] : table.parts) {
    const std::vector<DataColumn> columns = part.flat_columns();
    for (size_t row = 0; row < part.size(); ++row) {
      if (sourced) out += csv_text(source) + ',';
      for (const DataColumn& column : columns) out += csv_cell(column.value(row)) + ',';
      out.back() = '\n';
    }
  }
  return out;
}

std::string render_json(const TableParts& table) {
  std::string out;
  JsonWriter json(out);
  json.array([&] {
    for (const auto& part : table.parts) {
      const std::vector<DataColumn> columns = part.second.flat_columns();
      for (size_t row = 0; row < part.second.size(); ++row) {
        json.object([&] {
          if (!table.source_key.empty()) json.field(table.source_key, part.first);
          for (const DataColumn& column : columns) write_value(json.key(column.key), column.value(row));
        });
      }
    }
  });
  return out;
}

Tags with_each_key_once(const Tags& tags) {
  Tags joined;
  std::set<Tags::value_type> seen;
  std::map<std::string_view, size_t> positions;
  for (const auto& tag : tags) {
    if (!seen.insert(tag).second) continue;
    const auto [entry, added] = positions.try_emplace(tag.first, joined.size());
    if (added) {
      joined.push_back(tag);
    } else {
      joined[entry->second].second += "," + tag.second;
    }
  }
  return joined;
}

Document make_document(const TableParts& table, const TableFormat& format) {
  const DataTable& first = table.parts[0].second;
  TextTable all = text_table(table, format);
  size_t count = 0;
  for (const auto& [source, part] : table.parts) count += part.size();
  const size_t left_out = count - all.rows.size();
  Document document;
  document.heading(1, first.title);
  if (first.chart && table.parts.size() == 1 && count > 0) document.figure(first.chart(format.rows));
  document.table(std::move(all));
  if (count == 0) document.paragraph(formatted("There are no {}.", first.many));
  if (left_out > 0) {
    document.paragraph(
        formatted("{} more {}; --top 0 lists all.", format_count(left_out), left_out == 1 ? first.one : first.many),
        Tone::faint);
  }
  return document;
}

}  // namespace

void write_rows(JsonWriter& json, const DataTable& table) {
  json.array([&] {
    for (size_t row = 0; row < table.size(); ++row)
      json.object([&] { write_nested(json, table.nested_columns(), row); });
  });
}

void write_row(JsonWriter& json, const DataTable& table) {
  table.size() > 0 ? json.object([&] { write_keys(json, table); }) : json.null();
}

void write_keys(JsonWriter& json, const DataTable& table) { write_nested(json, table.nested_columns(), 0); }

void write_pairs(JsonWriter& json, const Tags& pairs) {
  json.object([&] {
    for (const auto& [key, value] : pairs) json.field(key, value);
  });
}

void write_tags(JsonWriter& json, const Tags& tags) { write_pairs(json, with_each_key_once(tags)); }

std::string tags_text(const Tags& tags) {
  std::string text;
  for (const auto& [key, value] : with_each_key_once(tags)) {
    const bool one_word = value.find_first_of(" '") == std::string::npos;
    text += formatted("{}{}={}", text.empty() ? "" : " ", key, one_word ? value : shell_command({value}));
  }
  return text;
}

TextTable text_table(const DataTable& table, const TableView& view, std::span<const size_t> rows) {
  const std::vector<DataColumn> columns = table.columns(view);
  TextTable cells;
  for (size_t i = 0; i < columns.size(); ++i) {
    const DataUnit unit = columns[i].unit;
    const Column::Kind kind = unit == DataUnit::name   ? Column::name
                              : unit == DataUnit::text ? Column::text
                                                       : Column::number;
    cells.columns.push_back({columns[i].title, kind, !view.empty() && view[i].spare});
  }
  for (const size_t row : rows) {
    cells.rows.emplace_back();
    for (const DataColumn& column : columns) cells.rows.back().push_back(column.cell(row));
  }
  return cells;
}

TextTable text_table(const DataTable& table, const TableView& view, size_t most_rows) {
  std::vector<size_t> rows(std::min(table.size(), most_rows));
  std::iota(rows.begin(), rows.end(), size_t{0});
  return text_table(table, view, rows);
}

TextTable text_table(const TableParts& table, const TableFormat& format) {
  TableView view;
  for (const auto& [source, part] : table.parts) {
    if (!format.all_columns && part.view.size() > view.size()) view = part.view;
  }
  const bool several = table.parts.size() > 1;
  TextTable all;
  for (const auto& [source, part] : table.parts) {
    TextTable cells = text_table(part, view, format.rows);
    all.columns = std::move(cells.columns);
    for (std::vector<Cell>& row : cells.rows) {
      if (several) row.insert(row.begin(), source);
      all.rows.push_back(std::move(row));
    }
  }
  if (several) all.columns.insert(all.columns.begin(), {table.source_title, Column::name});
  return all;
}

std::string render_table(const TableParts& table, const TableFormat& format) {
  if (format.name == "csv") return format.style.terminal ? printable_lines(render_csv(table)) : render_csv(table);
  if (format.name == "json") return render_json(table);
  const Document document = make_document(table, format);
  if (format.name == "html") return render_html(document, "Kerf: " + table.parts[0].second.title);
  if (format.name == "markdown") return render_markdown(document);
  // Whoever asks for every column wants none of them cut.
  return render_text(document, format.all_columns ? TextStyle{format.style.colour, SIZE_MAX} : format.style);
}

}  // namespace kerf
