// What the viewer starts with. A page takes the same words as the command line.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analyze/load/filter.h"

namespace kerf::view {

struct StartOptions {
  std::vector<std::string> files;
  std::string baseline;
  std::string page;    // empty: the summary, or the comparison where there is a baseline
  std::string kernel;  // a pattern for the kernel to select
  Filter filter;
  std::string theme;  // empty for the saved one
};

// `declare_more` adds options of the caller's, before the filters.
void add_start_options(CommandLine& line, StartOptions& options, const std::function<void()>& declare_more);
std::vector<std::string> start_arguments(const StartOptions& options);

}  // namespace kerf::view
