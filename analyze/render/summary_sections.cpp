// Kernels, copies, operators and API calls.
#include "analyze/render/kernel/kernel_render.h"
#include "analyze/render/report_page.h"
#include "analyze/tables/labels.h"
#include "support/text/escape.h"

namespace kerf {
namespace {

constexpr size_t kWidestTitle = 110;

void add_timing_notes(ReportPage& page) {
  const KernelTable& kernels = page.steady.summary.kernels;
  const auto note = [&](uint64_t count, const char* what) {
    if (count > 0) page.document.paragraph(format_counted(count, "launch", "launches") + what, Tone::faint);
  };
  if (kernels.early_launches > 0) {
    page.document.paragraph(formatted("{} That leaves out {} of {}.", kEarlyNote, duration_cell(kernels.early_ns),
                                      format_counted(kernels.early_launches, "launch", "launches")),
                            Tone::faint);
  }
  note(kernels.disturbed,
       " ran while counters were collected. Such a launch counts at the mean of the undisturbed ones of its shape, "
       "where there are any.");
  note(kernels.untimed, " came without timestamps, so the totals are too low.");
  note(kernels.unfinished, " had not finished when the recording ended.");
}

void add_categories(ReportPage& page) {
  const DataTable table = categories_table({page.steady});
  std::string text;
  for (const std::vector<Cell>& row : text_table(table, {"category", ShownColumn("share")}).rows)
    text += formatted("{}{} {}", text.empty() ? "By category: " : ", ", row[0].text, row[1].text);
  page.document.paragraph(text + ".");
  if (page.has_charts()) page.document.figure(table.chart(table.size()));
}

}  // namespace

void add_kernels(ReportPage& page) {
  const Analysis& analysis = page.steady;
  const KernelTable& kernels = analysis.summary.kernels;
  if (kernels.rows.empty()) return;
  page.section("Kernels", ReportPage::major);
  const size_t count = page.shown(kernels.rows.size());
  DataTable declared = kernels_table({analysis});
  if (std::ranges::any_of(std::span(analysis.details).first(count), [](const KernelDetails& details) {
        return details.counters && details.counters->bound != Bound::unknown;
      })) {
    declared.view.emplace_back("bound");
  }
  TextTable table = text_table(declared, declared.view, count);
  const bool several_shapes = std::ranges::any_of(text_table(declared, {"launch"}, count).rows,
                                                  [](const auto& row) { return row[0].text.starts_with('*'); });
  page.document.table(std::move(table));
  if (has_library_kernels(analysis)) add_categories(page);
  std::string notes = "Occupancy is theoretical.";
  if (several_shapes) notes += " A * marks the heaviest of several launch shapes.";
  if (count < kernels.rows.size()) {
    int64_t rest_ns = 0;
    for (size_t i = count; i < kernels.rows.size(); ++i) rest_ns += kernels.rows[KernelId(i)].added_ns();
    notes += formatted(" {} took {}; --top 0 lists all.",
                       format_counted(kernels.rows.size() - count, "more kernel", "more kernels"),
                       share_cell(rest_ns, kernels.added_ns()).text);
  }
  if (!page.layout.details && !page.has_charts()) notes += " For one kernel's details, add --kernel NAME.";
  page.document.paragraph(notes, Tone::faint);
  add_timing_notes(page);
  if (page.has_charts()) page.document.figure(roofline_chart(analysis));
}

// There are few kinds of copy, so --top leaves none out.
void add_copies(ReportPage& page) {
  const DataTable copies = copies_table({page.steady});
  if (copies.size() > 0) page.section(copies.title);
  page.document.table(text_table(copies, copies.view));
}

void add_operators(ReportPage& page) { page.table_section(operators_table({page.steady})); }

void add_calls(ReportPage& page) { page.table_section(calls_table({page.steady})); }

void add_standard_tables(ReportPage& page) {
  for (const ResultTable& table : kResultTables) {
    if (table.place == ResultTable::standard) page.table_section(table.make({page.analysis}));
  }
}

void add_each_kernel(ReportPage& page) {
  const Analysis& analysis = page.steady;
  if (analysis.summary.kernels.rows.empty() || (!page.layout.details && !page.has_charts())) return;
  page.section("Each kernel", ReportPage::major);
  for (size_t i = 0; i < page.shown(analysis.summary.kernels.rows.size()); ++i) {
    const KernelSummary& kernel = analysis.summary.kernels.rows[KernelId(i)];
    page.document.begin_fold(fit_name(printable(analysis.details[i].kind.label), kWidestTitle), i == 0);
    for (const std::string& name : kernel.full_names) {
      if (name != analysis.details[i].kind.label) page.document.paragraph(name, Tone::faint);
    }
    const DataTable lines =
        kernel_lines_table(page.analysis, page.analysis.summary.kernels.row_of(kernel.sites.front()));
    page.table(text_table(lines, lines.view, page.shown(lines.size())), lines.size(), "line", "lines");
    add_kernel_details(page.document, analysis.details[i], true);
    page.document.end_fold();
  }
}

}  // namespace kerf
