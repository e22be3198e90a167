// Analyses many files side by side.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "analyze/analysis.h"
#include "analyze/check/budget.h"
#include "analyze/load/load.h"
#include "analyze/what_if/scenario.h"

namespace kerf {

struct BatchRequest {
  std::vector<std::string> inputs;  // files and folders
  bool recursive = false;
  bool merge = false;         // all files are the ranks of one job, and make one report
  bool summary_only = false;  // see analyze_summary(); without a filter, files are then streamed
  size_t threads = 0;         // 0 for one per core
  Filter filter;
  std::vector<Budget> budgets;
  std::vector<Scenario> scenarios;
};

struct AnalyzedReport {
  std::string path;                // for a merged job, the inputs as they were named
  std::vector<std::string> files;  // what it was read from
  Analysis analysis;
  std::vector<CheckResult> checks;
};

// In the order of the inputs, however many threads made them.
struct Batch {
  std::vector<AnalyzedReport> reports;
  std::vector<UnusableInput> errors;

  bool checks_pass() const;
};

// Told, from one thread at a time, how many files are done of how many, and the share of all the work.
using BatchProgress = std::function<void(size_t done, size_t files, double share)>;

// A file that cannot be used becomes an entry of `errors`, and the rest go on.
Batch run_batch(const BatchRequest& request, const BatchProgress& progress = {});

}  // namespace kerf
