// From the paths that the user gave to one digest a run.
#pragma once

#include <string>
#include <vector>

#include "analyze/load/filter.h"
#include "diff/run/digest.h"

namespace kerf {

struct LoadOptions {
  Filter filter;
  bool merge = false;  // the files of a folder are the ranks of one run, and each folder is a run
};

struct RunInput {
  std::string label;
  std::vector<std::string> files;
  std::string range;          // if set, in place of the filter's
  std::string kernel;         // if set, the run is one launch of it
  bool per_instance = false;  // the run is one instance of `range`
};

// Each file is a run, and so is each report in a folder. Throws Error for a folder without any, or a file given twice.
std::vector<RunInput> find_runs(const std::vector<std::string>& paths, bool merge);

// In the order given, several at a time. Throws an Error that names each unusable file.
std::vector<RunDigest> load_runs(const std::vector<RunInput>& inputs, const LoadOptions& options);

}  // namespace kerf
