#include "analyze/check/rule_needs.h"

#include <algorithm>

#include "analyze/check/quantity.h"
#include "analyze/filter/marks.h"
#include "analyze/rules/kernel/kernel_rules.h"
#include "analyze/rules/run/run_rule.h"

namespace kerf {
namespace {

enum Need : unsigned { kCalls = 1, kCopies = 2, kMemoryKinds = 4, kAllWork = 8, kCollectives = 16, kRanks = 32 };

struct RunRule {
  std::string_view id;
  unsigned needs = 0;
};

constexpr RunRule kRunRules[] = {
    {"pageable-transfer", kCopies | kMemoryKinds},
    {"small-transfers", kCopies},
    {"excessive-sync", kCalls},
    {"allocation-in-loop", kCalls},
    {"launch-bound", kCalls},
    {"idle-gap"},
    {"exposed-communication", kAllWork | kCollectives},
    {"rank-imbalance", kAllWork | kCollectives | kRanks},
};

#define KERF_COUNT_RULE(name) +1  // NOLINT(bugprone-macro-parentheses)
static_assert(std::size(kRunRules) == 0 KERF_RUN_RULES(KERF_COUNT_RULE), "a rule about the run needs a line above");
#undef KERF_COUNT_RULE

bool covers(const Analysis& analysis, bool Coverage::* what) {
  return std::ranges::any_of(analysis.recordings, [&](const Recording& recording) { return recording.coverage.*what; });
}

bool hides_memory_kind(const CopySummary& copies) {
  return (copies.direction == Direction::host_to_device && copies.source == MemoryKind::unknown) ||
         (copies.direction == Direction::device_to_host && copies.destination == MemoryKind::unknown);
}

std::string lack_for_run(unsigned needs, const Analysis& analysis) {
  const auto communicating =
      std::ranges::count_if(analysis.time_split, [](const TimeSplit& s) { return s.communication_ns > 0; });
  if (!analysis.totals.gpu_span_ns) return "the report has no timeline of GPU work";
  if (has_diagnostic(analysis.diagnostics, kFilteredWorkCode) || ((needs & kAllWork) && !analysis.all_work)) {
    return "the filter leaves out work that the rule needs";
  }
  if (analysis.kernels.disturbed > analysis.kernels.launches / 2) {
    return "counters were collected for most launches, and no rule reads the gaps around those; check a plain trace";
  }
  if ((needs & kCalls) && !covers(analysis, &Coverage::calls)) return "the report has no API calls";
  if ((needs & kCopies) && !covers(analysis, &Coverage::copies)) return "the report has no copies";
  if ((needs & kMemoryKinds) && std::ranges::any_of(analysis.copies, hides_memory_kind)) {
    return "the report does not say which host memory is pageable";
  }
  if ((needs & kCollectives) && communicating == 0) return "the report has no communication kernels";
  if ((needs & kRanks) && communicating < 2) return "the report has one rank; pass them all, with --merge";
  return "";
}

}  // namespace

std::vector<std::string_view> rules_about(Subject subject) {
  std::vector<std::string_view> rules;
  if (subject != Subject::kernel) {
    for (const RunRule& rule : kRunRules) rules.push_back(rule.id);
  }
  if (subject != Subject::range) {
    for (const std::string_view rule : kernel_rule_ids()) rules.push_back(rule);
  }
  return rules;
}

std::string lack_for_rule(std::string_view rule, const Analysis& analysis, const std::vector<size_t>& kernels) {
  if (analysis.summary_only) return "--summary runs no rules";
  if (!analysis.whole) return lack_of_events(analysis);
  const RunRule* run_rule = std::ranges::find(kRunRules, rule, &RunRule::id);
  if (run_rule != std::end(kRunRules)) return lack_for_run(run_rule->needs, analysis);
  if (kernels.empty()) return "the report has no kernels";
  for (const size_t row : kernels) {
    const std::string& name = analysis.kernels.rows[KernelId(row)].name;
    if (rule == kAnyRule || is_communication(name) || can_judge(rule, analysis.details[row])) continue;
    return "the report lacks what that rule reads for " + name + "; capture with --set full";
  }
  return "";
}

}  // namespace kerf
