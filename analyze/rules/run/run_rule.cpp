#include "analyze/rules/run/run_rule.h"

#include <map>
#include <set>

#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {

std::string time_text(int64_t duration_ns) { return format_duration(static_cast<double>(duration_ns)); }

std::string run_name(const RunFacts& facts, const ProcessFacts& process) {
  if (!facts.scope.all_work()) return "the ranges that the filter keeps";
  if (process.step_count > 0) return "the steady steps";
  return process.steady_ns < process.whole_ns ? "the run without its set-up" : "the run";
}

std::span<const RunRule* const> run_rules() {
#define KERF_LIST_RULE(name) &(name),
  static constexpr const RunRule* kRules[] = {KERF_RUN_RULES(KERF_LIST_RULE)};
#undef KERF_LIST_RULE
  return kRules;
}

std::vector<Finding> run_findings(const RunFacts& facts) {
  std::vector<ProcessFinding> found;
  for (const RunRule* rule : run_rules()) {
    const size_t first = found.size();
    rule->find(facts, found);
    for (size_t i = first; i < found.size(); ++i) found[i].finding.rule = rule->id;
  }

  struct Alike {
    const ProcessFinding* worst = nullptr;
    std::set<RecordingId> processes;
  };
  std::map<std::pair<std::string, std::string>, Alike> groups;
  for (const ProcessFinding& one : found) {
    Alike& alike = groups[{one.finding.rule, one.finding.range_path}];
    if (!alike.worst || ranks_before(one.finding, alike.worst->finding)) alike.worst = &one;
    alike.processes.insert(one.process);
  }
  std::vector<Finding> findings;
  for (const ProcessFinding& one : found) {
    const Alike& alike = groups.at({one.finding.rule, one.finding.range_path});
    if (one.process != alike.worst->process) continue;
    Finding& finding = findings.emplace_back(one.finding);
    if (facts.working_processes < 2 || !one.process.valid()) continue;
    const std::string label = process_label(facts.report.recordings[one.process]);
    finding.message += alike.processes.size() == 1
                           ? formatted(" Only {} shows this.", label)
                           : formatted(" {} of {} processes show this; the figures are for the worst, {}.",
                                       alike.processes.size(), facts.working_processes, label);
  }
  return findings;
}

}  // namespace kerf
