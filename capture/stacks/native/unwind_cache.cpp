#include "capture/stacks/native/unwind_cache.h"

#include <unwind.h>

#include <algorithm>

namespace kerf::capture {
namespace {

constexpr size_t kMaxNodes = size_t{1} << 15;

}  // namespace

struct UnwindCache::Walk {
  uintptr_t frame = 0;  // what lies below it is gone by the time of a lookup
  std::vector<uintptr_t> addresses;
  std::vector<const uintptr_t*> slots;
  bool slots_known = true;

  // On x86-64 a call leaves its return address just below the caller's frame. A signal does not.
  static _Unwind_Reason_Code add(_Unwind_Context* context, void* data) {
    Walk& walk = *static_cast<Walk*>(data);
    const uintptr_t address = _Unwind_GetIP(context);
    if (address == 0 || walk.addresses.size() == kMaxDepth) return _URC_END_OF_STACK;
    const uintptr_t* slot = reinterpret_cast<const uintptr_t*>(_Unwind_GetCFA(context)) - 1;
    if (walk.addresses.empty() && reinterpret_cast<uintptr_t>(slot) < walk.frame) return _URC_NO_REASON;
    walk.slots_known = walk.slots_known && *slot == address;
    walk.addresses.push_back(address);
    walk.slots.push_back(slot);
    return _URC_NO_REASON;
  }
};

[[gnu::noinline]] StackId UnwindCache::current(const Intern& intern) {
  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (const auto root = roots_.find(frame); root != roots_.end()) {
    for (const Node* node = &nodes_[root->second];;) {
      if (node->slot == nullptr) return node->stack;
      const auto caller = std::ranges::find(node->callers, *node->slot, &std::pair<uintptr_t, uint32_t>::first);
      if (caller == node->callers.end()) break;
      node = &nodes_[caller->second];
    }
  }
  Walk walk = {frame};
  walk.addresses.reserve(kMaxDepth);  // nothing may throw inside the unwinder
  walk.slots.reserve(kMaxDepth);
  _Unwind_Backtrace(&Walk::add, &walk);
  const StackId stack = intern(walk.addresses);
  if (walk.slots_known) remember(frame, walk, stack);
  return stack;
}

void UnwindCache::remember(uintptr_t frame, const Walk& walk, StackId stack) {
  if (nodes_.size() >= kMaxNodes) *this = {};
  const auto added_node = [this] {
    nodes_.emplace_back();
    return static_cast<uint32_t>(nodes_.size() - 1);
  };
  if (!roots_.contains(frame)) roots_[frame] = added_node();
  uint32_t at = roots_[frame];
  for (size_t i = 0; i < walk.slots.size(); ++i) {
    if (std::exchange(nodes_[at].slot, walk.slots[i]) != walk.slots[i]) nodes_[at].callers.clear();
    auto caller = std::ranges::find(nodes_[at].callers, walk.addresses[i], &std::pair<uintptr_t, uint32_t>::first);
    if (caller != nodes_[at].callers.end()) {
      at = caller->second;
      continue;
    }
    const uint32_t added = added_node();
    nodes_[std::exchange(at, added)].callers.emplace_back(walk.addresses[i], added);
  }
  nodes_[at] = {.stack = stack};
}

}  // namespace kerf::capture
