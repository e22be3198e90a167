#pragma once

#include <vector>

#include "analyze/summary/doubt.h"
#include "format/model/report.h"

namespace kerf {

// Holds a report's ranks against the size of their job. One rank alone is meant to be alone, unless `whole_job`.
std::vector<Doubt> check_ranks(const Report& report, bool whole_job);

// Those whose process has used a GPU; all, if none has.
std::set<uint32_t> working_ranks(const Report& report);

}  // namespace kerf
