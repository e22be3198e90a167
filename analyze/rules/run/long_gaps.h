// Groups a process's long gaps by their cause and range, and grades each group, for the rules that speak of them.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "analyze/rules/run/range_costs.h"

namespace kerf {

enum class GapCause {
  host,
  input,      // the host fetches the next batch
  compiling,  // or loading code
  queued,     // the next work had been launched
  set_up,
};

struct GapGroup {
  GapCause cause = GapCause::host;
  Cost cost;
  std::map<std::string, int64_t> activity_ns;
  std::map<HostWork, int64_t> host_work_ns;
  bool by_driver = false;  // some gap is the driver's compiling or loading
  bool has_line = false;
  SpanSet gaps;

  HostWork host_work() const;  // that of most of the time
};

// For each group of the wanted causes that deserves a finding, adds one whose message says how long the GPU idled, and
// has `finish` add the rest.
void find_long_gaps(const RunFacts& facts, std::initializer_list<GapCause> wanted,
                    std::vector<ProcessFinding>& findings,
                    const std::function<void(const GapGroup&, Finding&)>& finish);

// A sentence on what the host did in them.
std::string describe_host(const GapGroup& group, const std::string& range);

}  // namespace kerf
