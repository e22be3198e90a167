#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyze/summary/host_line.h"
#include "format/model/report.h"

namespace kerf {

struct SourceLocation {
  std::string file;
  uint32_t line = 0;
  std::string text;  // the line itself; may be empty
};

// A number behind a finding, for programs. The message says it for people.
struct Evidence {
  std::string name;  // snake_case with its unit, such as "sectors_per_request"
  double value = 0;
};

// Something to fix. Text is plain and unescaped; what is empty or absent does not apply or is not known.
struct Finding {
  std::string rule;                    // such as "small-grid"
  Severity severity = Severity::note;  // a warning only for what limits the kernel or the run; never a loss
  std::string kernel;                  // KernelSummary::name
  std::string range;                   // the innermost NVTX range's name
  std::string range_path;              // RangeTable::path()
  std::optional<SourceLocation> source;
  DeviceId device;
  std::optional<TimeSpan> when;                // an instance to look at on the timeline
  std::optional<int64_t> estimated_saving_ns;  // in this run; never more than the time spent
  std::string message;                         // what is wrong, with its numbers, in a sentence or two
  std::string remedy;                          // what to do, in a sentence or two
  std::vector<Evidence> evidence;
  std::optional<HostLine> host_source;  // the user's line that launches the kernel, or that made the instance
  // The saving in the kind of step that gains most, and the mean of such steps. None where it lies outside steps.
  std::optional<int64_t> saving_per_step_ns;
  std::optional<int64_t> step_ns;
};

// Such as "saves about 28 ms of a 39 ms step"; empty without a saving.
std::string describe_saving(const Finding& finding);

// Warnings before notes, then the larger saving first.
bool ranks_before(const Finding& a, const Finding& b);
void rank_findings(std::vector<Finding>& findings);  // stable

}  // namespace kerf
