#include "analyze/kernel/derive/derive.h"

#include "analyze/kernel/figures.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// SM throughput includes the load-store unit, so a kernel bound by L1 shows both figures alike.
constexpr double kTie = 0.02;

Figure of_peak(const Readings& readings, std::string_view unit) {
  return readings.fraction(formatted("{}.avg.pct_of_peak_sustained_elapsed", unit));
}

SpeedOfLight derive_speed_of_light(const Readings& readings, Figure cycles) {
  SpeedOfLight speed;
  speed.sm = of_peak(readings, "sm__throughput");
  speed.l1 = readings.sm_load("l1tex__throughput");
  speed.l2 = of_peak(readings, "lts__throughput");
  speed.dram = either(of_peak(readings, "gpu__dram_throughput"), of_peak(readings, "dram__throughput"));
  speed.memory = of_peak(readings, "gpu__compute_memory_throughput");
  if (!speed.memory && speed.l1 && speed.l2 && speed.dram) speed.memory = std::max({*speed.l1, *speed.l2, *speed.dram});
  speed.busiest_l2_slice = readings.fraction("lts__throughput.max.pct_of_peak_sustained_elapsed");
  speed.issue = either(readings.sm_load("sm__issue_active"),
                       either(readings.sm_load("smsp__issue_active"), readings.sm_load("sm__inst_issued")));
  speed.sm_active = fraction_of(readings.value("sm__cycles_active.avg"), cycles);
  speed.busiest_sm_active = fraction_of(readings.value("sm__cycles_active.max"), cycles);
  return speed;
}

std::vector<Portion> derive_pipes(const Readings& readings) {
  struct Pipe {
    std::string_view id;
    std::string_view label;
    std::string_view other_unit;
  };
  static constexpr Pipe kPipes[] = {{"alu", "Integer and logic"},
                                    {"fma", "FP32"},
                                    {"fp16", "FP16", "sm__inst_executed_pipe_fma_type_fp16"},
                                    {"fp64", "FP64"},
                                    {"tensor", "Tensor cores", "sm__pipe_tensor_op_hmma_cycles_active"},
                                    {"xu", "Special functions and conversions"},
                                    {"lsu", "Loads and stores"},
                                    {"tex", "Texture"},
                                    {"adu", "Address divergence"},
                                    {"cbu", "Convergence"},
                                    {"uniform", "Uniform"},
                                    {"tma", "Tensor memory accelerator"}};
  std::vector<Portion> pipes;
  for (const Pipe& pipe : kPipes) {
    Figure load = readings.sm_load(formatted("sm__pipe_{}_cycles_active", pipe.id));
    if (!load && !pipe.other_unit.empty()) load = readings.sm_load(pipe.other_unit);
    if (!load) load = readings.sm_load(formatted("sm__inst_executed_pipe_{}", pipe.id));
    if (load) pipes.push_back({std::string(pipe.id), std::string(pipe.label), *load});
  }
  std::ranges::stable_sort(pipes, std::ranges::greater(), &Portion::fraction);
  return pipes;
}

SchedulerStatistics derive_scheduler(const Readings& readings) {
  SchedulerStatistics scheduler;
  scheduler.active_warps = readings.value("smsp__warps_active.avg.per_cycle_active");
  scheduler.eligible_warps = readings.value("smsp__warps_eligible.avg.per_cycle_active");
  scheduler.issue_active = either(readings.fraction("smsp__issue_active.avg.pct_of_peak_sustained_active"),
                                  readings.value("smsp__issue_active.avg.per_cycle_active"));
  scheduler.cycles_per_instruction = readings.first(
      {"smsp__average_warp_latency_per_inst_issued.ratio", "smsp__average_warps_active_per_inst_executed.ratio"});
  scheduler.instructions = readings.value("smsp__inst_executed.sum");
  const auto per_instruction = [&](std::string_view count) {
    const Figure threads = either(ratio(readings.value(formatted("smsp__{}.sum", count)), scheduler.instructions),
                                  readings.first({formatted("smsp__{}_per_inst_executed.ratio", count),
                                                  formatted("smsp__average_{}_per_inst_executed.ratio", count)}));
    return threads ? Figure(std::min(*threads, 32.0)) : std::nullopt;
  };
  scheduler.threads_per_instruction = per_instruction("thread_inst_executed");
  return scheduler;
}

std::vector<Portion> derive_stalls(const Readings& readings, Figure cycles_per_instruction) {
  constexpr std::string_view kPrefix = "smsp__average_warps_issue_stalled_";
  constexpr std::string_view kSuffix = "_per_issue_active.ratio";
  constexpr size_t kReasonsOfEveryChip = 17;
  std::vector<Portion> stalls;
  double cycles = 0;
  for (const MetricReading& metric : readings.metrics) {
    const std::string_view name = metric.name;
    if (!metric.value || name.size() <= kPrefix.size() + kSuffix.size() || !name.starts_with(kPrefix) ||
        !name.ends_with(kSuffix) || name.find("_pipe_l1tex") != name.npos || name.find("_pipe_mio") != name.npos) {
      continue;
    }
    stalls.push_back(
        stall_portion(name.substr(kPrefix.size(), name.size() - kPrefix.size() - kSuffix.size()), *metric.value));
    cycles += *metric.value;
  }
  // A few reasons alone say nothing about their share.
  if (stalls.size() < kReasonsOfEveryChip) {
    if (!cycles_per_instruction) return {};
    cycles = std::max(cycles, *cycles_per_instruction);
  }
  share_out(stalls, cycles);
  return stalls;
}

