// The whole answer in a few kilobytes, for a pull request or a coding agent.
#include "support/document/brief.h"
#include "analyze/render/report_page.h"
#include "analyze/tables/labels.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

// The rows that a brief has of one report.
struct Chosen {
  std::vector<Diagnostic> diagnostics;
  std::vector<const CheckResult*> failed_checks;
  std::vector<const Steps*> steps;
  std::span<const Finding> findings;
  std::span<const Prediction> what_if;
  std::span<const Breakdown::Row> ranges;
  std::span<const LineCost> lines;
  size_t kernels = 0;
};

Chosen choose(const AnalyzedReport& report, const Brevity& brevity) {
  const Analysis& analysis = report.analysis;
  const TimelineAnalysis& timeline = timeline_of(analysis);
  Chosen chosen = {distinct(analysis.summary.diagnostics)};
  std::erase_if(chosen.diagnostics, [](const Diagnostic& one) { return one.severity == Severity::note; });
  chosen.diagnostics.resize(brevity.first(chosen.diagnostics).size());
  for (const CheckResult& check : report.checks) {
    if (!check.passed() && chosen.failed_checks.size() < brevity.rows) chosen.failed_checks.push_back(&check);
  }
  const Steps* main = main_steps(timeline.steps);
  for (const Steps& kind : timeline.steps) {
    if (kind.recording == main->recording && chosen.steps.size() < brevity.rows) chosen.steps.push_back(&kind);
  }
  chosen.findings = brevity.first(analysis.findings);
  chosen.what_if = brevity.first(analysis.what_if);
  if (!timeline.breakdowns.empty() && timeline.breakdowns.front().rows.size() > 1)
    chosen.ranges = brevity.first(timeline.breakdowns.front().rows);
  if (analysis.stacks) chosen.lines = brevity.first(analysis.stacks->lines);
  chosen.kernels = std::min(brevity.rows, analysis.steady().details.size());
  return chosen;
}

std::optional<double> busy_share(const Analysis& analysis, const Steps& kind) {
  for (const Breakdown& breakdown : timeline_of(analysis).breakdowns) {
    if (&analysis.timeline->steps[breakdown.kind] == &kind)
      return share_of(breakdown.total.gpu_ns, breakdown.total.wall_ns());
  }
  return std::nullopt;
}

std::string place_of(const Analysis& analysis, const Finding& finding) {
  if (finding.source) return formatted("{}:{}", finding.source->file, finding.source->line);
  if (finding.host_source) return describe(*finding.host_source);
  return finding.kernel.empty() ? finding.range_path : label_of(analysis, finding.kernel);
}

void add_report(Document& document, const AnalyzedReport& report, const Brevity& brevity) {
  const Analysis& analysis = report.analysis;
  const Chosen chosen = choose(report, brevity);
  const auto add_list = [&document](const char* lead, const std::vector<std::string>& items) {
    std::string text;
    for (const std::string& item : items) text += (text.empty() ? lead : "; ") + item;
    if (!text.empty()) document.paragraph(text + ".");
  };
  document.heading(2, brevity.name(report.path));
  if (const Tags tags = tags_of(analysis); !tags.empty()) document.paragraph("Tags: " + brevity.text(tags_text(tags)));
  for (const Diagnostic& one : chosen.diagnostics)
    document.paragraph("Warning: " + brevity.text(describe(one)), Tone::warning);
  for (const CheckResult* check : chosen.failed_checks)
    document.paragraph(
        "Check failed: " + brevity.text(check->subject + (check->subject.empty() ? "" : ": ") + check->message),
        Tone::bad);
  std::vector<std::string> items;
  for (const Steps* kind : chosen.steps) {
    const std::optional<double> busy = busy_share(analysis, *kind);
    items.push_back(formatted("'{}' takes {} (median of {}{}{}){}", brevity.name(kind->name),
                              duration_cell(kind->steady.median_ns), kind->steady.count,
                              kind->source == StepSource::inferred ? ", inferred" : "",
                              kind->has_natural_steps ? "" : ", all slowed by the profiler",
                              busy ? ", with the GPU " + format_percent(*busy) + " busy" : ""));
  }
  if (const Totals& totals = analysis.summary.totals; items.empty() && totals.gpu_span_ns && analysis.scope.all_work())
    items.push_back(formatted("none found; the GPU is busy for {} of {}", duration_cell(totals.gpu_busy_ns),
                              duration_cell(totals.gpu_span_ns)));
  add_list("Steps: ", std::exchange(items, {}));
  for (const Breakdown::Row& row : chosen.ranges)
    items.push_back(formatted("{} {}", row.range.empty() ? "no range" : brevity.name(row.range),
                              duration_cell(row.parts.wall_ns())));
  add_list("By range: ", std::exchange(items, {}));
  for (const LineCost& line : chosen.lines) {
    items.push_back(formatted("{} {}", line.place ? brevity.name(describe(*line.place)) : "no stack",
                              duration_cell(analysis.stacks->per_step(static_cast<double>(line.cost.wall_ns)))));
  }
  add_list("By line: ", std::exchange(items, {}));
  const Analysis& steady = analysis.steady();
  for (const KernelDetails& kernel : std::span(steady.details).first(chosen.kernels))
    items.push_back(formatted("{} {}", brevity.name(kernel.kind.label),
                              share_cell(kernel.total_ns, steady.summary.kernels.added_ns()).text));
  add_list("Kernels: ", std::exchange(items, {}));
  for (const Prediction& one : chosen.what_if)
    items.push_back(
        formatted("{} gives {}", brevity.name(one.scenario),
                  one.remark.empty() ? duration_cell(one.step_ns ? one.step_ns : one.run_ns) : "no answer"));
  add_list("What if: ", items);

  std::vector<ListItem> findings;
  for (const Finding& finding : chosen.findings) {
    findings.push_back({{formatted("{}: {}", to_string(finding.severity), finding.rule),
                         brevity.name(place_of(analysis, finding)), describe_saving(finding)},
                        {brevity.text(finding.message), "Fix: " + brevity.text(finding.remedy)}});
    std::erase_if(findings.back().title, [](const Cell& cell) { return cell.text.empty(); });
  }
  if (!findings.empty()) document.list(std::move(findings));
  if (analysis.timeline && analysis.findings.empty()) document.paragraph("No findings.");
  if (analysis.findings.size() > chosen.findings.size())
    document.paragraph(
        formatted("{} more without --brief.",
                  format_counted(analysis.findings.size() - chosen.findings.size(), "finding", "findings")));
}

