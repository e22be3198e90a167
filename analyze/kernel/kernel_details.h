// Everything known about one kernel, as plain values that outlive the report.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyze/kernel/counters.h"
#include "analyze/kernel/occupancy.h"
#include "analyze/kernel/source_view.h"

namespace kerf {

struct Report;

// The launches of a kernel that have one shape on one device.
struct ShapeDetails {
  KernelSite site;  // the first of them: its grid, block, cluster, registers and memory hold for all
  DeviceId device;
  uint64_t launches = 0;
  int64_t total_ns = 0;
  Figure mean_ns;  // of the launches that have a duration

  // These need the device's properties, and the launch's registers and shared memory.
  std::optional<uint32_t> sm_count;
  std::optional<SmResources> sm;
  std::optional<BlockDemand> demand;  // with `sm`, what occupancy() and occupancy_curves() take for a what-if
  std::optional<Occupancy> occupancy;
  Figure waves;  // the grid over the blocks that the whole GPU holds at once

  std::shared_ptr<const KernelCounters> counters;  // null when this shape was not profiled
  std::shared_ptr<const SourceView> source;        // null without source-level data
};

struct KernelDetails {
  uint64_t launches = 0;
  int64_t total_ns = 0;
  std::vector<ShapeDetails> shapes;  // most time first
  Figure theoretical_occupancy;      // the shapes', weighted by time
  Figure overlapped;                 // of its time, how much other kernels ran beside it; only analyze() knows

  // Over the profiled shapes: counts are means over launches, and rates are weighted by time. Null as for a shape.
  std::shared_ptr<const KernelCounters> counters;
  std::shared_ptr<const SourceView> source;
  double profiled_fraction = 0;  // of total_ns, in shapes that were profiled
  std::string source_note;       // why source-level data, lines or SASS are missing, and the remedy
};

// Launches that the caller chose, and the time that it counts for them.
struct SiteLaunches {
  Id<KernelSite> site;
  uint64_t launches = 0;
  int64_t total_ns = 0;
  uint64_t untimed = 0;  // those of `launches` that have no duration
};

// Indexes a report's profiles once, so that describing every kernel takes linear time. It reads no events, and the
// report must outlive it.
class KernelDescriber {
 public:
  explicit KernelDescriber(const Report& report);
  // For a report that was streamed, whose profiles the caller kept.
  KernelDescriber(const Report& report, std::span<const KernelProfile> profiles);
  ~KernelDescriber();

  // `sites` are one kernel's. Safe to call from several threads.
  KernelDetails describe(std::span<const SiteLaunches> sites) const;

  // For each user's section in the report that could not be read: why.
  const std::vector<std::string>& section_errors() const;

 private:
  struct Index;
  std::unique_ptr<const Index> index_;
};

}  // namespace kerf
