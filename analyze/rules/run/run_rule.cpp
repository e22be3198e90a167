#include "analyze/rules/run/run_rule.h"

#include <map>
#include <set>

#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Returns whether the finding stands.
bool settle_saving(const RunFacts& facts, Models& models, const ProcessFinding& found, Finding& finding) {
  if (!finding.estimated_saving_ns || finding.step_ns) return true;
  const std::shared_ptr<const Model> model = found.fix ? models.of(found.process) : nullptr;
  if (model && !(found.is_rare && model->is_sampled()))
    return replay_finding(*model, found.fix, found.warning_share, finding);
  const Steps* steps = main_steps(facts.timeline.steps);
  if (steps == nullptr || (finding.when && !facts.phases.is_steady(steps->recording, middle_of(*finding.when))))
    return true;
  const ProcessFacts& process = facts.processes[(found.process.valid() ? found.process : steps->recording).index];
  if (process.step_count == 0) return true;
  finding.saving_per_step_ns = *finding.estimated_saving_ns / static_cast<int64_t>(process.step_count);
  finding.step_ns = facts.phases.steady(process.recording).duration_ns() / static_cast<int64_t>(process.step_count);
  return true;
}

}  // namespace

std::string time_text(int64_t duration_ns) { return format_duration(static_cast<double>(duration_ns)); }

const Steps* steps_at(const RunFacts& facts, RecordingId process, int64_t time_ns) {
  for (const Steps& kind : facts.timeline.steps) {
    const auto after =
        std::ranges::upper_bound(kind.steps, time_ns, {}, [](const Step& step) { return step.host.start_ns; });
    if (kind.recording == process && after != kind.steps.begin() && time_ns <= after[-1].window.end_ns) return &kind;
  }
  const auto first = std::ranges::find(facts.timeline.steps, process, &Steps::recording);
  return first == facts.timeline.steps.end() ? nullptr : &*first;
}

std::string hint(const RunFacts& facts, std::string_view for_pytorch, std::string_view for_jax) {
  const auto has = [&facts](std::string_view library) {
    return std::ranges::any_of(facts.details,
                               [library](const KernelDetails& kernel) { return kernel.kind.library == library; });
  };
  const auto by_torch = [](const Recording& recording) {
    return recording.producer.find("torch") != std::string::npos;
  };
  if (has("XLA")) return for_jax.empty() ? "" : formatted(" In JAX, {}", for_jax);
  const bool pytorch = has("PyTorch") || has("torch.compile") || std::ranges::any_of(facts.report.recordings, by_torch);
  return pytorch ? formatted(" In PyTorch, {}", for_pytorch) : "";
}

std::string run_name(const RunFacts& facts, const ProcessFacts& process) {
  if (!facts.scope.all_work()) return "the ranges that the filter keeps";
  if (process.step_count > 0) return "the steady steps";
  return process.steady_ns < process.whole_ns ? "the run without its set-up" : "the run";
}

std::span<const RunRule* const> run_rules() {
#define KERF_LIST_RULE(name) &(name),
  static constexpr const RunRule* kRules[] = {KERF_RUN_RULES(KERF_LIST_RULE)};
#undef KERF_LIST_RULE
  return kRules;
}

std::vector<Finding> run_findings(const RunFacts& facts, Models& models) {
  std::vector<ProcessFinding> found;
  for (const RunRule* rule : run_rules()) {
    const size_t first = found.size();
    rule->find(facts, found);
    for (size_t i = first; i < found.size(); ++i) found[i].finding.rule = rule->id;
  }

  struct Alike {
    const ProcessFinding* worst = nullptr;
    std::set<RecordingId> processes;
  };
  std::map<std::pair<std::string, std::string>, Alike> groups;
  for (const ProcessFinding& one : found) {
    Alike& alike = groups[{one.finding.rule, one.finding.range_path}];
    if (!alike.worst || ranks_before(one.finding, alike.worst->finding)) alike.worst = &one;
    alike.processes.insert(one.process);
  }
  std::vector<Finding> findings;
  for (const ProcessFinding& one : found) {
    const Alike& alike = groups.at({one.finding.rule, one.finding.range_path});
    if (one.process != alike.worst->process) continue;
    Finding settled = one.finding;
    if (!settle_saving(facts, models, one, settled)) continue;
    Finding& finding = findings.emplace_back(std::move(settled));
    if (facts.working_processes < 2 || !one.process.valid()) continue;
    const std::string label = process_label(facts.report.recordings[one.process]);
    finding.message += alike.processes.size() == 1
                           ? formatted(" Only {} shows this.", label)
                           : formatted(" {} of {} processes show this; the figures are for the worst, {}.",
                                       alike.processes.size(), facts.working_processes, label);
  }
  return findings;
}

}  // namespace kerf
