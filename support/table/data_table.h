// A table of results, declared once for every output.
//
// A declaration names the rows, and gives each column a key, a title, a unit and a getter:
//
//   DataTable table("API calls", "call", "calls");
//   const auto call = table.set_rows(analysis.calls);
//   call.add("name", "Call", DataUnit::name, &CallSummary::name);
//   call.part(&CallSummary::durations).add("total_ns", "Host time", DataUnit::ns, &DurationStats::total_ns);
//
// JSON and CSV take the keys and the unrounded values. Text, Markdown, HTML and the viewer take the titles, and cells
// that are formatted by unit. Values are fetched when they are asked for, so declaring costs nothing per row, and a
// table must not outlive what its getters refer to.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "support/document/document.h"
#include "support/text/json_writer.h"

namespace kerf {

enum class DataUnit {
  name,     // text that may be long, and is shortened to fit
  text,     // a word or two, or yes and no
  integer,  // an id or an ordinal, without separators
  count,
  number,
  ns,
  time_ns,  // a moment since the start, with more digits than a duration
  bytes,
  bytes_per_s,
  fraction,  // from 0 to 1, shown in percent
  share,     // likewise, with a bar
};

using DataValue = std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string>;  // the first is unknown

std::optional<double> number_of(const DataValue& value);
Cell format_value(const DataValue& value, DataUnit unit);

struct DataColumn {
  enum Audience {
    all,
    nested,  // a report's JSON alone
    flat,    // not a report's JSON, which says the same in another form
    people,  // no output for programs
  };

  std::string key;
  std::string title;
  DataUnit unit = DataUnit::text;
  DataValue type;  // every known value holds the alternative that this does
  std::function<DataValue(size_t row)> value;
  Audience audience = all;
  std::string help;
  std::function<Cell(size_t row)> shown_as;              // if set, in place of format_value()
  std::function<void(JsonWriter&, size_t row)> as_json;  // if set, writes the key and value in nested JSON
  std::shared_ptr<std::vector<DataColumn>> members;      // of a group

  Cell cell(size_t row) const { return shown_as ? shown_as(row) : format_value(value(row), unit); }
};

// A column as one view for people shows it.
struct ShownColumn {
  ShownColumn(const char* its_key, const char* its_title = nullptr) : key(its_key), title(its_title) {}

  const char* key;
  const char* title;   // null for the declared one
  bool spare = false;  // a narrow table drops it
};
using TableView = std::vector<ShownColumn>;

inline ShownColumn spare(ShownColumn column) {
  column.spare = true;
  return column;
}

template <class Row>
class ColumnsOf;

class DataTable {
 public:
  explicit DataTable(std::string its_title = "", const char* its_one = "row", const char* its_many = "rows")
      : title(std::move(its_title)), one(its_one), many(its_many) {}

  std::string title;
  const char* one;  // what a row is called
  const char* many;
  TableView view;                                 // what people see unless they ask for all; empty for all
  std::function<std::string(size_t rows)> chart;  // if set, gives Document::figure() one of the first rows

  // `rows` has random access. The table keeps a temporary, and refers to anything else.
  template <class Rows>
  auto set_rows(Rows&& rows);
  // One row, or none for null.
  template <class Row>
  ColumnsOf<Row> set_row(const Row* row);

  size_t size() const { return size_; }
  const std::vector<DataColumn>& nested_columns() const { return *columns_; }
  // Those of CSV. A group gives its members, with keys such as GROUP_MEMBER.
  std::vector<DataColumn> flat_columns() const;
  // Those that `chosen` names, with its titles; or for an empty view, the flat columns.
  std::vector<DataColumn> columns(const TableView& chosen) const;

 private:
  size_t size_ = 0;
  std::shared_ptr<std::vector<DataColumn>> columns_ = std::make_shared<std::vector<DataColumn>>();
};

// What a getter's result becomes. An empty optional and an id that is not valid are unknown; an enum is its name.
template <class T>
auto plain_value(const T& value) {
  if constexpr (requires { value.has_value(); }) {
    return value.has_value() ? plain_value(*value) : std::nullopt;
  } else if constexpr (requires { value.valid(); }) {
    return value.valid() ? plain_value(value.index) : std::nullopt;
  } else if constexpr (std::is_enum_v<T>) {
    return std::optional<std::string>(to_string(value));
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    return std::optional<std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>(value);
  } else {
    return std::optional<std::conditional_t<std::is_arithmetic_v<T>, T, std::string>>(value);
  }
}

// Adds columns to a table. A getter is a pointer to a member of Row, or a function of a Row.
template <class Row>
class ColumnsOf {
 public:
  using RowAt = std::function<const Row*(size_t)>;  // null makes the row's values unknown

  ColumnsOf(std::shared_ptr<std::vector<DataColumn>> columns, RowAt row_at)
      : columns_(std::move(columns)), row_at_(std::move(row_at)) {}

