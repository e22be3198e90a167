#include "analyze/summary/kernel_summary.h"

#include <algorithm>
#include <tuple>

#include "support/text/formatted.h"

namespace kerf {
namespace {

// Equal for sites of one kernel that have the same shape.
std::string shape_key(uint32_t kernel, const KernelSite& site, DeviceId device) {
  KernelSite shape = {.name = {kernel}, .stream = StreamId(device.index), .grid = site.grid, .block = site.block};
  shape.cluster = site.cluster;
  shape.registers = site.registers;
  shape.static_shared_bytes = site.static_shared_bytes;
  shape.dynamic_shared_bytes = site.dynamic_shared_bytes;
  shape.local_bytes = site.local_bytes;
  return {reinterpret_cast<const char*>(&shape), sizeof shape};
}

LaunchShape make_shape(const Report& report, Id<KernelSite> id, const LaunchTimes& times) {
  const KernelSite& site = report.kernels.sites[id];
  return {times,
          id,
          report.streams[site.stream].device,
          site.grid,
          site.block,
          site.cluster,
          site.registers,
          site.static_shared_bytes,
          site.dynamic_shared_bytes,
          site.local_bytes};
}

void add_counts(LaunchTimes& sum, const LaunchTimes& more) {
  sum.launches += more.launches;
  sum.disturbed += more.disturbed;
  sum.untimed += more.untimed;
  sum.unfinished += more.unfinished;
  sum.total_ns += more.total_ns;
  sum.early_launches += more.early_launches;
  sum.early_ns += more.early_ns;
}

// Returns what each of its disturbed launches now counts as, if not as it was timed. `room_ns` is what all such totals
// may still add, so that their sum cannot overflow.
std::optional<int64_t> count_naturally(LaunchShape& shape, int64_t& room_ns) {
  if (shape.disturbed == 0 || shape.only_disturbed()) return std::nullopt;
  const int64_t mean_ns = shape.durations->total_ns / static_cast<int64_t>(shape.durations->count);
  const auto disturbed = static_cast<int64_t>(shape.disturbed);
  if (mean_ns > room_ns / disturbed) return std::nullopt;
  room_ns -= mean_ns * disturbed;
  shape.total_ns = shape.durations->total_ns + mean_ns * disturbed;
  return mean_ns;
}

void finish_row(const Report& report, KernelSummary& row) {
  // Ties go by what the shapes are, so that the order does not depend on the order of the file.
  std::stable_sort(row.shapes.begin(), row.shapes.end(), [](const LaunchShape& a, const LaunchShape& b) {
    return std::tuple(b.added_ns(), b.launches, a.grid, a.block) <
           std::tuple(a.added_ns(), a.launches, b.grid, b.block);
  });
  std::vector<StringId> names;
  for (const Id<KernelSite> site : row.sites) names.push_back(report.kernels.sites[site].name);
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  for (const StringId name : names) row.full_names.emplace_back(report.strings[name]);
  std::sort(row.full_names.begin(), row.full_names.end());
}

// By time, but a kernel's first variant takes the highest of its variants' places.
void sort_rows(std::vector<KernelSummary>& rows) {
  std::sort(rows.begin(), rows.end(), [](const KernelSummary& a, const KernelSummary& b) {
    return a.added_ns() != b.added_ns() ? a.added_ns() > b.added_ns() : a.name < b.name;
  });
  std::map<std::string, size_t> highest;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].variant == 0) continue;
    const size_t place = highest.try_emplace(std::string(rows[i].plain_name()), i).first->second;
    if (rows[i].variant == 1 && place != i) std::swap(rows[place], rows[i]);
  }
}

}  // namespace

const KernelSummary* KernelTable::find(std::string_view name) const {
  const auto row = std::find_if(rows.begin(), rows.end(), [name](const KernelSummary& r) { return r.name == name; });
  return row == rows.end() ? nullptr : &*row;
}

inline void KernelSummarizer::Tally::add(Timing timing, int64_t duration_ns, int64_t early_ns) {
  ++times.launches;
  if (timing == Timing::measured) {
    if (early_ns > 0) {
      if (!added) added = measured;
      ++times.early_launches;
      times.early_ns += early_ns;
    }
    if (added) added->add(duration_ns - early_ns);
    measured.add(duration_ns);
  } else if (timing == Timing::disturbed) {
    disturbed.add(duration_ns);
    ++times.disturbed;
  } else {
    ++(timing == Timing::untimed ? times.untimed : times.unfinished);
    return;
  }
  times.total_ns += duration_ns;
}

void KernelSummarizer::Tally::add(const Tally& other) {
  add_counts(times, other.times);
  if (other.added && !added) added = measured;
  if (added) added->add(other.added ? *other.added : other.measured);
  measured.add(other.measured);
  disturbed.add(other.disturbed);
}

LaunchTimes KernelSummarizer::Tally::finish() const {
  LaunchTimes result = times;
  result.durations = measured.stats();
  if (!result.durations) result.durations = disturbed.stats();
  result.added = added ? added->stats() : result.durations;
  return result;
}

KernelSummarizer::Place KernelSummarizer::place(const Report& report, Id<KernelSite> id) {
  const KernelSite& site = report.kernels.sites[id];
  const auto [kernel, new_kernel] =
      kernel_by_key_.try_emplace(Variants::key_of(report, site), static_cast<uint32_t>(shapes_of_kernel_.size()));
  if (new_kernel) shapes_of_kernel_.emplace_back();
  const auto [shape, new_shape] = shape_by_key_.try_emplace(
      shape_key(kernel->second, site, report.streams[site.stream].device), static_cast<uint32_t>(shapes_.size()));
  if (new_shape) {
    shapes_.emplace_back();
    shape_sites_.push_back(id);
    shapes_of_kernel_[kernel->second].push_back(shape->second);
  }
  any_disturbed_ = any_disturbed_ || site.timing == Timing::disturbed;
  return {kernel->second, shape->second, site.timing, site.stream};
}

