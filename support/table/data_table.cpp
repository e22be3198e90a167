#include "support/table/data_table.h"

#include <algorithm>

#include "support/error.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

void flatten(const std::vector<DataColumn>& columns, const std::string& key_prefix, const std::string& title_prefix,
             std::vector<DataColumn>& out) {
  for (const DataColumn& column : columns) {
    if (column.audience == DataColumn::nested) continue;
    if (column.members) {
      flatten(*column.members, key_prefix + column.key + "_",
              column.title.empty() ? title_prefix : title_prefix + column.title + ": ", out);
    } else {
      out.push_back(column);
      out.back().key.insert(0, key_prefix);
      out.back().title.insert(0, title_prefix);
    }
  }
}

}  // namespace

std::optional<double> number_of(const DataValue& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) return static_cast<double>(*number);
  if (const auto* number = std::get_if<uint64_t>(&value)) return static_cast<double>(*number);
  if (const auto* number = std::get_if<double>(&value)) return *number;
  return std::nullopt;
}

Cell format_value(const DataValue& value, DataUnit unit) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "yes" : "no";
  const std::optional<double> number = number_of(value);
  if (!number) return kAbsentText;
  switch (unit) {
    case DataUnit::integer:
      return formatted("{:.0f}", *number);
    case DataUnit::count:
      return std::holds_alternative<uint64_t>(value) ? format_count(std::get<uint64_t>(value)) : format_number(*number);
    case DataUnit::time_ns:  // three digits cannot place an event in a long run
      return *number >= 1e9 ? formatted("{:.3f} s", *number / 1e9) : format_duration(*number);
    case DataUnit::ns:
      return format_duration(*number);
    case DataUnit::bytes:
      return format_bytes(*number);
    case DataUnit::bytes_per_s:
      return format_bandwidth(*number);
    case DataUnit::fraction:
    case DataUnit::share: {
      Cell cell = format_percent(*number);
      if (unit == DataUnit::share) cell.bar = number;
      return cell;
    }
    default:
      return format_number(*number);
  }
}

std::vector<DataColumn> DataTable::flat_columns() const {
  std::vector<DataColumn> flat;
  flatten(*columns_, "", "", flat);
  std::erase_if(flat, [](const DataColumn& column) { return column.audience == DataColumn::people; });
  return flat;
}

std::vector<DataColumn> DataTable::columns(const TableView& chosen) const {
  if (chosen.empty()) return flat_columns();
  std::vector<DataColumn> flat;
  flatten(*columns_, "", "", flat);
  std::vector<DataColumn> shown;
  for (const ShownColumn& wanted : chosen) {
    const auto column = std::ranges::find(flat, wanted.key, &DataColumn::key);
    KERF_ASSERT(column != flat.end());
    shown.push_back(*column);
    if (wanted.title != nullptr) shown.back().title = wanted.title;
  }
  return shown;
}

}  // namespace kerf
