#include "analyze/stacks/callbacks.h"

#include <map>

#include "analyze/stacks/restack.h"
#include "analyze/stacks/user_code.h"

namespace kerf {
namespace {

// A real job needs a few thousand. Past this, stacks stay as they are.
constexpr size_t kMostAddedFrames = 1'000'000;

// By frame. A thread that Python started begins in threading.py instead.
std::vector<bool> find_callbacks(const Report& report) {
  std::vector<bool> callbacks;
  for (const Frame& frame : report.frames) {
    const std::string_view file = report.strings[frame.file];
    callbacks.push_back(frame.caller.valid() ? bool{callbacks[frame.caller.index]}
                                             : file.find("torch/") != std::string_view::npos && file.ends_with(".py") &&
                                                   owner_of(file) == CodeOwner::framework);
  }
  return callbacks;
}

class Adoption {
 public:
  Adoption(Report& report, const HostStacks& stacks, std::vector<bool> callbacks)
      : report_(report), stacks_(stacks), callbacks_(std::move(callbacks)), main_calls_(report.recordings.size()) {
    for (uint32_t i = 0; i < report.calls.size(); ++i) {
      const CallSite& site = report.calls.site(i);
      const RecordingId process = report.recording_of(site);
      if (site.stack.valid() && site.thread == stacks.main_thread(process)) main_calls_[process.index].push_back(i);
    }
  }

  void run() {
    adopt_nodes();
    adopt_events(report_.calls);
    adopt_events(report_.stacks);
  }

 private:
  bool is_callback(FrameId stack) const { return stack.index < callbacks_.size() && callbacks_[stack.index]; }

  HostStacks::Seen last_main_call(RecordingId process, int64_t time_ns) const {
    const std::vector<uint32_t>& calls = main_calls_[process.index];
    const auto next =
        std::ranges::partition_point(calls, [&](uint32_t i) { return report_.calls.start_ns(i) <= time_ns; });
    if (next == calls.begin()) return {};
    return {report_.calls.start_ns(next[-1]), report_.calls.site(next[-1]).stack};
  }

  FrameId copy_below(FrameId outer, FrameId stack) {
    if (!stack.valid()) return outer;
    if (const auto known = copies_.find({outer, stack}); known != copies_.end()) return known->second;
    Frame frame = report_.frames[stack];
    frame.caller = copy_below(outer, frame.caller);
    return copies_[{outer, stack}] = report_.frames.add(frame);
  }

  FrameId adopted(FrameId stack, RecordingId process, int64_t time_ns) {
    const FrameId outer = stacks_.main_stack(process, time_ns, last_main_call(process, time_ns));
    return !outer.valid() || is_callback(outer) || copies_.size() > kMostAddedFrames ? stack : copy_below(outer, stack);
  }

  template <class Site>
  void adopt_events(EventTable<Site>& table) {
    restack(table, [&](size_t i) {
      const Site& site = table.site(i);
      const RecordingId process = report_.recording_of(site);
      if (!is_callback(site.stack) || site.thread == stacks_.main_thread(process)) return site.stack;
      return adopted(site.stack, process, table.start_ns(i));
    });
  }

  void adopt_nodes() {
    std::multimap<std::pair<RecordingId, uint32_t>, Id<KernelSite>> by_launch;
    std::vector<bool> seen(report_.kernels.sites.size());
    for (const Event<KernelSite> kernel : report_.kernels) {
      const KernelSite& site = report_.kernels.site(kernel);
      if (!is_callback(site.graph_stack) || seen[kernel.site.index]) continue;
      seen[kernel.site.index] = true;
      by_launch.insert({{report_.recording_of(site), kernel.correlation}, kernel.site});
    }
    for (size_t i = 0; i < report_.calls.size() && !by_launch.empty(); ++i) {
      const RecordingId process = report_.recording_of(report_.calls.site(i));
      const auto [first, end] = by_launch.equal_range({process, report_.calls.correlation(i)});
      for (auto node = first; node != end; ++node) {
        FrameId& stack = report_.kernels.sites[node->second].graph_stack;
        stack = adopted(stack, process, report_.calls.start_ns(i));
      }
      by_launch.erase(first, end);
    }
  }

  Report& report_;
  const HostStacks& stacks_;
  const std::vector<bool> callbacks_;              // of the frames that the report came with
  std::vector<std::vector<uint32_t>> main_calls_;  // by recording
  std::map<std::pair<FrameId, FrameId>, FrameId> copies_;
};

}  // namespace

void adopt_callbacks(Report& report, const HostStacks& stacks) {
  std::vector<bool> callbacks = find_callbacks(report);
  if (std::ranges::count(callbacks, true) > 0) Adoption(report, stacks, std::move(callbacks)).run();
}

}  // namespace kerf
