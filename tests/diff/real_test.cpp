// Reports from real GPUs.
#include <gmock/gmock.h>

#include <filesystem>

#include "diff/account/gate.h"
#include "diff/run/load.h"
#include "tests/diff/calibration.h"
#include "tests/diff/program.h"
#include "tests/support/paths.h"

namespace kerf::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

struct RealPair {
  RealPair(const std::string& before, const std::string& after, const LoadOptions& options = {})
      : runs(load_runs(find_runs({before, after}, false), options)),
        forward(kerf::compare(runs[0], runs[1])),
        backward(kerf::compare(runs[1], runs[0])) {
    expect_parts_sum(forward);
    expect_mirrored(forward, backward);
    EXPECT_EQ(kerf::compare(runs[0], runs[0]).verdict, Verdict::same);
  }
  explicit RealPair(const std::string& name, const LoadOptions& options = {})
      : RealPair(testdata(name + "-before.kerf"), testdata(name + "-after.kerf"), options) {}

  std::vector<RunDigest> runs;
  Comparison forward;
  Comparison backward;
};

std::vector<std::string> rules(const std::vector<FindingChange>& findings) {
  std::vector<std::string> names;
  for (const FindingChange& finding : findings) names.push_back(finding.rule);
  return names;
}

struct Fault {
  const char* kernel;
  const char* reason;
  const char* rule;
};
constexpr Fault kFaults[] = {{"scale_matrix", "sectors-per-request", "uncoalesced-access"},
                             {"transpose", "bank-conflicts", "bank-conflicts"},
                             {"classify", "divergence", "divergence"},
                             {"polynomial", "double-precision", "double-precision"},
                             {"window_sum", "local-memory", "local-memory"},
                             {"count_above", "atomics", "atomic-contention"},
                             {"accumulate", "launch-shape", "small-grid"},
                             {"smooth", "occupancy", "low-occupancy"}};

TEST(RealKernels, EightAreFasterAndThreeTheSame) {
  const RealPair pair("kernels");
  ASSERT_EQ(pair.forward.kernels.size(), 11U);
  EXPECT_EQ(pair.forward.verdict, Verdict::faster);
  for (const Fault& fault : kFaults) EXPECT_EQ(kernel(pair.forward, fault.kernel).time.verdict, Verdict::faster);
  for (const char* name : {"triad", "mix", "resample"}) {
    EXPECT_EQ(kernel(pair.forward, name).time.verdict, Verdict::same) << name;
    EXPECT_TRUE(kernel(pair.forward, name).reasons.empty()) << name;
  }
  EXPECT_EQ(check_gate(pair.forward, 0.05).outcome, Gate::Outcome::passed);
  EXPECT_EQ(check_gate(pair.backward, 0.05).outcome, Gate::Outcome::failed);
}

