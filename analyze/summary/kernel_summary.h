// Kernel launches by short name and compiled code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <map>
#include "analyze/summary/durations.h"
#include "analyze/summary/early_start.h"
#include "analyze/summary/variants.h"
#include "format/model/report.h"

namespace kerf {

// Launches and their time. Absent statistics mean that no launch has a duration.
struct LaunchTimes {
  uint64_t launches = 0;  // all of them, with the next three
  uint64_t disturbed = 0;
  uint64_t untimed = 0;
  uint64_t unfinished = 0;
  int64_t total_ns = 0;  // a disturbed launch counts at the mean of its shape's others, if there are any
  // Of the undisturbed launches; of the disturbed ones only when there are no others.
  std::optional<DurationStats> durations;
  // Those that started before the kernel ahead of them had ended, and that part of total_ns: see early_start.h.
  uint64_t early_launches = 0;
  int64_t early_ns = 0;
  std::optional<DurationStats> added;  // like `durations`, but without the early parts

  int64_t added_ns() const { return total_ns - early_ns; }
  bool only_disturbed() const { return disturbed > 0 && disturbed + untimed + unfinished == launches; }
};

// The launches of one kernel that share a device, grid, block, cluster, registers and memory sizes.
struct LaunchShape : LaunchTimes {
  Id<KernelSite> site;  // the first with this shape
  DeviceId device;
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;
  Maybe<uint32_t> registers;
  Maybe<uint32_t> static_shared_bytes;
  Maybe<uint32_t> dynamic_shared_bytes;
  Maybe<uint32_t> local_bytes;
};

struct KernelSummary : LaunchTimes {
  std::string name;                     // short_name(), and after the first variant " [variant 2]" and so on
  uint32_t variant = 0;                 // from 1, where one name has several compiled codes; else 0
  std::vector<std::string> full_names;  // more than one for overloads
  double share = 0;                     // of all kernels' total_ns
  double added_share = 0;               // and of their added_ns()
  std::vector<LaunchShape> shapes;      // most added time first; never empty
  std::vector<Id<KernelSite>> sites;

  std::string_view plain_name() const {
    return std::string_view(name).substr(0, variant > 1 ? name.rfind(" [") : name.npos);
  }
};
using KernelId = Id<KernelSummary>;

struct KernelTable : LaunchTimes {  // its own counts and total are those of all kernels; it has no statistics
  Table<KernelSummary> rows;  // most added time first, then by name; but a kernel's first variant leads its others
  bool knows_early = true;    // false if the launches were streamed, in no order
  // By the position of a KernelSite, profiles' sites too: the row with its name. None if that was never launched.
  std::vector<KernelId> row_of_site;

  // A launch that ran while counters were collected may have taken many times as long as it would have. In every total
  // it counts at the mean of the undisturbed launches of its shape, where there are any. This is that mean, by site.
  std::vector<std::optional<int64_t>> natural_ns_of_site;

  KernelId row_of(Id<KernelSite> site) const { return row_of_site[site.index]; }
  // Takes a pass over the rows.
  const KernelSummary* find(std::string_view name) const;
};

// Memory follows the number of sites, not of launches.
class KernelSummarizer {
 public:
  // Takes each batch of a ReportBuilder's drain. Those come in no order, so no launch counts as early.
  void add(const Report& batch);
  // Takes the launches of a finished report at positions from `first` up to `last`.
  void add(const Report& report, size_t first, size_t last);
  bool any_disturbed() const { return any_disturbed_; }
  // `report` is the last batch, or what ReportBuilder::finish() returned.
  KernelTable finish(const Report& report) const;

 private:
  struct Tally {
    LaunchTimes times;
    Durations measured;
    Durations disturbed;
    std::optional<Durations> added;  // of the measured launches; none while it would equal `measured`

    void add(Timing timing, int64_t duration_ns, int64_t early_ns);
    void add(const Tally& other);
    LaunchTimes finish() const;
  };
  struct Place {
    uint32_t kernel = UINT32_MAX;
    uint32_t shape = 0;
    Timing timing = Timing::measured;
    StreamId stream;
  };

  Place place(const Report& report, Id<KernelSite> site);
  void add(const Report& report, size_t first, size_t last, EarlyStarts* starts);

  std::vector<Place> places_;  // by site
  std::map<Variants::Key, uint32_t> kernel_by_key_;
  Variants variants_;
  std::unordered_map<std::string, uint32_t> shape_by_key_;
  std::vector<Tally> shapes_;
  std::vector<Id<KernelSite>> shape_sites_;
  std::vector<std::vector<uint32_t>> shapes_of_kernel_;
  bool any_disturbed_ = false;
  bool streamed_ = false;
};

KernelTable summarize_kernels(const Report& report);

// With --graphs whole, a graph's launch is recorded as one kernel, which has no code or shape of its own.
inline bool is_whole_graph(const KernelSite& site) {
  return site.graph != 0 && site.graph_node == 0 && !site.grid.known();
}

// The durations behind a row's statistics, in bins of equal width. Takes a pass over the launches.
struct DurationHistogram {
  int64_t first_ns = 0;
  int64_t bin_ns = 1;
  std::vector<uint64_t> counts;  // empty when no launch has a duration
};
DurationHistogram duration_histogram(const Report& report, const KernelTable& kernels, KernelId kernel,
                                     size_t most_bins);

}  // namespace kerf
