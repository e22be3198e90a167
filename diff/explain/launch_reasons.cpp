// What a trace alone shows: the launch's shape and resources.
#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "diff/explain/reason_list.h"
#include "diff/pairing/pairing.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

using Rank = ReasonList::Rank;

// A new shape is a likely cause even where no figure says how it helps: it ranks as a cost that moved by a third.
constexpr double kShapeStrength = 0.3;
constexpr double kResourceStrength = 0.05;  // after any cause that was measured
constexpr double kRegistersOfTiles = 1.5;   // times as many; any edit moves them a little

// The launches of one grid, block and cluster.
struct Geometry {
  const ShapeDetails* shapes[2] = {};  // by side: the one with the most time
  double shares[2] = {};               // of the kernel's launches
  double mean_part_ns[2] = {};         // what they add to the kernel's mean launch

  bool on_both_sides() const { return shapes[0] != nullptr && shapes[1] != nullptr; }
  double moved_ns() const { return std::abs(mean_part_ns[1] - mean_part_ns[0]); }
};

// The one that moved the mean launch most comes first.
std::vector<Geometry> geometries(const KernelDetails& base, const KernelDetails& next) {
  std::map<std::tuple<Dim3, Dim3, Dim3>, Geometry> by_size;
  for (const int side : {0, 1}) {
    const KernelDetails& details = side == 0 ? base : next;
    const auto launches = static_cast<double>(std::max<uint64_t>(details.launches, 1));
    for (const ShapeDetails& shape : details.shapes) {
      const Dim3 cluster = shape.site.cluster.count() > 1 ? shape.site.cluster : Dim3();
      Geometry& geometry = by_size[{shape.site.grid, shape.site.block, cluster}];
      if (geometry.shapes[side] == nullptr) geometry.shapes[side] = &shape;
      geometry.shares[side] += static_cast<double>(shape.launches) / launches;
      geometry.mean_part_ns[side] += static_cast<double>(shape.total_ns) / launches;
    }
  }
  std::vector<Geometry> all;
  all.reserve(by_size.size());
  for (const auto& [size, geometry] : by_size) all.push_back(geometry);
  std::ranges::stable_sort(all, std::greater<>(), &Geometry::moved_ns);
  return all;
}

std::string format_dimensions(Dim3 size) {
  if (!size.known()) return "none";
  if (size.z > 1) return formatted("{}x{}x{}", size.x, size.y, size.z);
  return size.y > 1 ? formatted("{}x{}", size.x, size.y) : std::to_string(size.x);
}

// Some tools give only the sum.
Figure shared_bytes(const KernelSite& site) {
  if (!site.static_shared_bytes && !site.dynamic_shared_bytes) return std::nullopt;
  return static_cast<double>(site.static_shared_bytes.value_or(0)) + site.dynamic_shared_bytes.value_or(0);
}

// `share` is that of the kernel's launches which have these shapes.
void add_shape(const ShapeDetails& base, const ShapeDetails& next, double share, ReasonList& reasons) {
  std::string text;
  for (const auto& [label, size] : {std::pair("grid", &KernelSite::grid), std::pair("block", &KernelSite::block),
                                    std::pair("cluster", &KernelSite::cluster)}) {
    if (base.site.*size == next.site.*size || std::max((base.site.*size).count(), (next.site.*size).count()) <= 1)
      continue;
    text += formatted("{}{} {} → {}", text.empty() ? "" : ", ", label, format_dimensions(base.site.*size),
                      format_dimensions(next.site.*size));
  }
  if (text.empty()) return;
  if (!same_count(share, 1)) text += formatted(" in {} of its launches", format_percent(share));
  const auto fill = [](const ShapeDetails& shape) {
    return shape.waves ? Figure(std::min(*shape.waves, 1.0)) : std::nullopt;
  };
  const auto threads = [](const ShapeDetails& shape) {
    return static_cast<double>(shape.site.grid.count()) * static_cast<double>(shape.site.block.count());
  };
  const double by_fill = reasons.strength(inverse(fill(base)), inverse(fill(next)));
  if (by_fill > 0) text += ", " + moved("filling", *fill(base), *fill(next), format_percent) + " of the GPU";
  reasons.add(Rank::cause, std::max({by_fill, reasons.strength(threads(base), threads(next)), kShapeStrength}),
              "launch-shape", text);
}

