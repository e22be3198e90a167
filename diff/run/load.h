// From the paths that the user gave to one digest a run.
#pragma once

#include <string>
#include <vector>

#include "analyze/load/filter.h"
#include "diff/run/digest.h"

namespace kerf {

enum class Detail {
  automatic,  // `kernels` for a file of more than kMostEventsInFull events, unless there is a filter
  full,
  kernels,  // streamed in bounded memory, without ranges, steps or findings
};
constexpr size_t kMostEventsInFull = 6'000'000;

struct LoadOptions {
  Detail detail = Detail::automatic;
  Filter filter;
  bool merge = false;  // the files of a folder are the ranks of one run, and each folder is a run
  size_t most_events_in_full = kMostEventsInFull;
  StreamingUnion bounded_busy = StreamingUnion::bounded();  // about 100 MB at most, for each run that is being streamed
};

struct RunInput {
  std::string label;
  std::vector<std::string> files;
};

// Each file is a run, and so is each report in a folder. Throws Error for a folder without any, or a file given twice.
std::vector<RunInput> find_runs(const std::vector<std::string>& paths, bool merge);

// In the order given, several at a time. Throws the Error of the first that is unusable.
std::vector<RunDigest> load_runs(const std::vector<RunInput>& inputs, const LoadOptions& options);

}  // namespace kerf
