// Samples the Python stacks of threads that have made CUDA calls, while they make none, so that a gap has a name.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "capture/session/session.h"
#include "capture/stacks/python/interpreter.h"
#include "capture/stacks/stack_tree.h"
#include "capture/system/linux/threads.h"

namespace kerf::capture {

// Never destroyed, like the session.
class StackSampler {
 public:
  // What a thread tells the sampler. The memory is reused after the thread has ended.
  struct alignas(64) Watched {
    std::atomic<uint32_t> thread = 0;  // 0 while it is free
    std::atomic<uintptr_t> state = 0;
    std::atomic<uintptr_t> posix_thread = 0;
    std::atomic<int64_t> last_call_ns = 0;
  };

  StackSampler(Session& session, Interpreter& interpreter, StackTree& tree);

  // For the calling thread. Null when too many are watched.
  Watched* watch();
  // From any thread. 0 if it has no frames, and none if they changed too much while they were read.
  std::optional<StackId> sample(const Watched& watched);
  // On the recorder's thread.
  void publish(Part& part);

 private:
  static constexpr size_t kMaxThreads = 32;

  struct Span {
    uint32_t thread = 0;
    StackId stack = 0;
    int64_t start_ns = 0;
    int64_t end_ns = 0;
  };
  // Of a thread's present time without calls.
  struct Quiet {
    StackId stack = 0;
    int64_t stack_since_ns = 0;
    int64_t covered_ns = 0;
    int64_t sample_due_ns = 0;
    size_t last_span = 0;  // in spans_, unless they were published since
  };

  void run();
  void look_at(const Watched& watched, Quiet& quiet, int64_t resumed_ns);

  Session& session_;
  Interpreter& interpreter_;
  StackTree& tree_;
  system::ThreadEnd thread_end_;
  std::atomic<bool> started_ = false;
  std::array<Watched, kMaxThreads> watched_;
  std::mutex mutex_;
  std::vector<Span> spans_;
};

}  // namespace kerf::capture
