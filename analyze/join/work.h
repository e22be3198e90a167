// Kernels, copies and memsets as one sequence of GPU work.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <algorithm>
#include <utility>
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
// sorted tables. Most work is kernels, so those run in a tight loop up to the next copy or memset.
template <class Visit>
void for_each_work(const Report& report, TimeSpan window, const Visit& visit) {
  const auto positions = [window](const EventRows& rows) {
    return std::pair(static_cast<uint32_t>(rows.first_at_or_after(window.start_ns)),
                     static_cast<uint32_t>(rows.first_at_or_after(window.end_ns)));
  };
  auto [kernel, kernels_end] = positions(report.kernels);
  auto [copy, copies_end] = positions(report.copies);
  auto [set, sets_end] = positions(report.memsets);
  int64_t copy_ns = copy < copies_end ? report.copies.start_ns(copy) : INT64_MAX;
  int64_t set_ns = set < sets_end ? report.memsets.start_ns(set) : INT64_MAX;
  for (Work work;; visit(work)) {
    if (kernel < kernels_end && report.kernels.start_ns(kernel) <= std::min(copy_ns, set_ns)) [[likely]] {
      work = work_in(report.kernels, {WorkKind::kernel, kernel++});
    } else if (set_ns < copy_ns) {
      work = work_in(report.memsets, {WorkKind::memset, set++});
      set_ns = set < sets_end ? report.memsets.start_ns(set) : INT64_MAX;
    } else if (copy < copies_end) {
      work = work_in(report.copies, {WorkKind::copy, copy++});
      copy_ns = copy < copies_end ? report.copies.start_ns(copy) : INT64_MAX;
    } else {
      return;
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
