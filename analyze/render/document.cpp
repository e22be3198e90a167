// Puts the parts of a document together, for one report or for many.
#include "analyze/render/report_page.h"
#include "analyze/tables/labels.h"

namespace kerf {
namespace {

constexpr size_t kMostReportsOnAPage = 16;

void add_report(Document& document, const AnalyzedReport& report, const Layout& layout) {
  const size_t files = report.files.size();
  document.heading(1, files > 1 ? formatted("{} ({} files merged)", report.path, format_count(files)) : report.path);
  ReportPage page(document, report.analysis, layout);
  for (const auto add : {add_overview, add_breakdown, add_what_if, add_findings}) add(page);
  const TimelineAnalysis& timeline = timeline_of(report.analysis);
  if (!layout.outline || !report.analysis.timeline) {
    for (const auto add : {add_steps, add_time_split, add_kernels, add_ranges, add_operators, add_copies, add_calls,
                           add_gaps, add_standard_tables, add_each_kernel}) {
      add(page);
    }
  } else {
    // With one kind of step on one GPU, the overview and the breakdown have said what these would.
    if (timeline.steps.size() > 1 || timeline.breakdowns.empty()) add_steps(page);
    if (timeline.time_split.size() > 1 || timeline.breakdowns.empty()) add_time_split(page);
    add_kernels(page);
    for (const auto make : {live_table, roofs_table, utilization_table}) page.table_section(make({report.analysis}));
    if (timeline.breakdowns.size() != 1) add_ranges(page);
    document.paragraph(
        "--all explains every warning, and adds steps, ranges, operators, copies, API calls, idle gaps, throughput, "
        "collectives and memory, where the report has them. --what-if predicts a change, and --brief gives 4 KB.",
        Tone::faint);
  }
  page.end_section();
}

// The folder that all paths start with, with its separator.
std::string common_folder(const Batch& batch) {
  std::string_view prefix = batch.reports[0].path;
  const auto narrow = [&](std::string_view path) {
    prefix = {prefix.begin(), std::ranges::mismatch(prefix, path).in1};
  };
  for (const AnalyzedReport& report : batch.reports) narrow(report.path);
  for (const UnusableInput& error : batch.errors) narrow(error.path);
  return std::string(prefix.substr(0, prefix.find_last_of("/\\") + 1));
}

void add_across_reports(Document& document, const Batch& batch) {
  const std::string folder = common_folder(batch);
  document.heading(1,
                   format_counted(batch.reports.size(), "report", "reports") + (folder.empty() ? "" : " in " + folder));
  TableParts reports = batch_table(batch, "reports");
  for (auto& [path, part] : reports.parts) path.erase(0, folder.size());
  TextTable table = text_table(reports, {});
  for (const UnusableInput& error : batch.errors)
    table.rows.push_back({error.path.substr(folder.size()), {"unusable", Tone::bad}});
  document.table(std::move(table));
}

void add_checks(Document& document, const Batch& batch) {
  size_t count = 0;
  size_t failed = 0;
  std::vector<ListItem> items;
  for (const AnalyzedReport& report : batch.reports) {
    for (const CheckResult& check : report.checks) {
      ++count;
      if (!check.passed()) ++failed;
      if (check.passed() && batch.reports.size() > 1) continue;
      std::vector<Cell>& title = items.emplace_back().title;
      title.push_back(check.passed() ? Cell("pass", Tone::good) : Cell("FAIL", Tone::bad));
      if (batch.reports.size() > 1) title.emplace_back(report.path);
      title.emplace_back(check.budget.name.empty() ? formatted("line {}", check.budget.line) : check.budget.name,
                         Tone::faint);
      title.emplace_back(check.subject.empty() ? check.message : check.subject + ": " + check.message);
    }
  }
  if (count == 0) return;
  document.heading(1, failed == 0 ? formatted("Checks: all {} passed", format_count(count))
                                  : formatted("Checks: {} of {} failed", format_count(failed), format_count(count)));
  if (!items.empty()) document.list(std::move(items));
}

}  // namespace

std::vector<std::string> table_names() {
  std::vector<std::string> names;
  for (const ResultTable& table : kResultTables) names.emplace_back(table.name);
  return names;
}

TableParts batch_table(const Batch& batch, std::string_view name, bool for_people) {
  const ResultTable& wanted = result_table(name);
  TableParts table{"report", "Report"};
  for (const AnalyzedReport& report : batch.reports) {
    const bool steady = for_people && wanted.covers == ResultTable::run;
    table.parts.emplace_back(report.path,
                             wanted.make({steady ? report.analysis.steady() : report.analysis, report.checks}));
  }
  return table;
}

Document make_document(const Batch& batch, const Layout& layout) {
  Document document;
  // People read a page from its top, and a log from its end.
  if (layout.medium != Layout::terminal) add_checks(document, batch);
  const bool several = batch.reports.size() > 1;
  if (several) add_across_reports(document, batch);
  if (!several || layout.details || (layout.medium == Layout::page && batch.reports.size() <= kMostReportsOnAPage)) {
    for (const AnalyzedReport& report : batch.reports) add_report(document, report, layout);
  } else {
    document.paragraph("Add --details for each report in full, or --merge if they are the ranks of one job.",
                       Tone::faint);
  }
  if (layout.medium == Layout::terminal) add_checks(document, batch);
  return document;
}

}  // namespace kerf
