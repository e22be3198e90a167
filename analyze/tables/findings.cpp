// What the rules and the user's checks say.
#include "analyze/tables/shared_columns.h"

namespace kerf {

DataTable findings_table(const TableSource& source) {
  DataTable table("Findings", "finding", "findings");
  const auto finding = table.set_rows(source.analysis.findings);
  finding.add("rule", "Rule", DataUnit::text, &Finding::rule);
  finding.add("severity", "Severity", DataUnit::text, &Finding::severity);
  finding.add("kernel", "Kernel", DataUnit::name, &Finding::kernel).unless_empty();
  finding.add("range", "Range", DataUnit::name, &Finding::range).unless_empty();
  finding.add("range_path", "Range path", DataUnit::name, &Finding::range_path).unless_empty();
  add_device(finding.part(&Finding::device), source.analysis);
  add_span(finding.part(&Finding::when), source.analysis);
  finding.add("estimated_saving_ns", "Saving", DataUnit::ns, &Finding::estimated_saving_ns);
  finding.add("message", "Message", DataUnit::name, &Finding::message);
  finding.add("remedy", "Fix", DataUnit::name, &Finding::remedy).unless_empty();
  const auto place = finding.group("source", "", &Finding::source);
  place.add("file", "File", DataUnit::name, &SourceLocation::file);
  place.add("line", "Line", DataUnit::integer, &SourceLocation::line);
  place.only(DataColumn::nested).add("text", "Source", DataUnit::name, &SourceLocation::text).unless_empty();
  finding.add_json("evidence", [](JsonWriter& json, const Finding& f) {
    json.object([&] {
      for (const Evidence& evidence : f.evidence) json.field(evidence.name, evidence.value);
    });
  });
  add_host_line(finding.group("host_source", "Host", &Finding::host_source));
  finding.add("saving_per_step_ns", "Per step", DataUnit::ns, &Finding::saving_per_step_ns);
  finding.add("step_ns", "Step time", DataUnit::ns, &Finding::step_ns);
  table.view = {"severity", "rule", "estimated_saving_ns", "kernel", "range_path", "message"};
  return table;
}

DataTable checks_table(const TableSource& source) {
  DataTable table("Checks", "check", "checks");
  const auto check = table.set_rows(source.checks);
  const auto budget = check.part(&CheckResult::budget);
  budget.add("name", "Check", DataUnit::name, &Budget::name).unless_empty();
  budget.add("line", "Line", DataUnit::integer, &Budget::line);
  check.add("passed", "Passed", DataUnit::text, &CheckResult::passed);
  check.add("status", "Status", DataUnit::text, &CheckResult::status);
  check.add("subject", "Subject", DataUnit::name, &CheckResult::subject).unless_empty();
  budget.add("kind", "Kind", DataUnit::text,
             [](const Budget& b) { return std::array{"max", "min", "no_finding"}[b.kind]; });
  budget.add("quantity", "Quantity", DataUnit::text, &Budget::quantity);
  budget.where([](const Budget& b) { return b.kind != Budget::no_finding; })
      .add("limit", "Limit", DataUnit::number, &Budget::limit);
  check.add("value", "Value", DataUnit::number, &CheckResult::value);
  check.add("message", "Message", DataUnit::name, &CheckResult::message);
  table.view = {"name", "line", "status", "subject", "message"};
  return table;
}

}  // namespace kerf
