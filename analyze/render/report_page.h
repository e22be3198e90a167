// The parts of one report's document, in the order in which they appear.
#pragma once

#include <string>
#include <vector>

#include "analyze/render/render.h"
#include "analyze/tables/tables.h"

namespace kerf {

class ReportPage {
 public:
  ReportPage(Document& its_document, const Analysis& its_analysis, const Layout& its_layout);

  Document& document;
  const Analysis& analysis;
  const Analysis& steady = analysis.steady();
  const Layout& layout;

  // Ends the one before. A pull request shows a minor section folded.
  enum Weight { major, minor };
  void section(std::string title, Weight weight = minor);
  void end_section();

  // How many of `count` rows a table shows.
  size_t shown(size_t count) const { return std::min(count, layout.rows); }
  // Adds the table, and says how many of `count` it leaves out.
  void table(TextTable table, size_t count, const char* one, const char* many);
  // Unless it has no rows, starts a section with the table's title and adds its view.
  void table_section(const DataTable& rows);

  bool has_charts() const { return layout.medium == Layout::page; }

 private:
  bool folded_ = false;
};

// overview.cpp
void add_overview(ReportPage& page);
void add_findings(ReportPage& page);
// step_sections.cpp
void add_breakdown(ReportPage& page);
void add_what_if(ReportPage& page);
void add_steps(ReportPage& page);
// timeline_sections.cpp
void add_time_split(ReportPage& page);
void add_ranges(ReportPage& page);
void add_gaps(ReportPage& page);
// summary_sections.cpp
void add_kernels(ReportPage& page);
void add_copies(ReportPage& page);
void add_operators(ReportPage& page);
void add_calls(ReportPage& page);
void add_standard_tables(ReportPage& page);
void add_each_kernel(ReportPage& page);

}  // namespace kerf