  template <class Get>
  const ColumnsOf& add(std::string key, std::string title, DataUnit unit, Get get) const {
    using Plain = decltype(plain_value(std::invoke(get, std::declval<const Row&>())));
    const auto value = [row_at = row_at_, get](size_t i) {
      const Row* row = row_at(i);
      Plain plain = row != nullptr ? plain_value(std::invoke(get, *row)) : std::nullopt;
      return plain ? DataValue(std::move(*plain)) : DataValue();
    };
    columns_->push_back({std::move(key), std::move(title), unit, typename Plain::value_type(), value, audience_});
    return *this;
  }

  // Adds a key to nested JSON alone. `write` writes its value.
  void add_json(std::string key, std::function<void(JsonWriter&, const Row&)> write) const {
    columns_->push_back({.key = std::move(key), .audience = DataColumn::nested});
    as_json(std::move(write));
  }

  // These change the column that was added last.
  const ColumnsOf& help(std::string text) const {
    columns_->back().help = std::move(text);
    return *this;
  }
  const ColumnsOf& unless_empty() const {
    columns_->back().value = [value = columns_->back().value](size_t i) {
      DataValue text = value(i);
      return text == DataValue(std::string()) ? DataValue() : text;
    };
    return *this;
  }
  const ColumnsOf& shown_as(std::function<Cell(const Row&)> cell) const {
    columns_->back().shown_as = [row_at = row_at_, cell = std::move(cell)](size_t i) {
      const Row* row = row_at(i);
      return row != nullptr ? cell(*row) : format_value({}, DataUnit::text);
    };
    return *this;
  }
  const ColumnsOf& as_json(std::function<void(JsonWriter&, const Row&)> write) const {
    columns_->back().as_json = [row_at = row_at_, key = columns_->back().key, write = std::move(write)](
                                   JsonWriter& json, size_t i) {
      const Row* row = row_at(i);
      row != nullptr ? write(json.key(key), *row) : json.key(key).null();
    };
    return *this;
  }

  // Adds several keys to nested JSON alone. `write` writes them with their values.
  void add_json_keys(std::function<void(JsonWriter&, const Row&)> write) const {
    columns_->push_back({.audience = DataColumn::nested});
    columns_->back().as_json = [row_at = row_at_, write = std::move(write)](JsonWriter& json, size_t i) {
      if (const Row* row = row_at(i)) write(json, *row);
    };
  }

  // For columns that only some outputs get.
  ColumnsOf only(DataColumn::Audience audience) const {
    ColumnsOf some = *this;
    some.audience_ = audience;
    return some;
  }

  // For columns that are unknown in rows for which `known` is false.
  ColumnsOf where(std::function<bool(const Row&)> known) const {
    return part([known = std::move(known)](const Row& row) { return known(row) ? &row : nullptr; });
  }
  ColumnsOf known_if(bool known) const {
    return where([known](const Row&) { return known; });
  }

  // For columns of a part of the row. `get` gives a reference to it, or a pointer or optional if it may be absent.
  template <class Get>
  auto part(Get get) const {
    const auto part_at = [row_at = row_at_, get](size_t i) {
      const Row* row = row_at(i);
      return row != nullptr ? address_of(std::invoke(get, *row)) : nullptr;
    };
    using Part = std::remove_cvref_t<decltype(*part_at(0))>;
    return ColumnsOf<Part>(columns_, part_at).only(audience_);
  }

  // Likewise, but nested JSON has them in an object of their own, which is null for an absent part.
  template <class Get>
  auto group(std::string key, std::string title, Get get) const {
    auto members = part(get);
    members.add(std::move(key), std::move(title), DataUnit::text, [](const auto& /*part*/) { return true; });
    members.columns_ = columns_->back().members = std::make_shared<std::vector<DataColumn>>();
    return members;
  }

 private:
  template <class>
  friend class ColumnsOf;

  template <class T>
  static auto address_of(T&& part) {
    static_assert(std::is_lvalue_reference_v<T> || std::is_pointer_v<T>, "a part must outlive its getter's call");
    if constexpr (requires { *part; }) {
      return part ? &std::as_const(*part) : nullptr;
    } else {
      return &std::as_const(part);
    }
  }

  std::shared_ptr<std::vector<DataColumn>> columns_;
  RowAt row_at_;
  DataColumn::Audience audience_ = DataColumn::all;
};

template <class Rows>
auto DataTable::set_rows(Rows&& rows) {
  using Row = std::remove_cvref_t<decltype(*rows.begin())>;
  size_ = rows.size();
  if constexpr (std::is_lvalue_reference_v<Rows>) {
    return ColumnsOf<Row>(columns_, [first = rows.begin()](size_t i) { return &first[static_cast<ptrdiff_t>(i)]; });
  } else {
    return ColumnsOf<Row>(columns_,
                          [kept = std::make_shared<Rows>(std::forward<Rows>(rows))](size_t i) { return &(*kept)[i]; });
  }
}

template <class Row>
ColumnsOf<Row> DataTable::set_row(const Row* row) {
  size_ = row != nullptr ? 1 : 0;
  return {columns_, [row](size_t /*i*/) { return row; }};
}

}  // namespace kerf
