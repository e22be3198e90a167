#include "analyze/kernel/live/estimates.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analyze/kernel/derive/derive.h"
#include "analyze/kernel/figures.h"
#include "analyze/kernel/shape_key.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

using Launches = std::vector<const SampledLaunch*>;
using Value = LiveCounters::Value;

// Of a value: what the clocks and the counters' own granularity leave open, and what one launch may differ from others.
constexpr double kLeastUncertainty = 0.005;
constexpr double kUncertaintyOfOne = 0.05;
constexpr double kLargestAmount = 1e18;  // more is no count, and neither is NaN
// A bound needs the loads to within this much of their peaks, and a rule needs a ratio to within this much of itself.
constexpr double kMostLoadUncertainty = 0.15;
constexpr double kMostRatioUncertainty = 0.25;
// A launch spends about this long filling and draining the GPU, which counts for up to this share of a short one.
constexpr double kRampNs = 2500;
constexpr double kMostRamp = 0.25;
// A launch in a coarse burst stands beside those in fine ones only if it lasts this many samples.
constexpr int64_t kEnoughSamples = 32;
constexpr double kLongestBurstNs = 59e6;

// The mean of what `of` gives, and twice its standard error.
template <class Of>
Estimate mean_of(const Launches& launches, const Of& of) {
  const auto count = static_cast<double>(launches.size());
  double mean = 0;
  double squares = 0;
  for (const SampledLaunch* launch : launches) mean += of(*launch) / count;
  for (const SampledLaunch* launch : launches) squares += std::pow(of(*launch) - mean, 2);
  return {mean, count > 1 ? 2 * std::sqrt(squares / (count - 1) / count) : kUncertaintyOfOne * mean};
}

double duration_of(const SampledLaunch& launch) { return static_cast<double>(launch.duration_ns); }

// With `at_ns`, each launch counts as if it had gone on at its own rate for that long.
Value amount_of(const Launches& launches, std::string_view metric, Figure at_ns) {
  const size_t m = live_index(metric);
  const auto scale = [at_ns](const SampledLaunch& launch) { return at_ns ? *at_ns / duration_of(launch) : 1; };
  Estimate estimate = mean_of(launches, [&](const SampledLaunch& launch) { return launch.share[m] * scale(launch); });
  double least = 0;
  double most = INFINITY;
  double open = INFINITY;  // what the best placed launch leaves open
  for (const SampledLaunch* launch : launches) {
    least = std::max(least, launch->least[m] * scale(*launch));
    most = std::min(most, launch->most[m] * scale(*launch));
    open = std::min(open, (launch->most[m] - launch->least[m]) * scale(*launch));
  }
  // Launches that are alike lie within all of the bounds. Where the bounds cross, their mean should lie between them.
  open = least <= most ? std::max(std::abs(estimate.value - least), std::abs(most - estimate.value))
                       : std::max({open, estimate.value - least, most - estimate.value});
  estimate.uncertainty = std::hypot(estimate.uncertainty, open, kLeastUncertainty * estimate.value);
  return estimate.value + estimate.uncertainty < kLargestAmount ? Value(estimate) : std::nullopt;
}

Value scaled(Value value, Figure factor) {
  if (!value || !factor) return std::nullopt;
  return Estimate{value->value * *factor, value->uncertainty * *factor};
}

Value sum(Value a, Value b) {
  return a && b ? Value({a->value + b->value, std::hypot(a->uncertainty, b->uncertainty)}) : std::nullopt;
}

Value quotient(Value a, Value b) {
  if (!a || !b || b->value <= 0) return std::nullopt;
  const double value = a->value / b->value;
  return Estimate{value, std::hypot(a->uncertainty, value * b->uncertainty) / b->value};
}

Value at_most(Value value, double most) {
  return value ? Value({std::min(value->value, most), std::min(value->uncertainty, most)}) : std::nullopt;
}

// Launches of one shape may differ in their work, as matrix products do in their depth. Counts then follow durations.
bool work_follows_duration(const Launches& launches) {
  constexpr size_t m = live_index(live_metric::kInstructions);
  const Estimate count = mean_of(launches, [](const SampledLaunch& one) { return one.share[m]; });
  const Estimate rate = mean_of(launches, [](const SampledLaunch& one) { return one.share[m] / duration_of(one); });
  return rate.uncertainty * count.value < count.uncertainty * rate.value / 2;
}

