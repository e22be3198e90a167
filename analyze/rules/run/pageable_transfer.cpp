// Large copies from or to pageable memory, which the driver stages through a buffer of its own.
#include <algorithm>

#include "analyze/rules/run/range_costs.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr uint64_t kLeastBytes = 256 * 1024;  // below this a copy's fixed cost hides the staging
// Pinning costs about as much as a copy or two, so it pays only for a buffer that is used again.
constexpr uint64_t kLeastCopiesToWarn = 4;
constexpr uint64_t kBytesAtFullSpeed = 16 * kLeastBytes;  // smaller pinned copies understate what the bus can do
// What 16 lanes of PCIe reach in practice.
constexpr double kPcie3BytesPerS = 12e9;
constexpr double kPcie4BytesPerS = 24e9;
constexpr double kPcie5BytesPerS = 50e9;

bool crosses_bus(const CopySite& site, MemoryKind host_memory) {
  return site.timing == Timing::measured && site.bytes.value_or(0) >= kLeastBytes &&
         ((site.direction == Direction::host_to_device && site.source == host_memory) ||
          (site.direction == Direction::device_to_host && site.destination == host_memory));
}

// What this run's own pinned copies reached; else what the bus that usually serves such a GPU does.
double pinned_bytes_per_s(const Report& report, DeviceId device) {
  double bytes = 0;
  double ns = 0;
  for (const Event<CopySite> copy : report.copies) {
    const CopySite& site = report.copies.site(copy);
    if (!crosses_bus(site, MemoryKind::pinned) || *site.bytes < kBytesAtFullSpeed) continue;
    bytes += static_cast<double>(*site.bytes);
    ns += static_cast<double>(copy.duration_ns);
  }
  if (ns > 0) return bytes * 1e9 / ns;
  const uint32_t major = device.valid() ? report.devices[device].compute_major.value_or(0) : 0;
  return major >= 9 ? kPcie5BytesPerS : major == 8 ? kPcie4BytesPerS : kPcie3BytesPerS;
}

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  const Report& report = facts.report;
  RangeCosts costs(facts);
  double pinned = 0;
  for (uint32_t i = 0; i < report.copies.size(); ++i) {
    const CopySite& site = report.copies.site(i);
    const ProcessFacts& process = facts.processes[report.recording_of(site).index];
    if (!crosses_bus(site, MemoryKind::pageable) || !process.recording.valid()) continue;
    if (pinned == 0) pinned = pinned_bytes_per_s(report, process.device);
    const TimeSpan span = {report.copies.start_ns(i), report.copies.end_ns(i)};
    const auto bytes = static_cast<double>(*site.bytes);
    const double slower_ns = std::max(0.0, static_cast<double>(span.duration_ns()) - bytes * 1e9 / pinned);
    // A copy that runs beside kernels delays nothing.
    const int64_t exposed_ns = span.duration_ns() - process.kernels_beside_copies.covered_ns(span);
    costs.add(process, facts.timeline.ranges.row_of(report, facts.attribution, {WorkKind::copy, i}),
              {1, span.duration_ns(), std::min(static_cast<int64_t>(slower_ns), exposed_ns), bytes, span});
  }
  const auto grade = [&](const LocatedCost& located) {
    const std::optional<Severity> severity = grade_by_share(facts, located);
    const Cost& cost = located.cost;
    const bool recurs = cost.count - cost.set_up_count >= kLeastCopiesToWarn ||
                        (cost.count >= 2 * kLeastCopiesToWarn && cost.share >= kDominantShare);
    return severity && !recurs ? Severity::note : severity;
  };
  for (const LocatedCost& located : costs.by_range(grade)) {
    const Cost& cost = located.cost;
    const double reached = cost.amount * 1e9 / static_cast<double>(cost.time_ns);
    ProcessFinding& found = findings.emplace_back(make_finding(facts, located));
    const auto is_pageable = [&report](const Task& task) {
      return task.kind == TaskKind::work && task.work.kind == WorkKind::copy &&
             crosses_bus(report.copies.site(task.work.index), MemoryKind::pageable);
    };
    found.fix = for_tasks(located.covers(is_pageable), [&report, pinned](const Task& task, TaskCost& its) {
      const double pinned_ns = static_cast<double>(*report.copies.site(task.work.index).bytes) * 1e9 / pinned;
      its.own_ns = static_cast<int64_t>(std::min(static_cast<double>(its.own_ns), pinned_ns));
    });
    found.is_rare = true;
    Finding& finding = found.finding;
    finding.message =
        formatted("{} moved {} through pageable host memory in {}, at {}. Pinned memory should reach about {}.",
                  format_counted(cost.count, "copy", "copies"), format_bytes(cost.amount), time_text(cost.time_ns),
                  format_bandwidth(reached), format_bandwidth(pinned));
    if (located.severity == Severity::note && cost.set_up_count == cost.count) {
      finding.message += " This looks like set-up or tear-down, and pinning pays only for a buffer that is used again.";
      finding.estimated_saving_ns.reset();
    }
    finding.remedy =
        "Allocate the host buffer once with cudaMallocHost, or pin it with cudaHostRegister, and reuse it." +
        hint(facts, "use pin_memory=True and non_blocking=True.");
    finding.evidence = {{"copies", static_cast<double>(cost.count)},
                        {"bytes", cost.amount},
                        {"bytes_per_s", reached},
                        {"pinned_bytes_per_s", pinned}};
  }
}

}  // namespace

const RunRule kPageableTransfer = {"pageable-transfer", RunRule::copies | RunRule::memory_kinds, find};

}  // namespace kerf
