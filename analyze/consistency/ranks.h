#pragma once

#include <vector>

#include "analyze/summary/doubt.h"
#include "format/model/report.h"

namespace kerf {

// Holds a report's ranks against the size of their job. One rank alone is meant to be alone, unless `whole_job`.
std::vector<Doubt> check_ranks(const Table<Recording>& recordings, bool whole_job);

}  // namespace kerf
