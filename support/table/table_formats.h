// A DataTable in each format.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/table/data_table.h"

namespace kerf {

// Nested JSON: the rows as an array of objects; the first row as an object, or null; and its keys in an open object.
void write_rows(JsonWriter& json, const DataTable& table);
void write_row(JsonWriter& json, const DataTable& table);
void write_keys(JsonWriter& json, const DataTable& table);

template <class T>
void write_values(JsonWriter& json, const std::vector<T>& values) {
  json.array([&] {
    for (const T& value : values) json.value(value);
  });
}

using Tags = std::vector<std::pair<std::string, std::string>>;
void write_pairs(JsonWriter& json, const Tags& pairs);
// These two give each key once, with commas between its values if it has several, as in "model=gpt shard=0,1".
void write_tags(JsonWriter& json, const Tags& tags);
std::string tags_text(const Tags& tags);

// The cells of the rows at these positions, or of the first `most_rows`.
TextTable text_table(const DataTable& table, const TableView& view, std::span<const size_t> rows);
TextTable text_table(const DataTable& table, const TableView& view, size_t most_rows = SIZE_MAX);

// One table on its own, in parts that have the same columns. With a `source_key`, that is the first column, which says
// where each part came from; people see it only if there are several. They see the widest of the parts' views.
struct TableParts {
  std::string source_key;
  std::string source_title;
  std::vector<std::pair<std::string, DataTable>> parts;  // at least one
};

struct TableFormat {
  std::string_view name;     // "csv", "json", "text", "markdown" or "html". The first two have all rows and columns
  size_t rows = SIZE_MAX;    // of each part
  bool all_columns = false;  // in place of the table's view
  TextStyle style;
};

TextTable text_table(const TableParts& table, const TableFormat& format);
std::string render_table(const TableParts& table, const TableFormat& format);

}  // namespace kerf
