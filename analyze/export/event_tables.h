// A report's events as Arrow tables, one for each kind, with the columns of kerf-convert's CSV that the kind has.
#pragma once

#include "format/model/report.h"
#include "support/table/arrow_batch.h"

namespace kerf {

// Such as "kernel_events".
std::vector<std::string> event_table_names();

// `name` is one of those. Times count from `origin_ns`.
ArrowColumn event_table(const Report& report, std::string_view name, int64_t origin_ns);

}  // namespace kerf
