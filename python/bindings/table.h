#pragma once

#include <nanobind/nanobind.h>

#include "support/table/arrow_batch.h"

namespace kerf::python {

// It owns its values, so it outlives the report.
struct Table {
  explicit Table(const TableParts& parts) : Table(arrow_table(parts)) {}
  explicit Table(ArrowColumn table) : columns(std::make_shared<const ArrowColumn>(std::move(table))) {}

  ArrowColumnPtr columns;
};

void bind_table(nanobind::module_& module);

}  // namespace kerf::python
