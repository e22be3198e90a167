// The results of kerf-analyze in each of its formats. docs/analysis.md lists every key and column.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyze/batch/batch.h"
#include "support/table/table_formats.h"

namespace kerf {

std::string render_json(const Batch& batch);

// One table, with the rows of every report. The batch must have a report, and outlive the result.
std::vector<std::string> table_names();
// With `for_people`, it leaves out the set-up, as a document does.
TableParts batch_table(const Batch& batch, std::string_view name, bool for_people = false);

struct Layout {
  enum Medium { terminal, pull_request, page };

  Medium medium = terminal;
  size_t rows = SIZE_MAX;  // the most in a table
  bool details = false;    // all about each kernel listed; and in a batch, each report in full
  bool outline = false;    // only the leading sections, in about two screens
};

// In under 4 KB of "text", "markdown" or "json".
std::string render_brief(const Batch& batch, std::string_view format);

Document make_document(const Batch& batch, const Layout& layout);

}  // namespace kerf
