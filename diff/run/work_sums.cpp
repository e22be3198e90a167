#include "diff/run/work_sums.h"

#include <algorithm>
#include <numeric>

namespace kerf {
namespace {

using Slice = RunDigest::Slice;

// Stream by stream, since the way that streams interleave changes from run to run.
void append_order(std::vector<OrderedLaunch> launches, std::vector<LaunchPlan::Launch>& order) {
  std::ranges::stable_sort(launches, {}, &OrderedLaunch::stream);
  for (size_t i = 0; i < launches.size(); ++i) {
    if (i == 0 || launches[i].stream != launches[i - 1].stream) order.emplace_back();
    if (launches[i].launch != order.back()) order.push_back(launches[i].launch);
  }
}

std::string transfer_label(bool memset, Direction direction) {
  if (memset) return std::string(kMemsetsLabel);
  std::string label(direction == Direction::unknown ? "other" : to_string(direction));
  std::ranges::replace(label, '_', ' ');
  return label + " copies";
}

}  // namespace

void WorkSums::add_transfer(const Report& report, WorkRef ref, uint32_t range) {
  const Work work = work_at(report, ref);
  const auto ns = static_cast<double>(work.duration_ns());
  const bool memset = work.ref.kind == WorkKind::memset;
  const CopySite site = memset ? CopySite() : report.copies.site(work.ref.index);
  transfer_ns[{memset, site.direction}] += ns;
  slice.transfer_ns_by_range[range] += ns;
  const bool pageable = site.source == MemoryKind::pageable || site.destination == MemoryKind::pageable;
  if (pageable) slice.pageable_ns_by_range[range] += ns;
}

void WorkSums::add(const WorkSums& other) {
  for (const LaunchPlan::Place& more : other.slice.places) {
    LaunchPlan::Place& sum = place(more);
    sum.launches += more.launches;
    sum.total_ns += more.total_ns;
    sum.early_ns += more.early_ns;
  }
  for (const auto& [kind, ns] : other.transfer_ns) transfer_ns[kind] += ns;
  for (size_t range = 0; range < slice.transfer_ns_by_range.size(); ++range) {
    slice.transfer_ns_by_range[range] += other.slice.transfer_ns_by_range[range];
    slice.pageable_ns_by_range[range] += other.slice.pageable_ns_by_range[range];
  }
  timed_ns += other.timed_ns;
}

Slice WorkSums::finish() {
  for (const auto& [kind, ns] : transfer_ns) slice.transfer_ns[transfer_label(kind.first, kind.second)] = ns;
  append_order(std::move(first_launches), slice.order);
  place_index = {};
  return std::move(slice);
}

double Slice::kernel_ns() const {
  return std::accumulate(places.begin(), places.end(), 0.0,
                         [](double sum, const LaunchPlan::Place& place) { return sum + place.total_ns; });
}

double Slice::early_ns() const {
  return std::accumulate(places.begin(), places.end(), 0.0,
                         [](double sum, const LaunchPlan::Place& place) { return sum + place.early_ns; });
}

void Slice::transform(const std::function<double(double)>& change) {
  for (LaunchPlan::Place& place : places) {
    for (double* value : {&place.launches, &place.total_ns, &place.early_ns}) *value = change(*value);
  }
  for (auto& [label, ns] : transfer_ns) ns = change(ns);
  for (double& ns : transfer_ns_by_range) ns = change(ns);
  for (double& ns : pageable_ns_by_range) ns = change(ns);
  overlap_ns = change(overlap_ns);
  if (idle_ns) idle_ns = change(*idle_ns);
}

double Slice::gpu_ns() const {
  return std::accumulate(transfer_ns.begin(), transfer_ns.end(), kernel_ns(),
                         [](double sum, const auto& transfer) { return sum + transfer.second; });
}

double Slice::pageable_ns() const {
  return std::accumulate(pageable_ns_by_range.begin(), pageable_ns_by_range.end(), 0.0);
}

std::optional<double> Slice::span_ns() const {
  return idle_ns ? std::optional(gpu_ns() - overlap_ns + *idle_ns) : std::nullopt;
}

}  // namespace kerf
