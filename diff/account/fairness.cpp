#include "diff/account/fairness.h"

#include <algorithm>
#include <set>

#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr double kClockTolerance = 1.02;
constexpr size_t kMostValuesShown = 3;

using Warnings = std::vector<ComparisonWarning>;
using Settings = std::map<std::string, std::string> RunConditions::*;

// "A against B" when the runs do not all give the same text. A run that gives none does not count.
template <class Text>
std::optional<std::string> difference(const Sides& sides, const Text& text_of) {
  std::set<std::string> all;
  std::string shown[2];
  for (const int side : {0, 1}) {
    std::set<std::string> own;
    for (const RunDigest& run : (side == 0 ? sides.base : sides.next).runs) {
      const std::string text = text_of(run.conditions);
      if (text.empty() || !own.insert(text).second) continue;
      if (own.size() <= kMostValuesShown) shown[side] += (own.size() > 1 ? " and " : "") + text;
      if (own.size() == kMostValuesShown + 1) shown[side] += " and others";
    }
    all.merge(own);
    if (shown[side].empty()) shown[side] = "unknown";
  }
  return all.size() > 1 ? std::optional(shown[0] + " against " + shown[1]) : std::nullopt;
}

std::string table_differences(const Sides& sides, Settings table, const char* absent) {
  std::set<std::string> keys;
  for (const Side* side : {&sides.base, &sides.next}) {
    for (const RunDigest& run : side->runs) {
      for (const auto& [key, value] : run.conditions.*table) keys.insert(key);
    }
  }
  std::string text;
  for (const std::string& key : keys) {
    const std::optional<std::string> found = difference(sides, [&](const RunConditions& conditions) -> std::string {
      return (conditions.*table).contains(key) ? (conditions.*table).at(key) : absent;
    });
    if (found) text += formatted("{}{}: {}", text.empty() ? "" : "; ", key, *found);
  }
  return text;
}

void check_hardware(const Sides& sides, Warnings& warnings) {
  if (const auto gpus = difference(sides, [](const RunConditions& run) { return run.gpus; })) {
    warnings.push_back({"different-gpu", formatted("The runs used different GPUs ({}). Capture both on one.", *gpus)});
    return;
  }
  if (difference(sides, [](const RunConditions& run) { return run.gpu_ids; })) {
    warnings.push_back({"different-card",
                        "The runs used different cards of one model, whose speeds may differ by a few percent. On "
                        "another machine, idle time may differ by far more."});
  }
  for (const auto& [name, clock] :
       {std::pair("SM", &RunConditions::sm_clock_hz), std::pair("memory", &RunConditions::memory_clock_hz)}) {
    std::vector<double> known;
    for (const Side* side : {&sides.base, &sides.next}) {
      for (const RunDigest& run : side->runs) {
        if (run.conditions.*clock) known.push_back(*(run.conditions.*clock));
      }
    }
    if (known.empty() || std::ranges::max(known) <= kClockTolerance * std::ranges::min(known)) continue;
    const std::optional<std::string> clocks = difference(sides, [member = clock](const RunConditions& run) {
      return run.*member ? formatted("{:.0f} MHz", *(run.*member) / 1e6) : "";
    });
    if (!clocks) continue;
    warnings.push_back({"different-clocks",
                        formatted("The {} clock differs ({}), which changes kernel times by itself.", name, *clocks)});
  }
}

void check_method(const Sides& sides, const Comparison& comparison, Warnings& warnings) {
  if (const auto tools = difference(sides, [](const RunConditions& run) { return run.producer; })) {
    warnings.push_back(
        {"different-source", formatted("The runs come from different tools ({}), whose timing methods and overheads "
                                       "differ. Measure both sides with one tool.",
                                       *tools)});
  } else if (const std::string text = table_differences(sides, &RunConditions::settings, "not set"); !text.empty()) {
    warnings.push_back(
        {"different-settings", formatted("The capture settings differ ({}). Capture both sides the same way.", text)});
  }
  if (const std::string text = table_differences(sides, &RunConditions::versions, ""); !text.empty()) {
    warnings.push_back({"different-versions", formatted("The software differs ({}).", text)});
  }
  if (!comparison.copies_comparable) {
    warnings.push_back({"copies-not-recorded",
                        "Only some runs recorded copies and memsets, so GPU time is not comparable; kernel time is."});
  }
  if (comparison.elapsed_disturbed) {
    warnings.push_back(
        {"counters-disturb",
         "Counters were collected while the program ran. Kernel times come from undisturbed launches "
         "where there are any; elapsed and idle time include the profiler's own work and are not judged."});
  }
  if (difference(sides, [](const RunConditions& run) { return run.whole_graphs ? "whole" : "nodes"; })) {
    warnings.push_back(
        {"different-graph-tracing",
         "Only some runs were captured with --graphs whole. They time each graph as one kernel, with "
         "the gaps inside it, so kernels and GPU time are not comparable. Capture both sides the same way."});
  }
}

