#include "diff/account/steps.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace kerf {
namespace {

// With fewer launches per step, more steps are as likely more work as a longer run.
constexpr double kLaunchesOfAWholeStep = 10;
constexpr double kCountTolerance = 0.1;     // a first or last step may go unrecognized
constexpr double kLeastWallChange = 0.005;  // of the step. A range's few microseconds of host time can halve by chance

// By kernel name.
std::map<std::string_view, double> launches_per_step(const RunDigest& run) {
  std::map<std::string_view, double> launches;
  for (const LaunchPlan::Place& place : run.steps->mean.places)
    launches[run.kernels[place.kernel].name] += place.launches;
  return launches;
}

bool have_same_unit(const RunDigest& a, const RunDigest& b) {
  if (!a.steps->others.empty() || !b.steps->others.empty()) return false;
  const std::map<std::string_view, double> of_a = launches_per_step(a);
  const std::map<std::string_view, double> of_b = launches_per_step(b);
  double most[2] = {};
  double unchanged = 0;
  for (const auto& [name, launches] : of_a) {
    most[0] += launches;
    const auto other = of_b.find(name);
    if (other != of_b.end() && std::abs(other->second - launches) <= kCountTolerance * launches) unchanged += launches;
  }
  for (const auto& [name, launches] : of_b) most[1] += launches;
  const auto [fewer, more] = std::minmax({a.steps->lengths_ns.size(), b.steps->lengths_ns.size()});
  if (std::max(most[0], most[1]) < kLaunchesOfAWholeStep) return fewer == more;
  return static_cast<double>(more - fewer) <= std::max(1.0, kCountTolerance * static_cast<double>(fewer)) ||
         2 * unchanged >= std::max(most[0], most[1]);
}

std::vector<StepPartChange> compare_breakdowns(const Sides& sides, const Standards& standards, bool judged) {
  const RunValues zeros(sides.base.runs.size(), sides.next.runs.size());
  struct Values {
    RunValues gpu_ns;
    RunValues idle_ns;
  };
  std::map<std::string_view, Values> by_range;
  for (const auto& [side, of_side] :
       {std::pair(&sides.base, &RunValues::base), std::pair(&sides.next, &RunValues::next)}) {
    for (size_t run = 0; run < side->runs.size(); ++run) {
      for (const Breakdown::Row& row : side->runs[run].steps->breakdown->rows) {
        Values& values = by_range.try_emplace(row.range, zeros, zeros).first->second;
        (values.gpu_ns.*of_side)[run] += static_cast<double>(row.parts.gpu_ns);
        (values.idle_ns.*of_side)[run] += static_cast<double>(row.parts.host_ns + row.parts.latency_ns);
      }
    }
  }
  const auto step_ns = static_cast<double>(sides.base.runs.front().steps->breakdown->total.wall_ns());
  std::vector<StepPartChange> changes;
  for (const auto& [range, values] : by_range) {
    RunValues wall_ns = values.gpu_ns;
    wall_ns += values.idle_ns;
    Standard standard = standards.of_elapsed(values.idle_ns, zeros);
    standard.false_alarm_rate = standards.of_part(values.gpu_ns, 1, by_range.size()).false_alarm_rate;
    Change wall = judge(wall_ns, standard);
    const bool small = static_cast<double>(std::abs(wall.delta_ns())) < kLeastWallChange * step_ns;
    if ((is_change(wall.verdict) && small) || (!judged && wall.delta_ns() != 0)) wall.verdict = Verdict::inconclusive;
    if (wall.base_ns == 0 || wall.new_ns == 0) wall.verdict = wall.base_ns == 0 ? Verdict::added : Verdict::removed;
    changes.push_back({std::string(range), wall, std::llround(mean_of(values.gpu_ns.base)),
                       std::llround(mean_of(values.gpu_ns.next))});
  }
  std::ranges::stable_sort(changes, {},
                           [](const StepPartChange& change) { return -std::abs(change.wall_time.delta_ns()); });
  return changes;
}

}  // namespace

bool have_common_steps(std::span<const RunDigest> base, std::span<const RunDigest> next) {
  const RunDigest& first = base.front();
  const auto alike = [&](const RunDigest& run) {
    return run.steps && first.steps && run.steps->name == first.steps->name &&
           ((!run.steps->inferred && !first.steps->inferred) || have_same_unit(first, run));
  };
  return std::ranges::all_of(base, alike) && std::ranges::all_of(next, alike);
}

void account_for_steps(const Sides& sides, const Standards& standards, Comparison& comparison) {
  if (!comparison.steps) return;
  StepsChange& steps = *comparison.steps;
  steps.inferred = !sides.every_run([](const RunDigest& run) { return !run.steps->inferred; });
  steps.follows_tuning = !sides.every_run([](const RunDigest& run) { return !run.steps->follows_tuning; });
  if (!comparison.elapsed_disturbed &&
      sides.every_run([](const RunDigest& run) { return run.steps->breakdown.has_value(); }))
    steps.breakdown =
        compare_breakdowns(sides, standards, sides.every_run([](const RunDigest& run) { return run.lack().empty(); }));

  using Other = RunDigest::Steps::Other;
  const RunValues zeros(sides.base.runs.size(), sides.next.runs.size());
  for (const Other& kind : sides.base.runs.front().steps->others) {
    const auto in = [&kind](const RunDigest& run) {
      return std::ranges::find(run.steps->others, kind.name, &Other::name);
    };
    if (!sides.every_run([&](const RunDigest& run) { return in(run) != run.steps->others.end(); })) continue;
    const RunValues step_ns = sides.per_run([&](const RunDigest& run) { return in(run)->step_ns; });
    const RunValues gpu_ns = sides.per_run([&](const RunDigest& run) { return in(run)->gpu_ns; });
    const RunValues idle_ns =
        sides.per_run([&](const RunDigest& run) { return std::max(0.0, in(run)->step_ns - in(run)->gpu_ns); });
    steps.others.push_back(
        {kind.name, judge(step_ns, standards.of_elapsed(idle_ns, zeros)), judge(gpu_ns, standards.of_total())});
  }
}

}  // namespace kerf
