// What hardware counters say about a kernel. Counts are for one launch; fractions run from 0 to 1.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/model/profile.h"

namespace kerf {

// Absent when it was not collected, or is undefined, as a hit rate is without accesses.
using Figure = std::optional<double>;

struct MetricReading {
  std::string name;  // CUPTI's
  std::string unit;  // as in Metric; format_reading() scales it
  std::string description;
  Figure value;
  std::string absent_reason;  // empty where there is a value, and for a table's blank cell
  Collection collection = Collection::unknown;
};

// The value with its unit, scaled: "1.50 MiB", "88.1%", "524,288 requests". kAbsentText without one.
std::string format_reading(const MetricReading& reading, bool with_count_unit = true);

struct SectionValues {
  struct Row {
    std::string label;
    MetricReading reading;
  };
  struct GridRow {
    std::string label;
    std::vector<MetricReading> cells;  // a blank one has no name
  };
  struct Grid {
    std::string title;
    std::vector<std::string> columns;
    std::vector<GridRow> rows;
  };

  std::string id;
  std::string title;
  std::string description;
  std::vector<Row> rows;
  std::vector<Grid> tables;
};

// One bar of a chart.
struct Portion {
  std::string id;  // stable, such as "fp64" or "long_scoreboard"
  std::string label;
  double fraction = 0;
  double amount = 0;  // what it counts is said where it is used
};

// Fractions of peak over the kernel's duration.
struct SpeedOfLight {
  Figure sm;
  Figure memory;  // the busiest part of the memory system
  Figure l1;
  Figure l2;
  Figure dram;
  Figure busiest_l2_slice;
  Figure issue;      // of the schedulers' slots
  Figure sm_active;  // of the duration, how long the average SM held a warp
  Figure busiest_sm_active;
};

enum class Bound { unknown, compute, memory, latency };
std::string_view to_string(Bound bound);

enum class Arithmetic { fp64, fp32, fp16, tensor };
std::string_view to_string(Arithmetic arithmetic);  // the enumerator's name
std::string_view describe(Arithmetic arithmetic);   // "FP64"

struct Roofline {
  struct Roof {
    Arithmetic arithmetic = Arithmetic::fp32;
    double flop_per_s = 0;
  };
  struct Point {
    Arithmetic arithmetic = Arithmetic::fp32;
    double flop = 0;
    double flop_per_s = 0;
    Figure flop_per_byte;     // of DRAM traffic; absent without any
    Figure fraction_of_roof;  // of the lower of the two roofs at that intensity
  };

  Figure dram_bytes_per_s;  // the sloping roof
  std::vector<Roof> roofs;
  std::vector<Point> points;  // only the kinds that the kernel did, most work first
};

enum class MemorySpace { global, local, shared, surface, texture };
std::string_view to_string(MemorySpace space);

// A row of the first-level cache table. Requests count warps; a sector is 32 bytes.
struct FirstLevelRow {
  std::string id;     // such as "global_load"
  std::string label;  // such as "Global load"
  MemorySpace space = MemorySpace::global;
  Figure requests;
  Figure sectors;  // not for shared memory
  Figure sectors_per_request;
  Figure bytes;         // of those sectors
  Figure needed_bytes;  // that threads asked for
  Figure hit_rate;
  Figure wavefronts;  // for shared memory, like the next two
  Figure wavefronts_per_request;
  Figure bank_conflicts;
};

// The chart's boxes. The kernel reaches `l1` (with the texture cache) through the four spaces before `shared`.
enum class MemoryNode { kernel, global, local, texture, surface, shared, l1, l2, dram };
std::string_view to_string(MemoryNode node);  // the enumerator's name
std::string_view describe(MemoryNode node);   // "L1 and texture"

// Traffic in the direction that data moves.
struct MemoryLink {
  MemoryNode from = MemoryNode::kernel;
  MemoryNode to = MemoryNode::kernel;
  Figure requests;  // between the kernel and a space
  Figure bytes;     // elsewhere
  Figure bytes_per_s;
};

struct MemoryLevel {
  Figure read_bytes;
  Figure write_bytes;
  Figure bytes_per_s;
  Figure hit_rate;
};

struct MemoryTraffic {
  std::vector<FirstLevelRow> first_level;  // those with any value
  std::vector<MemoryLink> links;           // likewise
  MemoryLevel l1;
  MemoryLevel l2;
  MemoryLevel dram;
  Figure async_copy_bytes;  // from global to shared memory; their sectors count as global loads
  Figure tma_read_bytes;    // likewise by the tensor memory accelerator, and in no row
  Figure tma_write_bytes;
  Figure l1_wavefronts;        // of global, local and shared memory
  Figure shared_wavefronts;    // matrix loads and asynchronous copies too
  Figure atomic_unit;          // how busy, in the average L2 slice
  Figure busiest_atomic_unit;  // and in the busiest

  const FirstLevelRow* row(std::string_view id) const;
};

// Warps are for one scheduler, while its SM is active.
struct SchedulerStatistics {
  Figure active_warps;
  Figure eligible_warps;
  Figure issue_active;            // the fraction of cycles that issue an instruction
  Figure cycles_per_instruction;  // between two of one warp
  Figure instructions;            // executed by warps
  Figure threads_per_instruction;
};

// A reason for which warps wait, such as "long_scoreboard", in plain words.
struct StallReason {
  std::string_view id;
  std::string_view label;
  std::string_view meaning;  // completes "Warps wait ..."
  std::string_view remedy;   // empty for a reason that is no problem
};
// Null for one that Kerf does not know.
const StallReason* find_stall_reason(std::string_view id);
// With the usual id and label of the reason, and no fraction yet.
Portion stall_portion(std::string_view id, double amount);
// The largest that is a problem, of stalls with the largest first; null if there is none.
const Portion* dominant_stall(const std::vector<Portion>& stalls);
// "Warps spend 62.0% of their time waiting for ...", for one that dominant_stall() gave.
std::string explain_stall(const Portion& stall);

struct KernelCounters {
  Figure duration_ns;  // while counters were collected
  Figure cycles;
  SpeedOfLight speed_of_light;
  Figure achieved_occupancy;
  Bound bound = Bound::unknown;
  std::string bound_reason;  // a phrase with its evidence, such as "DRAM is at 88.1% of its peak"
  Roofline roofline;
  std::vector<Portion> pipes;  // fractions of each one's peak over the duration, busiest first; no amount
  MemoryTraffic memory;
  SchedulerStatistics scheduler;
  std::vector<Portion> stalls;           // fractions of warps' time, largest first; amount: cycles an instruction
  std::vector<Portion> instruction_mix;  // by kind, largest first; amount: instructions executed by threads
  std::vector<SectionValues> sections;   // those of which something was asked for
  std::vector<MetricReading> metrics;    // every raw metric, with or without a value, by name
  std::string absent_reason;             // why there are no values at all, where capture said so
  std::string cache_note;                // why DRAM traffic, and perhaps the bound, are withheld
  bool sampled = false;                  // from --set live, which counts only threads whose predicate is true

  const MetricReading* find(std::string_view metric) const;
};

// Null when there is none with this id.
const Portion* find_portion(const std::vector<Portion>& portions, std::string_view id);

}  // namespace kerf
