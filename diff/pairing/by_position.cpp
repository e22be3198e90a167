#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "diff/pairing/name_forms.h"
#include "diff/pairing/pairing.h"
#include "diff/pairing/place_index.h"

namespace kerf {
namespace {

constexpr uint32_t kEdge = UINT32_MAX;  // stands for an anchor where a range or a stream begins or ends
// An anchor whose time moved by this factor may have taken over, or given up, the work of a neighbour.
constexpr double kAbsorbedRatio = 1.05;

struct Cell {
  uint32_t range = kNoRange;
  uint32_t pair = 0;
  double launches[2] = {};
  double total_ns[2] = {};
  bool anchor = false;

  bool gained() const { return launches[1] > launches[0]; }
  bool one_sided() const { return launches[0] == 0 || launches[1] == 0; }
};

using GapKey = std::array<uint32_t, 3>;                // the range, and the anchors before and after
using Filling = std::array<std::vector<uint32_t>, 2>;  // each side's cells, in order of first launch

struct Layout {
  std::vector<Cell> cells;
  std::map<GapKey, Filling> gaps;
  double length_ratio = 1;

  bool as_often(double base, double next) const {
    return same_count(base, next) || same_count(base * length_ratio, next);
  }
};

template <class CellOf>
void find_gaps(const std::vector<LaunchPlan::Launch>& order, int side, const CellOf& cell_of, Layout& layout) {
  uint32_t range = kNoRange;
  uint32_t before = kEdge;
  std::vector<uint32_t> open;
  std::map<const Filling*, std::unordered_set<uint32_t>> seen;
  const auto close = [&](uint32_t after) {
    if (!open.empty()) {
      Filling& filling = layout.gaps[{range, before, after}];
      std::unordered_set<uint32_t>& known = seen[&filling];
      for (const uint32_t cell : open) {
        if (known.insert(cell).second) filling[side].push_back(cell);
      }
      open.clear();
    }
    before = after;
  };
  for (const LaunchPlan::Launch& launch : order) {
    if (launch.kernel == kNoKernel || launch.range != range) close(kEdge);
    range = launch.range;
    if (launch.kernel == kNoKernel) continue;
    const uint32_t cell = cell_of(launch);
    layout.cells[cell].anchor ? close(cell) : open.push_back(cell);
  }
  close(kEdge);
}

Layout lay_out(const LaunchPlan& base, const LaunchPlan& next, const std::vector<KernelPair>& pairs) {
  const LaunchPlan* sides[] = {&base, &next};
  std::vector<uint32_t> pair_of[] = {std::vector<uint32_t>(base.kernels.size()),
                                     std::vector<uint32_t>(next.kernels.size())};
  for (uint32_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i].base != kNoKernel) pair_of[0][pairs[i].base] = i;
    if (pairs[i].next != kNoKernel) pair_of[1][pairs[i].next] = i;
  }
  Layout layout{.length_ratio = length_ratio(base, next, pairs)};
  PlaceIndex index;
  const auto cell_of = [&](int side, const LaunchPlan::Launch& launch) {
    const uint32_t pair = pair_of[side][launch.kernel];
    const uint32_t cell = index.find_or_add(launch.range, pair, layout.cells.size());
    if (cell == layout.cells.size()) layout.cells.push_back({launch.range, pair});
    return cell;
  };
  for (const int side : {0, 1}) {
    for (const LaunchPlan::Place& place : sides[side]->places) {
      Cell& cell = layout.cells[cell_of(side, place)];
      cell.launches[side] += place.launches;
      cell.total_ns[side] += place.total_ns;
    }
  }
  for (Cell& cell : layout.cells) cell.anchor = layout.as_often(cell.launches[0], cell.launches[1]);
  for (const int side : {0, 1}) {
    find_gaps(
        sides[side]->order, side, [&](const LaunchPlan::Launch& launch) { return cell_of(side, launch); }, layout);
  }
  return layout;
}

