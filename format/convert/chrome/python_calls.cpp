#include "format/convert/chrome/python_calls.h"

#include <algorithm>

#include "format/convert/import/decimal.h"

namespace kerf::convert {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
// A shorter call cannot hold a launch, and counts as its caller. Most are, such as those of len() and isinstance().
constexpr int64_t kShortestCallNs = 2000;

uint32_t number_in(std::string_view text) { return as_maybe<uint32_t>(parse_integer(text)).value_or(0); }

// "<built-in method to of Tensor object at 0x7f47>" gives "Tensor.to", and "<built-in function len>" gives "len".
std::string builtin_name(std::string_view name) {
  name = name.substr(0, std::min(name.find(" object at "), name.rfind('>')));
  name.remove_prefix(std::min(name.find(' ', std::string_view("<built-in ").size()), name.size() - 1) + 1);
  const size_t of = name.find(" of ");
  if (of == kNowhere) return std::string(name);
  const std::string_view owner = name.substr(of + 4);
  const bool plain = of == 0 || owner == "type" || owner.starts_with("pybind11") || owner == "PyCapsule";
  return (plain ? "" : std::string(owner) + ".") + std::string(name.substr(0, of));
}

}  // namespace

Frame PythonCalls::parse(std::string_view name) {
  constexpr std::string_view kModule = "nn.Module: ";
  if (name.starts_with("<built-in "))
    return {.kind = FrameKind::native, .function = builder_.string(builtin_name(name))};
  if (name.starts_with(kModule)) {
    name.remove_prefix(kModule.size());
    const size_t mark = name.rfind('_');
    const bool numbered = mark != kNowhere && parse_integer(name.substr(mark + 1));
    return {.kind = FrameKind::module,
            .function = builder_.string(numbered ? name.substr(0, mark) : name),
            .line = numbered ? number_in(name.substr(mark + 1)) : 0};
  }
  const size_t close = name.rfind("): ");
  const size_t open = close == kNowhere ? kNowhere : name.rfind('(', close);
  if (open == kNowhere) return {.function = builder_.string(name)};
  return {.kind = FrameKind::python_function,
          .function = builder_.string(name.substr(close + 3)),
          .file = builder_.string(name.substr(0, open)),
          .line = number_in(name.substr(open + 1, close - open - 1))};
}

void PythonCalls::add(RecordingId recording, uint64_t thread, std::string_view name, TimeSpan span) {
  if (span.duration_ns() < kShortestCallNs) return;
  const Frame frame = parse(name);
  if (frame.function.empty()) return;
  const size_t hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(&frame), sizeof frame});
  const uint32_t index =
      frame_index_.find_or_add(hash, frames_.size(), [&](uint32_t i) { return frames_[i] == frame; });
  if (index == frames_.size()) frames_.push_back(frame);
  by_thread_[{recording, thread}].push_back({span, index});
}

void PythonCalls::finish(ImportedRecording& recording, TimeSpan extent) {
  if (by_thread_.empty()) return;
  const Table<Thread>& threads = builder_.report().threads;
  for (const Thread& thread : threads) {
    const auto calls = by_thread_.find({thread.recording, thread.number});
    if (thread.recording != recording.id() || calls == by_thread_.end()) continue;
    flatten(std::move(calls->second), threads.id_of(thread), extent, recording);
  }
}

void PythonCalls::flatten(std::vector<Call> calls, ThreadId thread, TimeSpan extent, ImportedRecording& recording) {
  std::ranges::stable_sort(calls, {},
                           [](const Call& call) { return std::pair(call.span.start_ns, -call.span.end_ns); });
  std::vector<std::pair<FrameId, int64_t>> open;  // with their ends
  int64_t now_ns = extent.start_ns;
  const auto advance = [&](int64_t until_ns) {
    until_ns = std::min(until_ns, extent.end_ns);
    if (until_ns <= now_ns) return;
    if (!open.empty() && plausible_times(now_ns, until_ns - now_ns))
      recording.add(StackSite{thread, open.back().first}, now_ns, until_ns - now_ns);
    now_ns = until_ns;
  };
  const auto close_until = [&](int64_t time_ns) {
    for (; !open.empty() && open.back().second <= time_ns; open.pop_back()) advance(open.back().second);
  };
  for (const Call& call : calls) {
    // With rounded times, a call may seem to start just before the one ahead of it ends.
    close_until(call.span.start_ns + kShortestCallNs / 2);
    advance(call.span.start_ns);
    Frame frame = frames_[call.frame];
    if (!open.empty()) frame.caller = open.back().first;
    open.emplace_back(builder_.frame(frame),
                      open.empty() ? call.span.end_ns : std::min(call.span.end_ns, open.back().second));
  }
  close_until(INT64_MAX);
}

}  // namespace kerf::convert