void KernelSummarizer::add(const Report& batch) {
  streamed_ = true;
  add(batch, 0, batch.kernels.size(), nullptr);
}

void KernelSummarizer::add(const Report& report, size_t first, size_t last) {
  EarlyStarts starts;
  add(report, first, last, &starts);
}

void KernelSummarizer::add(const Report& batch, size_t first, size_t last, EarlyStarts* starts) {
  places_.resize(batch.kernels.sites.size());
  variants_.add(batch);
  for (size_t i = first; i < last; ++i) {
    const Event<KernelSite> launch = batch.kernels[i];
    Place& where = places_[launch.site.index];
    if (where.kernel == UINT32_MAX) where = place(batch, launch.site);
    const int64_t early_ns =
        starts ? starts->early_ns(where.stream, where.timing, {launch.start_ns, launch.end_ns()}) : 0;
    shapes_[where.shape].add(where.timing, launch.duration_ns, early_ns);
  }
}

KernelTable KernelSummarizer::finish(const Report& report) const {
  KernelTable table;
  table.knows_early = !streamed_;
  int64_t room_ns = kMaxTimeNs;
  std::vector<std::optional<int64_t>> natural_ns_of_shape(shapes_.size());
  std::vector<KernelSummary> rows(shapes_of_kernel_.size());
  const std::map<Variants::Key, uint32_t> variants = variants_.numbers(report);
  for (const auto& [key, kernel] : kernel_by_key_) {
    KernelSummary& row = rows[kernel];
    if (const auto variant = variants.find(key); variant != variants.end()) row.variant = variant->second;
    row.name = row.variant > 1 ? formatted("{} [variant {}]", key.first, row.variant) : key.first;
    Tally all;
    const bool one_shape = shapes_of_kernel_[kernel].size() == 1;
    for (const uint32_t shape : shapes_of_kernel_[kernel]) {
      row.shapes.push_back(make_shape(report, shape_sites_[shape], shapes_[shape].finish()));
      natural_ns_of_shape[shape] = count_naturally(row.shapes.back(), room_ns);
      if (!one_shape) all.add(shapes_[shape]);
    }
    static_cast<LaunchTimes&>(row) = one_shape ? LaunchTimes(row.shapes[0]) : all.finish();
    row.total_ns = 0;
    for (const LaunchShape& shape : row.shapes) row.total_ns += shape.total_ns;
    add_counts(table, row);
  }
  table.natural_ns_of_site.resize(report.kernels.sites.size());
  for (size_t site = 0; site < places_.size(); ++site) {
    const Place& where = places_[site];
    if (where.kernel == UINT32_MAX) continue;
    rows[where.kernel].sites.emplace_back(site);
    if (where.timing == Timing::disturbed) table.natural_ns_of_site[site] = natural_ns_of_shape[where.shape];
  }
  sort_rows(rows);

  table.row_of_site.resize(report.kernels.sites.size());
  std::vector<KernelId> row_of_kernel(rows.size());
  for (KernelSummary& row : rows) {
    finish_row(report, row);
    if (table.total_ns > 0) row.share = static_cast<double>(row.total_ns) / static_cast<double>(table.total_ns);
    if (table.added_ns() > 0)
      row.added_share = static_cast<double>(row.added_ns()) / static_cast<double>(table.added_ns());
    const KernelId id(table.rows.size());
    row_of_kernel[places_[row.sites.front().index].kernel] = id;
    for (const Id<KernelSite> site : row.sites) table.row_of_site[site.index] = id;
    table.rows.add(std::move(row));
  }
  for (size_t site = 0; site < table.row_of_site.size(); ++site) {
    if (table.row_of_site[site].valid()) continue;
    const auto kernel = kernel_by_key_.find(Variants::key_of(report, report.kernels.sites[Id<KernelSite>(site)]));
    if (kernel != kernel_by_key_.end()) table.row_of_site[site] = row_of_kernel[kernel->second];
  }
  return table;
}

KernelTable summarize_kernels(const Report& report) {
  KernelSummarizer summarizer;
  summarizer.add(report, 0, report.kernels.size());
  return summarizer.finish(report);
}

DurationHistogram duration_histogram(const Report& report, const KernelTable& kernels, KernelId kernel,
                                     size_t most_bins) {
  const KernelSummary& row = kernels.rows[kernel];
  if (!row.durations || most_bins == 0) return {};
  const int64_t width_ns = row.durations->max_ns - row.durations->min_ns;
  DurationHistogram histogram = {row.durations->min_ns, width_ns / static_cast<int64_t>(most_bins) + 1};
  histogram.counts.resize(static_cast<size_t>(width_ns / histogram.bin_ns) + 1);
  const Timing counted = row.only_disturbed() ? Timing::disturbed : Timing::measured;
  for (const Event<KernelSite> launch : report.kernels) {
    if (kernels.row_of(launch.site) != kernel || report.kernels.site(launch).timing != counted) continue;
    const auto bin = static_cast<size_t>((launch.duration_ns - histogram.first_ns) / histogram.bin_ns);
    if (bin < histogram.counts.size()) ++histogram.counts[bin];
  }
  return histogram;
}

}  // namespace kerf