void write_report(JsonWriter& json, const AnalyzedReport& report, const Brevity& brevity) {
  const Analysis& analysis = report.analysis;
  const Chosen chosen = choose(report, brevity);
  const auto write_each = [&json](const char* key, const auto& rows, const auto& write) {
    json.key(key).array([&] {
      for (const auto& row : rows) json.object([&] { write(row); });
    });
  };
  json.field("path", brevity.name(report.path));
  write_tags(json.key("tags"), brevity.pairs(tags_of(analysis)));
  write_each("diagnostics", chosen.diagnostics, [&](const Diagnostic& one) {
    json.field("code", brevity.name(one.code));
    json.field("message", brevity.text(one.message));
  });
  write_each("failed_checks", chosen.failed_checks,
             [&](const CheckResult* check) { json.field("message", brevity.text(check->message)); });
  write_each("steps", chosen.steps, [&](const Steps* kind) {
    json.field("name", brevity.name(kind->name));
    json.field("source", to_string(kind->source));
    json.field("count", kind->steady.count);
    json.field("median_ns", kind->steady.median_ns);
    json.field("gpu_busy_share", busy_share(analysis, *kind));
  });
  write_each("findings", chosen.findings, [&](const Finding& finding) {
    json.field("rule", finding.rule);
    json.field("severity", to_string(finding.severity));
    json.field("place", brevity.name(place_of(analysis, finding)));
    json.field("estimated_saving_ns", finding.estimated_saving_ns);
    json.field("saving_per_step_ns", finding.saving_per_step_ns);
    json.field("message", brevity.text(finding.message));
    json.field("remedy", brevity.text(finding.remedy));
  });
  json.field("more_findings", analysis.findings.size() - chosen.findings.size());
  write_each("what_if", chosen.what_if, [&](const Prediction& one) {
    json.field("scenario", brevity.name(one.scenario));
    json.field("step_ns", one.step_ns);
  });
  write_each("breakdown", chosen.ranges, [&](const Breakdown::Row& row) {
    json.field("range_path", brevity.name(row.range));
    json.field("wall_ns", row.parts.wall_ns());
  });
  write_each("kernels", std::span(analysis.steady().details).first(chosen.kernels), [&](const KernelDetails& kernel) {
    json.field("label", brevity.name(kernel.kind.label));
    json.field("total_ns", kernel.total_ns);
  });
}

}  // namespace

std::string render_brief(const Batch& batch, std::string_view format) {
  return fit_brief([&](const Brevity& brevity) {
    const std::span<const AnalyzedReport> reports = brevity.first(batch.reports);
    if (format == "json") {
      std::string out;
      JsonWriter json(out);
      json.object([&] {
        json.key("reports").array([&] {
          for (const AnalyzedReport& report : reports) json.object([&] { write_report(json, report, brevity); });
        });
        json.field("more_reports", batch.reports.size() - reports.size());
        json.field("unusable_inputs", batch.errors.size());
      });
      return out;
    }
    Document document;
    for (const AnalyzedReport& report : reports) add_report(document, report, brevity);
    if (batch.reports.size() > reports.size())
      document.paragraph(formatted("{} more without --brief.",
                                   format_counted(batch.reports.size() - reports.size(), "report", "reports")));
    return format == "markdown" ? render_markdown(document) : render_text(document, {});
  });
}

}  // namespace kerf
