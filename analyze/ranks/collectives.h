// Matches each collective of the steady steps across the ranks of its group.
//
// A collective ends on all ranks together. So the rank on which its kernel is shortest came last, that time is the
// transfer, and the others waited for the difference. This needs no common clock. Launches are paired in order where
// every rank has equally many, and otherwise by their ends. Without a recorded group, each communication kernel counts
// as one group of all the ranks that launch it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyze/steps/steps.h"

namespace kerf {

// A process's use of one GPU.
struct RankTimes {
  RecordingId process;
  DeviceId device;
  uint64_t collectives = 0;  // those that were matched, like all below
  uint64_t times_last = 0;
  int64_t wait_ns = 0;
  int64_t transfer_ns = 0;
  double caused_wait_ns = 0;  // of the average other rank of the group, where this one came last
  int64_t late_start_ns = 0;  // by how much its recording of the steady steps began after the others'
  TimeSpan longest_caused_wait;
};

// Those of one group, operation and size.
struct CollectiveSummary {
  std::string group;  // empty where none was recorded
  std::string operation;
  Maybe<uint32_t> group_size;
  Maybe<uint64_t> bytes;  // the larger of one rank's input and output
  std::string type;
  uint64_t count = 0;
  int64_t time_ns = 0;             // on the average rank, like the next
  std::optional<int64_t> wait_ns;  // these need every rank of the group
  std::optional<int64_t> transfer_ns;
  std::optional<double> bus_bytes_per_s;
};

struct Arrival {
  uint32_t collective = 0;  // counts the matched ones, in order of time
  uint32_t rank = 0;        // a position in Collectives::ranks
  TimeSpan span;
  int64_t wait_ns = 0;
};

struct Collectives {
  std::vector<RankTimes> ranks;              // by rank
  std::vector<CollectiveSummary> summaries;  // most time first
  uint64_t matched = 0;
  std::vector<Arrival> arrivals;  // of the first few hundred
};

Collectives match_collectives(const Report& report, const KernelTable& kernels, const std::vector<Steps>& steps);

}  // namespace kerf
