// Which stack each call was made in.
//
// In a backward operator, or where it repeats a call that was in one (described_calls.h), a call has the stack of the
// forward operator with the same sequence number, and a frame for the autograd node below that. Otherwise it has its
// own, if one was taken, or else what its thread was in at the
// time. A thread without frames, such as PyTorch's autograd thread, works for its process's main thread, and has the
// stack that this was last known to be in. Where that thread runs Python, its frames go below that stack (callbacks.h).
#pragma once

#include <algorithm>
#include <vector>

#include "format/model/report.h"

namespace kerf {

// Report::stacks by thread.
class HostStacks {
 public:
  explicit HostStacks(const Report& report);

  // None between spans.
  FrameId at(ThreadId thread, int64_t time_ns) const;
  // The last span that starts by then.
  std::optional<Event<StackSite>> last(ThreadId thread, int64_t time_ns) const;
  // The process's first thread if that has stacks, else the one with most. None without any.
  ThreadId main_thread(RecordingId recording) const { return main_threads_[recording.index]; }
  struct Seen {
    int64_t time_ns = INT64_MIN;
    FrameId stack;
  };
  // Where the main thread was last known to be: in its last span, or in `last_call` if that is later.
  FrameId main_stack(RecordingId recording, int64_t time_ns, Seen last_call) const;
  // The thread itself if it has spans, else the main thread.
  ThreadId host_of(ThreadId thread) const;

  // Calls `visit(stack, duration_ns)` for the parts of the thread's spans that lie in `window`.
  template <class Visit>
  void for_each_in(ThreadId thread, TimeSpan window, const Visit& visit) const {
    if (!thread.valid()) return;
    const std::vector<uint32_t>& spans = by_thread_[thread.index];
    for (size_t i = std::max<size_t>(count_until(thread, window.start_ns), 1) - 1; i < spans.size(); ++i) {
      const Event<StackSite> span = report_.stacks[spans[i]];
      if (span.start_ns >= window.end_ns) return;
      const int64_t from_ns = std::max(span.start_ns, window.start_ns);
      const int64_t until_ns = std::min(span.end_ns(), window.end_ns);
      if (until_ns > from_ns) visit(report_.stacks.site(span).stack, until_ns - from_ns);
      window.start_ns = std::max(from_ns, until_ns);
    }
  }

 private:
  size_t count_until(ThreadId thread, int64_t time_ns) const;

  const Report& report_;
  std::vector<std::vector<uint32_t>> by_thread_;
  std::vector<ThreadId> main_threads_;  // by recording
};

// Gives every call of a finished report its stack so, where there is one. Nothing after that needs to know how.
void resolve_stacks(Report& report);

}  // namespace kerf