void add_resources(const ShapeDetails& base, const ShapeDetails& next, ReasonList& reasons) {
  double by_occupancy = 0;
  std::optional<OccupancyLimiter> limiter;
  if (base.occupancy && next.occupancy && base.occupancy->fraction != next.occupancy->fraction) {
    by_occupancy = reasons.strength(inverse(base.occupancy->fraction), inverse(next.occupancy->fraction));
    const bool rose = next.occupancy->fraction > base.occupancy->fraction;
    limiter = (rose ? base : next).occupancy->limiter;
    if (by_occupancy > 0) {
      reasons.add(
          Rank::cause, by_occupancy, "occupancy",
          formatted("{}, {} limited by {}",
                    moved("theoretical occupancy", base.occupancy->fraction, next.occupancy->fraction, format_percent),
                    rose ? "was" : "now", describe(*limiter)));
    }
  }
  const auto add = [&](const char* code, const char* label, Figure before, Figure after, double strength,
                       std::string (*format)(double)) {
    if (!before || !after || *before == *after) return;
    std::string text = moved(label, *before, *after, format);
    reasons.add(strength > 0 ? Rank::cause : Rank::fact, strength, code, std::move(text));
  };
  // Padding and tiles are paid for in these two, so more of one on the faster side is likely the change itself.
  const auto add_resource = [&](const char* code, const char* label, OccupancyLimiter which, Figure before,
                                Figure after, double least_rise, std::string (*format)(double)) {
    const bool spent = reasons.time_moved() && before && after &&
                       (reasons.became_faster() ? *after > least_rise * *before : *before > least_rise * *after);
    add(code, label, before, after, std::max(limiter == which ? by_occupancy : 0, spent ? kResourceStrength : 0),
        format);
  };
  add_resource("shared-memory", "shared memory per block", OccupancyLimiter::shared_memory, shared_bytes(base.site),
               shared_bytes(next.site), 1, format_bytes);
  add_resource("registers", "registers per thread", OccupancyLimiter::registers, base.site.registers.optional(),
               next.site.registers.optional(), kRegistersOfTiles, format_number);
  const Figure base_local = base.site.local_bytes.optional();
  const Figure new_local = next.site.local_bytes.optional();
  add("local-memory", "local memory per thread", base_local, new_local, reasons.strength(base_local, new_local),
      format_bytes);
}

// A kernel that serves several sizes, as a library's do, changes with the mix of them.
void add_mix(const Geometry& geometry, ReasonList& reasons) {
  const KernelSite& site = geometry.shapes[geometry.shapes[0] != nullptr ? 0 : 1]->site;
  const std::string label = formatted("its share of launches with grid {}, block {}:", format_dimensions(site.grid),
                                      format_dimensions(site.block));
  reasons.add(Rank::cause, kShapeStrength, "launch-shape",
              moved(label, geometry.shares[0], geometry.shares[1], format_percent));
}

}  // namespace

void add_launch_reasons(const KernelDetails& base, const KernelDetails& next, ReasonList& reasons) {
  if (base.shapes.empty() || next.shapes.empty()) return;
  const std::vector<Geometry> all = geometries(base, next);
  const auto only_on = [&all](int side) {
    return std::ranges::find_if(all, [side](const Geometry& one) { return one.shapes[1 - side] == nullptr; });
  };
  const auto gone = only_on(0);
  const auto come = only_on(1);
  const bool swapped = gone != all.end() && come != all.end() && same_count(gone->shares[0], come->shares[1]);
  const auto mixed =
      std::ranges::find_if(all, [](const Geometry& one) { return !same_count(one.shares[0], one.shares[1]); });
  if (base.shapes.front().site.grid.known() && next.shapes.front().site.grid.known() && mixed != all.end()) {
    if (swapped && !mixed->on_both_sides()) {
      add_shape(*gone->shapes[0], *come->shapes[1], gone->shares[0], reasons);
    } else if (reasons.time_moved()) {
      add_mix(*mixed, reasons);
    }
  }

  const auto kept = std::ranges::find_if(all, &Geometry::on_both_sides);
  if (swapped && !all.front().on_both_sides()) {
    add_resources(*gone->shapes[0], *come->shapes[1], reasons);
  } else if (kept != all.end()) {
    add_resources(*kept->shapes[0], *kept->shapes[1], reasons);
  } else {
    add_resources(base.shapes.front(), next.shapes.front(), reasons);
  }
}

}  // namespace kerf
