// Hardware counters: for one kernel, for its instructions, and sampled over time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "format/model/sites.h"

namespace kerf {

struct Metric {
  std::string name;  // CUPTI's, such as "dram__bytes_read.sum"
  std::string unit;  // "%", "byte", "ns", "cycle", "sector", "byte/s", "cycle/s" and so on; never scaled
  std::string description;

  bool operator==(const Metric&) const = default;
};
using MetricId = Id<Metric>;

enum class Collection : uint32_t { unknown, kernel_replay, no_replay, application_replay, imported };
constexpr auto enumerator_names(Collection) {
  return std::array{"unknown", "kernel_replay", "no_replay", "application_replay", "imported"};
}

struct MetricValue {
  MetricId metric;
  Collection collection = Collection::unknown;
  double value = 0;  // for one launch; always finite

  bool operator==(const MetricValue&) const = default;
};

// A metric that was asked for and has no value.
struct MissingValue {
  MetricId metric;  // none: the reason holds for every metric
  StringId reason;

  bool operator==(const MissingValue&) const = default;
};

struct SourceFile {
  std::string path;  // on the capturing machine; only ever shown, never opened
  std::string text;  // empty when it was left out or could not be read

  bool operator==(const SourceFile&) const = default;
};

struct SourceLine {
  Id<SourceFile> file;  // none without line information
  uint32_t line = 0;    // from 1

  auto operator<=>(const SourceLine&) const = default;
};

// The metrics that instructions carry. Stall samples are named by the prefix and a reason, such as "long_scoreboard".
namespace instruction_metric {
constexpr std::string_view kStallPrefix = "smsp__pcsamp_warps_issue_stalled_";
constexpr std::string_view kExecuted = "smsp__sass_inst_executed";                // by warps
constexpr std::string_view kThreadsExecuted = "smsp__sass_thread_inst_executed";  // by their active threads
constexpr std::string_view kThreadsPredicatedOn = "smsp__sass_thread_inst_executed_pred_on";
constexpr std::string_view kGlobalSectors = "smsp__sass_sectors_mem_global";
constexpr std::string_view kGlobalSectorsIdeal = "smsp__sass_sectors_mem_global_ideal";
constexpr std::string_view kLocalSectors = "smsp__sass_sectors_mem_local";
constexpr std::string_view kSharedWavefronts = "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared";
constexpr std::string_view kSharedWavefrontsIdeal = "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal";
}  // namespace instruction_metric

struct InstructionCount {
  MetricId metric;
  uint64_t count = 0;

  bool operator==(const InstructionCount&) const = default;
};

struct Instruction {
  uint32_t offset = 0;  // in bytes, from the start of `function`
  StringId function;    // empty for the kernel itself; else a function that it calls
  StringId sass;        // empty without a disassembler
  SourceLine source;    // the innermost line outside the CUDA toolkit's headers
  // Zeros are left out: a metric in KernelProfile::instruction_metrics that is not here counted zero.
  std::vector<InstructionCount> counts;

  bool operator==(const Instruction&) const = default;
};

// What counters said about one launch, or about alike launches when its passes were spread over them.
struct KernelProfile {
  // Gives the name, recording and launch shape. Its timing, and without replay its stream, may differ from those of
  // the launches that it stands for: match on name, code, device, grid, block and shared memory.
  Id<KernelSite> site;
  uint32_t correlation = 0;  // of the first launch measured; 0 if unknown
  std::vector<MetricValue> values;
  std::vector<MissingValue> missing;
  std::vector<MetricId> instruction_metrics;  // those that were collected for each instruction
  std::vector<Instruction> instructions;      // in address order
  StringId source_note;                       // why source-level data, lines or SASS are missing, and the remedy

  bool operator==(const KernelProfile&) const = default;
};

// The metrics that Series carry.
namespace series_metric {
constexpr std::string_view kSmClock = "clock.sm";              // cycle/s
constexpr std::string_view kMemoryClock = "clock.memory";      // cycle/s
constexpr std::string_view kThrottled = "clock.throttled";     // 1 while power or heat holds the clocks down
constexpr std::string_view kSmUtilization = "utilization.sm";  // %, like the next two
constexpr std::string_view kTensorUtilization = "utilization.tensor";
constexpr std::string_view kDramUtilization = "utilization.dram";
constexpr double kNotSampled = -1;  // the value of those three over a span whose samples were lost
}  // namespace series_metric

// The Series of --set live. They come in bursts, and all of a device's have the same times.
namespace live_metric {
constexpr std::string_view kPrefix = "live.";
constexpr std::string_view kInterval = "live.interval";  // ns since the sample began
// Counts within the sample, summed over the GPU.
constexpr std::string_view kActiveCycles = "live.sm_active_cycles";
constexpr std::string_view kBlocks = "live.blocks_launched";
constexpr std::string_view kInstructions = "live.instructions";
constexpr std::string_view kThreadInstructions = "live.thread_instructions";
constexpr std::string_view kDramRead = "live.dram_read_bytes";
constexpr std::string_view kDramWrite = "live.dram_write_bytes";
constexpr std::string_view kL2Sectors = "live.l2_sectors";
constexpr std::string_view kSharedWavefronts = "live.shared_wavefronts";
// In % of the peak over the sample.
constexpr std::string_view kSmActive = "live.sm_active";
constexpr std::string_view kWarpsActive = "live.warps_active";
constexpr std::string_view kTensorActive = "live.tensor_active";
constexpr std::string_view kL2Active = "live.l2_active";
constexpr std::string_view kL1Active = "live.l1_active";
constexpr std::string_view kFp64Active = "live.fp64_active";
constexpr std::string_view kSpecialActive = "live.special_active";  // the pipe for conversions and special functions
}  // namespace live_metric

struct Sample {
  int64_t time_ns = 0;  // for a value measured over an interval, its end
  double value = 0;

  bool operator==(const Sample&) const = default;
};

// One metric of one device over time, in order of time.
struct Series {
  RecordingId recording;
  DeviceId device;
  MetricId metric;
  std::vector<Sample> samples;

  bool operator==(const Series&) const = default;
};

}  // namespace kerf
