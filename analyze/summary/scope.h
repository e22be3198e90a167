// How much of a run a report still holds after a filter, and so what may be concluded from it.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "analyze/summary/doubt.h"
#include "format/model/report.h"

namespace kerf {

struct SampledLaunches;
struct Steps;

struct Scope {
  enum class Kept {
    all_work,  // of the processes, devices and stretch of time that are left
    ranges,    // all the work of some NVTX ranges
    kernels,   // some kernels from among others
  };

  int64_t origin_ns = 0;  // times are shown from here: the first event, even if the filter removed it
  Kept kept = Kept::all_work;
  bool lost_neighbours = false;  // kernels that ran beside those kept are gone
  // What loading has found wrong with the part that is kept. A filter hides the evidence against launches and their
  // work, so it checks those first. Otherwise the analysis does.
  std::vector<Doubt> doubts;
  bool work_checked = false;
  std::string code;  // these three as in Filter
  std::string steps;
  std::string patterns;
  // The samples of --set live, where a filter has removed work that they also count. Null without either.
  std::shared_ptr<const SampledLaunches> sampled;
  // Likewise the inferred steps that a filter has left whole, since what is left may repeat in another way, or not at
  // all.
  std::shared_ptr<const std::vector<Steps>> inferred;
  // By recording: until when the GPU ran the earlier work that a filter has removed. Empty without a filter.
  std::vector<int64_t> busy_until_ns;

  // Otherwise the gaps between the work are not idle time.
  bool all_work() const { return kept == Kept::all_work; }
  // Then nothing true is left to say about the run as a whole.
  bool some_kernels_only() const { return kept == Kept::kernels; }
};

struct ScopedReport {
  Report report;
  Scope scope;
};

// Of a finished report that was not filtered.
inline Scope whole_scope(const Report& report) {
  std::optional<int64_t> first_ns;
  for_each_event_table(report, [&](const EventRows& rows) {
    if (!rows.empty()) first_ns = std::min(first_ns.value_or(INT64_MAX), rows.start_ns(0));
  });
  return {first_ns.value_or(0)};
}

}  // namespace kerf
