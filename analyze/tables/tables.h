// Every table of an analysis, each declared once for JSON, CSV, text, Markdown, HTML and the viewer.
// docs/analysis.md lists their keys.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "analyze/analysis.h"
#include "analyze/check/budget.h"
#include "support/error.h"
#include "support/table/table_formats.h"

namespace kerf {

// Both must outlive the tables that are made from them.
struct TableSource {
  const Analysis& analysis;
  std::span<const CheckResult> checks;
};

// To add a table, define NAME_table() in a file of this folder, and add a line here. --table then gives it in every
// format. The other words are a ResultTable::Needs, Place and Covers.
#define KERF_RESULT_TABLES(TABLE)                \
  TABLE(kernels, summary, own, run)              \
  TABLE(shapes, summary, own, run)               \
  TABLE(categories, summary, own, run)           \
  TABLE(metrics, summary, own, run)              \
  TABLE(findings, timeline, own, other)          \
  TABLE(copies, summary, own, run)               \
  TABLE(calls, summary, own, run)                \
  TABLE(ranges, timeline, own, run)              \
  TABLE(operators, timeline, own, run)           \
  TABLE(breakdown, timeline, own, other)         \
  TABLE(what_if, timeline, own, other)           \
  TABLE(lines, timeline, own, other)             \
  TABLE(functions, timeline, own, other)         \
  TABLE(modules, timeline, own, other)           \
  TABLE(steps, timeline, own, other)             \
  TABLE(step_summary, timeline, own, other)      \
  TABLE(time_split, timeline, own, other)        \
  TABLE(steady_time_split, timeline, own, other) \
  TABLE(launch_latency, timeline, own, other)    \
  TABLE(gaps, timeline, own, run)                \
  TABLE(live, timeline, standard, other)         \
  TABLE(roofs, timeline, standard, other)        \
  TABLE(utilization, timeline, standard, other)  \
  TABLE(throughput, timeline, standard, other)   \
  TABLE(collectives, timeline, standard, other)  \
  TABLE(ranks, timeline, standard, other)        \
  TABLE(memory, timeline, standard, other)       \
  TABLE(reports, summary, own, other)            \
  TABLE(processes, summary, own, other)          \
  TABLE(devices, summary, own, other)            \
  TABLE(diagnostics, summary, own, other)        \
  TABLE(checks, summary, own, other)

#define KERF_DECLARE_TABLE(name, needs, place, covers) DataTable name##_table(const TableSource& source);
KERF_RESULT_TABLES(KERF_DECLARE_TABLE)
#undef KERF_DECLARE_TABLE

struct ResultTable {
  enum Needs {
    summary,
    timeline,  // --summary does not compute it
  };
  enum Place {
    standard,  // gets a key in a report's JSON, and if it has rows, a section in documents and a tab in the viewer
    own,       // each of those outputs places it, or leaves it out
  };
  enum Covers {
    run,  // all of it for programs, and Analysis::steady() for people
    other,
  };

  const char* name;
  DataTable (*make)(const TableSource& source);
  Needs needs;
  Place place;
  Covers covers;
};

#define KERF_LIST_TABLE(name, needs, place, covers) \
  {#name, name##_table, ResultTable::needs, ResultTable::place, ResultTable::covers},
inline constexpr ResultTable kResultTables[] = {KERF_RESULT_TABLES(KERF_LIST_TABLE)};
#undef KERF_LIST_TABLE

// There must be one of that name.
inline const ResultTable& result_table(std::string_view name) {
  const auto* table = std::ranges::find(kResultTables, name, &ResultTable::name);
  KERF_ASSERT(table != std::end(kResultTables));
  return *table;
}

// Parts of those tables, for outputs that have other rows or less than an Analysis.
DataTable kernel_times_table(const KernelTable& kernels);  // without launch shapes and details
DataTable kernel_lines_table(const Analysis& analysis, KernelId kernel);
DataTable call_times_table(const std::vector<CallSummary>& calls);
DataTable splits_table(const Analysis& analysis, const std::vector<TimeSplit>& splits);
DataTable process_steps_table(const Analysis& analysis, const Steps& process);
DataTable outside_ranges_table(const RangeTable& ranges);  // one row, with the ranges' columns of work
DataTable parts_table(const Breakdown& breakdown);
DataTable predictions_table(const std::vector<Prediction>& predictions);
DataTable set_up_table(const Analysis& analysis);  // one row, or none
DataTable totals_table(const Totals& totals);

// A view of kernels or shapes, with the added times in place of the durations where the two differ.
TableView charged_view(const KernelTable& kernels, TableView view);

// Those of all its recordings, with repeats.
Tags tags_of(const Analysis& analysis);

}  // namespace kerf
