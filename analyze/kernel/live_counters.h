// What --set live says about the launches of one shape, with the caches as the program leaves them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace kerf {

struct Estimate {
  double value = 0;
  double uncertainty = 0;  // the true mean should lie within this of the value
};

// Counts are per launch. Fractions are of a unit's peak over the launch. Each is absent if the GPU cannot sample it.
struct LiveCounters {
  using Value = std::optional<Estimate>;

  uint64_t launches = 0;      // that the values come from
  std::string absent_reason;  // why there are none
  Value dram_read_bytes;
  Value dram_write_bytes;
  Value l2_bytes;
  Value instructions;
  Value shared_wavefronts;
  Value blocks;
  Value dram;
  Value l2;
  Value l1;
  Value tensor;
  Value fp64;
  Value special;
  Value issue;
  Value sm_active;
  Value occupancy;
  Value threads_per_instruction;
};

struct LiveField {
  const char* key;
  const char* title;
  const char* unit;  // as in Metric, or empty; a "%" is kept as a fraction
  LiveCounters::Value LiveCounters::* value;
};

inline constexpr std::array<LiveField, 16> kLiveFields = {{
    {"dram_read_bytes", "DRAM read", "byte", &LiveCounters::dram_read_bytes},
    {"dram_write_bytes", "DRAM written", "byte", &LiveCounters::dram_write_bytes},
    {"l2_bytes", "L2 traffic", "byte", &LiveCounters::l2_bytes},
    {"instructions", "Instructions", "", &LiveCounters::instructions},
    {"shared_wavefronts", "Shared wavefronts", "", &LiveCounters::shared_wavefronts},
    {"blocks", "Blocks", "", &LiveCounters::blocks},
    {"dram_active", "DRAM", "%", &LiveCounters::dram},
    {"l2_active", "L2", "%", &LiveCounters::l2},
    {"l1_active", "L1", "%", &LiveCounters::l1},
    {"tensor_active", "Tensor", "%", &LiveCounters::tensor},
    {"fp64_active", "FP64", "%", &LiveCounters::fp64},
    {"special_active", "Special functions", "%", &LiveCounters::special},
    {"issue_active", "Issue slots", "%", &LiveCounters::issue},
    {"sm_active", "SMs active", "%", &LiveCounters::sm_active},
    {"occupancy", "Occupancy", "%", &LiveCounters::occupancy},
    {"threads_per_instruction", "Threads per instruction", "", &LiveCounters::threads_per_instruction},
}};

// How long kernels took, against how long they would take at the GPU's peaks.
struct RoofTime {
  double sampled_ns = 0;  // of the kernels that have live counters; the rest is of those alone
  double memory_ns = 0;   // to move their DRAM traffic
  double tensor_ns = 0;   // to do their tensor work
  double least_ns = 0;    // the larger of the two, kernel by kernel

  void add(const RoofTime& other, double times = 1) {
    *this = {sampled_ns + times * other.sampled_ns, memory_ns + times * other.memory_ns,
             tensor_ns + times * other.tensor_ns, least_ns + times * other.least_ns};
  }
};

// For one nanosecond of such launches. `live` may be null.
inline RoofTime roof_time_per_ns(const LiveCounters* live) {
  if (live == nullptr || !live->dram) return {};
  const double tensor = live->tensor ? live->tensor->value : 0;
  return {1, live->dram->value, tensor, live->dram->value > tensor ? live->dram->value : tensor};
}

}  // namespace kerf
