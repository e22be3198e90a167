#include "analyze/kernel/describe/describer.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analyze/kernel/derive/derive.h"
#include "analyze/kernel/figures.h"
#include "analyze/kernel/source/source_builder.h"
#include "format/model/report.h"
#include "support/error.h"

namespace kerf {
namespace {

// A shape with fewer of the values than this, as when its passes were never finished, stays out of the kernel's means.
constexpr double kEnoughValues = 0.9;

using ShapeKey = std::tuple<StringId, DeviceId, Dim3, Dim3, Maybe<uint32_t>>;

ShapeKey key_of(const Report& report, const KernelSite& site) {
  return {site.name, report.streams[site.stream].device, site.grid, site.block, site.dynamic_shared_bytes};
}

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

// A shape with its profiles.
struct Profiled {
  const ShapeDetails* shape = nullptr;
  Readings readings;
  std::vector<WeightedProfile> sources;  // weighted within the shape: launches and time each sum to 1

  double launches() const { return static_cast<double>(std::max<uint64_t>(shape->launches, 1)); }
  double time() const {
    return launches() * either(shape->mean_ns, readings.value("gpu__time_duration.sum")).value_or(0);
  }
};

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

  Profiled profile_shape(ShapeDetails& shape, const std::vector<const KernelProfile*>& its_profiles) const {
    Profiled profiled{&shape};
    std::vector<Readings> each;
    for (const KernelProfile* profile : its_profiles) {
      each.push_back(read_profile(report, *profile));
      if (!profile->instructions.empty()) profiled.sources.push_back({profile});
    }
    std::vector<WeightedReadings> parts;
    parts.reserve(each.size());
    for (const Readings& readings : each)
      parts.push_back({&readings, 1, readings.value("gpu__time_duration.sum").value_or(0)});
    profiled.readings = combine_readings(parts, true);
    for (WeightedProfile& part : profiled.sources) {
      part.launches = part.time = 1 / static_cast<double>(profiled.sources.size());
    }
    shape.source = source_builder.build(profiled.sources);
    shape.counters = std::make_shared<const KernelCounters>(
        derive_counters(profiled.readings, device_of(shape), sections, shape.source.get()));
    return profiled;
  }

  // Overloads, and one kernel on two kinds of GPU, are different code: the one with the most time is shown.
  std::shared_ptr<const SourceView> combine_sources(const std::vector<Profiled>& profiled) const {
    const ShapeDetails* lead = nullptr;
    std::vector<WeightedProfile> parts;
    for (const Profiled& one : profiled) {
      if (one.sources.empty()) continue;
      if (lead == nullptr) lead = one.shape;
      if (one.shape->site.name != lead->site.name || one.shape->site.registers != lead->site.registers ||
          device_of(*one.shape).chip != device_of(*lead).chip) {
        continue;
      }
      for (const WeightedProfile& part : one.sources) {
        parts.push_back({part.profile, part.launches * one.launches(), part.time * one.time()});
      }
    }
    if (lead == nullptr) return nullptr;
    return profiled.size() == 1 ? lead->source : source_builder.build(parts);
  }

  void combine_counters(const std::vector<Profiled>& profiled, KernelDetails& details) const {
    size_t most_values = 0;
    for (const Profiled& one : profiled) most_values = std::max(most_values, one.readings.value_count());
    const ShapeDetails* lead = nullptr;
    std::vector<WeightedReadings> parts;
    double covered_ns = 0;
    for (const Profiled& one : profiled) {
      if (static_cast<double>(one.readings.value_count()) < kEnoughValues * static_cast<double>(most_values)) continue;
      if (lead == nullptr) lead = one.shape;
      parts.push_back({&one.readings, one.launches(), one.time()});
      covered_ns += static_cast<double>(one.shape->total_ns);
    }
    KERF_ASSERT(lead != nullptr);
    details.counters = parts.size() == 1
                           ? lead->counters
                           : std::make_shared<const KernelCounters>(derive_counters(
                                 combine_readings(parts, false), device_of(*lead), sections, details.source.get()));
    if (most_values == 0) return;
    details.profiled_fraction =
        either(fraction_of(covered_ns, static_cast<double>(details.total_ns)),
               fraction_of(static_cast<double>(parts.size()), static_cast<double>(details.shapes.size())))
            .value_or(0);
  }
};

KernelDescriber::KernelDescriber(const Report& report, std::span<const KernelProfile> profiles) {
  auto index = std::make_unique<Index>(Index{report, SourceBuilder(report)});
  for (const KernelProfile& profile : profiles) {
    index->profiles[key_of(report, report.kernels.sites[profile.site])].push_back(&profile);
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
  std::vector<Profiled> profiled;
  for (ShapeDetails& shape : details.shapes) {
    const auto found = index_->profiles.find(key_of(report, shape.site));
    if (found == index_->profiles.end()) continue;
    profiled.push_back(index_->profile_shape(shape, found->second));
    for (const KernelProfile* profile : found->second) {
      if (details.source_note.empty()) details.source_note = report.strings[profile->source_note];
    }
  }
  details.theoretical_occupancy = mean_occupancy(details.shapes, details.total_ns > 0);
  if (!profiled.empty()) {
    details.source = index_->combine_sources(profiled);
    index_->combine_counters(profiled, details);
  }
  return details;
}

}  // namespace kerf
