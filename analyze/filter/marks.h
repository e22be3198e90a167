// The codes of the note that a filter leaves in a report, which tell the analysis what it may still conclude.
#pragma once

#include <string_view>

#include "format/model/report.h"

namespace kerf {

constexpr std::string_view kFilteredCode = "filtered";               // whole processes, devices or stretches of time
constexpr std::string_view kFilteredRangesCode = "filtered-ranges";  // all the work of some NVTX ranges
constexpr std::string_view kFilteredWorkCode = "filtered-work";      // some kernels from among others
constexpr std::string_view kNeighboursFilteredCode = "filtered-neighbours";  // kernels that ran beside those kept
constexpr std::string_view kNothingPassedCode = "filter-matches-nothing";

bool has_diagnostic(const std::vector<Diagnostic>& diagnostics, std::string_view code);

// Where times are shown from: the first event, even if a filter has since removed it.
int64_t time_origin_ns(const Report& report);

}  // namespace kerf