// The same launch shape, or names that mostly begin or end alike.
bool resemble(const LaunchPlan::Kernel& a, const LaunchPlan::Kernel& b) {
  if (a.grid.known() && a.grid == b.grid && a.block == b.block) return true;
  const std::string x = without_template_arguments(a.name);
  const std::string y = without_template_arguments(b.name);
  const auto front = std::mismatch(x.begin(), x.end(), y.begin(), y.end()).first - x.begin();
  const auto back = std::mismatch(x.rbegin(), x.rend(), y.rbegin(), y.rend()).first - x.rbegin();
  return 2 * static_cast<size_t>(front + back) > std::max(x.size(), y.size());
}

class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0U); }
  uint32_t root(uint32_t i) {
    while (parents_[i] != i) i = parents_[i] = parents_[parents_[i]];
    return i;
  }
  void join(uint32_t a, uint32_t b) { parents_[root(a)] = root(b); }

 private:
  std::vector<uint32_t> parents_;
};

// Groups of cells, each with a loss and a gain.
std::vector<std::vector<uint32_t>> group_cells(const Layout& layout) {
  constexpr uint8_t kLoss = 1;
  constexpr uint8_t kGain = 2;
  const std::vector<Cell>& cells = layout.cells;
  DisjointSets sets(cells.size());
  std::vector<uint8_t> moves(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) moves[i] = cells[i].anchor ? 0 : cells[i].gained() ? kGain : kLoss;
  const auto moves_by_root = [&] {
    std::vector<uint8_t> all(cells.size());
    for (uint32_t i = 0; i < cells.size(); ++i) all[sets.root(i)] |= moves[i];
    return all;
  };

  for (const auto& [key, filling] : layout.gaps) {
    const uint32_t first = filling[filling[0].empty() ? 1 : 0].front();
    for (const std::vector<uint32_t>& side : filling) {
      for (const uint32_t cell : side) sets.join(cell, first);
    }
  }

  // What found no counterpart in its gap may have one elsewhere in its range.
  std::vector<uint8_t> grouped = moves_by_root();
  std::unordered_map<uint32_t, uint32_t> first_in_range;
  for (uint32_t i = 0; i < cells.size(); ++i) {
    if (grouped[i] != kLoss && grouped[i] != kGain) continue;
    if (cells[i].range != kNoRange) sets.join(i, first_in_range.try_emplace(cells[i].range, i).first->second);
  }

  // Or it was fused into a neighbour that kept its name, or split off from one.
  grouped = moves_by_root();
  std::vector<std::pair<uint32_t, uint32_t>> absorbed;
  for (const auto& [key, filling] : layout.gaps) {
    const int side = filling[0].empty() ? 1 : 0;
    const uint32_t first = filling[side].front();
    if (!cells[first].one_sided() || grouped[sets.root(first)] != (side == 0 ? kLoss : kGain)) continue;
    for (const uint32_t neighbour : {key[1], key[2]}) {
      if (neighbour == kEdge) continue;
      const Cell& cell = cells[neighbour];
      const auto each_ns = [&cell](int of) { return cell.total_ns[of] / cell.launches[of]; };
      if (each_ns(1 - side) <= kAbsorbedRatio * each_ns(side)) continue;
      moves[neighbour] = side == 0 ? kGain : kLoss;
      absorbed.emplace_back(neighbour, first);
    }
  }
  for (const auto& [neighbour, cell] : absorbed) sets.join(neighbour, cell);

  grouped = moves_by_root();
  std::vector<std::vector<uint32_t>> groups(cells.size());
  for (uint32_t i = 0; i < cells.size(); ++i) {
    if (grouped[sets.root(i)] == (kLoss | kGain)) groups[sets.root(i)].push_back(i);
  }
  std::erase_if(groups, [](const std::vector<uint32_t>& group) { return group.empty(); });
  return groups;
}

}  // namespace