LiveCounters estimate(const Launches& launches, const ShapeDetails& shape, const Device& device) {
  using namespace live_metric;
  const double sampled_ns = mean_of(launches, duration_of).value;
  const Figure at_ns = work_follows_duration(launches) ? Figure(shape.mean_ns.value_or(sampled_ns)) : std::nullopt;
  const auto amount = [&](std::string_view metric) { return amount_of(launches, metric, at_ns); };
  const auto load = [&](Value busy_ns) { return at_most(scaled(busy_ns, ratio(1, at_ns.value_or(sampled_ns))), 1); };
  const Figure ns_per_byte = ratio(1e9, static_cast<double>(device.memory_bytes_per_s.value_or(0)));
  const Value issuing = scaled(quotient(amount(kInstructions), amount(kActiveCycles)), 1.0 / kSchedulers);
  const Value active = amount(kSmActive);
  return {
      .launches = launches.size(),
      .dram_read_bytes = amount(kDramRead),
      .dram_write_bytes = amount(kDramWrite),
      .l2_bytes = scaled(amount(kL2Sectors), kSectorBytes),
      .instructions = amount(kInstructions),
      .shared_wavefronts = amount(kSharedWavefronts),
      .blocks = amount_of(launches, kBlocks, std::nullopt),
      .dram = load(scaled(sum(amount(kDramRead), amount(kDramWrite)), ns_per_byte)),
      .l2 = load(amount(kL2Active)),
      .l1 = load(amount(kL1Active)),
      .tensor = load(amount(kTensorActive)),
      .fp64 = load(amount(kFp64Active)),
      .special = load(amount(kSpecialActive)),
      .issue = load(scaled(issuing, active ? Figure(active->value) : std::nullopt)),
      .sm_active = load(active),
      .occupancy = at_most(quotient(amount(kWarpsActive), active), 1),
      .threads_per_instruction = at_most(quotient(amount(kThreadInstructions), amount(kInstructions)), kWarpThreads)};
}

LiveCounters live_counters_of(Launches launches, const ShapeDetails& shape, const Device& device) {
  using enum SampledLaunch::Company;
  if (launches.empty()) {
    return {.absent_reason = shape.mean_ns > kLongestBurstNs
                                 ? "it is longer than any burst of samples. --set basic covers it"
                                 : "no burst of samples covered a whole launch. A longer run has more bursts"};
  }
  const bool has_other = std::ranges::count(launches, other_process, &SampledLaunch::company) > 0;
  std::erase_if(launches, [](const SampledLaunch* launch) { return launch->company != alone; });
  if (launches.empty()) {
    return {.absent_reason =
                has_other ? "another process was using the GPU, and samples count all of it"
                          : "other work ran beside it, and samples count the whole GPU. --set basic runs it alone"};
  }
  const int64_t finest_ns = std::ranges::min(launches, {}, &SampledLaunch::interval_ns)->interval_ns;
  std::erase_if(launches, [finest_ns](const SampledLaunch* launch) {
    return launch->interval_ns > std::max(finest_ns, launch->duration_ns / kEnoughSamples);
  });
  return estimate(launches, shape, device);
}

Figure value_of(Value value) { return value ? Figure(value->value) : std::nullopt; }

Figure if_sure(Value value) {
  return value && value->uncertainty <= kMostRatioUncertainty * value->value ? Figure(value->value) : std::nullopt;
}

void add_bound(const LiveCounters& live, KernelCounters& counters) {
  const double bound_load = kBoundLoad * (1 - std::min(kMostRamp, kRampNs / counters.duration_ns.value_or(INFINITY)));
  classify_bound(counters, bound_load);
  bool sure = counters.bound == Bound::latency;
  for (const Value& load : {live.dram, live.l2, live.l1, live.tensor, live.fp64, live.special, live.issue}) {
    if (!load) continue;
    const bool known = load->uncertainty <= kMostLoadUncertainty;
    if (counters.bound == Bound::latency) {
      sure = sure && (known || load->value + load->uncertainty < bound_load);
    } else {
      sure = sure || (load->value >= bound_load && (known || load->value - load->uncertainty >= bound_load));
    }
  }
  if (sure && counters.bound == Bound::latency)
    counters.bound_reason +=
        ". Samples miss some limits, such as atomics and scattered accesses in L2; --set basic has them";
  if (sure) return;
  counters.bound = Bound::unknown;
  counters.bound_reason = "it is too short, and was sampled too seldom, to be told from its neighbours";
}

