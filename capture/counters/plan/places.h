// Names the place in a program at which a launch is made, by the two launches before it on its thread.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

namespace kerf::capture {

class Places {
 public:
  // A new thread goes on from the latest launches of any. If the starts of threads were one place, it would recur a
  // few times, and keep a kernel's passes from the loop that those threads run.
  uint64_t of_launch(uint32_t thread, uint32_t kind) {
    uint64_t& recent = by_thread_.try_emplace(thread, latest_).first->second;
    latest_ = recent << 32 | (kind + 1);
    return std::exchange(recent, latest_);
  }

 private:
  std::map<uint32_t, uint64_t> by_thread_;
  uint64_t latest_ = 0;
};

}  // namespace kerf::capture
