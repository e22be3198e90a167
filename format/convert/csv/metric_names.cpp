#include "format/convert/csv/metric_names.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "format/convert/csv/reader.h"
#include "support/text/ascii.h"
#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

using Scale = std::pair<std::string_view, double>;

constexpr Scale kNanoseconds[] = {
    {"ns", 1},      {"nsecond", 1}, {"us", 1e3},      {"usecond", 1e3}, {"\xc2\xb5s", 1e3}, {"\xce\xbcs", 1e3},
    {"\xb5s", 1e3}, {"ms", 1e6},    {"msecond", 1e6}, {"s", 1e9},       {"second", 1e9},
};
constexpr Scale kPrefixes[] = {{"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"K", 1e3}, {"k", 1e3},
                               {"M", 1e6},     {"G", 1e9},     {"T", 1e12},    {"P", 1e15},    {"", 1}};

std::optional<double> nanoseconds(std::string_view unit) {
  const auto* found = std::ranges::find(kNanoseconds, lower_case(unit), &Scale::first);
  return found == std::end(kNanoseconds) ? std::nullopt : std::optional(found->second);
}

BaseUnit simple_unit(std::string_view unit) {
  if (const std::optional<double> factor = nanoseconds(unit)) return {"ns", *factor};
  for (const auto& [prefix, factor] : kPrefixes) {
    if (!unit.starts_with(prefix)) continue;
    const std::string rest = lower_case(unit.substr(prefix.size()));
    if (rest == "hz") return {"cycle/s", factor};
    if (rest == "b" || rest == "bytes") return {"byte", factor};
    for (const std::string_view counted : {"byte", "cycle", "inst", "sector", "request", "thread", "warp", "block"}) {
      if (rest == counted) return {rest, factor};
    }
  }
  const bool plain = unit.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string_view::npos;
  return {std::string(unit), 1, plain || unit == "%" || unit == "SM" || unit == "TPC"};
}

struct Label {
  std::string_view label;
  std::string_view metric;
  std::string_view unit = {};  // where one label stands for two metrics
};

constexpr Label kLabels[] = {
    {"Duration", "gpu__time_duration.sum"},
    {"DRAM Frequency", "dram__cycles_elapsed.avg.per_second"},
    {"SM Frequency", "sm__cycles_elapsed.avg.per_second"},
    {"Elapsed Cycles", "gpc__cycles_elapsed.max"},
    {"SM Active Cycles", "sm__cycles_active.avg"},
    {"Compute (SM) Throughput", "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"Memory Throughput", "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed", "%"},
    {"Memory Throughput", "dram__bytes.sum.per_second", "byte/s"},
    {"DRAM Throughput", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
    {"L1/TEX Cache Throughput", "l1tex__throughput.avg.pct_of_peak_sustained_active"},
    {"L2 Cache Throughput", "lts__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"Executed Ipc Active", "sm__inst_executed.avg.per_cycle_active"},
    {"Executed Ipc Elapsed", "sm__inst_executed.avg.per_cycle_elapsed"},
    {"Issued Ipc Active", "sm__inst_issued.avg.per_cycle_active"},
    {"Issue Slots Busy", "sm__inst_issued.avg.pct_of_peak_sustained_active"},
    {"SM Busy", "sm__instruction_throughput.avg.pct_of_peak_sustained_active"},
    {"Mem Busy", "gpu__compute_memory_access_throughput.avg.pct_of_peak_sustained_elapsed"},
    {"Max Bandwidth", "gpu__compute_memory_request_throughput.avg.pct_of_peak_sustained_elapsed"},
    {"Mem Pipes Busy", "sm__memory_throughput.avg.pct_of_peak_sustained_elapsed"},
    {"L1/TEX Hit Rate", "l1tex__t_sector_hit_rate.pct"},
    {"L2 Hit Rate", "lts__t_sector_hit_rate.pct"},
    {"One or More Eligible", "smsp__issue_active.avg.pct_of_peak_sustained_active"},
    {"Issued Warp Per Scheduler", "smsp__issue_active.avg.per_cycle_active"},
    {"No Eligible", "smsp__issue_inst0.avg.pct_of_peak_sustained_active"},
    {"Active Warps Per Scheduler", "smsp__warps_active.avg.per_cycle_active"},
    {"Eligible Warps Per Scheduler", "smsp__warps_eligible.avg.per_cycle_active"},
    {"Warp Cycles Per Issued Instruction", "smsp__average_warp_latency_per_inst_issued.ratio"},
    {"Warp Cycles Per Executed Instruction", "smsp__average_warps_active_per_inst_executed.ratio"},
    {"Avg. Active Threads Per Warp", "smsp__thread_inst_executed_per_inst_executed.ratio"},
    {"Avg. Not Predicated Off Threads Per Warp", "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio"},
    {"Avg. Executed Instructions Per Scheduler", "smsp__inst_executed.avg"},
    {"Executed Instructions", "smsp__inst_executed.sum"},
    {"Avg. Issued Instructions Per Scheduler", "smsp__inst_issued.avg"},
    {"Issued Instructions", "smsp__inst_issued.sum"},
    {"Block Size", "launch__block_size"},
    {"Grid Size", "launch__grid_size"},
    {"Registers Per Thread", "launch__registers_per_thread"},
    {"Shared Memory Configuration Size", "launch__shared_mem_config_size"},
    {"Driver Shared Memory Per Block", "launch__shared_mem_per_block_driver"},
    {"Dynamic Shared Memory Per Block", "launch__shared_mem_per_block_dynamic"},
    {"Static Shared Memory Per Block", "launch__shared_mem_per_block_static"},
    {"# SMs", "launch__sm_count"},
    {"Threads", "launch__thread_count"},
    {"Waves Per SM", "launch__waves_per_multiprocessor"},
    {"Block Limit SM", "launch__occupancy_limit_blocks"},
    {"Block Limit Registers", "launch__occupancy_limit_registers"},
    {"Block Limit Shared Mem", "launch__occupancy_limit_shared_mem"},
    {"Block Limit Warps", "launch__occupancy_limit_warps"},
    {"Block Limit Barriers", "launch__occupancy_limit_barriers"},
    {"Theoretical Active Warps per SM", "sm__maximum_warps_avg_per_active_cycle"},
    {"Theoretical Occupancy", "sm__maximum_warps_per_active_cycle_pct"},
    {"Achieved Occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"},
    {"Achieved Active Warps Per SM", "sm__warps_active.avg.per_cycle_active"},
    {"Average DRAM Active Cycles", "dram__cycles_active.avg"},
    {"Total DRAM Elapsed Cycles", "dram__cycles_elapsed.sum"},
    {"Average L1 Active Cycles", "l1tex__cycles_active.avg"},
    {"Total L1 Elapsed Cycles", "l1tex__cycles_elapsed.sum"},
    {"Average L2 Active Cycles", "lts__cycles_active.avg"},
    {"Total L2 Elapsed Cycles", "lts__cycles_elapsed.sum"},
    {"Average SM Active Cycles", "sm__cycles_active.avg"},
    {"Total SM Elapsed Cycles", "sm__cycles_elapsed.sum"},
    {"Average SMSP Active Cycles", "smsp__cycles_active.avg"},
    {"Total SMSP Elapsed Cycles", "smsp__cycles_elapsed.sum"},
    {"Branch Instructions", "smsp__inst_executed_op_branch.sum"},
    {"Branch Efficiency", "smsp__sass_average_branch_targets_threads_uniform.pct"},
    {"Avg. Divergent Branches", "smsp__sass_branch_targets_threads_divergent.avg"},
};

// A GPU is one unit, so these three equal the sum. The rest are names of 2019.
constexpr std::pair<std::string_view, std::string_view> kOtherNames[] = {
    {"gpu__time_duration.avg", "gpu__time_duration.sum"},
    {"gpu__time_duration.max", "gpu__time_duration.sum"},
    {"gpu__time_duration.min", "gpu__time_duration.sum"},
    {"gpu__time_duration", "gpu__time_duration.sum"},
    {"gpc__elapsed_cycles_max", "gpc__cycles_elapsed.max"},
    {"gpc__frequency", "sm__cycles_elapsed.avg.per_second"},
    {"dram__frequency", "dram__cycles_elapsed.avg.per_second"},
    {"sm__elapsed_cycles_avg", "sm__cycles_elapsed.avg"},
    {"sm__sol_pct", "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"gpu__compute_memory_sol_pct", "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"},
    {"fbpa__sol_pct", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
    {"ltc__sol_pct", "lts__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"tex__sol_pct", "l1tex__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"dram__read_bytes", "dram__bytes_read.sum"},
    {"dram__write_bytes", "dram__bytes_write.sum"},
    {"dram__bytes_per_sec", "dram__bytes.sum.per_second"},
    {"tex__hitrate_pct", "l1tex__t_sector_hit_rate.pct"},
    {"lts__request_total_sectors_hitrate_pct", "lts__t_sector_hit_rate.pct"},
    {"sm__active_warps_avg_per_active_cycle", "sm__warps_active.avg.per_cycle_active"},
    {"sm__active_warps_avg_per_active_cycle_pct", "sm__warps_active.avg.pct_of_peak_sustained_active"},
    {"smsp__active_warps_avg_per_active_cycle", "smsp__warps_active.avg.per_cycle_active"},
    {"smsp__eligible_warps_avg_per_active_cycle", "smsp__warps_eligible.avg.per_cycle_active"},
    {"smsp__issue_active_per_active_cycle_pct", "smsp__issue_active.avg.pct_of_peak_sustained_active"},
    {"smsp__inst_executed_sum", "smsp__inst_executed.sum"},
    {"smsp__inst_issued_sum", "smsp__inst_issued.sum"},
    {"smsp__warp_cycles_per_inst_issued", "smsp__average_warp_latency_per_inst_issued.ratio"},
    {"smsp__thread_inst_executed_per_inst_executed", "smsp__thread_inst_executed_per_inst_executed.ratio"},
    {"smsp__thread_inst_executed_not_pred_off_per_inst_executed",
     "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio"},
    {"smsp__warp_cycles_per_issue_stall_no_instructions",
     "smsp__average_warps_issue_stalled_no_instruction_per_issue_active.ratio"},
};
constexpr std::string_view kStallOf2019 = "smsp__warp_cycles_per_issue_stall_";

}  // namespace

BaseUnit base_unit(std::string_view written) {
  const size_t slash = written.find('/');
  const BaseUnit above = simple_unit(written.substr(0, slash));
  if (slash == std::string_view::npos) return above;
  const std::string_view below = written.substr(slash + 1);
  if (const std::optional<double> ns = nanoseconds(below))
    return {above.name + "/s", above.factor * (1e9 / *ns), above.readable};
  return {above.name + "/" + std::string(below), above.factor, above.readable && simple_unit(below).readable};
}

std::string metric_name(std::string_view label, std::string_view unit) {
  if (label.find("__") != std::string_view::npos) {
    // "Duration (gpu__time_duration.sum)".
    if (const size_t open = label.rfind(" ("); open < label.find("__") && label.ends_with(')')) {
      label = label.substr(open + 2, label.size() - open - 3);
    }
    // A breakdown or a group lists other metrics, and has no value of its own.
    if (label.find_first_of(": ") != std::string_view::npos) return {};
    // Only a qualifier, as in "SM_A.sm__cycles_active.avg", has capitals of its own.
    std::string name = label.find('.') > label.find("__") ? lower_case(label) : std::string(label);
    for (const auto& [other_name, metric] : kOtherNames) {
      if (name == other_name) return std::string(metric);
    }
    if (!name.starts_with(kStallOf2019)) return name;
    return formatted("smsp__average_warps_issue_stalled_{}_per_issue_active.ratio", name.substr(kStallOf2019.size()));
  }
  // A share of peak may have "[%]" in place of "Throughput".
  const std::string wanted = normalized_title(label) + (label.ends_with("[%]") ? "throughput" : "");
  for (const Label& known : kLabels) {
    if ((known.unit.empty() || known.unit == unit) && normalized_title(known.label) == wanted)
      return std::string(known.metric);
  }
  return {};
}

}  // namespace kerf::convert
