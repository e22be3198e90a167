#include "python/bindings/table.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace kerf::python {
namespace {

namespace nb = nanobind;

bool bit(const std::shared_ptr<void>& buffer, size_t i) {
  return (static_cast<const uint8_t*>(buffer.get())[i / 8] >> i % 8 & 1) != 0;
}

template <class T>
T number(const ArrowColumn& column, size_t row) {
  return static_cast<const T*>(column.buffers[1].get())[row];
}

nb::object value_at(const ArrowColumn& column, size_t row) {
  if (column.buffers[0] && !bit(column.buffers[0], row)) return nb::none();
  if (column.dictionary) return value_at(*column.dictionary, static_cast<size_t>(number<int32_t>(column, row)));
  switch (*column.format) {
    case 'b':
      return nb::bool_(bit(column.buffers[1], row));
    case 'i':
      return nb::int_(number<int32_t>(column, row));
    case 'l':
      return nb::int_(number<int64_t>(column, row));
    case 'L':
      return nb::int_(number<uint64_t>(column, row));
    case 'g':
      return nb::float_(number<double>(column, row));
    default:
      const auto start = static_cast<size_t>(number<int32_t>(column, row));
      return nb::str(static_cast<const char*>(column.buffers[2].get()) + start,
                     static_cast<size_t>(number<int32_t>(column, row + 1)) - start);
  }
}

nb::capsule stream_of(const Table& table) {
  auto stream = std::make_unique<ArrowArrayStream>();
  export_stream(table.columns, *stream);
  return {stream.release(), "arrow_array_stream", [](void* pointer) noexcept {
            const std::unique_ptr<ArrowArrayStream> left(static_cast<ArrowArrayStream*>(pointer));
            if (left->release != nullptr) left->release(left.get());
          }};
}

}  // namespace

void bind_table(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def("size", [](const Table& table) { return table.columns->length; })
      .def("names",
           [](const Table& table) {
             std::vector<std::string> names;
             for (const ArrowColumnPtr& column : table.columns->children) names.push_back(column->name);
             return names;
           })
      .def("row",
           [](const Table& table, size_t row) {
             if (row >= table.columns->length) throw nb::index_error();
             nb::list values;
             for (const ArrowColumnPtr& column : table.columns->children) values.append(value_at(*column, row));
             return values;
           })
      .def("stream", &stream_of);
}

}  // namespace kerf::python
