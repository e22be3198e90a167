#include "analyze/render/report_page.h"

#include "analyze/tables/labels.h"

namespace kerf {

ReportPage::ReportPage(Document& its_document, const Analysis& its_analysis, const Layout& its_layout)
    : document(its_document), analysis(its_analysis), layout(its_layout) {}

void ReportPage::section(std::string title, Weight weight) {
  end_section();
  folded_ = weight == minor && layout.medium == Layout::pull_request;
  folded_ ? document.begin_fold(std::move(title)) : document.heading(2, std::move(title));
}

void ReportPage::end_section() {
  if (std::exchange(folded_, false)) document.end_fold();
}

void ReportPage::table(TextTable table, size_t count, const char* one, const char* many) {
  const size_t left_out = count - std::min(count, table.rows.size());
  document.table(std::move(table));
  if (left_out == 0) return;
  document.paragraph(formatted("{} more {}; --top 0 lists all.", format_count(left_out), left_out == 1 ? one : many),
                     Tone::faint);
}

void ReportPage::table_section(const DataTable& rows) {
  if (rows.size() == 0) return;
  section(rows.title);
  if (rows.chart && has_charts()) document.figure(rows.chart(layout.rows));
  table(text_table(rows, rows.view, layout.rows), rows.size(), rows.one, rows.many);
}

}  // namespace kerf
