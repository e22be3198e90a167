// Joins counters to the trace. Records come late and on another thread, so it remembers what to do with each, and
// holds a profile back until the records of its launches have come. Safe from any thread.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "capture/counters/plan/counter_plan.h"
#include "capture/counters/plan/selection.h"
#include "capture/counters/source/source_finder.h"

namespace kerf::capture {

struct Measurement {
  std::string symbol;
  uint32_t correlation = 0;  // a watched launch, which gives the profile its site
  Collection collection = Collection::unknown;
  std::vector<Reading> readings;
  std::string missing;  // why there are no readings at all
  AnnotatedCode code;

  // Where the passes were taken from different launches: those, all watched.
  std::vector<uint32_t> pass_correlations;
  uint32_t patched_passes = 0;

  std::optional<LaunchKey> node;  // as in ProfiledKernel
};

class ProfileJoiner {
 public:
  // A call of the profiler's own. Nothing that it causes is traced.
  void hide(uint32_t correlation);
  bool hides(uint32_t correlation) const;
  // A launch that is profiled, or was to be.
  void watch(uint32_t correlation, bool disturbed);

  // False for a kernel of the profiler's own. The site's ids are those of `part`.
  bool review(const Report& part, uint32_t correlation, int64_t duration_ns, KernelSite& site);

  void submit(Measurement measurement);
  void note(Diagnostic diagnostic);
  // Adds what is ready; in the last part, all that can be.
  void publish(ReportBuilder& part, RecordingId recording, bool last);

 private:
  struct Record {
    KernelSite site;
    std::string name;
    Stream stream;
    Device device;
    int64_t duration_ns = 0;
  };
  struct Watched {
    bool disturbed = false;
    std::vector<Record> records;  // several for a graph
  };

  const Record* record_of(uint32_t correlation, const std::optional<LaunchKey>& node = {}) const;
  void add_profile(const Measurement& measurement, ReportBuilder& part, RecordingId recording) const;

  mutable std::mutex mutex_;
  std::map<uint32_t, uint32_t> hidden_;  // runs of correlations: last, by first
  std::map<uint32_t, Watched> watched_;
  std::deque<Measurement> waiting_;
  std::vector<Diagnostic> diagnostics_;
};

// Why passes taken from launches of these durations cannot be combined; empty if they can.
std::string unequal_work(std::vector<int64_t> durations_ns, uint32_t patched_passes);

}  // namespace kerf::capture
