#include "analyze/stacks/profile.h"

#include <map>
#include <utility>

#include "analyze/join/call_kind.h"
#include "analyze/join/host_spans.h"
#include "analyze/stacks/host_stacks.h"
#include "analyze/stacks/user_code.h"
#include "analyze/summary/summary.h"

namespace kerf {
namespace {

// In place of a kernel's row.
constexpr uint32_t kCopies = UINT32_MAX;
constexpr uint32_t kMemsets = UINT32_MAX - 1;

// Work that starts later than this after its launch, on an idle GPU, was held up by something that is not recorded.
constexpr int64_t kLongestLatencyNs = 1'000'000;
constexpr uint32_t kMostStrangers = 64;  // calls of other threads in a row, after which the search for one's own ends

// Costs by frame, and by frame and work.
class Sweep {
 public:
  Sweep(const Report& report, const Attribution& attribution, const KernelTable& kernels, RecordingId process,
        const Steps* steps, const CriticalPath& critical, bool knows_idle, const std::vector<RoofTime>& roofs)
      : report_(report),
        attribution_(attribution),
        kernels_(kernels),
        roofs_(roofs),
        stacks_(report),
        process_(process),
        wall_(report, attribution, process, steps, critical) {
    of_frame.resize(report.frames.size());
    wall_.sweep([this](const Work& work, int64_t wall_ns) { add(work, wall_ns); },
                [&](TimeSpan gap, Position call) {
                  if (knows_idle) add_idle(gap, call);
                });
    add_waits();
  }

  std::vector<StackCost> of_frame;
  StackCost of_none;
  std::map<std::pair<FrameId, uint32_t>, StackCost> of_work;

 private:
  StackCost& cost(FrameId frame) { return frame.valid() ? of_frame[frame.index] : of_none; }

  [[gnu::noinline]] void add(const Work& work, int64_t wall_ns) {
    const bool counted = wall_.counts(work.start_ns);
    if (!counted && wall_ns == 0) return;
    const uint32_t name = work.is_kernel()                  ? kernel_of(work, kernels_).index
                          : work.ref.kind == WorkKind::copy ? kCopies
                                                            : kMemsets;
    StackCost added = {.wall_ns = wall_ns,
                       .gpu_ns = counted ? natural_duration_ns(work, kernels_) - attribution_.early_ns(work.ref) : 0,
                       .launches = counted && work.is_kernel()};
    if (work.is_kernel() && !roofs_.empty()) added.roofs.add(roofs_[work.site], static_cast<double>(added.gpu_ns));
    of_work[{stack_of(report_, attribution_, work.ref), name}].add(added);
  }

  [[gnu::noinline]] void add_idle(TimeSpan gap, Position next_call) {
    const ThreadId thread =
        next_call ? stacks_.host_of(report_.calls.site(*next_call).thread) : stacks_.main_thread(process_);
    if (next_call) {
      const int64_t queued_ns = gap.end_ns - std::max(gap.start_ns, report_.calls.end_ns(*next_call));
      if (queued_ns > kLongestLatencyNs) {
        of_none.add({.wall_ns = queued_ns, .idle_ns = queued_ns});
        gap.end_ns -= queued_ns;
      }
    }
    if (!next_call) return add_host(thread, gap, gap.end_ns, {});
    // Backwards, through the calls that the launching thread made in the gap.
    const ThreadId launching = report_.calls.site(*next_call).thread;
    FrameId stack = report_.calls.site(*next_call).stack;
    int64_t sampled_until_ns = std::min(gap.end_ns, report_.calls.start_ns(*next_call));
    for (uint32_t call = *next_call, strangers = 0; call-- > 0 && strangers < kMostStrangers;) {
      const CallSite& site = report_.calls.site(call);
      strangers = site.thread == launching ? 0 : strangers + 1;
      if (site.thread != launching) continue;
      const int64_t end_ns = report_.calls.end_ns(call);
      if (end_ns <= gap.start_ns) break;
      if (!site.stack.valid() || end_ns > sampled_until_ns) continue;
      add_host(thread, {end_ns, gap.end_ns}, sampled_until_ns, std::exchange(stack, site.stack));
      gap.end_ns = sampled_until_ns = end_ns;
    }
    add_host(thread, gap, sampled_until_ns, stack);
  }

