#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <utility>

#include "support/in_background.h"

namespace kerf::view {

// Whether get() would not wait for another thread. Without threads, it does the work.
template <class Value>
bool can_take(const std::future<Value>& future) {
  return future.wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
}

// A value that is computed off the UI thread whenever its key changes. One computation runs at a time, so a key that
// changes in every frame, as in a drag, skips to the latest.
template <class Key, class Value>
class Background {
 public:
  // The value for `key`, or null while that is under way. `compute` must own what it reads; what it throws is thrown
  // here.
  template <class Compute>
  const Value* get(const Key& key, Compute compute) {
    if (next_.valid()) {
      if (!can_take(next_)) return nullptr;
      value_.reset();
      failure_ = nullptr;
      try {
        value_ = next_.get();
      } catch (...) {
        failure_ = std::current_exception();
      }
    }
    if (key_ == key) {
      if (failure_) std::rethrow_exception(failure_);
      return value_.get();
    }
    key_ = key;
    next_ = in_background(true, [work = std::move(compute)] { return std::make_unique<Value>(work()); });
    return nullptr;
  }

  // The last value that was computed, whatever its key.
  const Value* latest() const { return value_.get(); }

 private:
  std::optional<Key> key_;
  std::unique_ptr<Value> value_;
  std::exception_ptr failure_;
  std::future<std::unique_ptr<Value>> next_;
};

}  // namespace kerf::view
