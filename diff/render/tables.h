// Every table of a comparison, each declared once for JSON, CSV, text, Markdown, HTML and the viewer. A table must not
// outlive the comparison. docs/diff.md lists their keys.
#pragma once

#include "diff/comparison.h"
#include "support/table/table_formats.h"

namespace kerf {

DataTable kernel_changes_table(const Comparison& comparison, bool with_metrics = false);
DataTable range_changes_table(const Comparison& comparison);
// `changes` is the comparison's host_lines or its functions.
DataTable code_changes_table(const Comparison& comparison, const std::vector<CodeChange>& changes);
DataTable breakdown_changes_table(const Comparison& comparison);
DataTable other_steps_table(const Comparison& comparison);
DataTable replacements_table(const Comparison& comparison);
DataTable parts_table(const Comparison& comparison);
DataTable warnings_table(const Comparison& comparison);
DataTable runs_table(const std::vector<ComparedRun>& runs);
DataTable finding_changes_table(const std::vector<FindingChange>& findings);

void add_change(const ColumnsOf<Change>& change);
// Apart from those, since a CSV's new columns go last. A change_view() needs both.
void add_later_columns(const ColumnsOf<Change>& change);
// `first`, then base, new, change, percent, the interval where there are any, the verdict, and `more`.
TableView change_view(const Comparison& comparison, ShownColumn first, const TableView& more = {});

// Those that --table offers.
std::vector<std::string> comparison_table_names();
TableParts comparison_table(const Comparison& comparison, std::string_view name);

}  // namespace kerf
