// Kernels, copies and memsets as one sequence of GPU work.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <algorithm>
#include "analyze/summary/kernel_summary.h"
#include "format/model/report.h"

namespace kerf {

enum class WorkKind : uint32_t { kernel, copy, memset };

// A position in Report::kernels, copies or memsets.
struct WorkRef {
  WorkKind kind = WorkKind::kernel;
  uint32_t index = 0;

  bool operator==(const WorkRef&) const = default;
};

struct Work {
  WorkRef ref;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  StreamId stream;
  Timing timing = Timing::measured;  // without a duration, it occupies no device
  uint32_t site = 0;                 // in the table of its kind

  int64_t duration_ns() const { return end_ns - start_ns; }
  TimeSpan span() const { return {start_ns, end_ns}; }
  bool is_kernel() const { return ref.kind == WorkKind::kernel; }
};

inline const EventRows& rows_of(const Report& report, WorkKind kind) {
  if (kind == WorkKind::kernel) return report.kernels;
  if (kind == WorkKind::copy) return report.copies;
  return report.memsets;
}

template <class Site>
inline Work work_in(const EventTable<Site>& table, WorkRef ref) {
  const Site& site = table.site(ref.index);
  return {ref,         table.start_ns(ref.index),  table.end_ns(ref.index), site.stream,
          site.timing, table.site_index(ref.index)};
}

inline Work work_at(const Report& report, WorkRef ref) {
  if (ref.kind == WorkKind::kernel) return work_in(report.kernels, ref);
  return ref.kind == WorkKind::copy ? work_in(report.copies, ref) : work_in(report.memsets, ref);
}

constexpr TimeSpan kAllTime = {-kMaxTimeNs, kMaxTimeNs + kMaxDurationNs};

// Calls `visit` with each Work of a finished report that starts in `window`, in order of start. It merges the three
// sorted tables. Most work is kernels, so those run in a loop of their own up to the next copy or memset.
//
// `visit` is inlined so that a Work stays in registers, which makes a pass several times as fast. Keep what it seldom
// does out of line, and pass that only numbers.
template <class Visit>
[[gnu::flatten]] void for_each_work(const Report& report, TimeSpan window, const Visit& visit) {
  const auto first = [window](const EventRows& rows) {
    return static_cast<uint32_t>(rows.first_at_or_after(window.start_ns));
  };
  const auto start_of = [](const EventRows& rows, uint32_t i) {
    return i < rows.size() ? rows.start_ns(i) : INT64_MAX;
  };
  const size_t kernels_end = report.kernels.first_at_or_after(window.end_ns);
  for (uint32_t kernel = first(report.kernels), copy = first(report.copies), set = first(report.memsets);;) {
    const int64_t copy_ns = start_of(report.copies, copy);
    const int64_t other_ns = std::min(copy_ns, start_of(report.memsets, set));
    for (; kernel < kernels_end && report.kernels.start_ns(kernel) <= other_ns; ++kernel) {
      visit(work_in(report.kernels, {WorkKind::kernel, kernel}));
    }
    if (other_ns >= window.end_ns) return;
    if (other_ns == copy_ns) {
      visit(work_in(report.copies, {WorkKind::copy, copy++}));
    } else {
      visit(work_in(report.memsets, {WorkKind::memset, set++}));
    }
  }
}

// Below this size, a pass is over about as soon as a thread has started.
inline bool is_worth_threads(const Report& report) { return report.event_count() >= 500'000; }

// The kernel's row; none for a copy or memset.
inline KernelId kernel_of(const Work& work, const KernelTable& kernels) {
  return work.is_kernel() ? kernels.row_of_site[work.site] : KernelId();
}

// What it counts as in totals: see KernelTable::natural_ns_of_site.
inline int64_t natural_duration_ns(const Work& work, const KernelTable& kernels) {
  if (work.timing != Timing::disturbed || !work.is_kernel()) return work.duration_ns();
  return kernels.natural_ns_of_site[work.site].value_or(work.duration_ns());
}

// A kernel's short name, "copy" or "memset".
std::string work_name(const Report& report, WorkRef work);

// Whether a kernel belongs to a library that moves data between GPUs, such as NCCL.
bool is_communication(std::string_view kernel_name);
// The same for each KernelSite, by its position.
std::vector<bool> communication_sites(const Report& report);

}  // namespace kerf
