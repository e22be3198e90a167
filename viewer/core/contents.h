// All that the viewer knows of one report. It never changes, so any thread may read it.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "analyze/analysis.h"
#include "viewer/core/timeline/tracks.h"

namespace kerf {
struct RunDigest;
}

namespace kerf::view {

struct Insights {
  std::string label;  // names the run in a comparison
  Attribution attribution;
  Analysis analysis;
  std::vector<FrameId> user_frames;  // by frame

  std::unordered_map<std::string_view, KernelId> kernel_rows;  // by name

  // None for a name that this report lacks.
  KernelId kernel_named(std::string_view name) const;
  // For comparisons. The first call takes passes over `report`, so make it off the UI thread.
  const RunDigest& digest(const Report& report) const;

 private:
  mutable std::once_flag digested_;
  mutable std::shared_ptr<const RunDigest> digest_;
};

// It comes twice: without insights as soon as the timeline can be drawn, and then with them.
struct Contents {
  uint64_t version = 0;  // differs between any two
  std::shared_ptr<const Report> report;
  Timeline timeline;
  std::shared_ptr<const Insights> insights;
  Scope scope;

  // The report's own, and once there are insights, those that the analysis adds.
  const std::vector<Diagnostic>& diagnostics() const {
    return insights ? insights->analysis.summary.diagnostics : report->diagnostics;
  }
};

std::shared_ptr<const Contents> lay_out(ScopedReport scoped);
// `progress` may cancel.
std::shared_ptr<const Contents> add_insights(const Contents& contents, std::string label, const Progress& progress);

}  // namespace kerf::view
