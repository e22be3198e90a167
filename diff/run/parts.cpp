#include "diff/run/parts.h"

#include <algorithm>

namespace kerf {

void keep_one_launch(RunDigest& run, const std::string& kernel) {
  LaunchPlan plan;
  for (const RunDigest::Kernel& one : run.kernels)
    plan.kernels.push_back({.name = one.name, .label = one.details.kind.label});
  const uint32_t kept = find_kernel(plan, kernel);
  LaunchPlan::Place sum = {{0, kNoRange}};
  for (const LaunchPlan::Place& place : run.whole.places) {
    if (place.kernel != kept) continue;
    sum = {{0, kNoRange}, sum.launches + place.launches, sum.total_ns + place.total_ns, sum.early_ns + place.early_ns};
  }
  run.kernels = {run.kernels[kept]};
  run.ranges.resize(1);
  run.whole = {.places = {sum}, .transfer_ns_by_range = {0}, .pageable_ns_by_range = {0}};
  std::erase_if(run.warnings, [&run](const Finding& finding) { return finding.kernel != run.kernels[0].name; });
  keep_one_instance(run, sum.launches);
}

void keep_one_instance(RunDigest& run, double instances) {
  const double count = std::max(instances, 1.0);
  run.whole.transform([count](double value) { return value / count; });
  run.whole.idle_ns.reset();
  run.steps.reset();
  run.first_launch_idle_ns.reset();
  run.stacks.reset();
  for (RunDigest::Kernel& kernel : run.kernels) {
    kernel.stray_ns /= count;
    kernel.instances = count;
  }
}

}  // namespace kerf
