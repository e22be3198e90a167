#include "capture/stacks/python/reader.h"

#include "capture/stacks/python/sampler.h"
#include "capture/system/host.h"

namespace kerf::capture {
namespace {

using Watched = StackSampler::Watched;

// For a thread without frames: a pause after which it may be working for another line, and how long a stack serves.
constexpr int64_t kPauseNs = system::kMillisecondNs;
constexpr int64_t kBorrowedForNs = 50 * system::kMillisecondNs;

// It has no destructor, since a thread may make calls while it ends.
struct ThreadState {
  bool asked_for_watch = false;
  Watched* watched = nullptr;
  std::vector<RawFrame>* frames = nullptr;

  int64_t last_call_ns = 0;
  int64_t borrowed_ns = 0;
  StackId borrowed = 0;
};
thread_local ThreadState this_thread;

class PythonReader final : public StackReader {
 public:
  explicit PythonReader(Session& session) : session_(session) {}

  StackId current() override;
  FrameId frame_in(Part& part, StackId stack) override { return tree_.frame_in(part, stack); }
  void flush(Part& part) override {
    sampler_.publish(part);
    tree_.report_refusals(part);
  }

 private:
  StackId own_stack(uintptr_t state);
  StackId borrow(int64_t now_ns);

  Session& session_;
  Interpreter interpreter_;
  StackTree tree_{session_.settings().stack_source};
  StackSampler sampler_{session_, interpreter_, tree_};
  system::ThreadEnd thread_end_{[](void* frames) {
    delete static_cast<std::vector<RawFrame>*>(frames);
    this_thread.frames = nullptr;
    this_thread.watched = nullptr;
  }};
  std::atomic<bool> layout_proven_ = false;
  std::atomic<Watched*> last_with_frames_ = nullptr;
};

// Nothing is read in place until a walk that cannot fault has found frames where the layout says.
StackId PythonReader::own_stack(uintptr_t state) {
  if (this_thread.frames == nullptr) thread_end_.set(this_thread.frames = new std::vector<RawFrame>);
  std::vector<RawFrame>& frames = *this_thread.frames;
  const bool proven = layout_proven_;
  PythonFrames reader(interpreter_.build(), proven ? PythonFrames::Access::in_place : PythonFrames::Access::copying);
  if (!reader.walk({state, system::posix_thread()}, frames)) {
    if (proven) return 0;
    interpreter_.close();
    session_.diagnose(Severity::note, "no-stacks",
                      "there are no stacks: this Python's frames are not laid out as in its release");
    return 0;
  }
  const StackId stack = frames.empty() ? 0 : reader.intern(frames, tree_);
  if (!proven && stack != 0) layout_proven_ = true;
  return stack;
}

// A thread without frames, such as autograd's, works for the last one that made a call with them. That one is read when
// this one starts a burst of calls, and never more often than once per pause.
StackId PythonReader::borrow(int64_t now_ns) {
  ThreadState& self = this_thread;
  const Watched* host = last_with_frames_;
  if (host == nullptr || host == self.watched) return 0;
  const bool paused = now_ns - std::exchange(self.last_call_ns, now_ns) > kPauseNs;
  if (!paused && host->last_call_ns < self.borrowed_ns && now_ns - self.borrowed_ns < kBorrowedForNs)
    return self.borrowed;
  if (now_ns - self.borrowed_ns < kPauseNs) return 0;
  self.borrowed_ns = now_ns;
  return self.borrowed = sampler_.sample(*host).value_or(0);
}

StackId PythonReader::current() {
  const Interpreter::Reading reading(interpreter_);
  const uintptr_t state = reading.thread_state();
  const StackId stack = state == 0 ? 0 : own_stack(state);
  const int64_t now_ns = system::now_ns();
  ThreadState& self = this_thread;
  if (stack != 0 && !std::exchange(self.asked_for_watch, true)) self.watched = sampler_.watch();
  if (self.watched != nullptr) {
    self.watched->last_call_ns.store(now_ns, std::memory_order_relaxed);
    self.watched->state.store(state, std::memory_order_relaxed);
  }
  if (stack == 0) return borrow(now_ns);
  last_with_frames_.store(self.watched, std::memory_order_relaxed);
  return stack;
}

}  // namespace

StackReader* make_python_reader(Session& session) { return new PythonReader(session); }

}  // namespace kerf::capture
