#include "viewer/core/selection.h"

namespace kerf::view {

std::string_view evidence_page(const Finding& finding) {
  if (finding.source) return "source";
  if (finding.rule == "rank-imbalance") return "ranks";
  if (finding.when) return "timeline";
  if (!finding.kernel.empty()) return "details";
  return finding.range.empty() ? "" : "timeline";
}

void Selection::follow(const Finding& finding) {
  if (evidence_page(finding).empty()) return;
  page = evidence_page(finding);
  if (!finding.kernel.empty()) kernel = finding.kernel;
  if (page == "ranks") rank = finding.device;
  show_line = finding.source;
  if (page == "timeline") show_finding = finding;
}

}  // namespace kerf::view
