#include "analyze/rules/kernel/kernel_rules.h"

#include <algorithm>
#include <cmath>

#include "analyze/join/work.h"
#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

#define KERF_LIST_RULE(name) &(name),
constexpr const KernelRule* kRules[] = {KERF_KERNEL_RULES(KERF_LIST_RULE)};
#undef KERF_LIST_RULE

// No launch is much quicker than this, whatever it does.
constexpr double kLaunchFloorNs = 2500;

// What a fix must save to be mentioned: of a launch, in a launch, and of all kernel time.
struct Worth {
  double fraction;
  double launch_ns;
  double share;
};
constexpr Worth kWarning = {0.25, 6000, 0.002};
constexpr Worth kNote = {0.15, 3000, 0.01};
// For a warning about launch shapes that hold little of their kernel's time.
constexpr double kShareOfSomeShapes = 0.02;
// A note with no estimate needs launches this long, that hold this share of all kernel time.
constexpr double kUnestimatedLaunchNs = 10'000;
constexpr double kUnestimatedShare = 0.02;

ShapeFacts facts_of(const ShapeDetails& shape, Figure overlapped) {
  static const KernelCounters no_counters;
  static const SourceView no_source;
  return {shape, shape.counters ? *shape.counters : no_counters, shape.source ? *shape.source : no_source,
          shape.counters ? loads_of(*shape.counters) : std::nullopt, overlapped};
}

// One rule's diagnoses of one strength, over a kernel's shapes.
struct Tally {
  std::optional<Diagnosis> worst;
  const ShapeDetails* worst_shape = nullptr;
  double worst_ns = -1;
  double saving_ns = 0;
  double time_ns = 0;

  void add(const ShapeDetails& shape, const Diagnosis& diagnosis) {
    const auto total_ns = static_cast<double>(shape.total_ns);
    const double saved_ns = diagnosis.saving.value_or(0) * total_ns;
    saving_ns += saved_ns;
    time_ns += total_ns;
    if (saved_ns <= worst_ns) return;
    worst = diagnosis;
    worst_shape = &shape;
    worst_ns = saved_ns;
  }
};

Finding make_finding(const KernelRule& rule, const KernelDetails& details, const Tally& tally, Severity severity) {
  const Diagnosis& diagnosis = *tally.worst;
  Finding finding{std::string(rule.id), severity};
  finding.source = diagnosis.source;
  finding.device = tally.worst_shape->device;
  if (diagnosis.saving) finding.estimated_saving_ns = static_cast<int64_t>(tally.saving_ns);
  finding.message = diagnosis.message;
  if (const KernelSite& site = tally.worst_shape->site; details.shapes.size() > 1 && site.grid.known()) {
    finding.message += formatted(" These figures are for its launches with {} of {} threads.",
                                 blocks_text(site.grid.count()), site.block.count());
  }
  finding.remedy = diagnosis.remedy;
  finding.evidence = diagnosis.evidence;
  return finding;
}

std::optional<Finding> apply(const KernelRule& rule, const KernelDetails& details,
                             const std::vector<ShapeFacts>& shapes, double all_ns) {
  Tally strong;
  Tally estimated;
  Tally unestimated;
  for (const ShapeFacts& facts : shapes) {
    std::optional<Diagnosis> diagnosis = rule.has_data(facts) ? rule.diagnose(facts) : std::nullopt;
    if (!diagnosis) continue;
    const double launch_ns = *facts.shape.mean_ns;
    if (!diagnosis->saving) {
      if (launch_ns >= kUnestimatedLaunchNs) unestimated.add(facts.shape, *diagnosis);
      continue;
    }
    diagnosis->saving = std::min(*diagnosis->saving, 1 - kLaunchFloorNs / launch_ns);
    const auto reaches = [&](const Worth& worth) {
      return *diagnosis->saving >= worth.fraction && *diagnosis->saving * launch_ns >= worth.launch_ns;
    };
    if (reaches(kNote)) estimated.add(facts.shape, *diagnosis);
    if (reaches(kWarning) && diagnosis->certain) strong.add(facts.shape, *diagnosis);
  }
  if (strong.worst) {
    const bool limits_kernel = strong.saving_ns >= kWarning.fraction * static_cast<double>(details.total_ns);
    const double share = limits_kernel ? kWarning.share : kShareOfSomeShapes;
    if (strong.saving_ns >= share * all_ns) return make_finding(rule, details, strong, Severity::warning);
    if (limits_kernel) return make_finding(rule, details, strong, Severity::note);
  }
  if (estimated.worst && estimated.saving_ns >= kNote.share * all_ns) {
    return make_finding(rule, details, estimated, Severity::note);
  }
  if (unestimated.worst && unestimated.time_ns >= kUnestimatedShare * all_ns) {
    return make_finding(rule, details, unestimated, Severity::note);
  }
  return std::nullopt;
}

