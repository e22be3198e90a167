#include "viewer/core/flame.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>

#include "analyze/stacks/user_code.h"
#include "support/text/utf8.h"

namespace kerf::view {
namespace {

using Kind = FlameBox::Kind;
using Node = StackProfile::Node;

const Node kIdle = {.place = {.function = "GPU idle"}};

Kind kind_of(const Node& node) {
  if (&node == &kIdle) return Kind::idle;
  if (node.is_work) return Kind::work;
  return node.kind == FrameKind::module ? Kind::module : node.is_users ? Kind::users : Kind::library;
}

class FlameBuilder {
 public:
  explicit FlameBuilder(FlameOptions options) : options_(options) {}

  // The baseline only gives its times to boxes that are there.
  void add(const StackProfile& profile, bool is_base) {
    if (is_base) {
      for (FlameBox& box : boxes_) box.base_ns = 0;
    }
    std::vector<bool> shown;
    for (const Node& node : profile.nodes) {
      shown.push_back(options_.frameworks || node.is_work || node.kind == FrameKind::module ||
                      node.kind == FrameKind::backward || owner_of(node.place.file) > CodeOwner::framework);
    }
    add_path({&kIdle}, time_of(profile, profile.no_stack), is_base);
    for (uint32_t i = 0; i < profile.nodes.size(); ++i) {
      const double time_ns = time_of(profile, profile.nodes[i].self);
      if (time_ns <= 0) continue;
      std::vector<const Node*> path;  // the innermost first
      if (!profile.nodes[i].is_work) path.push_back(&kIdle);
      for (Position at = i; at; at = profile.nodes[*at].parent) {
        if (shown[*at]) path.push_back(&profile.nodes[*at]);
      }
      if (!options_.bottom_up) std::ranges::reverse(path);
      add_path(path, time_ns, is_base);
    }
  }

  std::vector<FlameBox> finish() {
    std::vector<uint32_t> order(boxes_.size());
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::stable_sort(order, {}, [this](uint32_t i) { return std::pair(boxes_[i].depth, -boxes_[i].time_ns); });
    std::vector<double> filled_ns(boxes_.size());
    for (const uint32_t i : std::span(order).subspan(1)) {
      FlameBox& box = boxes_[i];
      box.start_ns = boxes_[box.parent].start_ns + filled_ns[box.parent];
      filled_ns[box.parent] += box.time_ns;
    }
    return std::move(boxes_);
  }

 private:
  double time_of(const StackProfile& profile, const StackCost& cost) const {
    return profile.per_step(static_cast<double>(options_.gpu_time ? cost.gpu_ns : cost.wall_ns));
  }

  void add_path(const std::vector<const Node*>& path, double time_ns, bool is_base) {
    if (time_ns <= 0) return;
    uint32_t at = 0;
    const auto add_time = [&] { (is_base ? *boxes_[at].base_ns : boxes_[at].time_ns) += time_ns; };
    add_time();
    for (const Node* node : path) {
      const Key key = {at, node->place.function, file_name_of(node->place.file)};
      if (is_base && !children_.contains(key)) return;
      const auto [entry, added] = children_.try_emplace(key, boxes_.size());
      if (added) boxes_.push_back({node->place.function, node->place.file, kind_of(*node), at, boxes_[at].depth + 1});
      at = entry->second;
      add_time();
    }
  }

  using Key = std::tuple<uint32_t, std::string_view, std::string_view>;

  FlameOptions options_;
  std::vector<FlameBox> boxes_ = {{"All"}};
  std::map<Key, uint32_t> children_;
};

}  // namespace

std::vector<FlameBox> lay_out_flame(const StackProfile& profile, const StackProfile* base, FlameOptions options) {
  FlameBuilder builder(options);
  builder.add(profile, false);
  if (base != nullptr && (base->steps > 0) == (profile.steps > 0)) builder.add(*base, true);
  return builder.finish();
}

}  // namespace kerf::view
