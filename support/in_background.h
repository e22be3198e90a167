#pragma once

#include <future>
#include <utility>

namespace kerf {

// A page that is opened from a file, or in a notebook, has no shared memory.
#ifdef __EMSCRIPTEN__
constexpr bool kHasThreads = false;
#else
constexpr bool kHasThreads = true;
#endif

// Starts `work` on another thread, or leaves it to get() if it is not `worth_a_thread` or none can be had. The future's
// destructor waits for a thread, so declare the future after whatever `work` uses.
template <class Work>
[[nodiscard]] auto in_background(bool worth_a_thread, Work work) {
  return std::async(kHasThreads && worth_a_thread ? std::launch::async | std::launch::deferred : std::launch::deferred,
                    std::move(work));
}

}  // namespace kerf
