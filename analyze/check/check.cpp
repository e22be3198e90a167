#include <algorithm>
#include <unordered_set>

#include "analyze/check/quantity.h"
#include "analyze/check/rule_needs.h"
#include "analyze/pattern/pattern.h"
#include "analyze/summary/failure.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

using Status = CheckResult::Status;

std::string value_text(double value, Unit unit) {
  if (unit == Unit::ns) return format_duration(value);
  if (unit == Unit::bytes) return format_bytes(value);
  return unit == Unit::percent ? format_percent(value / 100) : format_number(value);
}

std::string subject_name(Subject subject, const Analysis& analysis, size_t row) {
  if (subject == Subject::kernel) return analysis.summary.kernels.rows[KernelId(row)].name;
  return subject == Subject::range ? analysis.timeline->ranges.path(RangeId(row)) : "";
}

// A range matches by its name, or by its path if the pattern has a slash; so "step" leaves out what is inside a step.
// Failing that, the name may lack its domain.
std::vector<size_t> matching_rows(const Budget& budget, const Analysis& analysis) {
  const Pattern pattern(budget.pattern, "");
  const bool by_path = budget.pattern.find('/') != std::string::npos;
  std::vector<size_t> rows;
  if (budget.subject == Subject::range) {
    if (!analysis.timeline) return rows;
    const RangeTable& ranges = analysis.timeline->ranges;
    std::vector<size_t> without_domain;
    for (size_t i = 0; i < ranges.rows.size(); ++i) {
      const RangeId row(i);
      if (pattern.matches(by_path ? ranges.path(row) : ranges.rows[row].name)) rows.push_back(i);
      if (!by_path && pattern.matches(ranges.rows[row].label())) without_domain.push_back(i);
    }
    if (rows.empty()) return without_domain;
  } else {
    for (size_t i = 0; i < analysis.summary.kernels.rows.size(); ++i) {
      if (pattern.matches(analysis.summary.kernels.rows[KernelId(i)].name)) rows.push_back(i);
    }
  }
  return rows;
}

CheckResult check_limit(const Budget& budget, const Analysis& analysis, size_t row) {
  const auto quantity = std::ranges::find_if(
      quantities(), [&](const Quantity& q) { return q.subject == budget.subject && q.name == budget.quantity; });
  Measured measured = {.lack = budget.is_metric ? "" : doubt_about(analysis, quantity->rests_on, budget.subject, row)};
  if (measured.lack.empty()) {
    measured = budget.is_metric ? measure_metric(analysis, row, budget.quantity) : quantity->measure(analysis, row);
  }
  const bool at_most = budget.kind == Budget::at_most;
  CheckResult result = {budget, Status::no_data, subject_name(budget.subject, analysis, row),
                        at_most ? measured.high : measured.low};
  if (!result.value) {
    result.message = formatted("{} cannot be checked: {}", budget.quantity, measured.lack);
    return result;
  }
  const bool passes = at_most ? *result.value <= budget.limit : *result.value >= budget.limit;
  result.status = passes ? Status::passed : Status::exceeded;
  std::string value = value_text(*result.value, budget.unit);
  std::string limit = value_text(budget.limit, budget.unit);
  if (!passes && value == limit) {
    const char* unit = budget.unit == Unit::ns ? " ns" : budget.unit == Unit::bytes ? " B" : "";
    value = formatted("{:.12g}{}", *result.value, unit);
    limit = formatted("{:.12g}{}", budget.limit, unit);
  }
  const char* relation = passes ? (at_most ? "within the limit of" : "at or above the minimum of")
                                : (at_most ? "over the limit of" : "under the minimum of");
  result.message = formatted("{} is {}, {} {}", budget.quantity, value, relation, limit);
  return result;
}

void add_limit(const Budget& budget, const Analysis& analysis, const std::vector<size_t>& rows,
               std::vector<CheckResult>& results) {
  const size_t before = results.size();
  std::optional<CheckResult> nearest;
  for (const size_t row : rows) {
    CheckResult result = check_limit(budget, analysis, row);
    if (!result.passed()) {
      results.push_back(std::move(result));
    } else if (!nearest ||
               (budget.kind == Budget::at_most ? result.value > nearest->value : result.value < nearest->value)) {
      nearest = std::move(result);
    }
  }
  if (results.size() > before) return;
  if (rows.size() > 1) nearest->message += formatted(" (the nearest of {})", format_count(rows.size()));
  results.push_back(std::move(*nearest));
}

