#include "analyze/stacks/blame.h"

#include <map>

namespace kerf {

std::optional<HostLine> LineBlame::user_line(FrameId stack) const {
  const FrameId frame = stack.valid() ? user_frames_[stack.index] : stack;
  return frame.valid() ? std::optional(host_line(report_, frame)) : std::nullopt;
}

std::vector<LineBlame::Covering> LineBlame::covering(uint32_t next_call, TimeSpan span) const {
  std::map<FrameId, int64_t> covered_ns;
  stacks_.for_each_in(stacks_.host_of(report_.calls.site(next_call).thread), span,
                      [&](FrameId stack, int64_t duration_ns) { covered_ns[stack] += duration_ns; });
  // A caller comes before what it calls, so going backwards meets the callers that are added on the way.
  std::vector<Covering> frames;
  for (auto entry = covered_ns.end(); entry != covered_ns.begin();) {
    const auto [frame, duration_ns] = *--entry;
    if (covers_most(duration_ns, span)) frames.push_back({frame, duration_ns});
    if (const FrameId caller = report_.frames[frame].caller; caller.valid()) covered_ns[caller] += duration_ns;
  }
  std::ranges::reverse(frames);
  return frames;
}

void LineBlame::explain(IdleGap& gap) const {
  const Position call = attribution_.call_of(gap.next);
  if (!call) return;
  const FrameId launch = report_.calls.site(*call).stack;
  const std::vector<Covering> frames = gap.queued ? std::vector<Covering>() : covering(*call, gap.span);
  gap.host_source = user_line(frames.empty() ? launch : frames.back().frame);
  for (const Covering& one : frames) {
    const Frame& frame = report_.frames[one.frame];
    gap.host_work = std::max(
        {gap.host_work, host_work_of(report_.strings[frame.file]), host_work_of(report_.strings[frame.function])});
  }
  if (!gap.host_activity.empty()) return;
  std::vector<FrameId> callers;  // the outermost is last
  for (FrameId frame = launch; frame.valid(); frame = report_.frames[frame].caller) callers.push_back(frame);
  for (const auto& [id, duration_ns] : frames) {
    const Frame& frame = report_.frames[id];
    // If all of them lead to the launch, the time went into making it, which only a library's function has to explain.
    if (id == frames.back().frame && user_frames_[id.index] != id) callers.clear();
    // The same function at another line is still a caller, but what it calls there is not.
    if (!callers.empty() && report_.frames[callers.back()].function == frame.function &&
        report_.frames[callers.back()].file == frame.file) {
      callers.back() == id ? callers.pop_back() : callers.clear();
      continue;
    }
    gap.host_activity = report_.strings[frame.function];
    gap.host_activity_ns = duration_ns;
    return;
  }
}

// An instance is a call, a piece of work, or a gap up to one.
FrameId LineBlame::stack_behind(TimeSpan span) const {
  const EventTable<CallSite>& calls = report_.calls;
  for (size_t i = calls.first_at_or_after(span.start_ns); i < calls.size() && calls.start_ns(i) == span.start_ns; ++i) {
    if (calls.end_ns(i) == span.end_ns) return calls.site(i).stack;
  }
  FrameId found;
  for_each_work(report_, {span.start_ns, span.start_ns + 1}, [&](const Work& work) {
    if (work.end_ns == span.end_ns) found = stack_of(report_, attribution_, work.ref);
  });
  for_each_work(report_, {span.end_ns, span.end_ns + 1}, [&](const Work& work) {
    const Position call = attribution_.call_of(work.ref);
    if (found.valid() || !call) return;
    const std::vector<Covering> frames = covering(*call, span);
    found = frames.empty() ? calls.site(*call).stack : frames.back().frame;
  });
  return found;
}

void LineBlame::explain(Finding& finding, const KernelTable& kernels, const StackProfile& profile) const {
  if (const KernelSummary* kernel = finding.kernel.empty() ? nullptr : kernels.find(finding.kernel)) {
    const std::vector<LineCost>& lines = profile.lines_of_kernel[kernels.rows.id_of(*kernel).index];
    if (!lines.empty()) finding.host_source = lines.front().place;
  } else if (finding.when) {
    finding.host_source = user_line(stack_behind(*finding.when));
  }
}

}  // namespace kerf
