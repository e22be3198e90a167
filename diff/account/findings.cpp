#include "diff/account/findings.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace kerf {
namespace {

constexpr size_t kNoPair = SIZE_MAX;

// A finding about a kernel follows it through a rename. Any other is told apart by its range.
using Key = std::tuple<std::string_view, size_t, std::string_view>;  // the rule, the pair and the range's path

struct Sighting {
  const Finding* first = nullptr;
  size_t runs = 0;
};
using Sightings = std::map<Key, Sighting>;

Sightings gather(const Side& side, const std::vector<KernelPair>& pairs, uint32_t KernelPair::* own) {
  std::unordered_map<std::string_view, size_t> pair_by_name;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i].*own != kNoKernel) pair_by_name.emplace(side.plan.kernels[pairs[i].*own].name, i);
  }
  Sightings sightings;
  for (const RunDigest& run : side.runs) {
    std::set<Key> seen;
    for (const Finding& finding : run.warnings) {
      Key key{finding.rule, kNoPair, finding.range_path};
      if (!finding.kernel.empty() && finding.range_path.empty()) {
        const auto pair = pair_by_name.find(finding.kernel);
        if (pair == pair_by_name.end()) continue;  // it runs only outside the steps that are compared
        key = {finding.rule, pair->second, {}};
      }
      if (!seen.insert(key).second) continue;
      Sighting& sighting = sightings[key];
      if (sighting.runs++ == 0) sighting.first = &finding;
    }
  }
  return sightings;
}

// Also when it has moved to a range around or inside its own.
bool has(const Sightings& sightings, const Key& key) {
  const auto& [rule, pair, path] = key;
  if (pair != kNoPair) return sightings.contains(key);
  for (size_t end = path.size(); end != std::string_view::npos;
       end = end == 0 ? std::string_view::npos : path.rfind('/', end - 1)) {
    if (sightings.contains({rule, pair, path.substr(0, end)})) return true;
  }
  if (sightings.contains({rule, pair, {}})) return true;
  const std::string inside = path.empty() ? "" : std::string(path) + "/";
  const auto found = sightings.lower_bound({rule, pair, inside});
  return found != sightings.end() && std::get<0>(found->first) == rule && std::get<1>(found->first) == pair &&
         std::get<2>(found->first).starts_with(inside);
}

// How much is known about a kernel: a trace, some counters, or all of them.
int depth_of(const Side& side, uint32_t kernel) {
  const std::shared_ptr<const KernelCounters>& counters = side.kernels[kernel].digest->details.counters;
  return !counters ? 0 : counters->stalls.empty() ? 1 : 2;
}

struct Half {
  const Side& side;
  uint32_t KernelPair::* kernel;
  Sightings sightings;
};

std::vector<FindingChange> only_in(const Half& own, const Half& other, const std::vector<KernelPair>& pairs) {
  const bool other_saw_the_run = std::ranges::all_of(other.side.runs, [](const RunDigest& run) {
    return run.conditions.has_calls && run.whole.idle_ns && !run.whole.disturbed;
  });
  std::vector<FindingChange> changes;
  for (const auto& [key, sighting] : own.sightings) {
    if (2 * sighting.runs <= own.side.runs.size() || has(other.sightings, key)) continue;
    if (const size_t index = std::get<1>(key); index != kNoPair) {
      const KernelPair& pair = pairs[index];
      if (pair.how != Pairing::none && depth_of(other.side, pair.*other.kernel) < depth_of(own.side, pair.*own.kernel))
        continue;
    } else if (!other_saw_the_run) {
      continue;
    }
    const Finding& finding = *sighting.first;
    changes.push_back({finding.rule, finding.severity, finding.kernel, finding.range_path, finding.message,
                       finding.estimated_saving_ns});
  }
  std::ranges::stable_sort(changes, std::greater<>(), &FindingChange::estimated_saving_ns);
  return changes;
}

}  // namespace

void compare_findings(const Sides& sides, const std::vector<KernelPair>& pairs, Comparison& comparison) {
  if (!sides.every_run([](const RunDigest& run) { return run.whole.gpu_ns() > 0; })) return;
  const Half base{sides.base, &KernelPair::base, gather(sides.base, pairs, &KernelPair::base)};
  const Half next{sides.next, &KernelPair::next, gather(sides.next, pairs, &KernelPair::next)};
  comparison.fixed_findings = only_in(base, next, pairs);
  comparison.introduced_findings = only_in(next, base, pairs);
}

}  // namespace kerf
