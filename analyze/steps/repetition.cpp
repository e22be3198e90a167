#include "analyze/steps/repetition.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <unordered_map>

namespace kerf {
namespace {

constexpr size_t kMostLoops = 12;
constexpr size_t kMostLevels = 8;        // that are tried in a round
constexpr size_t kSamples = 15;          // iterations that a level is judged by
constexpr double kSteadyDistance = 0.8;  // the least ratio of one distance between anchors to the next
// Shares of tokens that two iterations have in common.
constexpr double kAlike = 0.6;  // enough between two anchors, where shapes may pick other kernels
constexpr double kSame = 0.9;   // needed without, and where the work differs by kOtherWork times
constexpr double kOtherWork = 2;
// An inner loop fills an outer one when it has these shares of its tokens, and of its work.
constexpr double kFillsTokens = 0.8;
constexpr double kFillsWork = 0.5;
constexpr double kMostLayers = 160;    // a body that repeats more often than this is no layer of a model
constexpr size_t kUsesOfALayer = 5;    // in a step of layers, each token comes about this often or more
constexpr size_t kLongIteration = 10;  // three of these are no accident; of shorter ones it takes five

size_t least_iterations(double length) { return length >= kLongIteration ? 3 : 5; }

using Pair = uint64_t;

struct Anchor {
  Pair pair = 0;
  uint32_t last = 0;
  uint32_t last_distance = 0;
  uint32_t steady = 0;  // how many distances were like the one before, and their sum
  uint64_t covered = 0;

  double length() const { return static_cast<double>(covered) / steady; }
  double reach() const { return length() * (steady + 2); }
};

// The tokens of an iteration, in no order.
struct Bag {
  std::vector<std::pair<uint32_t, uint32_t>> counts;  // by token
  uint32_t size = 0;
  double work_ns = 0;
};

bool are_alike(double common, double least, const Bag& bag, uint32_t size, double work_ns) {
  const double share = common / std::max(bag.size, size);
  return share >= kSame ||
         (share >= least && std::max(work_ns, bag.work_ns) <= kOtherWork * std::min(work_ns, bag.work_ns));
}

bool are_alike(const Bag& a, const Bag& b) {
  uint32_t common = 0;
  auto other = b.counts.begin();
  for (const auto& [token, count] : a.counts) {
    while (other != b.counts.end() && other->first < token) ++other;
    if (other != b.counts.end() && other->first == token) common += std::min(count, other->second);
  }
  return are_alike(common, kAlike, a, b.size, b.work_ns);
}

struct Level {
  Pair anchor = 0;
  Iteration usual;  // from one anchor to the next
  Bag bag;
  double iterations = 0;

  double tokens() const { return iterations * bag.size; }
  double work_ns() const { return iterations * bag.work_ns; }
};

// Positions here count only the symbols that are left.
class LoopFinder {
 public:
  LoopFinder(const LargeVector<Symbol>& symbols, uint32_t token_count,
             const std::function<bool(Iteration)>& stands_alone)
      : symbols_(symbols),
        stands_alone_(stands_alone),
        counts_(token_count),
        size_(static_cast<uint32_t>(symbols.size())) {}

  // Empty once there is none.
  Loop next() {
    const std::optional<Level> level = choose_level();
    if (!level) return {};
    Loop loop = cut_iterations(*level);
    if (loop.size() < least_iterations(level->bag.size)) return {};
    Loop found;
    found.reserve(loop.size());
    for (const Iteration iteration : loop) found.push_back(original(iteration));
    remove(loop);
    return found;
  }

 private:
  uint32_t original(uint32_t i) const { return size_ == symbols_.size() ? i : left_[i]; }
  Iteration original(Iteration iteration) const { return {original(iteration.first), original(iteration.end - 1) + 1}; }
  uint32_t token(uint32_t i) const { return symbols_[original(i)].token; }
  Pair pair_at(uint32_t i) const { return Pair{token(i - 1)} << 32 | token(i); }

  void remove(const Loop& loop) {
    LargeVector<uint32_t> left;
    uint32_t i = 0;
    for (const Iteration iteration : loop) {
      for (; i < iteration.first; ++i) left.push_back(original(i));
      i = iteration.end;
    }
    for (; i < size_; ++i) left.push_back(original(i));
    left_ = std::move(left);
    size_ = static_cast<uint32_t>(left_.size());
  }

