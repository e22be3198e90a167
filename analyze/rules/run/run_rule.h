// Rules about the whole run. A new one is a file in run/, a line in KERF_RUN_RULES and one in check/rule_needs.cpp.
#pragma once

#include <string>
#include <vector>

#include "analyze/rules/run/run_facts.h"

namespace kerf {

// A saving below this is not worth anyone's time, however short the run.
constexpr int64_t kLeastSavingNs = 500'000;

struct ProcessFinding {
  RecordingId process;  // none for one about the whole job
  Finding finding;
};

// In the order in which they run. A rule appends to `findings`, and may leave to earlier rules what they explained.
#define KERF_RUN_RULES(RULE)       \
  RULE(find_pageable_transfers)    \
  RULE(find_small_transfers)       \
  RULE(find_excessive_syncs)       \
  RULE(find_allocations_in_loops)  \
  RULE(find_launch_bound_runs)     \
  RULE(find_idle_gaps)             \
  RULE(find_exposed_communication) \
  RULE(find_rank_imbalance)

#define KERF_DECLARE_RULE(name) void name(const RunFacts& facts, std::vector<ProcessFinding>& findings);
KERF_RUN_RULES(KERF_DECLARE_RULE)
#undef KERF_DECLARE_RULE

// Processes run side by side, so what several show in one range is reported once, for the one that it costs most.
std::vector<Finding> run_findings(const RunFacts& facts);

// For messages.
std::string time_text(int64_t duration_ns);
std::string run_name(const RunFacts& facts, const ProcessFacts& process);  // what a share is of
inline double fraction(int64_t part, int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

}  // namespace kerf
