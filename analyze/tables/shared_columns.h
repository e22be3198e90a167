// Groups of columns that several tables have.
#pragma once

#include "analyze/tables/tables.h"
#include "support/text/units.h"

namespace kerf {

void add_statistics(const ColumnsOf<DurationStats>& stats);
// `all_ns` is what people see its share of.
void add_work(const ColumnsOf<WorkTotals>& work, int64_t all_ns);
// Apart from the others, since a CSV's new columns go last.
void add_added_time(const ColumnsOf<WorkTotals>& work);
void add_host_line(const ColumnsOf<HostLine>& line);
// Positions in the tables of devices and processes, which people see as labels.
void add_device(const ColumnsOf<DeviceId>& device, const Analysis& analysis, const char* none = kAbsentText);
void add_process(const ColumnsOf<RecordingId>& process, const Analysis& analysis);
// start_ns and duration_ns.
void add_span(const ColumnsOf<TimeSpan>& span, const Analysis& analysis);

}  // namespace kerf
