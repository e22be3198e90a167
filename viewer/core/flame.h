// A StackProfile as the boxes of a flame graph. Frames of one function merge, whatever their lines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyze/stacks/profile.h"

namespace kerf::view {

struct FlameOptions {
  bool bottom_up = false;   // then the row under the root has what took the time, and its callers are below it
  bool gpu_time = false;    // else wall time
  bool frameworks = false;  // else frames of PyTorch itself, the standard library and the like are left out

  bool operator==(const FlameOptions&) const = default;
};

struct FlameBox {
  enum class Kind { users, library, module, work, idle };

  std::string name;
  std::string file;
  Kind kind = Kind::library;
  uint32_t parent = 0;  // earlier; the root, which is first, has none
  uint32_t depth = 0;
  double start_ns = 0;  // its left edge. Times are per step where the profile has steps
  double time_ns = 0;
  std::optional<double> base_ns;  // with a baseline: of the same path there, which may be 0
};

// Siblings are in order of falling time.
std::vector<FlameBox> lay_out_flame(const StackProfile& profile, const StackProfile* base, FlameOptions options);

}  // namespace kerf::view
