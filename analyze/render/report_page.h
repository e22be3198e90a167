// The parts of one report's document, in the order in which they appear.
#pragma once

#include <string>
#include <vector>

#include "analyze/render/render.h"

namespace kerf {

class ReportPage {
 public:
  ReportPage(Document& its_document, const Analysis& its_analysis, const Layout& its_layout);

  Document& document;
  const Analysis& analysis;
  const Layout& layout;

  // Ends the one before. A pull request shows a minor section folded.
  enum Weight { major, minor };
  void section(std::string title, Weight weight = minor);
  void end_section();

  // How many of `count` rows a table shows.
  size_t shown(size_t count) const { return std::min(count, layout.rows); }
  // Adds the table, and says how many of `count` it leaves out.
  void table(TextTable table, size_t count, const char* one, const char* many);

  bool has_charts() const { return layout.medium == Layout::page; }
  const std::string& device(DeviceId id) const { return devices_[id.index]; }
  // Since the report's start.
  std::string time(int64_t time_ns) const;

 private:
  std::vector<std::string> devices_;
  bool folded_ = false;
};

// overview.cpp
void add_overview(ReportPage& page);
void add_findings(ReportPage& page);
// timeline_tables.cpp
void add_time_split(ReportPage& page);
void add_steps(ReportPage& page);
void add_ranges(ReportPage& page);
void add_gaps(ReportPage& page);
void add_memory(ReportPage& page);
// summary_tables.cpp
void add_kernels(ReportPage& page);
void add_copies(ReportPage& page);
void add_operators(ReportPage& page);
void add_calls(ReportPage& page);
void add_each_kernel(ReportPage& page);

}  // namespace kerf
