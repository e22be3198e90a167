#include "analyze/rules/finding.h"

#include <algorithm>
#include <utility>

#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {

std::string describe_saving(const Finding& finding) {
  if (finding.estimated_saving_ns.value_or(0) <= 0) return {};
  if (finding.saving_per_step_ns.value_or(0) <= 0 || !finding.step_ns)
    return "saves about " + format_duration(static_cast<double>(*finding.estimated_saving_ns));
  return formatted("saves about {} of a {} step", format_duration(static_cast<double>(*finding.saving_per_step_ns)),
                   format_duration(static_cast<double>(*finding.step_ns)));
}

bool ranks_before(const Finding& a, const Finding& b) {
  const auto weight = [](const Finding& f) { return std::pair(f.severity, f.estimated_saving_ns.value_or(-1)); };
  return weight(a) > weight(b);
}

void rank_findings(std::vector<Finding>& findings) { std::stable_sort(findings.begin(), findings.end(), ranks_before); }

}  // namespace kerf
