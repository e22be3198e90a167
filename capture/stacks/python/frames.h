// Reads a thread's Python frames from the interpreter's memory. It takes no GIL and changes nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "capture/stacks/python/layout.h"
#include "capture/stacks/stack_tree.h"

namespace kerf::capture {

// What reading needs to know of the process's interpreter.
struct PythonBuild {
  const PythonLayout* layout = nullptr;
  uintptr_t code_type = 0;
  uintptr_t text_type = 0;
  uintptr_t bytes_type = 0;
};

struct PythonThread {
  uintptr_t state = 0;  // its PyThreadState
  uintptr_t id = 0;     // system::posix_thread()
};

// A frame, before its names have been read.
struct RawFrame {
  uintptr_t code = 0;
  uint64_t identity = 0;  // tells the code object from an earlier one at that address
  int64_t offset = 0;     // of the running instruction
};

class PythonFrames {
 public:
  // A thread's own frames cannot change while it is in a CUDA call, so it may read them in place. Anything else may be
  // freed at any moment, and is copied by a system call that cannot fault.
  enum class Access { in_place, copying };
  static constexpr size_t kMaxDepth = 256;

  PythonFrames(const PythonBuild& build, Access access) : build_(build), access_(access) {}

  // The innermost first, and at most kMaxDepth. False where memory does not hold what it should.
  bool walk(PythonThread thread, std::vector<RawFrame>& frames);
  // 0 if their code has gone.
  StackId intern(std::span<const RawFrame> frames, StackTree& tree);

 private:
  struct Code;

  // Null if it cannot be read. A copy lasts until the next call.
  const char* view(uintptr_t address, size_t bytes) {
    return access_ == Access::in_place ? reinterpret_cast<const char*>(address) : copy(address, bytes);
  }
  const char* copy(uintptr_t address, size_t bytes);
  std::optional<uintptr_t> innermost_frame(PythonThread thread);
  std::optional<Code> read_code(uintptr_t address);
  std::optional<uint64_t> identity_of(uintptr_t code);
  std::optional<uint64_t> hash_of_names(uintptr_t code);
  StackId add(uint64_t hash, std::span<const RawFrame> frames, StackTree& tree);
  // The characters of a str, with their size in `width`, or the contents of a bytes.
  std::optional<std::string_view> contents(uintptr_t object, size_t& width);
  std::optional<std::string> text(uintptr_t object);
  std::optional<NamedFrame> name(const RawFrame& frame);

  const PythonBuild& build_;
  Access access_;
  std::string copy_;
};

}  // namespace kerf::capture
