#include "diff/explain/reasons.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "diff/explain/reason_list.h"
#include "diff/pairing/pairing.h"
#include "diff/wording.h"
#include "support/document/document.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "support/text/utf8.h"

namespace kerf {

std::vector<ChangeReason> find_reasons(const KernelChange& kernel, const KernelDetails& base,
                                       const KernelDetails& next) {
  const Verdict each = kernel.per_launch ? kernel.per_launch->verdict : Verdict::same;
  ReasonList reasons(each == Verdict::slower ? 1 : each == Verdict::faster ? -1 : 0);
  if (!same_count(kernel.base_launches, kernel.new_launches)) {
    const bool leads = std::abs(kernel.from_launch_count_ns) >= std::abs(kernel.from_launch_time_ns);
    reasons.add(leads ? ReasonList::Rank::first : ReasonList::Rank::last, 0, "launch-count",
                formatted("{} ({})", moved("launches", kernel.base_launches, kernel.new_launches, format_number),
                          format_delta(kernel.from_launch_count_ns)));
  }
  add_launch_reasons(base, next, reasons);
  if (base.counters && next.counters) add_counter_reasons(*base.counters, *next.counters, reasons);
  return reasons.ranked();
}

void add_replacement_reason(Comparison& comparison, size_t index) {
  constexpr size_t kNameWidth = 60;
  KernelChange& kernel = comparison.kernels[index];
  if (kernel.pairing != Pairing::none || kernel.replacements.empty()) return;
  const Replacement& replacement = comparison.replacements[kernel.replacements.front()];
  const bool added = kernel.time.verdict == Verdict::added;
  const Replacement::Member& other = added ? replacement.members.front() : replacement.members.back();
  if (other.kernel == index) return;
  kernel.reasons.push_back(
      {"replacement",
       formatted("{} {}{}{} (inferred)", added ? "replaces" : "replaced by",
                 fit_name(comparison.kernels[other.kernel].kind.label, kNameWidth),
                 replacement.members.size() > 2 ? formatted(", in a group of {}", replacement.members.size()) : "",
                 replacement.range.empty() ? "" : " in " + elide(replacement.range, kNameWidth))});
}

std::vector<MetricChange> compare_metrics(const KernelDetails& base, const KernelDetails& next) {
  std::map<std::string_view, MetricChange> by_name;
  const auto add = [&by_name](const KernelDetails& details, std::optional<double> MetricChange::* value) {
    if (!details.counters) return;
    for (const MetricReading& metric : details.counters->metrics) {
      if (!metric.value) continue;
      by_name.try_emplace(metric.name, MetricChange{metric.name, metric.unit}).first->second.*value = metric.value;
    }
  };
  add(base, &MetricChange::base_value);
  add(next, &MetricChange::new_value);
  std::vector<MetricChange> metrics;
  for (auto& [name, metric] : by_name) metrics.push_back(std::move(metric));
  return metrics;
}

}  // namespace kerf