void check_runs(const Sides& sides, Warnings& warnings) {
  for (const Side* side : {&sides.base, &sides.next}) {
    std::set<std::pair<double, double>> totals;
    bool repeated = false;
    for (const RunDigest& run : side->runs) {
      for (const std::string& loss : run.losses) {
        warnings.push_back({"lost-data", formatted("{}: {}, so its totals may be too low.", run.path, loss)});
      }
      for (const Doubt& doubt : run.doubts) {
        const Diagnostic& said = doubt.diagnostic;
        // Of the notes, those on ranges say nothing about a comparison.
        if (said.severity == Severity::note && !doubt.range_labels.empty()) continue;
        warnings.push_back({said.code, formatted("{}: {}.", run.path, describe(said))});
      }
      if (run.whole.gpu_ns() == 0) {
        warnings.push_back(
            {"empty", formatted("{} holds no timed GPU work, or none that passes the filters.", run.path)});
      }
      if (run.conditions.throttled) {
        warnings.push_back({"throttled", formatted("{}: power or heat held the GPU's clocks down.", run.path)});
      }
      // Under a filter, real runs of a few kernels can take the same time.
      const bool telling = run.whole.gpu_ns() > 0 && (run.whole.idle_ns || run.whole.places.size() > 2);
      repeated = repeated || (telling && !totals.emplace(run.whole.idle_ns.value_or(0), run.whole.gpu_ns()).second);
    }
    if (repeated) {
      warnings.push_back({"repeated-run", formatted("Some {} runs are copies of one another, which makes the "
                                                    "intervals too narrow.",
                                                    side == &sides.base ? "base" : "new")});
    }
    std::set<uint32_t> ranks;
    for (const RunDigest& run : side->runs) {
      if (run.conditions.rank) ranks.insert(*run.conditions.rank);
    }
    if (ranks.size() > 1) {
      warnings.push_back({"ranks-as-runs", formatted("The {} files are different ranks of a job, but count as repeated "
                                                     "runs. Pass --merge to take a folder as one run.",
                                                     side == &sides.base ? "base" : "new")});
    }
  }
}

}  // namespace

std::vector<ComparisonWarning> find_unfairness(const Sides& sides, const std::vector<KernelPair>& pairs,
                                               const Comparison& comparison) {
  Warnings warnings;
  check_runs(sides, warnings);
  // Both sides can be of one report.
  std::set<std::string> said;
  std::erase_if(warnings, [&said](const ComparisonWarning& warning) { return !said.insert(warning.message).second; });
  check_hardware(sides, warnings);
  check_method(sides, comparison, warnings);
  if (comparison.steps) {
    const size_t count = sides.base.runs.front().steps->warm_up_count;
    if (!sides.every_run([count](const RunDigest& run) { return run.steps->warm_up_count == count; })) {
      warnings.push_back(
          {"different-warm-up",
           "The runs' warm-ups differ by more steps than can be set apart in all of them, so other steps are "
           "compared. --skip-steps N leaves out the same ones everywhere."});
    }
  }
  const double ratio = length_ratio(sides.base.plan, sides.next.plan, pairs);
  if (!comparison.steps && !same_count(ratio, 1)) {
    warnings.push_back({"different-length",
                        formatted("Most kernels are launched {} times as often on the new side, so the runs may only "
                                  "differ in length. Go by the time per launch, or say what a step is with --steps.{}",
                                  format_number(ratio),
                                  comparison.different_length ? " --per run judges the totals as they are." : "")});
  }
  return warnings;
}

}  // namespace kerf
