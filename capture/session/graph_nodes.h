// A value for each node of the program's CUDA graphs, from when it was captured. A replay runs in other surroundings.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <unordered_map>

namespace kerf::capture {

// Nodes go by CUPTI's ids. Any thread may call anything.
template <class Value>
class GraphNodes {
 public:
  void created(uint64_t node, Value value) {
    const std::lock_guard lock(mutex_);
    if (value) {
      values_[node] = std::move(value);
    } else {
      values_.erase(node);
    }
  }

  // Instantiating a graph clones its nodes, and kernel records name the clones.
  void cloned(uint64_t node, uint64_t original) {
    const std::lock_guard lock(mutex_);
    const auto known = values_.find(original);
    if (known == values_.end()) {
      values_.erase(node);
    } else {
      values_.insert_or_assign(node, Value(known->second));
    }
  }

  void destroyed(uint64_t node) {
    const std::lock_guard lock(mutex_);
    if (!values_.contains(node)) return;
    destroyed_.push_back(node);
    if (destroyed_.size() <= kMaxDestroyedKept) return;
    values_.erase(destroyed_.front());
    destroyed_.pop_front();
  }

  Value of(uint64_t node) {
    const std::lock_guard lock(mutex_);
    const auto known = values_.find(node);
    return known != values_.end() ? known->second : Value();
  }

 private:
  // A node's records may come well after it has been destroyed.
  static constexpr size_t kMaxDestroyedKept = size_t{1} << 17;

  std::mutex mutex_;
  std::unordered_map<uint64_t, Value> values_;
  std::deque<uint64_t> destroyed_;
};

}  // namespace kerf::capture
