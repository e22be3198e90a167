#include "analyze/stacks/described_calls.h"

#include <algorithm>
#include <span>

namespace kerf {
namespace {

constexpr size_t kLongestMatch = 8192;
// Shorter agreement is chance: the launch is of something that was never described.
constexpr size_t kShortestMatch = 2;
// Of the places of a token, the latest. A late description is the more likely to be of a steady step.
constexpr size_t kMostPlaces = 512;

bool was_asked_for_operators(const Recording& recording) {
  return std::ranges::any_of(recording.settings, [](const auto& setting) { return setting.first == "operators"; });
}

}  // namespace

std::vector<SpanSet> described_spans(const Report& report) {
  std::vector<SpanSet> spans(report.recordings.size());
  if (std::ranges::none_of(report.recordings, &was_asked_for_operators)) return spans;
  for (const Event<RangeSite> range : report.ranges) {
    const RangeSite& site = report.ranges.site(range);
    const RecordingId process = report.recording_of(site);
    if (site.kind == RangeKind::operation && was_asked_for_operators(report.recordings[process]))
      spans[process.index].add({range.start_ns, range.end_ns()});
  }
  return spans;
}

DescribedCalls::DescribedCalls(const Report& report) : report_(report), described_(described_spans(report)) {
  if (std::ranges::all_of(described_, [](const SpanSet& spans) { return spans.pieces().empty(); })) return;
  processes_.resize(report.recordings.size());
  launched_.resize(report.calls.size());
  const Attribution attribution = attribute(report);
  for_each_work(report, kAllTime, [&](const Work& work) {
    if (const Position call = attribution.call_of(work.ref); call && launched_[*call] == 0)
      launched_[*call] = work.is_kernel() ? report.kernels.site(work.ref.index).name.index + 2 : 1;
  });
}

Position DescribedCalls::Process::best_place(Token token) const {
  const auto found = places.find(token);
  if (found == places.end()) return {};
  Position best;
  size_t longest = kShortestMatch - 1;
  for (const uint32_t place : std::span(found->second).last(std::min(found->second.size(), kMostPlaces))) {
    const size_t most = std::min({size_t{place} + 1, seen, kLongestMatch});
    size_t length = 1;
    while (length < most && tokens[place - length] == recent[(seen - 1 - length) % kLongestMatch]) ++length;
    if (length <= longest) continue;
    longest = length;
    best = place;
  }
  return best;
}

FrameId DescribedCalls::stack_of(size_t call, FrameId stack) {
  if (launched_.empty() || launched_[call] == 0) return stack;
  const CallSite& site = report_.calls.site(call);
  const uint32_t recording = report_.recording_of(site).index;
  Process& process = processes_[recording];
  const Token token = Token{site.stack.index} << 32 | launched_[call];
  process.recent.resize(kLongestMatch);
  process.recent[process.seen++ % kLongestMatch] = token;
  if (described_[recording].overlaps({report_.calls.start_ns(call), report_.calls.end_ns(call) + 1})) {
    process.places[token].push_back(static_cast<uint32_t>(process.tokens.size()));
    process.tokens.push_back(token);
    process.stacks.push_back(stack);
    process.cursor = {};
    return stack;
  }
  const uint32_t next = process.cursor ? *process.cursor + 1 : UINT32_MAX;
  process.cursor = next < process.tokens.size() && process.tokens[next] == token ? next : process.best_place(token);
  return process.cursor ? process.stacks[*process.cursor] : stack;
}

}  // namespace kerf