// Each fix saves its share of what those ranked before it leave.
void share_savings(std::vector<Finding>& findings, int64_t total_ns) {
  int64_t left_ns = total_ns;
  for (Finding& finding : findings) {
    if (!finding.estimated_saving_ns) continue;
    const double left = static_cast<double>(left_ns) / static_cast<double>(total_ns);
    const auto saving_ns = static_cast<int64_t>(static_cast<double>(*finding.estimated_saving_ns) * left);
    finding.estimated_saving_ns = std::min(saving_ns, left_ns);
    left_ns -= *finding.estimated_saving_ns;
  }
}

}  // namespace

std::string blocks_text(uint64_t blocks) { return format_counted(blocks, "block", "blocks"); }

std::vector<Finding> kernel_findings(const KernelDetails& details, int64_t all_kernels_ns) {
  std::vector<ShapeFacts> shapes;
  for (const ShapeDetails& shape : details.shapes) {
    if (shape.mean_ns > kLaunchFloorNs && !is_whole_graph(shape.site))
      shapes.push_back(facts_of(shape, details.overlapped));
  }
  std::vector<Finding> findings;
  const auto warns = [](const Finding& finding) { return finding.severity == Severity::warning; };
  for (const KernelRule* rule : kRules) {
    if (rule == &kDataReuse && std::ranges::any_of(findings, warns)) break;
    if (rule == &kDominantStall && std::ranges::count(findings, kPipelineDepth.id, &Finding::rule) > 0) continue;
    if (std::optional<Finding> finding = apply(*rule, details, shapes, static_cast<double>(all_kernels_ns))) {
      findings.push_back(std::move(*finding));
    }
  }
  rank_findings(findings);
  share_savings(findings, details.total_ns);
  return findings;
}

std::vector<Finding> kernel_findings(const KernelTable& kernels, std::span<const KernelDetails> details) {
  std::vector<Finding> findings;
  for (uint32_t i = 0; i < details.size(); ++i) {
    const KernelSummary& kernel = kernels.rows[KernelId(i)];
    if (is_communication(kernel.name)) continue;
    for (Finding& finding : kernel_findings(details[i], kernels.added_ns())) {
      finding.kernel = kernel.name;
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

std::vector<std::string_view> kernel_rule_ids() {
  std::vector<std::string_view> ids;
  for (const KernelRule* rule : kRules) ids.push_back(rule->id);
  return ids;
}

bool can_judge(std::string_view rule, const KernelDetails& details) {
  const auto* found = std::ranges::find(kRules, rule, &KernelRule::id);
  if (found == std::end(kRules)) return false;
  int64_t judged_ns = 0;
  for (const ShapeDetails& shape : details.shapes) {
    if (shape.mean_ns && !is_whole_graph(shape.site) && (*found)->has_data(facts_of(shape, details.overlapped)))
      judged_ns += shape.total_ns;
  }
  return judged_ns > details.total_ns / 2;
}

}  // namespace kerf
