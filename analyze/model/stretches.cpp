#include "analyze/model/stretches.h"

#include <algorithm>

namespace kerf {
namespace {

// Several, so that a run that changes as it goes is seen throughout; few, so that each holds many steps.
constexpr size_t kSamples = 8;

using KindAndStep = StretchPlan::KindAndStep;

// From the launch of the process's first work at or after `from_ns` to the end of its last. None if there is no such
// work, or if counters slowed any.
std::optional<TimeSpan> span_of_work(const Report& report, const Attribution& attribution, RecordingId process,
                                     int64_t from_ns) {
  std::optional<TimeSpan> span;
  bool disturbed = false;
  for_each_work(report, {from_ns, kAllTime.end_ns}, [&](const Work& work) {
    if (report.streams[work.stream].recording != process || !has_duration(work.timing)) return;
    disturbed = disturbed || work.timing == Timing::disturbed;
    if (span) {
      span->end_ns = std::max(span->end_ns, work.end_ns);
      return;
    }
    const Position call = attribution.call_of(work.ref);
    span = {std::min(work.start_ns, call ? report.calls.start_ns(*call) : work.start_ns), work.end_ns};
  });
  return disturbed ? std::nullopt : span;
}

void add_without_steps(TimeSpan span, const SpanSet& unrecorded, std::vector<StretchPlan>& plans) {
  unrecorded.for_each_in(span, [&](TimeSpan hole) {
    if (hole.start_ns > span.start_ns) plans.push_back({{span.start_ns, hole.start_ns}, hole.start_ns});
    span.start_ns = hole.end_ns;
  });
  if (span.duration_ns() > 0) plans.push_back({span, span.end_ns});
}

std::vector<StretchPlan> plan_steps(const std::vector<KindAndStep>& steps, const SpanSet& unrecorded) {
  std::vector<StretchPlan> plans;
  bool continues = false;
  for (const KindAndStep& one : steps) {
    const Step& step = *one.step;
    if (step.warm_up || !step.is_natural() || step.follows_removed_work) {
      continues = false;
      continue;
    }
    if (!continues || unrecorded.overlaps({plans.back().host.end_ns, step.host.start_ns})) plans.push_back({step.host});
    continues = true;
    plans.back().host.end_ns = step.host.end_ns;
    plans.back().gpu_until_ns = step.window.end_ns;
    plans.back().steps.push_back(one);
  }
  return plans;
}

size_t count_in(const EventRows& rows, TimeSpan span) {
  return rows.first_at_or_after(span.end_ns) - rows.first_at_or_after(span.start_ns);
}

// The part of `plan` in `window`. It is of whole steps where that leaves any.
StretchPlan cut(const StretchPlan& plan, TimeSpan window) {
  window = {std::max(window.start_ns, plan.host.start_ns), std::min(window.end_ns, plan.host.end_ns)};
  const auto start_of = [](const KindAndStep& one) { return one.step->host.start_ns; };
  const auto end_of = [](const KindAndStep& one) { return one.step->host.end_ns; };
  const auto first = std::ranges::lower_bound(plan.steps, window.start_ns, {}, start_of);
  const auto last = std::ranges::upper_bound(plan.steps, window.end_ns, {}, end_of);
  if (first >= last) return {window, window.end_ns};
  return {{start_of(*first), end_of(last[-1])}, last[-1].step->window.end_ns, {first, last}};
}

// Windows of equal numbers of events, since a run's pace can vary a great deal.
std::vector<StretchPlan> sample(const Report& report, const std::vector<StretchPlan>& plans, double share) {
  const TimeSpan all = {plans.front().host.start_ns, plans.back().host.end_ns};
  const EventRows* rows = &report.calls;
  if (count_in(report.kernels, all) > count_in(*rows, all)) rows = &report.kernels;
  const size_t first = rows->first_at_or_after(all.start_ns);
  const size_t stride = count_in(*rows, all) / kSamples;
  const auto length = static_cast<size_t>(share * static_cast<double>(stride));
  if (length == 0) return {};

  std::vector<StretchPlan> samples;
  int64_t sampled_ns = 0;
  int64_t all_ns = 0;
  for (const StretchPlan& plan : plans) all_ns += plan.host.duration_ns();
  for (size_t i = 0; i < kSamples; ++i) {
    const size_t from = first + i * stride + (stride - length) / 2;
    const TimeSpan window = {rows->start_ns(from), rows->start_ns(from + length - 1)};
    for (const StretchPlan& plan : plans) {
      if (plan.host.end_ns <= window.start_ns || plan.host.start_ns >= window.end_ns) continue;
      sampled_ns += samples.emplace_back(cut(plan, window)).host.duration_ns();
    }
  }
  for (StretchPlan& plan : samples)
    plan.weight = static_cast<double>(all_ns) / static_cast<double>(std::max<int64_t>(sampled_ns, 1));
  return samples;
}

}  // namespace

std::vector<StretchPlan> plan_stretches(const Report& report, const Attribution& attribution,
                                        const std::vector<Steps>& steps, RecordingId process, size_t most_events) {
  std::vector<KindAndStep> own;
  for (uint32_t kind = 0; kind < steps.size(); ++kind) {
    if (steps[kind].recording != process) continue;
    for (const Step& step : steps[kind].steps) own.push_back({kind, &step});
  }
  std::ranges::stable_sort(own, {}, [](const KindAndStep& one) { return one.step->host.start_ns; });
  const Unrecorded all_unrecorded(report);
  const SpanSet& unrecorded = all_unrecorded.by_recording[process.index];
  std::vector<StretchPlan> plans = plan_steps(own, unrecorded);

  const int64_t rest_from_ns = own.empty() ? kAllTime.start_ns : own.back().step->window.end_ns;
  if (std::optional<TimeSpan> rest = span_of_work(report, attribution, process, rest_from_ns)) {
    if (!own.empty()) rest->start_ns = own.back().step->host.end_ns;
    add_without_steps(*rest, unrecorded, plans);
  }

  size_t events = 0;
  for (const StretchPlan& plan : plans) {
    events += count_in(report.calls, plan.host) + count_in(report.kernels, plan.host) +
              count_in(report.copies, plan.host) + count_in(report.memsets, plan.host);
  }
  if (events <= most_events) return plans;
  return sample(report, plans, static_cast<double>(most_events) / static_cast<double>(events));
}

}  // namespace kerf
