// kerf-diff, but for reading its options.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diff/account/compare.h"
#include "diff/render/render.h"
#include "diff/run/load.h"

namespace kerf {

struct DiffCommand {
  std::vector<std::string> paths;  // BASE and NEW, or one folder that holds base/ and new/
  std::vector<std::string> base_paths;
  std::vector<std::string> new_paths;
  std::vector<std::string> kernels;  // these two: none, or the parts of the reports that are the two sides
  std::vector<std::string> ranges;
  LoadOptions load;
  CompareOptions compare;
  std::optional<double> gate_limit;  // as a fraction
  RenderOptions render;
  std::string format = "text";
  std::string table;   // empty for the whole comparison
  std::string output;  // empty for standard output
  bool force = false;
  bool brief = false;
};

// Returns the exit status. Throws Error for unusable input.
int run_diff(const DiffCommand& command);

}  // namespace kerf
