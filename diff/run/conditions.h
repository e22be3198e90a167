// What a run was measured under, which a fair comparison has equal on both sides.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyze/summary/summary.h"

namespace kerf {

// Text that is not known is empty.
struct RunConditions {
  std::string gpus;                             // those that ran kernels, such as "2 x NVIDIA H100"
  std::string gpu_ids;                          // their UUIDs
  std::string producer;                         // the tool that measured
  std::map<std::string, std::string> settings;  // those that may change what is measured
  std::map<std::string, std::string> versions;
  std::optional<double> sm_clock_hz;  // the highest sample, since an idle GPU lowers its clocks
  std::optional<double> memory_clock_hz;
  std::optional<uint32_t> rank;  // when it is one rank of a larger job
  std::set<uint32_t> ranks;
  bool throttled = false;
  bool whole_graphs = false;  // captured with --graphs whole
  bool has_calls = false;
  bool has_copies = false;
};

RunConditions read_conditions(const Report& report, const Summary& summary);

// Each way in which the run's totals may be too low, as a clause.
std::vector<std::string> find_losses(const Summary& summary);

}  // namespace kerf
