#include "viewer/core/contents.h"

#include <atomic>

#include "analyze/stacks/user_code.h"
#include "diff/run/digest.h"

namespace kerf::view {
namespace {

uint64_t next_version() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

}  // namespace

KernelId Insights::kernel_named(std::string_view name) const {
  const auto found = kernel_rows.find(name);
  return found == kernel_rows.end() ? KernelId() : found->second;
}

const RunDigest& Insights::digest(const Report& report) const {
  std::call_once(digested_, [&] {
    digest_ = std::make_shared<const RunDigest>(digest_run(label, report, attribution, analysis));
  });
  return *digest_;
}

std::shared_ptr<const Contents> lay_out(ScopedReport scoped) {
  auto shared = std::make_shared<const Report>(std::move(scoped.report));
  return std::make_shared<const Contents>(
      Contents{next_version(), shared, build_timeline(*shared, scoped.scope.origin_ns, scoped.scope.patterns), nullptr,
               scoped.scope});
}

std::shared_ptr<const Contents> add_insights(const Contents& contents, std::string label, const Progress& progress) {
  const Report& report = *contents.report;
  auto insights = std::make_shared<Insights>();
  insights->analysis = analyze(report, contents.scope, insights->attribution, progress);
  insights->user_frames = find_user_frames(report, contents.scope.code);
  insights->label = std::move(label);
  const Table<KernelSummary>& rows = insights->analysis.summary.kernels.rows;
  for (const KernelSummary& row : rows) insights->kernel_rows.emplace(row.name, rows.id_of(row));
  Timeline timeline = with_analysis(contents.timeline, report, insights->attribution, insights->analysis);
  return std::make_shared<const Contents>(
      Contents{next_version(), contents.report, std::move(timeline), insights, contents.scope});
}

}  // namespace kerf::view