TEST(RealKernels, EachHasItsTrueCauseAmongItsFirstTwoReasons) {
  const RealPair pair("kernels");
  for (const Fault& fault : kFaults) {
    EXPECT_THAT(reason_codes(kernel(pair.forward, fault.kernel), 2), Contains(fault.reason)) << fault.kernel;
    EXPECT_THAT(reason_codes(kernel(pair.backward, fault.kernel), 2), Contains(fault.reason)) << fault.kernel;
    EXPECT_THAT(rules(pair.forward.fixed_findings), Contains(fault.rule));
  }
  const KernelChange& scale = kernel(pair.forward, "scale_matrix");
  EXPECT_THAT(scale.reasons.at(0).text, HasSubstr("32 → 4"));
  EXPECT_TRUE(std::ranges::any_of(scale.lines, [](const LineChange& line) {
    return line.base_line && line.base_line->text.find("FAULT") != std::string::npos;
  }));
  const auto sectors =
      std::ranges::find(scale.metrics, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", &MetricChange::name);
  ASSERT_NE(sectors, scale.metrics.end());
  EXPECT_NEAR(sectors->fraction().value(), -0.875, 0.01);
}

TEST(RealHostFaults, TheFourFindingsAreFixed) {
  const RealPair pair("host-faults");
  EXPECT_EQ(pair.forward.verdict, Verdict::faster);
  EXPECT_EQ(kernel(pair.forward, "relax").time.verdict, Verdict::same);
  EXPECT_THAT(rules(pair.forward.fixed_findings),
              testing::IsSupersetOf({"pageable-transfer", "excessive-sync", "allocation-in-loop", "small-transfers"}));
}

TEST(RealGpt, TheGainIsInTheFusedRangesAndWarmUpIsSetApart) {
  const RealPair pair("gpt");
  const Comparison& result = pair.forward;
  EXPECT_EQ(result.verdict, Verdict::faster);
  EXPECT_GE(result.steps.value().new_warm_up_count, 1);
  int64_t gain_ns = 0;
  for (const std::string name : {"attention", "backward", "optimizer"}) {
    gain_ns += range(result, name).new_kernel_ns - range(result, name).base_kernel_ns;
    const auto fusion = std::ranges::find(result.replacements, range(result, name).path, &Replacement::range);
    ASSERT_NE(fusion, result.replacements.end()) << name;
    EXPECT_EQ(fusion->time.verdict, Verdict::faster) << name;
    EXPECT_EQ(result.kernels[fusion->members.back().kernel].time.verdict, Verdict::added) << name;
  }
  EXPECT_NEAR(static_cast<double>(gain_ns) / static_cast<double>(result.kernel_time.delta_ns()), 1, 0.05);
  EXPECT_EQ(check_gate(result, 0.05).outcome, Gate::Outcome::passed);
  EXPECT_EQ(check_gate(pair.backward, 0.05).outcome, Gate::Outcome::failed);
}

void expect_calibrated(const std::string& folder, size_t splits) {
  const std::vector<RunDigest> runs = load_folder(testdata(folder));
  ASSERT_GE(runs.size(), 10U);
  const Calibration result = calibrate(runs, splits);
  EXPECT_LE(20 * result.kernel_alarms, result.splits);
  EXPECT_LE(20 * result.verdict_alarms, result.splits);
  EXPECT_EQ(result.single_gate_alarms, 0U);
  ASSERT_FALSE(result.catches.empty());
  for (const Calibration::Catch& target : result.catches)
    EXPECT_GE(10 * target.caught, 9 * result.splits) << target.kernel;
}

TEST(Calibration, OnRunsOfKernels) { expect_calibrated("runs/kernels", 200); }
TEST(Calibration, OnRunsOfGpt) { expect_calibrated("runs/gpt", 60); }

TEST(Corpus, ADataLoadersGainIsInIdleTime) {
  const std::optional<std::string> before = corpus("pytorch/tb-resnet50-workers0.json.gz");
  if (!before) GTEST_SKIP() << "KERF_CORPUS is not set";
  const RealPair pair(*before, *corpus("pytorch/tb-resnet50-workers4.json.gz"));
  EXPECT_EQ(pair.forward.verdict, Verdict::faster);
  EXPECT_EQ(pair.forward.kernel_time.verdict, Verdict::same);
  EXPECT_EQ(pair.forward.idle->verdict, Verdict::faster);
  EXPECT_EQ(pair.forward.gpu_time.verdict, Verdict::same);
  EXPECT_LE(pair.forward.idle->delta_ns(), pair.forward.span->delta_ns());
}

TEST(Corpus, WarmUpDoesNotTurnTheVerdictOfTracesThatMarkNoSteps) {
  const std::optional<std::string> before = corpus("pytorch/gpt-before.json.gz");
  if (!before) GTEST_SKIP() << "KERF_CORPUS is not set";
  const RealPair pair(*before, *corpus("pytorch/gpt-after.json.gz"));
  EXPECT_TRUE(pair.forward.steps.value().inferred);
  EXPECT_THAT(pair.forward.steps->breakdown.at(0).range, testing::StartsWith("Optimizer.step"));
  EXPECT_EQ(pair.forward.verdict, Verdict::faster);
}

TEST(Corpus, RecordingsOfFixedDurationAreComparedByStep) {
  const std::optional<std::string> before = corpus("sqlite/2026.2-2gpu-before.sqlite");
  if (!before) GTEST_SKIP() << "KERF_CORPUS is not set";
  const RealPair pair(*before, *corpus("sqlite/2026.2-2gpu-after.sqlite"));
  EXPECT_EQ(pair.forward.basis, Basis::step);
  EXPECT_EQ(pair.forward.steps.value().base_count, 16);
  EXPECT_EQ(pair.forward.steps->new_count, 15);
}

TEST(Corpus, CounterExportsPairARewrittenKernelAndHaveNoSpan) {
  const std::optional<std::string> before = corpus("csv/win-gemm-naive-details.csv");
  if (!before) GTEST_SKIP() << "KERF_CORPUS is not set";
  const RealPair pair(*before, *corpus("csv/win-gemm-tiled-details.csv"));
  ASSERT_EQ(pair.forward.kernels.size(), 1U);
  EXPECT_EQ(pair.forward.kernels[0].pairing, Pairing::inferred);
  EXPECT_EQ(pair.forward.kernels[0].time.delta_ns(), 10195552 - 9589248);
  EXPECT_FALSE(pair.forward.span);
}

TEST(Corpus, ADiffAcrossSourcesWarnsAndStillPairsByName) {
  const std::optional<std::string> theirs = corpus("pytorch/gpt-before.json.gz");
  if (!theirs) GTEST_SKIP() << "KERF_CORPUS is not set";
  const RealPair pair(*theirs, testdata("gpt-before.kerf"));
  EXPECT_THAT(warning_codes(pair.forward), Contains("different-source"));
  EXPECT_GT(2 * static_cast<size_t>(std::ranges::count(pair.forward.kernels, Pairing::name, &KernelChange::pairing)),
            pair.forward.kernels.size());
}

}  // namespace
}  // namespace kerf::test
