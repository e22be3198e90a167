// Knows a thread's stack again without unwinding it.
//
// GCC's unwinder takes about half a microsecond per frame. But a frame's size follows from the code that runs in it, so
// with the same stack pointer, the first return address lies where it did last time; if that address is the same, so
// does the second, and so on. The cache is a tree that branches on those addresses, and a lookup reads one word per
// frame. It reads only live frames, since each word that it has matched proves the next frame. The exception is a frame
// of varying size, as with alloca(): a lookup may then read another word of it, and nearly always misses.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "capture/stacks/stack_reader.h"

namespace kerf::capture {

// One for each thread.
class UnwindCache {
 public:
  static constexpr size_t kMaxDepth = 256;

  // Is given return addresses, the innermost first.
  using Intern = std::function<StackId(std::span<const uintptr_t>)>;

  // Calls `intern` for a stack that it does not know.
  StackId current(const Intern& intern);

 private:
  struct Node {
    const uintptr_t* slot = nullptr;  // of the next return address; null after the outermost
    StackId stack = 0;
    std::vector<std::pair<uintptr_t, uint32_t>> callers;  // nodes, by what the slot holds
  };
  struct Walk;

  void remember(uintptr_t frame, const Walk& walk, StackId stack);

  std::unordered_map<uintptr_t, uint32_t> roots_;  // by the address of current()'s frame
  std::vector<Node> nodes_;
};

}  // namespace kerf::capture
