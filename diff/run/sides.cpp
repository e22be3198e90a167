#include "diff/run/sides.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace kerf {
namespace {

// By run, then by that run's own range.
using RangeNumbers = std::vector<std::vector<uint32_t>>;

class RangeTree {
 public:
  explicit RangeTree(Sides& sides) : sides_(sides) { add({}, kNoRange); }

  RangeNumbers add_side(int side) {
    const std::span<const RunDigest> runs = (side == 0 ? sides_.base : sides_.next).runs;
    RangeNumbers numbers;
    for (size_t i = 0; i < runs.size(); ++i) {
      const RunDigest& run = runs[i];
      std::vector<uint32_t>& own = numbers.emplace_back(run.ranges.size(), kNoRange);
      for (size_t r = 1; r < run.ranges.size(); ++r) {
        const uint32_t parent = own[run.ranges[r].parent];
        const auto [entry, added] = index_.try_emplace({parent, run.ranges[r].name}, sides_.ranges.size());
        if (added) add(run.ranges[r].name, parent);
        own[r] = entry->second;
      }
      const auto of_run = [&](RunValues& values) -> double& { return (side == 0 ? values.base : values.next)[i]; };
      const RunDigest::Slice& slice = run.slice(sides_.basis);
      for (size_t r = 0; r < slice.transfer_ns_by_range.size(); ++r) {
        of_run(sides_.ranges[own[r]].gpu_ns) += slice.transfer_ns_by_range[r];
        of_run(sides_.ranges[own[r]].pageable_ns) += slice.pageable_ns_by_range[r];
      }
      for (const LaunchPlan::Place& place : slice.places) {
        of_run(sides_.ranges[own[place.range]].gpu_ns) += place.total_ns;
        sides_.ranges[own[place.range]].kernel_ns[side] += place.total_ns / static_cast<double>(runs.size());
        sides_.ranges[own[place.range]].early_ns[side] += place.early_ns / static_cast<double>(runs.size());
        sides_.ranges[own[place.range]].launches[side] += place.launches / static_cast<double>(runs.size());
      }
    }
    return numbers;
  }

  // Adds each range to the one around it. Returns, by range, the nearest that has launches on both sides.
  std::vector<uint32_t> finish() {
    std::vector<Sides::Range>& ranges = sides_.ranges;
    for (size_t r = ranges.size() - 1; r > 0; --r) {
      Sides::Range& parent = ranges[ranges[r].parent];
      parent.gpu_ns += ranges[r].gpu_ns;
      parent.pageable_ns += ranges[r].pageable_ns;
      for (const int side : {0, 1}) {
        parent.kernel_ns[side] += ranges[r].kernel_ns[side];
        parent.early_ns[side] += ranges[r].early_ns[side];
        parent.launches[side] += ranges[r].launches[side];
      }
    }
    std::vector<uint32_t> shared(ranges.size(), kNoRange);
    for (uint32_t r = 1; r < ranges.size(); ++r) {
      shared[r] = ranges[r].launches[0] > 0 && ranges[r].launches[1] > 0 ? r : shared[ranges[r].parent];
    }
    return shared;
  }

 private:
  void add(const std::string& name, uint32_t parent) {
    const RunValues zeros(sides_.base.runs.size(), sides_.next.runs.size());
    sides_.ranges.push_back({name, parent, zeros, zeros});
  }

  Sides& sides_;
  std::map<std::pair<uint32_t, std::string_view>, uint32_t> index_;
};

void gather_kernels(Side& side, Basis basis, const RangeNumbers& numbers, const std::vector<uint32_t>& shared) {
  const size_t run_count = side.runs.size();
  const std::vector<double> zeros(run_count);
  std::unordered_map<std::string_view, uint32_t> index;
  for (size_t i = 0; i < run_count; ++i) {
    const RunDigest& run = side.runs[i];
    const double steps =
        basis == Basis::step ? static_cast<double>(run.steps->lengths_ns.size() - run.steps->warm_up_count) : 1;
    std::vector<uint32_t> own(run.kernels.size(), kNoKernel);
    for (const LaunchPlan::Place& place : run.slice(basis).places) {
      const RunDigest::Kernel& digest = run.kernels[place.kernel];
      if (own[place.kernel] == kNoKernel) {
        const auto [entry, added] = index.try_emplace(digest.name, side.kernels.size());
        if (added) side.kernels.push_back({&digest, zeros, zeros});
        own[place.kernel] = entry->second;
      }
      const LaunchPlan::Launch launch{own[place.kernel], shared[numbers[i][place.range]]};
      Side::Kernel& kernel = side.kernels[launch.kernel];
      if (digest.details.counters && !kernel.digest->details.counters) kernel.digest = &digest;
      kernel.total_ns[i] += place.total_ns;
      kernel.launches[i] += place.launches;
      kernel.early_ns += place.early_ns / static_cast<double>(run_count);
      kernel.stray_ns = std::max(kernel.stray_ns, digest.stray_ns / steps);

      const size_t position = side.place_index.find_or_add(launch.range, launch.kernel, side.plan.places.size());
      if (position == side.plan.places.size()) {
        side.plan.places.push_back({launch});
        side.place_ns.resize(side.place_ns.size() + run_count);
      }
      LaunchPlan::Place& mean = side.plan.places[position];
      mean.launches += place.launches / static_cast<double>(run_count);
      mean.total_ns += place.total_ns / static_cast<double>(run_count);
      mean.early_ns += place.early_ns / static_cast<double>(run_count);
      side.place_ns[position * run_count + i] += place.total_ns;
    }
    if (!side.plan.order.empty()) continue;
    for (const LaunchPlan::Launch& launch : run.slice(basis).order) {
      side.plan.order.push_back(launch.kernel == kNoKernel
                                    ? launch
                                    : LaunchPlan::Launch{own[launch.kernel], shared[numbers[i][launch.range]]});
    }
  }
  for (const Side::Kernel& kernel : side.kernels) {
    const std::vector<ShapeDetails>& shapes = kernel.digest->details.shapes;
    const KernelSite site = shapes.empty() ? KernelSite() : shapes.front().site;
    LaunchPlan::Kernel& planned = side.plan.kernels.emplace_back(LaunchPlan::Kernel{
        kernel.digest->name, mean_of(kernel.launches), site.grid, site.block, kernel.digest->details.kind.label});
    if (kernel.digest->plain_name != planned.name) planned.later_variant = {kernel.digest->plain_name, site.code};
  }
}

}  // namespace

std::string Sides::path(uint32_t range) const {
  if (range == kNoRange) return {};
  const Range& row = ranges[range];
  return row.parent == kNoRange ? row.name : path(row.parent) + "/" + row.name;
}

Sides gather_sides(std::span<const RunDigest> base, std::span<const RunDigest> next, Basis basis) {
  Sides sides{.basis = basis, .base = {base}, .next = {next}};
  RangeTree tree(sides);
  const RangeNumbers base_numbers = tree.add_side(0);
  const RangeNumbers new_numbers = tree.add_side(1);
  const std::vector<uint32_t> shared = tree.finish();
  gather_kernels(sides.base, basis, base_numbers, shared);
  gather_kernels(sides.next, basis, new_numbers, shared);
  return sides;
}

}  // namespace kerf
