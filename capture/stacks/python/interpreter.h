// The CPython in this process: whether its frames can be read, and for how long.
#pragma once

#include <atomic>

#include "capture/stacks/python/frames.h"

namespace kerf::capture {

bool runs_python();

// A process has one, which is never destroyed.
class Interpreter {
 public:
  // Throws Error, with the reason, where there is none or its build is not known.
  Interpreter();

  const PythonBuild& build() const { return build_; }
  bool is_closed() const { return closed_; }
  void close() { closed_ = true; }

  // An interpreter that shuts down frees the frames of daemon threads, also of those that are in a CUDA call. It waits
  // for every Reading first, and none begins after that.
  class Reading {
   public:
    explicit Reading(Interpreter& interpreter);
    Reading(const Reading&) = delete;
    Reading& operator=(const Reading&) = delete;
    ~Reading() { --interpreter_.readers_; }

    // The calling thread's. 0 if it has none, or the interpreter is closed.
    uintptr_t thread_state() const { return thread_state_; }

   private:
    Interpreter& interpreter_;
    uintptr_t thread_state_ = 0;
  };

 private:
  bool watch_for_shutdown();
  static int register_exit_function(void* unused);

  PythonBuild build_;
  void* (*thread_state_)() = nullptr;
  std::atomic<bool> watching_ = false;
  std::atomic<bool> closed_ = false;
  std::atomic<int> readers_ = 0;
};

}  // namespace kerf::capture
