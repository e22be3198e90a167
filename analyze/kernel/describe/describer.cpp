#include "analyze/kernel/describe/describer.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analyze/kernel/derive/cache_state.h"
#include "analyze/kernel/derive/derive.h"
#include "analyze/kernel/figures.h"
#include "analyze/kernel/shape_key.h"
#include "analyze/kernel/source/source_builder.h"
#include "format/model/report.h"
#include "support/error.h"

namespace kerf {
namespace {

uint32_t narrowed(uint64_t value) { return static_cast<uint32_t>(std::min<uint64_t>(value, UINT32_MAX)); }

void add_occupancy(const Device& device, ShapeDetails& shape) {
  const KernelSite& site = shape.site;
  if (device.sm_count.value_or(0) > 0) shape.sm_count = *device.sm_count;
  shape.sm = sm_resources(device);
  // Some sources give a block's shared memory as one figure.
  if (!shape.sm || !site.block.known() || !site.registers ||
      (!site.static_shared_bytes && !site.dynamic_shared_bytes)) {
    return;
  }
  BlockDemand demand{narrowed(site.block.count()), *site.registers,
                     narrowed(uint64_t{site.static_shared_bytes.value_or(0)} + site.dynamic_shared_bytes.value_or(0))};
  demand.cluster_blocks = narrowed(site.cluster.count());
  Occupancy result = occupancy(*shape.sm, demand);
  // The driver fits the carve-out to the launch, and would to another. Only one that costs blocks was asked for.
  if (site.carveout_bytes.value_or(0) > 0) {
    BlockDemand held = demand;
    held.carveout_bytes = *site.carveout_bytes;
    if (const Occupancy lower = occupancy(*shape.sm, held); lower.blocks_per_sm < result.blocks_per_sm) {
      demand = held;
      result = lower;
    }
  }
  if (result.blocks_per_sm == 0) return;  // it ran, so what the report says of it or of the device is wrong
  shape.demand = demand;
  shape.occupancy = result;
  if (shape.sm_count && site.grid.known()) {
    shape.waves = ratio(static_cast<double>(site.grid.count()),
                        static_cast<double>(resident_blocks(result, demand, *shape.sm_count)));
  }
}

ShapeDetails describe_shape(const Report& report, const LaunchShape& launches) {
  ShapeDetails shape = {report.kernels.sites[launches.site], launches.device, launches.launches, launches.added_ns()};
  const uint64_t timed = launches.launches - launches.untimed - launches.unfinished;
  if (shape.total_ns > 0) shape.mean_ns = ratio(static_cast<double>(shape.total_ns), static_cast<double>(timed));
  if (shape.device.valid()) add_occupancy(report.devices[shape.device], shape);
  return shape;
}

Figure mean_occupancy(const std::vector<ShapeDetails>& shapes, bool timed) {
  double sum = 0;
  double weights = 0;
  for (const ShapeDetails& shape : shapes) {
    const double weight = timed ? static_cast<double>(shape.total_ns) : static_cast<double>(shape.launches);
    if (!shape.occupancy) continue;
    sum += weight * shape.occupancy->fraction;
    weights += weight;
  }
  return ratio(sum, weights);
}

}  // namespace

struct KernelDescriber::Index {
  const Report& report;
  SourceBuilder source_builder;
  std::map<ShapeKey, std::vector<const KernelProfile*>> profiles;
  std::vector<Section> user_sections;
  std::vector<const Section*> sections;
  std::vector<std::string> section_errors;

  const Device& device_of(const ShapeDetails& shape) const {
    static const Device unknown;
    return shape.device.valid() ? report.devices[shape.device] : unknown;
  }

  // A user's section takes the place of a built-in one with its id.
  void read_sections() {
    std::set<std::string_view> seen;
    for (const Recording& recording : report.recordings) {
      for (const std::string& text : recording.sections) {
        if (!seen.insert(text).second) continue;
        try {
          user_sections.push_back(parse_section(text, "a section in the report"));
        } catch (const Error& error) {
          section_errors.emplace_back(error.what());
        }
      }
    }
    if (profiles.empty()) return;
    std::map<std::string_view, size_t> positions;
    const auto add = [&](const Section& section) {
      const auto [found, added] = positions.try_emplace(section.id, sections.size());
      if (added) sections.push_back(nullptr);
      sections[found->second] = &section;
    };
    std::ranges::for_each(builtin_sections(), add);
    std::ranges::for_each(user_sections, add);
  }

  void profile_shape(ShapeDetails& shape, const LaunchShape& launches,
                     const std::vector<const KernelProfile*>& its_profiles) const {
    std::vector<Readings> each;
    for (const KernelProfile* profile : its_profiles) each.push_back(read_profile(report, *profile));
    Readings readings = combine_readings(each);
    shape.source = source_builder.build(its_profiles);
    const Device& device = device_of(shape);
    KernelCounters counters = derive_counters(readings, device, sections, shape.source.get());
    const Figure natural_ns =
        launches.durations && !launches.only_disturbed() ? Figure(launches.durations->median_ns) : std::nullopt;
    if (const CacheDoubt doubt = doubt_cache_state(counters, natural_ns, device); !doubt.reason.empty()) {
      withhold_cache_figures(doubt, readings);
      KernelCounters rest = derive_counters(std::move(readings), device, sections, shape.source.get());
      rest.bound = doubt.of_bound ? Bound::unknown : counters.bound;
      rest.bound_reason = doubt.of_bound ? doubt.reason : counters.bound_reason;
      rest.cache_note = doubt.reason;
      counters = std::move(rest);
    }
    shape.counters = std::make_shared<const KernelCounters>(std::move(counters));
  }
};

KernelDescriber::KernelDescriber(const Report& report, std::span<const KernelProfile> profiles) {
  auto index = std::make_unique<Index>(Index{report, SourceBuilder(report)});
  for (const KernelProfile& profile : profiles) {
    index->profiles[shape_key_of(report, report.kernels.sites[profile.site])].push_back(&profile);
  }
  index->read_sections();
  index_ = std::move(index);
}

KernelDescriber::~KernelDescriber() = default;

const std::vector<std::string>& KernelDescriber::section_errors() const { return index_->section_errors; }

KernelDetails KernelDescriber::describe(const KernelSummary& kernel) const {
  const Report& report = index_->report;
  KernelDetails details = {kernel.launches, kernel.added_ns()};
  for (const LaunchShape& shape : kernel.shapes) details.shapes.push_back(describe_shape(report, shape));
  for (size_t i = 0; i < details.shapes.size(); ++i) {
    const auto found = index_->profiles.find(shape_key_of(report, details.shapes[i].site));
    if (found == index_->profiles.end()) continue;
    index_->profile_shape(details.shapes[i], kernel.shapes[i], found->second);
    for (const KernelProfile* profile : found->second) {
      if (details.source_note.empty()) details.source_note = report.strings[profile->source_note];
    }
  }
  details.theoretical_occupancy = mean_occupancy(details.shapes, details.total_ns > 0);
  details.choose_leading_shape();
  return details;
}

}  // namespace kerf
