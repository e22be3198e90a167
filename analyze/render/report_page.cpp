#include "analyze/render/report_page.h"

#include "analyze/render/labels.h"

namespace kerf {

ReportPage::ReportPage(Document& its_document, const Analysis& its_analysis, const Layout& its_layout)
    : document(its_document), analysis(its_analysis), layout(its_layout), devices_(device_labels(analysis.summary)) {}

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

std::string ReportPage::time(int64_t time_ns) const {
  // Three digits cannot place an event in a long run.
  const auto ns = static_cast<double>(time_ns - analysis.scope.origin_ns);
  return ns >= 1e9 ? formatted("{:.3f} s", ns / 1e9) : format_duration(ns);
}

}  // namespace kerf
