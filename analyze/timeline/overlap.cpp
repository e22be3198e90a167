#include "analyze/timeline/overlap.h"

#include <algorithm>
#include "support/last_lookup.h"

namespace kerf {

std::vector<Overlap> measure_overlap(const Report& report) {
  struct Last {
    int64_t busy_until_ns = INT64_MIN;
    uint32_t site = 0;  // of the launch that runs until then
    int64_t counted_until_ns = INT64_MIN;
  };
  std::vector<Overlap> overlap(report.kernels.sites.size());
  std::vector<Last> devices(report.devices.size());
  LastLookup<StreamId, DeviceId> device_of;
  for (const Event<KernelSite> launch : report.kernels) {
    const KernelSite& site = report.kernels.site(launch);
    const DeviceId device = device_of(site.stream, [&] { return report.streams[site.stream].device; });
    if (site.timing != Timing::measured || !device.valid()) continue;
    Last& last = devices[device.index];
    overlap[launch.site.index].total_ns += static_cast<double>(launch.duration_ns);
    if (launch.start_ns > last.busy_until_ns) {
      last = {launch.end_ns(), launch.site.index, launch.start_ns};
      continue;
    }
    const int64_t shared_until_ns = std::max(launch.start_ns, std::min(launch.end_ns(), last.busy_until_ns));
    overlap[launch.site.index].shared_ns += static_cast<double>(shared_until_ns - launch.start_ns);
    if (const int64_t from_ns = std::max(launch.start_ns, last.counted_until_ns); from_ns < shared_until_ns) {
      overlap[last.site].shared_ns += static_cast<double>(shared_until_ns - from_ns);
      last.counted_until_ns = shared_until_ns;
    }
    if (launch.end_ns() > last.busy_until_ns) last = {launch.end_ns(), launch.site.index, shared_until_ns};
  }
  return overlap;
}

}  // namespace kerf