void add_absence(const Budget& budget, const Analysis& analysis, const std::vector<size_t>& rows,
                 std::vector<CheckResult>& results) {
  std::unordered_set<std::string> names;
  for (const size_t row : rows) names.insert(subject_name(budget.subject, analysis, row));
  const auto concerns = [&](const Finding& finding) {
    if (budget.subject != Subject::range) return budget.subject == Subject::run || names.contains(finding.kernel);
    for (size_t end = finding.range_path.size(); end != std::string::npos && end > 0;
         end = finding.range_path.rfind('/', end - 1)) {
      if (names.contains(finding.range_path.substr(0, end))) return true;
    }
    return false;
  };
  const auto is_sought = [&budget](const Finding& finding) {
    return finding.severity == Severity::warning && (budget.quantity == kAnyRule || finding.rule == budget.quantity);
  };
  const size_t before = results.size();
  for (const Finding& finding : analysis.findings) {
    if (!is_sought(finding) || !concerns(finding)) continue;
    results.push_back({budget,
                       Status::exceeded,
                       finding.kernel.empty() ? finding.range_path : finding.kernel,
                       {},
                       finding.rule + ": " + finding.message});
  }
  if (results.size() > before) return;
  std::string lack =
      lack_for_rule(budget.quantity, analysis, budget.subject == Subject::range ? matching_rows({}, analysis) : rows);
  // A fault that is spread over several ranges is reported for the one around them all.
  for (const Finding& finding : analysis.findings) {
    const std::string around = finding.range_path + "/";
    if (budget.subject == Subject::range && is_sought(finding) && finding.kernel.empty() &&
        std::ranges::any_of(names, [&around](const std::string& path) { return path.starts_with(around); })) {
      lack =
          formatted("there is one for '{}' as a whole. Check that range, or filter with --range", finding.range_path);
    }
  }
  const std::string what = budget.quantity == kAnyRule ? "warning" : budget.quantity + " warning";
  results.push_back({budget,
                     lack.empty() ? Status::passed : Status::no_data,
                     rows.size() == 1 ? subject_name(budget.subject, analysis, rows[0]) : "",
                     {},
                     lack.empty() ? "there is no " + what : formatted("a {} cannot be ruled out: {}", what, lack)});
}

}  // namespace

std::string_view to_string(CheckResult::Status status) {
  static constexpr std::string_view kNames[] = {"passed", "exceeded", "no_match", "no_data"};
  return kNames[static_cast<int>(status)];
}

std::vector<CheckResult> check_budgets(const std::vector<Budget>& budgets, const Analysis& analysis) {
  std::vector<CheckResult> results;
  for (const Budget& budget : budgets) {
    const std::vector<size_t> rows = matching_rows(budget, analysis);
    if (const int32_t status = failure_status(analysis.summary.recordings)) {
      results.push_back({budget, Status::no_data, "", {}, formatted("the program ended with status {}", status)});
    } else if (const std::string doubt = doubt_about(analysis, Doubt::run_totals);
               !doubt.empty() && analysis.summary.kernels.rows.empty()) {
      results.push_back({budget, Status::no_data, "", {}, doubt});
    } else if (budget.subject == Subject::run && analysis.summary.kernels.rows.empty() &&
               analysis.summary.copies.empty()) {
      results.push_back({budget, Status::no_match, "", {}, "the report, or what the filter keeps, has no GPU work"});
    } else if (budget.subject == Subject::range && !analysis.timeline) {
      results.push_back({budget, Status::no_data, "", {}, "--summary does not look at ranges"});
    } else if (budget.subject == Subject::range && rows.empty() && analysis.timeline->ranges.too_deep > 0) {
      results.push_back(
          {budget,
           Status::no_data,
           "",
           {},
           formatted("no range within {} levels, the limit, matches '{}'", kMostRangeLevels, budget.pattern)});
    } else if (budget.subject != Subject::run && rows.empty()) {
      results.push_back({budget,
                         Status::no_match,
                         "",
                         {},
                         formatted("no {} matches '{}'", budget.subject == Subject::kernel ? "kernel" : "NVTX range",
                                   budget.pattern)});
    } else if (budget.kind == Budget::no_finding) {
      add_absence(budget, analysis, rows, results);
    } else {
      add_limit(budget, analysis, budget.subject == Subject::run ? std::vector<size_t>{0} : rows, results);
    }
  }
  return results;
}

}  // namespace kerf
