// What makes launches alike, for counters.
#pragma once

#include <tuple>

#include "format/model/report.h"

namespace kerf {

using ShapeKey = std::tuple<StringId, uint32_t, DeviceId, Dim3, Dim3, Maybe<uint32_t>>;

inline ShapeKey shape_key_of(const Report& report, const KernelSite& site) {
  return {site.name, site.code, report.streams[site.stream].device, site.grid, site.block, site.dynamic_shared_bytes};
}

}  // namespace kerf