std::vector<Portion> derive_mix(const Readings& readings) {
  static constexpr std::pair<std::string_view, std::string_view> kKinds[] = {
      {"fp32", "FP32"},       {"fp64", "FP64"},       {"fp16", "FP16"},
      {"integer", "Integer"}, {"bit", "Bit"},         {"conversion", "Conversion"},
      {"memory", "Memory"},   {"control", "Control"}, {"inter_thread_communication", "Between threads"},
      {"misc", "Other"},      {"uniform", "Uniform"}};
  std::vector<Portion> mix;
  double total = 0;
  bool whole = true;
  for (const auto& [id, label] : kKinds) {
    const Figure count = readings.value(formatted("smsp__sass_thread_inst_executed_op_{}_pred_on.sum", id));
    whole = whole && (count || id == "uniform");  // Volta has no uniform instructions
    if (count) mix.push_back({std::string(id), std::string(label), 0, *count});
    total += count.value_or(0);
  }
  const Figure all = whole ? total : readings.value("smsp__thread_inst_executed_pred_on.sum");
  if (!all) return {};
  share_out(mix, *all);
  return mix;
}

}  // namespace

void classify_bound(KernelCounters& counters, double bound_load) {
  const SpeedOfLight& speed = counters.speed_of_light;
  std::pair<double, std::string_view> memory = {0, ""};
  for (const auto& [load, name] : {std::pair{speed.dram, "DRAM"}, {speed.l2, "L2"}, {speed.l1, "L1"}}) {
    if (load > memory.first) memory = {*load, name};
  }
  if (speed.memory > memory.first + kTie) memory = {*speed.memory, "the memory system"};
  const double sm = speed.sm.value_or(0);
  if (std::max(memory.first, sm) < bound_load && speed.busiest_l2_slice >= bound_load) {
    memory = {*speed.busiest_l2_slice, "one slice of L2"};
  }
  const Portion* pipe = counters.pipes.empty() || counters.pipes[0].fraction + kTie < sm ? nullptr : &counters.pipes[0];

  if (memory.first >= bound_load && memory.first + kTie >= sm) {
    counters.bound = Bound::memory;
    counters.bound_reason = formatted("{} is at {} of its peak", memory.second, format_percent(memory.first));
  } else if (sm >= bound_load && pipe != nullptr) {
    counters.bound = pipe->id == "lsu" || pipe->id == "tex" ? Bound::memory : Bound::compute;
    counters.bound_reason =
        formatted("the busiest pipe ({}) is at {} of its peak", pipe->label, format_percent(pipe->fraction));
  } else if (sm >= bound_load && speed.memory) {
    counters.bound = Bound::compute;
    counters.bound_reason = formatted("the SMs are at {} of their peak", format_percent(sm));
  } else if (speed.sm && speed.memory) {
    counters.bound = Bound::latency;
    counters.bound_reason =
        formatted("no {} is near its peak (SMs {}, memory {})", counters.sampled ? "sampled unit" : "unit",
                  format_percent(sm), format_percent(*speed.memory));
  } else {
    counters.bound_reason = "that takes both SM throughput and memory throughput";
  }
}

KernelCounters derive_counters(Readings readings, const Device& device, std::span<const Section* const> sections,
                               const SourceView* source) {
  KernelCounters counters;
  counters.duration_ns = readings.value("gpu__time_duration.sum");
  counters.cycles = readings.first({"sm__cycles_elapsed.avg", "sm__cycles_elapsed.max", "gpc__cycles_elapsed.max"});
  counters.speed_of_light = derive_speed_of_light(readings, counters.cycles);
  counters.achieved_occupancy = readings.fraction("sm__warps_active.avg.pct_of_peak_sustained_active");
  counters.pipes = derive_pipes(readings);
  counters.memory = derive_memory(readings, counters.duration_ns);
  counters.scheduler = derive_scheduler(readings);
  counters.stalls = derive_stalls(readings, counters.scheduler.cycles_per_instruction);
  if (counters.stalls.empty() && source != nullptr && counters.scheduler.cycles_per_instruction) {
    counters.stalls = source->total.stalls;
    for (Portion& stall : counters.stalls) stall.amount = stall.fraction * *counters.scheduler.cycles_per_instruction;
  }
  counters.instruction_mix = derive_mix(readings);
  counters.roofline = derive_roofline(readings, counters, device, source);
  classify_bound(counters);
  counters.sections = derive_sections(readings, sections, device.chip);
  if (readings.value_count() == 0) {
    counters.absent_reason = readings.absent_reason.empty() && !readings.metrics.empty()
                                 ? readings.metrics[0].absent_reason
                                 : readings.absent_reason;
  }
  counters.metrics = std::move(readings.metrics);
  return counters;
}

}  // namespace kerf
