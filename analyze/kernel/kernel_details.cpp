#include "analyze/kernel/kernel_details.h"

#include <algorithm>

#include "analyze/kernel/figures.h"

namespace kerf {
namespace {

// A shape with fewer of the values than this, as when its passes were never finished, does not count as profiled.
constexpr double kEnoughValues = 0.8;

double value_count(const ShapeDetails& shape) {
  if (!shape.counters) return -1;
  return static_cast<double>(
      std::ranges::count_if(shape.counters->metrics, [](const MetricReading& one) { return one.value.has_value(); }));
}

}  // namespace

void KernelDetails::choose_leading_shape() {
  double most = -1;
  for (const ShapeDetails& shape : shapes) most = std::max(most, value_count(shape));
  if (most < 0) return;
  double profiled = 0;
  double profiled_ns = 0;
  for (size_t i = shapes.size(); i-- > 0;) {
    // Figures that are withheld for the caches' state are few, and lose a shape no place.
    const bool withholds = shapes[i].counters && !shapes[i].counters->cache_note.empty();
    if (!withholds && value_count(shapes[i]) < kEnoughValues * most) continue;
    leading_shape = i;
    ++profiled;
    profiled_ns += static_cast<double>(shapes[i].total_ns);
  }
  counters = shapes[leading_shape].counters;
  source = shapes[leading_shape].source;
  live = shapes[leading_shape].live;
  if (most == 0) return;
  profiled_fraction = either(fraction_of(profiled_ns, static_cast<double>(total_ns)),
                             fraction_of(profiled, static_cast<double>(shapes.size())))
                          .value_or(0);
}

}  // namespace kerf
