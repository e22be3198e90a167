#include "capture/stacks/python/sampler.h"

#include <algorithm>

#include "capture/system/host.h"

namespace kerf::capture {
namespace {

constexpr int64_t kIntervalNs = system::kMillisecondNs;
// A thread that stays in one stack is read less often: after this share of its time there, up to that many intervals.
constexpr int64_t kBackOff = 16;
constexpr size_t kMaxQueuedSpans = size_t{1} << 18;
constexpr int kMaxWalks = 5;

// A thread runs on while it is read, so only the outer frames that two walks agree on count.
size_t agreed_count(const std::vector<RawFrame>& first, const std::vector<RawFrame>& second) {
  size_t count = 0;
  for (auto a = first.rbegin(), b = second.rbegin(); a != first.rend() && b != second.rend(); ++a, ++b) {
    if (a->code != b->code || a->identity != b->identity) break;
    ++count;
    if (a->offset != b->offset) break;
  }
  return count;
}

}  // namespace

StackSampler::StackSampler(Session& session, Interpreter& interpreter, StackTree& tree)
    : session_(session), interpreter_(interpreter), tree_(tree), thread_end_([](void* data) {
        auto* watched = static_cast<Watched*>(data);
        watched->state = 0;
        watched->thread = 0;
      }) {}

StackSampler::Watched* StackSampler::watch() {
  if (!started_.exchange(true)) system::start_thread("kerf-sampler", [this] { run(); });
  const uint32_t thread = system::thread_id();
  for (Watched& watched : watched_) {
    uint32_t none = 0;
    if (!watched.thread.compare_exchange_strong(none, thread)) continue;
    watched.posix_thread = system::posix_thread();
    thread_end_.set(&watched);
    return &watched;
  }
  return nullptr;
}

std::optional<StackId> StackSampler::sample(const Watched& watched) {
  const PythonThread thread = {watched.state, watched.posix_thread};
  PythonFrames reader(interpreter_.build(), PythonFrames::Access::copying);
  std::vector<RawFrame> earlier;
  std::vector<RawFrame> frames;
  for (int i = 0; i < kMaxWalks && thread.state != 0 && !interpreter_.is_closed(); ++i) {
    if (!reader.walk(thread, frames)) continue;
    if (frames.empty()) return 0;
    const size_t count = agreed_count(earlier, frames);
    if (const StackId stack = count == 0 ? 0 : reader.intern(std::span(frames).last(count), tree_)) return stack;
    earlier.swap(frames);
  }
  return std::nullopt;
}

void StackSampler::look_at(const Watched& watched, Quiet& quiet, int64_t resumed_ns) {
  const uint32_t thread = watched.thread;
  const int64_t last_call_ns = watched.last_call_ns;
  const int64_t from_ns = std::max(last_call_ns, resumed_ns);
  const int64_t now_ns = system::now_ns();
  if (thread == 0 || now_ns - from_ns < kIntervalNs) return;
  if (from_ns > quiet.covered_ns) quiet = {.stack_since_ns = from_ns, .covered_ns = from_ns};
  if (now_ns >= quiet.sample_due_ns) {
    const std::optional<StackId> stack = sample(watched);
    if (watched.last_call_ns != last_call_ns) return;
    if (stack != quiet.stack) quiet.stack_since_ns = now_ns;
    quiet.stack = stack.value_or(quiet.stack);  // a hole would be charged to the next launch's line
    quiet.sample_due_ns = now_ns + std::min((now_ns - quiet.stack_since_ns) / kBackOff, kBackOff * kIntervalNs);
  }
  const int64_t start_ns = std::exchange(quiet.covered_ns, now_ns);
  if (quiet.stack == 0) return;
  const std::lock_guard lock(mutex_);
  Span* last = quiet.last_span < spans_.size() ? &spans_[quiet.last_span] : nullptr;
  if (last != nullptr && last->thread == thread && last->stack == quiet.stack && last->end_ns == start_ns) {
    last->end_ns = now_ns;
  } else if (spans_.size() < kMaxQueuedSpans) {
    quiet.last_span = spans_.size();
    spans_.push_back({thread, quiet.stack, start_ns, now_ns});
  }
}

void StackSampler::run() {
  std::array<Quiet, kMaxThreads> quiet;
  int64_t resumed_ns = 0;
  try {
    while (!interpreter_.is_closed()) {
      const bool tracing = session_.is_tracing();
      system::sleep_ns(tracing ? kIntervalNs : kBackOff * kIntervalNs);
      if (!tracing || !session_.is_tracing()) resumed_ns = system::now_ns();
      for (size_t i = 0; i < kMaxThreads; ++i) look_at(watched_[i], quiet[i], resumed_ns);
    }
  } catch (const std::exception& error) {
    session_.diagnose(Severity::warning, "collector-failed", error.what(), 1);
  }
}

void StackSampler::publish(Part& part) {
  std::unique_lock lock(mutex_);
  const std::vector<Span> spans = std::exchange(spans_, {});
  lock.unlock();
  for (const Span& span : spans) {
    const StackSite site{part.thread(span.thread), tree_.frame_in(part, span.stack)};
    part.builder().add(part.builder().site(site), span.start_ns, span.end_ns - span.start_ns);
  }
}

}  // namespace kerf::capture
