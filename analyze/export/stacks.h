// A StackProfile for other tools: as pprof's protocol buffer, and as the folded stacks that flame graph tools read.
#pragma once

#include <string>

#include "analyze/stacks/profile.h"
#include "format/convert/export/exporter.h"

namespace kerf {

// Its sample types are wall, gpu, idle and wait in nanoseconds, and launches. Like the next, it has sums, not means per
// step.
std::string pprof_of(const StackProfile& profile);
// A line for each stack that has wall time, with that in nanoseconds.
std::string folded_stacks_of(const StackProfile& profile);

// They throw Error for a report without stacks.
extern const convert::Exporter kPprofExporter;
extern const convert::Exporter kFoldedExporter;

}  // namespace kerf
