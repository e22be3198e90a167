// Everything known about one kernel, as plain values that outlive the report.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyze/kernel/counters.h"
#include "analyze/kernel/live_counters.h"
#include "analyze/kernel/occupancy.h"
#include "analyze/kernel/source_view.h"
#include "analyze/labels/kernel_class.h"

namespace kerf {

// The launches of a kernel that have one shape on one device.
struct ShapeDetails {
  KernelSite site;  // the first of them: its grid, block, cluster, registers and memory hold for all
  DeviceId device;
  uint64_t launches = 0;
  int64_t total_ns = 0;  // LaunchTimes::added_ns(), as for the kernel
  Figure mean_ns;        // of the launches that have a duration

  // These need the device's properties, and the launch's registers and shared memory.
  std::optional<uint32_t> sm_count;
  std::optional<SmResources> sm;
  std::optional<BlockDemand> demand;  // with `sm`, what occupancy() and occupancy_curves() take for a what-if
  std::optional<Occupancy> occupancy;
  Figure waves;  // the grid over the blocks that the whole GPU holds at once

  std::shared_ptr<const KernelCounters> counters;  // null when this shape was not profiled
  std::shared_ptr<const SourceView> source;        // null without source-level data
  std::shared_ptr<const LiveCounters> live;        // null without --set live
};

struct KernelDetails {
  uint64_t launches = 0;
  int64_t total_ns = 0;
  std::vector<ShapeDetails> shapes;  // most time first
  Figure theoretical_occupancy;      // the shapes', weighted by time
  Figure overlapped;                 // of its time, how much other kernels ran beside it; only analyze() knows

  // Those of one shape, since a mean over shapes would describe no launch: the profiled one with the most time.
  std::shared_ptr<const KernelCounters> counters;
  std::shared_ptr<const SourceView> source;
  std::shared_ptr<const LiveCounters> live;
  size_t leading_shape = 0;
  double profiled_fraction = 0;  // of total_ns, in all the shapes that were profiled
  std::string source_note;       // why source-level data, lines or SASS are missing, and the remedy
  KernelClass kind;

  // Sets the five members from `counters` on, after the shapes' have changed.
  void choose_leading_shape();
};

}  // namespace kerf