  // What no sample covers counts for `stack`, which is of the call that ends the span.
  void add_host(ThreadId thread, TimeSpan span, int64_t sampled_until_ns, FrameId stack) {
    int64_t left_ns = span.duration_ns();
    stacks_.for_each_in(thread, {span.start_ns, sampled_until_ns}, [&](FrameId sampled, int64_t duration_ns) {
      cost(sampled).add({.wall_ns = duration_ns, .idle_ns = duration_ns});
      left_ns -= duration_ns;
    });
    cost(stack).add({.wall_ns = left_ns, .idle_ns = left_ns});
  }

  // A copy without "Async" in its name waits for the work ahead of it, and for itself.
  void add_waits() {
    std::vector<bool> waits;
    for (const CallSite& site : report_.calls.sites) {
      const std::string_view name = report_.strings[site.name];
      const CallKind kind = call_kind(name);
      waits.push_back(
          report_.recording_of(site) == process_ &&
          (kind == CallKind::sync || (kind == CallKind::copy && name.find("Async") == std::string_view::npos)));
    }
    std::vector<int64_t> waits_until_ns(report_.threads.size(), INT64_MIN);
    for (const Event<CallSite> call : report_.calls) {
      if (!waits[call.site.index]) continue;
      const CallSite& site = report_.calls.site(call);
      int64_t& until_ns = waits_until_ns[site.thread.index];
      if (call.end_ns() <= until_ns) continue;  // the driver's call inside the runtime's
      until_ns = call.end_ns();
      cost(site.stack).wait_ns += wall_.spans().covered_ns({call.start_ns, call.end_ns()});
    }
  }

  const Report& report_;
  const Attribution& attribution_;
  const KernelTable& kernels_;
  const std::vector<RoofTime>& roofs_;
  const HostStacks stacks_;
  RecordingId process_;
  WallTime wall_;
};

bool is_zero(const StackCost& cost) {
  return cost.wall_ns == 0 && cost.gpu_ns == 0 && cost.wait_ns == 0 && cost.launches == 0;
}

// Sums by a key, and gives each group the place of its member with most wall time.
class Groups {
 public:
  using Key = std::tuple<StringId, StringId, uint32_t>;  // the file, the function and the line

  void add(const Key& key, FrameId place, const StackCost& cost) {
    Group& group = groups_[key];
    group.cost.add(cost);
    if (cost.wall_ns > std::exchange(group.most_ns, std::max(group.most_ns, cost.wall_ns))) group.place = place;
  }

  template <class Measure>
  std::vector<LineCost> rows(const Report& report, Measure measure) const {
    std::vector<LineCost> all;
    for (const auto& [key, group] : groups_) {
      all.push_back({group.place.valid() ? std::optional(host_line(report, group.place)) : std::nullopt, group.cost});
    }
    std::ranges::sort(all, [measure](const LineCost& a, const LineCost& b) {
      return std::tie(b.cost.*measure, b.cost.wait_ns, a.place) < std::tie(a.cost.*measure, a.cost.wait_ns, b.place);
    });
    return all;
  }

