// The host's call stacks, as one tree of frames. A stack is the id of its innermost frame.
#pragma once

#include <array>

#include "format/model/enum_names.h"
#include "format/model/id.h"
#include "format/model/string_table.h"

namespace kerf {

enum class FrameKind : uint32_t {
  unknown,
  python,           // `line` is the one that was running
  python_function,  // `line` is only where the function starts, as torch.profiler records it
  native,           // compiled code, such as a built-in of Python's
  module,           // a torch.nn.Module: `function` is its class, and `line` numbers the instance
  backward,         // under a forward operator's stack, the autograd node that belongs to it
};
constexpr auto enumerator_names(FrameKind) {
  return std::array{"unknown", "python", "python_function", "native", "module", "backward"};
}

struct Frame {
  Id<Frame> caller;  // always earlier in the table; none for the outermost
  FrameKind kind = FrameKind::unknown;
  StringId function;
  StringId file;      // may be empty, like the text
  uint32_t line = 0;  // 0 if unknown
  StringId text;      // of that line

  bool operator==(const Frame&) const = default;
};
using FrameId = Id<Frame>;

// Frames past this depth count as the one that calls them.
constexpr size_t kMaxStackDepth = 512;

}  // namespace kerf