  // For each length of iteration, the anchor that reaches furthest. The longest come first.
  std::vector<Anchor> find_anchors() const {
    std::vector<Anchor> anchors;
    std::vector<uint32_t> successors;  // by anchor: the one that followed it last time, which is nearly always next
    std::unordered_map<Pair, uint32_t> known;
    for (uint32_t i = 1, at = 0; i < size_; ++i) {
      const Pair pair = pair_at(i);
      if (anchors.empty() || anchors[successors[at]].pair != pair) {
        const auto [entry, added] = known.try_emplace(pair, anchors.size());
        if (added) {
          anchors.push_back({pair, i});
          successors.push_back(0);
        }
        successors[at] = entry->second;
      }
      at = successors[at];
      Anchor& anchor = anchors[at];
      const uint32_t distance = i - std::exchange(anchor.last, i);
      const uint32_t before = std::exchange(anchor.last_distance, distance);
      if (before == 0 || std::min(before, distance) < kSteadyDistance * std::max(before, distance)) continue;
      ++anchor.steady;
      anchor.covered += distance;
    }
    std::map<int64_t, Anchor, std::greater<>> by_length;
    double furthest = 0;
    for (const Anchor& anchor : anchors) {
      if (anchor.steady == 0 || anchor.steady + 3 < least_iterations(anchor.length())) continue;
      furthest = std::max(furthest, anchor.reach());
      Anchor& best = by_length.try_emplace(std::llround(4 * std::log2(anchor.length())), anchor).first->second;
      if (anchor.reach() > best.reach()) best = anchor;
    }
    std::vector<Anchor> levels;
    for (const auto& [length, anchor] : by_length) {
      if (2 * anchor.reach() >= furthest) levels.push_back(anchor);
    }
    while (levels.size() > kMostLevels) levels.erase(std::ranges::min_element(levels, {}, &Anchor::reach));
    return levels;
  }

  std::vector<uint32_t> positions_of(Pair anchor) const {
    std::vector<uint32_t> positions;
    for (uint32_t i = 1; i < size_; ++i) {
      if (pair_at(i) == anchor) positions.push_back(i);
    }
    return positions;
  }

  Bag bag_of(Iteration iteration) {
    Bag bag = {.size = iteration.size()};
    for (uint32_t i = iteration.first; i < iteration.end; ++i) {
      if (counts_[token(i)]++ == 0) bag.counts.emplace_back(token(i), 0);
      bag.work_ns += symbols_[original(i)].work_ns;
    }
    for (auto& [its_token, count] : bag.counts) count = std::exchange(counts_[its_token], 0);
    std::ranges::sort(bag.counts);
    return bag;
  }

  // None unless most stretches between its anchors are alike.
  std::optional<Level> judge(const Anchor& anchor) {
    const std::vector<uint32_t> positions = positions_of(anchor.pair);
    const size_t stretches = positions.size() - 1;
    const size_t count = std::min(stretches, kSamples);
    std::vector<Level> samples;
    for (size_t i = 0; i < count; ++i) {
      // An even stride could keep meeting the same place of an outer loop.
      const size_t from = i * stretches / count;
      const size_t at = from + i * i * 7 % ((i + 1) * stretches / count - from);
      const Iteration iteration = {positions[at], positions[at + 1]};
      samples.push_back({anchor.pair, iteration, bag_of(iteration)});
    }
    for (Level& sample : samples) {
      const auto [shorter, longer] = std::minmax({static_cast<double>(sample.bag.size), anchor.length()});
      if (shorter < kSteadyDistance * longer) continue;
      for (const Level& other : samples) sample.iterations += are_alike(sample.bag, other.bag) ? 1 : 0;
    }
    // Of the most typical ones, that of middling length has no extra work.
    const double most = std::ranges::max(samples, {}, &Level::iterations).iterations;
    if (most < 2 || 2 * most < static_cast<double>(count)) return std::nullopt;
    std::erase_if(samples, [most](const Level& sample) { return sample.iterations < most; });
    std::ranges::stable_sort(samples, {}, [](const Level& sample) { return sample.bag.size; });
    Level level = std::move(samples[(samples.size() - 1) / 2]);
    level.iterations = most * static_cast<double>(stretches) / static_cast<double>(count) + 1;
    if (level.iterations + 1 < static_cast<double>(least_iterations(level.bag.size))) return std::nullopt;
    return level;
  }

  static bool has_wait(const Level& level) { return level.bag.counts.front().first == kWaitToken; }

  bool is_step_within(const Level& inner, const Level& outer) const {
    if (inner.tokens() < kFillsTokens * outer.tokens() || inner.work_ns() < kFillsWork * outer.work_ns()) return false;
    const double repeats = inner.iterations / outer.iterations;
    return has_wait(inner) || stands_alone_(original(inner.usual)) || repeats > kMostLayers ||
           (inner.bag.size >= kLongIteration && inner.bag.size >= kUsesOfALayer * inner.bag.counts.size()) ||
           (!has_wait(outer) && repeats > outer.iterations);
  }

  std::optional<Level> choose_level() {
    std::optional<Level> chosen;
    for (const Anchor& anchor : find_anchors()) {
      std::optional<Level> level = judge(anchor);
      if (level && (!chosen || is_step_within(*level, *chosen))) chosen = std::move(level);
    }
    return chosen;
  }

