#include "analyze/stacks/host_stacks.h"

#include <map>
#include <unordered_map>

#include "analyze/stacks/callbacks.h"
#include "analyze/stacks/described_calls.h"
#include "analyze/stacks/restack.h"
#include "format/model/operator_name.h"

namespace kerf {
namespace {

// The middle, since the clocks of Python's tracer and of CUPTI differ by a microsecond or so.
int64_t middle_of(const EventRows& rows, size_t i) { return rows.start_ns(i) + rows.duration_ns(i) / 2; }

struct Backward {
  TimeSpan span;
  FrameId stack;
};

// By thread, in order. Operators take the sequence number of the next autograd node, so the last to have one made it.
std::vector<std::vector<Backward>> tie_backward(Report& report, const HostStacks& stacks) {
  std::vector<std::vector<Backward>> by_thread(report.threads.size());
  std::vector<int64_t> in_backward_until_ns(report.threads.size(), INT64_MIN);
  std::unordered_map<uint64_t, uint32_t> forward;  // by recording and correlation
  std::map<std::pair<FrameId, StringId>, FrameId> nodes;
  const EventTable<RangeSite>& ranges = report.ranges;
  for (uint32_t i = 0; i < ranges.size(); ++i) {
    const RangeSite& site = ranges.site(i);
    int64_t& until_ns = in_backward_until_ns[site.thread.index];
    if (site.kind != RangeKind::operation || ranges.correlation(i) == 0 || ranges.start_ns(i) < until_ns) continue;
    const uint64_t key = uint64_t{report.recording_of(site).index} << 32 | ranges.correlation(i);
    if (!report.strings[site.name].starts_with(kBackwardPrefix)) {
      forward[key] = i;
      continue;
    }
    until_ns = ranges.end_ns(i);
    const auto found = forward.find(key);
    if (found == forward.end()) continue;
    const RangeSite& its_forward = ranges.site(found->second);
    const FrameId caller =
        its_forward.stack.valid() ? its_forward.stack : stacks.at(its_forward.thread, middle_of(ranges, found->second));
    if (!caller.valid()) continue;
    FrameId& node = nodes[{caller, site.name}];
    if (!node.valid()) {
      report.strings.texts.emplace_back(std::string(report.strings[site.name].substr(kBackwardPrefix.size())));
      node = report.frames.add({caller, FrameKind::backward, {static_cast<uint32_t>(report.strings.size() - 1)}});
    }
    by_thread[site.thread.index].push_back({{ranges.start_ns(i), until_ns}, node});
  }
  return by_thread;
}

FrameId stack_in(const std::vector<Backward>& operators, int64_t time_ns) {
  const auto next =
      std::ranges::partition_point(operators, [time_ns](const Backward& one) { return one.span.start_ns <= time_ns; });
  return next != operators.begin() && time_ns <= next[-1].span.end_ns ? next[-1].stack : FrameId();
}

}  // namespace

HostStacks::HostStacks(const Report& report)
    : report_(report), by_thread_(report.threads.size()), main_threads_(report.recordings.size()) {
  std::vector<size_t> counts(report.threads.size());
  for (uint32_t i = 0; i < report.stacks.size(); ++i) by_thread_[report.stacks.site(i).thread.index].push_back(i);
  for (const CallSite& site : report.calls.sites) counts[site.thread.index] += site.stack.valid();
  const auto rank = [&](ThreadId id) {
    const Thread& thread = report.threads[id];
    const size_t count = counts[id.index] + by_thread_[id.index].size();
    const Maybe<uint32_t> pid = report.recordings[thread.recording].pid;
    return std::pair(count > 0 && pid && thread.number == *pid, count);
  };
  for (const Thread& thread : report.threads) {
    const ThreadId id = report.threads.id_of(thread);
    ThreadId& main = main_threads_[thread.recording.index];
    if (rank(id).second > 0 && (!main.valid() || rank(id) > rank(main))) main = id;
  }
}

size_t HostStacks::count_until(ThreadId thread, int64_t time_ns) const {
  const std::vector<uint32_t>& spans = by_thread_[thread.index];
  return static_cast<size_t>(
      std::ranges::partition_point(spans, [&](uint32_t i) { return report_.stacks.start_ns(i) <= time_ns; }) -
      spans.begin());
}

std::optional<Event<StackSite>> HostStacks::last(ThreadId thread, int64_t time_ns) const {
  const size_t count = count_until(thread, time_ns);
  return count == 0 ? std::nullopt : std::optional(report_.stacks[by_thread_[thread.index][count - 1]]);
}

FrameId HostStacks::at(ThreadId thread, int64_t time_ns) const {
  const std::optional<Event<StackSite>> span = last(thread, time_ns);
  return span && time_ns < span->end_ns() ? report_.stacks.site(*span).stack : FrameId();
}

FrameId HostStacks::main_stack(RecordingId recording, int64_t time_ns, Seen last_call) const {
  const ThreadId main = main_thread(recording);
  const std::optional<Event<StackSite>> span = main.valid() ? last(main, time_ns) : std::nullopt;
  return span && span->end_ns() > last_call.time_ns ? report_.stacks.site(*span).stack : last_call.stack;
}

ThreadId HostStacks::host_of(ThreadId thread) const {
  return by_thread_[thread.index].empty() ? main_thread(report_.threads[thread].recording) : thread;
}

void resolve_stacks(Report& report) {
  if (report.frames.empty()) return;
  const HostStacks stacks(report);
  const std::vector<std::vector<Backward>> backward = tie_backward(report, stacks);
  DescribedCalls repeats(report);
  std::vector<HostStacks::Seen> last_of_main(report.recordings.size());
  const EventTable<CallSite>& calls = report.calls;
  restack(report.calls, [&](size_t i) {
    CallSite site = calls.site(i);
    const RecordingId recording = report.recording_of(site);
    const ThreadId main = stacks.main_thread(recording);
    const int64_t time_ns = middle_of(calls, i);
    if (const FrameId tied = stack_in(backward[site.thread.index], time_ns); tied.valid()) site.stack = tied;
    site.stack = repeats.stack_of(i, site.stack);
    if (!site.stack.valid()) site.stack = stacks.at(site.thread, time_ns);
    if (site.thread == main && site.stack.valid()) {
      last_of_main[recording.index] = {calls.start_ns(i), site.stack};
    } else if (site.thread != main && !site.stack.valid()) {
      site.stack = stacks.main_stack(recording, time_ns, last_of_main[recording.index]);
    }
    return site.stack;
  });
  adopt_callbacks(report, stacks);
}

}  // namespace kerf