 private:
  struct Group {
    FrameId place;
    StackCost cost;
    int64_t most_ns = -1;
  };
  std::map<Key, Group> groups_;
};

Groups::Key line_key(const Report& report, FrameId frame) {
  if (!frame.valid()) return {};
  return {report.frames[frame].file, report.frames[frame].function, report.frames[frame].line};
}

// A Python frame "LlamaMLP.forward" stands for its module where the source has no frames for modules.
std::string_view module_of(const Report& report, const Frame& frame) {
  constexpr std::string_view kForward = ".forward";
  const std::string_view function = report.strings[frame.function];
  if (frame.kind == FrameKind::module) return function;
  return frame.kind == FrameKind::python && function.ends_with(kForward)
             ? function.substr(0, function.size() - kForward.size())
             : "";
}

// `totals` hold the frames below too. A module inside one of its own class is counted once.
std::vector<LineCost> sum_modules(const Report& report, const std::vector<StackCost>& totals) {
  std::map<std::string_view, StackCost> sums;
  for (const Frame& frame : report.frames) {
    const StackCost& total = totals[report.frames.id_of(frame).index];
    const std::string_view name = module_of(report, frame);
    if (name.empty() || is_zero(total)) continue;
    FrameId outer = frame.caller;
    while (outer.valid() && module_of(report, report.frames[outer]) != name) outer = report.frames[outer].caller;
    if (!outer.valid()) sums[name].add(total);
  }
  std::vector<LineCost> rows;
  for (const auto& [name, cost] : sums) rows.push_back({HostLine{.function = std::string(name)}, cost});
  std::ranges::stable_sort(rows, std::greater(), [](const LineCost& row) { return row.cost.wall_ns; });
  return rows;
}

void add_nodes(const Report& report, const KernelTable& kernels, const Sweep& sweep,
               const std::vector<StackCost>& totals, const std::vector<FrameId>& user_frames, StackProfile& profile) {
  std::vector<Position> node_of_frame(report.frames.size());
  const auto node_of = [&](FrameId frame) { return frame.valid() ? node_of_frame[frame.index] : Position(); };
  for (const Frame& frame : report.frames) {
    const FrameId id = report.frames.id_of(frame);
    if (is_zero(totals[id.index])) continue;
    node_of_frame[id.index] = static_cast<uint32_t>(profile.nodes.size());
    const bool is_users = user_frames[id.index] == id && owner_of(report.strings[frame.file]) != CodeOwner::framework;
    profile.nodes.push_back(
        {node_of(frame.caller), host_line(report, id), frame.kind, false, is_users, sweep.of_frame[id.index]});
    profile.exact_lines = profile.exact_lines && frame.kind != FrameKind::python_function;
  }
  for (const auto& [key, cost] : sweep.of_work) {
    const auto [frame, name] = key;
    if (is_zero(cost)) continue;
    profile.nodes.push_back({.parent = node_of(frame),
                             .place = {.function = name == kCopies    ? "copy"
                                                   : name == kMemsets ? "memset"
                                                                      : kernels.rows[KernelId(name)].name},
                             .is_work = true,
                             .self = cost});
  }
}

}  // namespace

void StackCost::add(const StackCost& other) {
  wall_ns += other.wall_ns;
  idle_ns += other.idle_ns;
  gpu_ns += other.gpu_ns;
  wait_ns += other.wait_ns;
  launches += other.launches;
  roofs.add(other.roofs);
}

std::optional<StackProfile> profile_stacks(const Report& report, const Attribution& attribution,
                                           const KernelTable& kernels, const std::vector<Steps>& steps,
                                           const CriticalPath& critical, const Scope& scope,
                                           const std::vector<FrameId>& user_frames,
                                           const std::vector<RoofTime>& roofs) {
  const auto has_stack = [](const CallSite& site) { return site.stack.valid(); };
  if (!has_timeline(report) || std::ranges::none_of(report.calls.sites, has_stack)) return std::nullopt;
  const Steps* main = main_steps(steps);
  StackProfile profile = {main_process(report, steps), main != nullptr ? static_cast<size_t>(main->steady.count) : 0,
                          scope.all_work()};
  if (!profile.process.valid()) return std::nullopt;
  const Sweep sweep(report, attribution, kernels, profile.process, main, critical, profile.knows_idle, roofs);
  profile.no_stack = sweep.of_none;

  const auto user_of = [&user_frames](FrameId frame) { return frame.valid() ? user_frames[frame.index] : frame; };
  std::vector<StackCost> totals = sweep.of_frame;
  std::map<Groups::Key, std::pair<FrameId, StackCost>> by_line;
  const auto add_to_line = [&](FrameId frame, const StackCost& cost) {
    if (is_zero(cost)) return;
    by_line.try_emplace(line_key(report, user_of(frame)), user_of(frame), StackCost()).first->second.second.add(cost);
  };
  add_to_line({}, sweep.of_none);
  for (size_t i = 0; i < totals.size(); ++i) add_to_line(FrameId(i), totals[i]);
  std::vector<Groups> of_kernel(kernels.rows.size());
  for (const auto& [key, cost] : sweep.of_work) {
    const auto [frame, name] = key;
    add_to_line(frame, cost);
    if (frame.valid()) totals[frame.index].add(cost);
    if (name < of_kernel.size() && cost.launches > 0)
      of_kernel[name].add(line_key(report, user_of(frame)), user_of(frame), cost);
  }
  for (size_t i = totals.size(); i-- > 0;) {
    if (const FrameId caller = report.frames[FrameId(i)].caller; caller.valid()) totals[caller.index].add(totals[i]);
  }

  Groups lines;
  Groups functions;
  for (const auto& [key, line] : by_line) {
    lines.add(key, line.first, line.second);
    functions.add({std::get<0>(key), std::get<1>(key), 0}, line.first, line.second);
  }
  profile.lines = lines.rows(report, &StackCost::wall_ns);
  profile.functions = functions.rows(report, &StackCost::wall_ns);
  profile.modules = sum_modules(report, totals);
  for (const Groups& groups : of_kernel) profile.lines_of_kernel.push_back(groups.rows(report, &StackCost::gpu_ns));
  add_nodes(report, kernels, sweep, totals, user_frames, profile);
  return profile;
}

}  // namespace kerf