KernelCounters counters_of(const LiveCounters& live, Figure duration_ns, const Device& device) {
  KernelCounters counters{.duration_ns = duration_ns, .absent_reason = live.absent_reason, .sampled = true};
  if (live.launches == 0) return counters;
  SpeedOfLight& speed = counters.speed_of_light;
  speed = {.l1 = value_of(live.l1),
           .l2 = value_of(live.l2),
           .dram = value_of(live.dram),
           .issue = value_of(live.issue),
           .sm_active = value_of(live.sm_active)};
  speed.memory = speed.dram ? std::max({speed.dram, speed.l2, speed.l1}) : std::nullopt;
  speed.sm = speed.issue;
  for (const auto& [id, label, load] : {std::tuple("tensor", "Tensor cores", live.tensor),
                                        {"fp64", "FP64", live.fp64},
                                        {"xu", "Special functions and conversions", live.special}}) {
    if (load) counters.pipes.push_back({id, label, load->value});
    if (speed.sm) speed.sm = std::max(speed.sm, value_of(load));
  }
  std::ranges::stable_sort(counters.pipes, std::ranges::greater(), &Portion::fraction);
  counters.achieved_occupancy = if_sure(live.occupancy);
  counters.scheduler.instructions = if_sure(live.instructions);
  counters.scheduler.threads_per_instruction = if_sure(live.threads_per_instruction);
  MemoryTraffic& memory = counters.memory;
  const auto per_second = [duration_ns](Figure bytes) { return ratio(times(bytes, 1e9), duration_ns); };
  memory.dram = {value_of(live.dram_read_bytes), value_of(live.dram_write_bytes)};
  memory.dram.bytes_per_s = per_second(plus(memory.dram.read_bytes, memory.dram.write_bytes));
  memory.l2.bytes_per_s = per_second(value_of(live.l2_bytes));
  memory.shared_wavefronts = value_of(live.shared_wavefronts);
  if (device.memory_bytes_per_s) counters.roofline.dram_bytes_per_s = static_cast<double>(*device.memory_bytes_per_s);
  add_bound(live, counters);
  for (const LiveField& field : kLiveFields) {
    if (const Value& value = live.*field.value) {
      counters.metrics.push_back({formatted("{}{}", live_metric::kPrefix, field.key), field.unit, field.title,
                                  value->value * (*field.unit == '%' ? 100 : 1), "", Collection::no_replay});
    }
  }
  std::ranges::sort(counters.metrics, {}, &MetricReading::name);
  return counters;
}

bool holds(const Report& report, const SampledLaunch& launch) {
  for (size_t i = report.kernels.first_at_or_after(launch.start_ns);
       i < report.kernels.size() && report.kernels.start_ns(i) == launch.start_ns; ++i) {
    if (report.kernels[i].site == launch.site) return true;
  }
  return false;
}

}  // namespace

void add_live_counters(const Report& report, const SampledLaunches& sampled, int64_t from_ns,
                       std::span<KernelDetails> kernels) {
  std::map<ShapeKey, Launches> by_shape;
  for (const SampledLaunch& launch : sampled.launches) {
    if (holds(report, launch)) by_shape[shape_key_of(report, report.kernels.sites[launch.site])].push_back(&launch);
  }
  const auto is_early = [from_ns](const SampledLaunch* launch) { return launch->start_ns < from_ns; };
  for (KernelDetails& kernel : kernels) {
    for (ShapeDetails& shape : kernel.shapes) {
      if (shape.counters || !shape.device.valid()) continue;
      Launches launches = by_shape[shape_key_of(report, shape.site)];
      // Warm-up stands in only for a shape that no later burst has met.
      if (!std::ranges::all_of(launches, is_early)) std::erase_if(launches, is_early);
      const Device& device = report.devices[shape.device];
      shape.live = std::make_shared<const LiveCounters>(live_counters_of(std::move(launches), shape, device));
      shape.counters = std::make_shared<const KernelCounters>(counters_of(*shape.live, shape.mean_ns, device));
    }
    kernel.choose_leading_shape();
  }
}

std::vector<RoofTime> roof_times_by_site(const Report& report, std::span<const KernelDetails> kernels) {
  std::map<ShapeKey, RoofTime> by_shape;
  for (const KernelDetails& kernel : kernels) {
    for (const ShapeDetails& shape : kernel.shapes) {
      if (shape.live) by_shape[shape_key_of(report, shape.site)] = roof_time_per_ns(shape.live.get());
    }
  }
  std::vector<RoofTime> times;
  if (by_shape.empty()) return times;
  for (const KernelSite& site : report.kernels.sites) times.push_back(by_shape[shape_key_of(report, site)]);
  return times;
}

}  // namespace kerf
