// Sums GPU work into a RunDigest::Slice.
#pragma once

#include <map>
#include <vector>

#include "diff/pairing/place_index.h"
#include "diff/run/digest.h"

namespace kerf {

struct OrderedLaunch {
  StreamId stream;
  LaunchPlan::Launch launch;
};

// The work of one part of the run, or of all.
struct WorkSums {
  explicit WorkSums(size_t range_count)
      : slice{.transfer_ns_by_range = std::vector<double>(range_count),
              .pageable_ns_by_range = std::vector<double>(range_count)} {}

  RunDigest::Slice slice;
  std::map<std::pair<bool, Direction>, double> transfer_ns;  // the flag is for memsets
  double timed_ns = 0;  // the durations as they were timed, but for their early parts
  std::vector<OrderedLaunch> first_launches;
  PlaceIndex place_index;

  LaunchPlan::Place& place(LaunchPlan::Launch launch) {
    const uint32_t position = place_index.find_or_add(launch.range, launch.kernel, slice.places.size());
    if (position == slice.places.size()) slice.places.push_back({launch});
    return slice.places[position];
  }

  void add_transfer(const Report& report, WorkRef ref, uint32_t range);
  void add(const WorkSums& other);
  RunDigest::Slice finish();
};

}  // namespace kerf
