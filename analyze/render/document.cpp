// Puts the parts of a document together, for one report or for many.
#include "analyze/render/labels.h"
#include "analyze/render/report_page.h"
#include "analyze/summary/failure.h"

namespace kerf {
namespace {

constexpr size_t kMostReportsOnAPage = 16;

void add_report(Document& document, const AnalyzedReport& report, const Layout& layout) {
  const size_t files = report.files.size();
  document.heading(1, files > 1 ? formatted("{} ({} files merged)", report.path, format_count(files)) : report.path);
  ReportPage page(document, report.analysis, layout);
  for (const auto add : {add_overview, add_findings, add_time_split, add_steps, add_kernels, add_ranges, add_operators,
                         add_copies, add_calls, add_gaps, add_memory, add_each_kernel}) {
    add(page);
  }
  page.end_section();
}

Cell first_warning(const Analysis& analysis) {
  if (count_warnings(analysis) == 0) return "";
  const Finding& finding = analysis.findings[0];
  const std::string& where = finding.kernel.empty() ? finding.range_path : finding.kernel;
  return {where.empty() ? finding.rule : finding.rule + " in " + where, Tone::warning};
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
  const bool judged =
      std::ranges::any_of(batch.reports, [](const auto& report) { return report.analysis.timeline.has_value(); });
  TextTable table = {{{"Report", Column::name},
                      {"State", Column::text},
                      {"Launches"},
                      {"Kernel time"},
                      {"GPU span", Column::number, true},
                      {"Busy", Column::number, true}}};
  if (judged)
    table.columns.insert(table.columns.end(),
                         {{"Step", Column::number, true}, {"Warnings"}, {"First", Column::name, true}});
  for (const AnalyzedReport& report : batch.reports) {
    const Analysis& analysis = report.analysis;
    const Totals& totals = analysis.summary.totals;
    const bool lost = !analysis.summary.whole && analysis.summary.integrity == Integrity::complete;
    const int32_t status = failure_status(analysis.summary.recordings);
    const std::string state = status != 0 ? "ended with " + std::to_string(status)
                                          : std::string(lost ? "lost events" : to_string(analysis.summary.integrity));
    std::optional<int64_t> step_ns;
    if (analysis.timeline) {
      for (const Steps& steps : analysis.timeline->steps)
        step_ns = std::max(step_ns.value_or(0), steps.steady.median_ns);
    }
    table.rows.push_back({report.path.substr(folder.size()),
                          {state, analysis.summary.whole && status == 0 ? Tone::plain : Tone::bad},
                          totals.kernel_launches ? format_count(*totals.kernel_launches) : kAbsentText,
                          duration_cell(totals.kernel_time_ns),
                          duration_cell(totals.gpu_span_ns),
                          analysis.scope.some_kernels_only()
                              ? Cell(kAbsentText)
                              : share_cell(totals.gpu_busy_ns.value_or(0), totals.gpu_span_ns.value_or(0)),
                          duration_cell(step_ns),
                          format_count(count_warnings(analysis)),
                          first_warning(analysis)});
  }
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
