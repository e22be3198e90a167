#include "analyze/export/origins.h"

#include <unordered_map>

#include "analyze/analysis.h"
#include "analyze/join/range_names.h"
#include "analyze/load/load.h"
#include "analyze/stacks/user_code.h"

namespace kerf {
namespace {

struct StepOfRange {
  Maybe<uint32_t> number;
  bool warm_up = false;
};

std::vector<StepOfRange> steps_by_range(const Attribution& attribution, const std::vector<Steps>& processes) {
  std::vector<StepOfRange> steps(attribution.parent_of_range.size());
  for (const Steps& process : processes) {
    for (uint32_t i = 0; i < process.steps.size(); ++i)
      if (const Position range = process.steps[i].range) steps[*range] = {i + 1, process.steps[i].warm_up};
  }
  for (size_t range = 0; range < steps.size(); ++range) {
    const Position parent = attribution.parent_of_range[range];
    if (parent && !steps[range].number) steps[range] = steps[*parent];
  }
  return steps;
}

StepOfRange inferred_step(const Report& report, const std::vector<Steps>& kinds, uint32_t call) {
  const int64_t time_ns = report.calls.start_ns(call);
  for (const Steps& kind : kinds) {
    if (kind.source != StepSource::inferred || kind.recording != report.recording_of(report.calls.site(call))) continue;
    const auto after = std::ranges::upper_bound(kind.steps, time_ns, {}, [](const Step& s) { return s.host.start_ns; });
    if (after != kind.steps.begin() && time_ns < after[-1].host.end_ns)
      return {static_cast<uint32_t>(after - kind.steps.begin()), after[-1].warm_up};
  }
  return {};
}

KernelOrigins list_origins(const Report& report, const Attribution& attribution, const Analysis& analysis) {
  const RangeTable& ranges = analysis.timeline->ranges;
  const std::vector<StepOfRange> steps = steps_by_range(attribution, analysis.timeline->steps);
  const std::vector<FrameId> user_frames = find_user_frames(report, "");
  KernelOrigins origins;
  std::unordered_map<uint32_t, uint32_t> label_of_row;
  std::unordered_map<uint32_t, uint32_t> label_of_name;
  const auto label = [&origins](auto& known, uint32_t key, const auto& text) {
    const auto [entry, added] = known.try_emplace(key, origins.labels.size());
    if (added) origins.labels.emplace_back(text());
    return entry->second;
  };
  for (uint32_t i = 0; i < report.kernels.size(); ++i) {
    const Work work = work_at(report, {WorkKind::kernel, i});
    KernelOrigins::Launch& launch = origins.launches.emplace_back();
    launch.call = attribution.call_of(work.ref);
    if (const FrameId stack = stack_of(report, attribution, work.ref); stack.valid())
      launch.user_frame = user_frames[stack.index];
    launch.natural_ns = natural_duration_ns(work, analysis.summary.kernels);
    launch.added_ns = launch.natural_ns - attribution.early_ns(work.ref);
    if (const RangeId row = ranges.row_of(report, attribution, work.ref); row.valid()) {
      launch.range_path = label(label_of_row, row.index, [&] { return ranges.path(row); });
    }
    const Position range = attribution.range_of(work.ref);
    StepOfRange step = range ? steps[*range] : StepOfRange();
    if (!step.number && launch.call) step = inferred_step(report, analysis.timeline->steps, *launch.call);
    launch.step = step.number;
    launch.warm_up = step.warm_up;
    if (!range) continue;
    if (const RangeSite& site = report.ranges.site(*range); site.kind == RangeKind::operation) {
      launch.operator_name =
          label(label_of_name, site.name.index, [&] { return range_label(report.strings[site.name]); });
    }
  }
  return origins;
}

}  // namespace

KernelOrigins find_kernel_origins(Report& report) {
  EventTable<RangeSite> recorded_ranges = report.ranges;
  ScopedReport scoped = prepare(std::move(report), {});
  Attribution attribution;
  const Analysis analysis = analyze(scoped.report, scoped.scope, attribution);
  KernelOrigins origins = list_origins(scoped.report, attribution, analysis);
  report = std::move(scoped.report);
  report.ranges = std::move(recorded_ranges);
  report.diagnostics = analysis.summary.diagnostics;
  return origins;
}

}  // namespace kerf