  // How far after an anchor an iteration ends.
  uint32_t find_end_offset(const Level& level, const std::vector<uint32_t>& positions) const {
    const Iteration usual = level.usual;
    const uint32_t size = usual.size();
    auto last = positions.rbegin();
    while (last + 1 != positions.rend() && last[0] - last[1] != size) ++last;
    uint32_t matched = 0;
    while (matched < size && *last + matched < size_ && token(*last + matched) == token(usual.first + matched))
      ++matched;
    uint32_t best = matched % size;
    uint32_t least = size;
    for (uint32_t offset = 0; offset < size; ++offset) {
      const uint32_t apart = (matched + size - offset) % size;
      if (token(usual.first + offset - 1) != kWaitToken || std::min(apart, size - apart) >= least) continue;
      least = std::min(apart, size - apart);
      best = offset;
    }
    return best;
  }

  // An end is found by counting the token before it, since an iteration may be longer or shorter than usual.
  std::vector<uint32_t> find_ends(const Level& level) const {
    std::vector<uint32_t> positions = positions_of(level.anchor);
    const uint32_t offset = find_end_offset(level, positions);
    if (offset == 0) return positions;
    const uint32_t last_token = token(level.usual.first + offset - 1);
    uint32_t uses = 0;
    for (uint32_t i = 0; i < offset; ++i) uses += token(level.usual.first + i) == last_token ? 1 : 0;
    std::vector<uint32_t> ends;
    for (size_t n = 0; n < positions.size(); ++n) {
      const uint32_t limit = n + 1 < positions.size() ? positions[n + 1] : size_;
      uint32_t i = positions[n];
      uint32_t seen = 0;
      while (i < limit && seen < uses) seen += token(i++) == last_token ? 1 : 0;
      if (seen == uses) {
        ends.push_back(i);
      } else if (positions[n] + offset < limit) {
        ends.push_back(positions[n] + offset);
      }
    }
    return ends;
  }

  // `counts_` has the usual bag.
  bool is_like(const Bag& usual, Iteration iteration, double least) {
    if (std::min(usual.size, iteration.size()) < least * std::max(usual.size, iteration.size())) return false;
    uint32_t common = 0;
    double work_ns = 0;
    for (uint32_t i = iteration.first; i < iteration.end; ++i) {
      const Symbol& symbol = symbols_[original(i)];
      work_ns += symbol.work_ns;
      if (counts_[symbol.token] == 0) continue;
      --counts_[symbol.token];
      ++common;
    }
    for (const auto& [its_token, count] : usual.counts) counts_[its_token] = count;
    return are_alike(common, least, usual, iteration.size(), work_ns);
  }

  Loop cut_iterations(const Level& level) {
    const std::vector<uint32_t> ends = find_ends(level);
    const Bag& usual = level.bag;
    for (const auto& [its_token, count] : usual.counts) counts_[its_token] = count;
    Loop loop;
    const auto take = [&](Iteration iteration, double least) {
      const bool alike = is_like(usual, iteration, least);
      if (alike) loop.push_back(iteration);
      return alike;
    };
    // A piece runs from an end to the next, or from or to where the sequence begins, breaks or stops.
    bool from_end = false;
    auto next_end = ends.begin();
    for (uint32_t first = 0, i = 1; i <= size_; ++i) {
      const bool to_end = next_end != ends.end() && *next_end == i;
      if (to_end) ++next_end;
      if (!to_end && i < size_ && original(i) == original(i - 1) + 1) continue;
      const Iteration piece = {std::exchange(first, i), i};
      const bool anchored = std::exchange(from_end, to_end);
      if (anchored && to_end && take(piece, kAlike)) continue;
      if (piece.size() <= usual.size) {
        take(piece, kSame);
        continue;
      }
      const bool took_head = anchored && take({piece.first, piece.first + usual.size}, kSame);
      if (to_end && (!took_head || piece.size() >= 2 * usual.size)) take({i - usual.size, i}, kSame);
    }
    for (const auto& [its_token, count] : usual.counts) counts_[its_token] = 0;
    return loop;
  }

  const LargeVector<Symbol>& symbols_;
  const std::function<bool(Iteration)>& stands_alone_;
  std::vector<uint32_t> counts_;  // by token; zero between uses
  LargeVector<uint32_t> left_;    // unused while all are
  uint32_t size_;
};

}  // namespace

std::vector<Loop> find_loops(const LargeVector<Symbol>& symbols, uint32_t token_count,
                             const std::function<bool(Iteration)>& stands_alone) {
  LoopFinder finder(symbols, token_count, stands_alone);
  std::vector<Loop> loops;
  while (loops.size() < kMostLoops) {
    Loop loop = finder.next();
    if (loop.empty()) break;
    loops.push_back(std::move(loop));
  }
  return loops;
}

}  // namespace kerf
