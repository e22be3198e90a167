#include "analyze/check/rule_needs.h"

#include <algorithm>

#include "analyze/check/quantity.h"
#include "analyze/rules/kernel/kernel_rules.h"
#include "analyze/rules/run/run_rule.h"

namespace kerf {
namespace {

bool covers(const Analysis& analysis, bool Coverage::* what) {
  return std::ranges::any_of(analysis.summary.recordings,
                             [&](const Recording& recording) { return recording.coverage.*what; });
}

bool hides_memory_kind(const CopySummary& copies) {
  return (copies.direction == Direction::host_to_device && copies.source == MemoryKind::unknown) ||
         (copies.direction == Direction::device_to_host && copies.destination == MemoryKind::unknown);
}

std::string lack_for_run(unsigned needs, const Analysis& analysis) {
  const auto communicating =
      std::ranges::count_if(analysis.timeline->time_split, [](const TimeSplit& s) { return s.communication_ns > 0; });
  if (!analysis.summary.totals.gpu_span_ns) return "the report has no timeline of GPU work";
  if (analysis.scope.some_kernels_only() ||
      ((needs & (RunRule::all_work | RunRule::model)) && !analysis.scope.all_work())) {
    return "the filter leaves out work that the rule needs";
  }
  if (analysis.summary.kernels.disturbed > analysis.summary.kernels.launches / 2) {
    return "counters were collected for most launches, and no rule reads the gaps around those; check a plain trace";
  }
  if ((needs & RunRule::calls) && !covers(analysis, &Coverage::calls)) return "the report has no API calls";
  if ((needs & RunRule::copies) && !covers(analysis, &Coverage::copies)) return "the report has no copies";
  if ((needs & RunRule::memory_kinds) && std::ranges::any_of(analysis.summary.copies, hides_memory_kind)) {
    return "the report does not say which host memory is pageable";
  }
  if ((needs & RunRule::model) && has_holes(analysis.summary)) return "the report lost events";
  if ((needs & RunRule::collectives) && communicating == 0) return "the report has no communication kernels";
  if ((needs & RunRule::ranks) && communicating < 2) return "the report has one rank; pass them all, with --merge";
  return "";
}

}  // namespace

std::vector<std::string_view> rules_about(Subject subject) {
  std::vector<std::string_view> rules;
  if (subject != Subject::kernel) {
    for (const RunRule* rule : run_rules()) rules.push_back(rule->id);
  }
  if (subject != Subject::range) {
    for (const std::string_view rule : kernel_rule_ids()) rules.push_back(rule);
  }
  return rules;
}

std::string lack_for_rule(std::string_view rule, const Analysis& analysis, const std::vector<size_t>& kernels) {
  if (!analysis.timeline) return "--summary runs no rules";
  if (std::string doubt = doubt_about(analysis, Doubt::run_totals); !doubt.empty()) return doubt;
  for (const RunRule* run_rule : run_rules()) {
    if (run_rule->id == rule) return lack_for_run(run_rule->needs, analysis);
  }
  if (kernels.empty()) return "the report has no kernels";
  for (const size_t row : kernels) {
    const std::string& name = analysis.summary.kernels.rows[KernelId(row)].name;
    if (rule == kAnyRule || is_communication(name) || can_judge(rule, analysis.details[row])) continue;
    if (is_whole_graph(analysis.details[row].shapes[0].site)) return name + " was timed as a whole; use --graphs nodes";
    return "the report lacks what that rule reads for " + name + "; capture with --set full";
  }
  return "";
}

}  // namespace kerf
