#include "analyze/model/model.h"

#include <algorithm>
#include <cmath>

#include "analyze/model/build.h"
#include "analyze/model/profiler_cost.h"

namespace kerf {

Model::Model(const Report& report, RecordingId process, Graph graph)
    : graph_(std::move(graph)),
      process_(process),
      knows_cost_(tracing_cost(report, process).has_value()),
      costs_(unprofiled_costs(report, process, graph_)),
      recorded_(run(recorded_costs(graph_))),
      unprofiled_(run(costs_)) {}

Outcome Model::run(const Costs& costs) const {
  const std::vector<int64_t> ends_ns = replay(graph_, costs);
  Outcome outcome;
  for (const Stretch& stretch : graph_.stretches)
    outcome.elapsed_ns +=
        stretch.weight * static_cast<double>(ends_ns[stretch.last_join] - ends_ns[stretch.first_join]);
  std::map<uint32_t, std::vector<int64_t>> windows_ns;
  for (size_t i = 0; i < graph_.steps.size(); ++i) {
    const GraphStep& step = graph_.steps[i];
    const int64_t window_ns = ends_ns[step.join] - std::max(ends_ns[step.start], ends_ns[step.previous_join]);
    windows_ns[step.kind].push_back(window_ns);
    const bool follows_own_kind = i > 0 && graph_.steps[i - 1].kind == step.kind;
    outcome.steps[step.kind].total_ns +=
        static_cast<double>(follows_own_kind ? ends_ns[step.join] - ends_ns[step.previous_join] : window_ns);
  }
  for (auto& [kind, times_ns] : windows_ns) {
    Durations durations;
    for (const int64_t time_ns : times_ns) durations.add(std::max<int64_t>(0, time_ns));
    Outcome::OfKind& steps = outcome.steps[kind];
    steps.median_ns = durations.stats()->median_ns;
    steps.mean_ns = steps.total_ns / static_cast<double>(times_ns.size());
    steps.total_ns *= graph_.stretches.front().weight;
  }
  return outcome;
}

Outcome Model::predict(const Edit& edit) const {
  Costs costs = costs_;
  edit(graph_, costs);
  return run(costs);
}

Saving Model::saving(const Edit& edit) const {
  const Outcome changed = predict(edit);
  Saving saving = {std::llround(unprofiled_.elapsed_ns - changed.elapsed_ns)};
  double most_ns = -1;
  double in_steps_ns = 0;
  for (const auto& [kind, before] : unprofiled_.steps) {
    const Outcome::OfKind& after = changed.steps.at(kind);
    const double change_ns = std::abs(before.total_ns - after.total_ns);
    in_steps_ns += change_ns;
    if (change_ns <= most_ns) continue;
    most_ns = change_ns;
    saving.per_step_ns = std::llround(before.mean_ns - after.mean_ns);
    saving.step_ns = std::llround(before.mean_ns);
  }
  return 2 * in_steps_ns >= std::abs(static_cast<double>(saving.run_ns)) ? saving : Saving{saving.run_ns};
}

std::shared_ptr<const Model> Models::of(RecordingId process) {
  constexpr size_t kMostKept = 4;
  if (!trusted_ || !process.valid()) return nullptr;
  const auto known = std::ranges::find(built_, process, [](const auto& entry) { return entry.first; });
  if (known != built_.end()) return known->second;
  // A stretch's events are counted over all processes.
  const auto processes =
      static_cast<size_t>(std::ranges::count(report_.recordings, Recording::Role::program, &Recording::role));
  const std::vector<StretchPlan> plans =
      plan_stretches(report_, attribution_, steps_, process, kMostModelledEvents * std::clamp<size_t>(processes, 1, 8));
  if (built_.size() == kMostKept) built_.erase(built_.begin() + 1);
  return built_
      .emplace_back(process, plans.empty()
                                 ? nullptr
                                 : std::make_shared<const Model>(
                                       report_, process, build_graph(report_, attribution_, ranges_, process, plans)))
      .second;
}

}  // namespace kerf
