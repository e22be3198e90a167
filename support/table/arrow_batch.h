// Columns in Apache Arrow's memory layout, handed out through its C stream interface. That needs no library: the
// structs below are the whole interface. https://arrow.apache.org/docs/format/CStreamInterface.html
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/table/table_formats.h"

namespace kerf {

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t child_count;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* owner;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t buffer_count;
  int64_t child_count;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* owner;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* owner;
};

// A column, or a table: that is a column of structs.
struct ArrowColumn {
  std::string name;
  const char* format = "+s";
  size_t length = 0;
  size_t null_count = 0;
  std::vector<std::shared_ptr<void>> buffers = {
      nullptr};  // the first has a bit for each value that is known, or is null
  std::vector<std::shared_ptr<const ArrowColumn>> children;
  std::shared_ptr<const ArrowColumn> dictionary;
};
using ArrowColumnPtr = std::shared_ptr<const ArrowColumn>;

// Zeroed, and untouched until it is written. Throws std::bad_alloc.
std::shared_ptr<void> arrow_buffer(size_t bytes);

// `value_at(row)` gives an optional of a number of 32 or 64 bits.
template <class ValueAt>
ArrowColumn arrow_numbers(std::string name, size_t length, const ValueAt& value_at) {
  using T = typename decltype(value_at(0))::value_type;
  static_assert(sizeof(T) == 8 || std::is_same_v<T, int32_t>);
  const char* format = std::is_floating_point_v<T> ? "g" : sizeof(T) == 4 ? "i" : std::is_signed_v<T> ? "l" : "L";
  ArrowColumn column = {std::move(name), format, length, 0, {nullptr, arrow_buffer(length * sizeof(T))}};
  T* values = static_cast<T*>(column.buffers[1].get());
  uint8_t* known = nullptr;
  for (size_t row = 0; row < length; ++row) {
    if (const std::optional<T> value = value_at(row)) [[likely]] {
      values[row] = *value;
      continue;
    }
    if (column.null_count++ == 0) {
      known = static_cast<uint8_t*>((column.buffers[0] = arrow_buffer(length / 8 + 1)).get());
      std::fill_n(known, length / 8 + 1, uint8_t{0xff});
    }
    known[row / 8] &= static_cast<uint8_t>(~(1U << row % 8));
  }
  return column;
}

// Text is made valid UTF-8.
ArrowColumn arrow_texts(std::string name, std::span<const DataValue> values);

// With the columns of its CSV.
ArrowColumn arrow_table(const TableParts& table);

// One batch. The stream, and whatever is taken from it, keeps the table alive.
void export_stream(ArrowColumnPtr table, ArrowArrayStream& stream);

}  // namespace kerf
