// Kernels, copies and memsets as one sequence of GPU work.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

  int64_t duration_ns() const { return end_ns - start_ns; }
};

inline const EventRows& rows_of(const Report& report, WorkKind kind) {
  if (kind == WorkKind::kernel) return report.kernels;
  if (kind == WorkKind::copy) return report.copies;
  return report.memsets;
}

template <class Site>
inline Work work_in(const EventTable<Site>& table, WorkRef ref) {
  const Site& site = table.site(ref.index);
  return {ref, table.start_ns(ref.index), table.end_ns(ref.index), site.stream, site.timing};
}

inline Work work_at(const Report& report, WorkRef ref) {
  if (ref.kind == WorkKind::kernel) return work_in(report.kernels, ref);
  return ref.kind == WorkKind::copy ? work_in(report.copies, ref) : work_in(report.memsets, ref);
}

constexpr TimeSpan kAllTime = {-kMaxTimeNs, kMaxTimeNs + kMaxDurationNs};

// Calls `visit` with each Work of a finished report that starts in `window`, in order of start.
template <class Visit>
void for_each_work(const Report& report, TimeSpan window, const Visit& visit) {
  const EventRows* tables[] = {&report.kernels, &report.copies, &report.memsets};
  size_t next[3];
  int64_t starts[3];
  const auto start_of = [&](int k) { return next[k] < tables[k]->size() ? tables[k]->start_ns(next[k]) : INT64_MAX; };
  for (int k = 0; k < 3; ++k) {
    next[k] = tables[k]->first_at_or_after(window.start_ns);
    starts[k] = start_of(k);
  }
  for (;;) {
    int k = starts[1] < starts[0] ? 1 : 0;
    if (starts[2] < starts[k]) k = 2;
    if (starts[k] >= window.end_ns) return;
    const WorkRef ref = {static_cast<WorkKind>(k), static_cast<uint32_t>(next[k]++)};
    visit(k == 0 ? work_in(report.kernels, ref) : work_at(report, ref));
    starts[k] = start_of(k);
  }
}

// A kernel's short name, "copy" or "memset".
std::string work_name(const Report& report, WorkRef work);

// Whether a kernel belongs to a library that moves data between GPUs, such as NCCL.
bool is_communication(std::string_view kernel_name);
// The same for each KernelSite, by its position.
std::vector<bool> communication_sites(const Report& report);

}  // namespace kerf
