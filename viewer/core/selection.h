// What the user is looking at. It follows them from page to page and, being names, from report to report.
#pragma once

#include <optional>
#include <string>

#include "analyze/rules/finding.h"

namespace kerf::view {

struct Selection {
  std::string page = "summary";
  std::string kernel;  // its short name; empty until one is chosen
  DeviceId rank;       // on the ranks page, by its GPU

  // Requests, which the page that they are for carries out and clears.
  std::optional<SourceLocation> show_line;  // for the source page
  std::optional<Finding> show_finding;      // for the timeline, like the next
  std::string show_search;
  bool show_launch = false;  // of the selected kernel

  // Goes to where the finding can be seen: its line, else its stretch of time, its kernel or its range.
  void follow(const Finding& finding);
};

// The page that follow() goes to; empty when the finding points at nothing.
std::string_view evidence_page(const Finding& finding);

}  // namespace kerf::view
