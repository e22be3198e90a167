#include "diff/run/warm_up.h"

#include <algorithm>
#include <cmath>

#include "diff/pairing/place_index.h"

namespace kerf {
namespace {

using Slice = RunDigest::Slice;

// `sums` holds all of `part`.
void subtract(Slice& sums, const Slice& part) {
  PlaceIndex index;
  for (size_t i = 0; i < part.places.size(); ++i) index.find_or_add(part.places[i].range, part.places[i].kernel, i);
  for (LaunchPlan::Place& place : sums.places) {
    const std::optional<uint32_t> found = index.find(place.range, place.kernel);
    if (!found) continue;
    place.launches -= part.places[*found].launches;
    place.total_ns -= part.places[*found].total_ns;
    place.early_ns -= part.places[*found].early_ns;
  }
  std::erase_if(sums.places, [](const LaunchPlan::Place& place) { return place.launches <= 0; });
  for (const auto& [label, ns] : part.transfer_ns) sums.transfer_ns[label] -= ns;
  for (size_t range = 0; range < part.transfer_ns_by_range.size(); ++range) {
    sums.transfer_ns_by_range[range] -= part.transfer_ns_by_range[range];
    sums.pageable_ns_by_range[range] -= part.pageable_ns_by_range[range];
  }
  sums.overlap_ns -= part.overlap_ns;
  if (sums.idle_ns) *sums.idle_ns -= *part.idle_ns;
}

size_t steps_to_give_up(const RunDigest::Steps& steps, size_t count) {
  return std::min(steps.leading.size(), count - std::min(count, steps.warm_up_count));
}

void lengthen_warm_up(RunDigest::Steps& steps, size_t more) {
  const auto count = static_cast<double>(steps.lengths_ns.size() - steps.warm_up_count);
  const double left = count - static_cast<double>(more);
  double length_ns = steps.mean_step_ns * count;
  steps.mean.transform([count](double mean) { return std::round(mean * count); });
  for (const auto& [work, step_ns] : std::span(steps.leading).first(more)) {
    subtract(steps.mean, work);
    length_ns -= static_cast<double>(step_ns);
    steps.warm_up_ns += step_ns;
    steps.warm_up_gpu_ns += work.gpu_ns();
    steps.warm_up_idle_ns += work.idle_ns.value_or(0);
  }
  steps.mean.transform([left](double sum) { return std::max(0.0, sum) / left; });
  steps.mean_step_ns = length_ns / left;
  steps.warm_up_count += more;
  steps.leading.erase(steps.leading.begin(), steps.leading.begin() + static_cast<ptrdiff_t>(more));
}

}  // namespace

size_t longest_warm_up(std::span<const RunDigest> runs) {
  size_t count = 0;
  for (const RunDigest& run : runs) count = std::max(count, run.steps->warm_up_count);
  return count;
}

std::optional<std::vector<RunDigest>> with_warm_up(std::span<const RunDigest> runs, size_t count) {
  if (std::ranges::none_of(runs, [count](const RunDigest& run) { return steps_to_give_up(*run.steps, count) > 0; })) {
    return std::nullopt;
  }
  std::vector<RunDigest> copies(runs.begin(), runs.end());
  for (RunDigest& run : copies) {
    if (const size_t more = steps_to_give_up(*run.steps, count); more > 0) lengthen_warm_up(*run.steps, more);
  }
  return copies;
}

}  // namespace kerf
