// One way to read the program's stacks: Python's frames, or the machine's.
#pragma once

#include "capture/session/part.h"

namespace kerf::capture {

using StackId = uint32_t;  // 0 is none

// Never destroyed, like the session.
class StackReader {
 public:
  virtual ~StackReader() = default;

  // The calling thread's.
  virtual StackId current() = 0;

  // These two are for the recorder's thread.
  virtual FrameId frame_in(Part& part, StackId stack) = 0;
  virtual void flush(Part& part) = 0;
};

inline uint64_t mixed(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

}  // namespace kerf::capture