double length_ratio(const LaunchPlan& base, const LaunchPlan& next, const std::vector<KernelPair>& pairs) {
  std::vector<double> ratios;
  for (const KernelPair& pair : pairs) {
    if (pair.how == Pairing::none) continue;
    ratios.push_back(next.kernels[pair.next].launches / base.kernels[pair.base].launches);
  }
  if (ratios.empty()) return 1;
  std::ranges::sort(ratios);
  const double median = std::sqrt(ratios[ratios.size() / 2] * ratios[(ratios.size() - 1) / 2]);
  // A recording that stops in the middle of a step leaves the ratios near one another, but not equal.
  const auto agreeing = std::ranges::count_if(ratios, [median](double ratio) {
    return same_count(ratio, median) || 4 * std::abs(std::log(ratio / median)) < std::abs(std::log(median));
  });
  return 2 * static_cast<size_t>(agreeing) > ratios.size() ? median : 1;
}

std::vector<KernelPair> infer_renames(const LaunchPlan& base, const LaunchPlan& next, std::vector<KernelPair> pairs) {
  if (std::ranges::none_of(pairs, [](const KernelPair& pair) { return pair.how == Pairing::none; })) return pairs;
  const Layout layout = lay_out(base, next, pairs);

  // Each place where an unpaired kernel has a counterpart names a partner or speaks against any, and all must agree.
  constexpr uint32_t kUnknown = UINT32_MAX;
  constexpr uint32_t kDisputed = UINT32_MAX - 1;
  std::vector<uint32_t> partners(pairs.size(), kUnknown);
  const auto vote = [&](uint32_t pair, uint32_t partner) {
    partners[pair] = partners[pair] == kUnknown || partners[pair] == partner ? partner : kDisputed;
  };
  const auto weigh = [&](const Filling& filling) {
    std::vector<uint32_t> unpaired[2];
    for (const int side : {0, 1}) {
      for (const uint32_t cell : filling[side]) {
        if (pairs[layout.cells[cell].pair].how == Pairing::none) unpaired[side].push_back(layout.cells[cell].pair);
      }
    }
    bool alike = unpaired[0].size() == unpaired[1].size();
    const bool alone = filling[0].size() == 1 && filling[1].size() == 1;
    for (size_t i = 0; alike && i < unpaired[0].size(); ++i) {
      const LaunchPlan::Kernel& old_kernel = base.kernels[pairs[unpaired[0][i]].base];
      const LaunchPlan::Kernel& new_kernel = next.kernels[pairs[unpaired[1][i]].next];
      alike = layout.as_often(old_kernel.launches, new_kernel.launches) && (alone || resemble(old_kernel, new_kernel));
    }
    for (const int side : {0, 1}) {
      for (size_t i = 0; i < unpaired[side].size(); ++i) {
        vote(unpaired[side][i], alike ? unpaired[1 - side][i] : kDisputed);
      }
    }
  };
  for (const auto& [key, filling] : layout.gaps) {
    if (!filling[0].empty() && !filling[1].empty()) weigh(filling);
  }
  for (const std::vector<uint32_t>& group : group_cells(layout)) {
    if (group.size() != 2) continue;
    const size_t gain = layout.cells[group[1]].gained() ? 1 : 0;
    weigh({{{group[1 - gain]}, {group[gain]}}});
  }

  for (uint32_t i = 0; i < pairs.size(); ++i) {
    const uint32_t partner = partners[i];
    if (pairs[i].base == kNoKernel || partner >= kDisputed || partners[partner] != i) continue;
    pairs[i] = {pairs[i].base, pairs[partner].next, Pairing::inferred};
    pairs[partner] = {};
  }
  std::erase_if(pairs, [](const KernelPair& pair) { return pair.base == kNoKernel && pair.next == kNoKernel; });
  return pairs;
}

std::vector<Substitution> infer_substitutions(const LaunchPlan& base, const LaunchPlan& next,
                                              const std::vector<KernelPair>& pairs) {
  const Layout layout = lay_out(base, next, pairs);
  std::vector<Substitution> substitutions;
  for (const std::vector<uint32_t>& group : group_cells(layout)) {
    Substitution& substitution = substitutions.emplace_back(Substitution{layout.cells[group.front()].range});
    for (const uint32_t cell : group) substitution.pairs.push_back(layout.cells[cell].pair);
  }
  return substitutions;
}

}  // namespace kerf
