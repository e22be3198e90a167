// What the analysis says of the reports in testdata/, and of other tools' files where $KERF_CORPUS has them.
#include <gmock/gmock.h>

#include "analyze/load/filter.h"
#include "format/convert/open.h"
#include "tests/analyze/program.h"
#include "tests/support/paths.h"

namespace kerf::test {
namespace {

using testing::Contains;
using testing::IsEmpty;

Analysis real(const std::string& name) { return analyze(open_report(testdata(name))); }

TEST(HostFaults, EachIsFoundOnItsRangeAndGoneWhenFixed) {
  const Analysis before = real("host-faults-before.kerf");
  const Analysis after = real("host-faults-after.kerf");
  EXPECT_THAT(run_warnings(before),
              testing::UnorderedElementsAre("pageable-transfer in upload", "excessive-sync in iterate",
                                            "allocation-in-loop in scratch", "small-transfers in gather"));
  EXPECT_THAT(run_warnings(after), IsEmpty());
  for (const Finding& fault : before.findings) {
    if (fault.severity != Severity::warning || fault.range.empty()) continue;
    const int64_t spent_ns = range_at(before, fault.range).host_ns;
    const int64_t saved_ns = spent_ns - range_at(after, fault.range).host_ns;
    EXPECT_GE(fault.estimated_saving_ns, saved_ns / 2) << fault.rule;
    EXPECT_LE(fault.estimated_saving_ns, std::min(spent_ns, saved_ns * 2)) << fault.rule;
  }
}

TEST(HostFaults, TheLinesThatAllocateAndFreeGetTheIdleTime) {
  const std::vector<LineCost> lines = real("host-faults-lines.kerf").stacks->lines;
  EXPECT_THAT((std::array{lines.at(0).place->line, lines.at(1).place->line}), testing::UnorderedElementsAre(45, 49));
}

TEST(Kernels, TheBreakdownLeavesOutStepsWithCounters) {
  const Analysis analysis = real("kernels-no-replay.kerf");
  const DurationStats& steady = analysis.timeline->steps.at(0).steady;
  ASSERT_LT(steady.count, analysis.timeline->steps[0].steady_count());
  EXPECT_NEAR(analysis.timeline->breakdowns.at(0).total.wall_ns(),
              static_cast<double>(steady.total_ns) / static_cast<double>(steady.count), 10 * kUs);
}

TEST(Gpt, NoSavingInARangeExceedsItsTime) {
  const Breakdown whole = real("gpt-before.kerf").timeline->breakdowns.at(0);
  for (const char* range : {"step/optimizer", "step/forward/attention"}) {
    const Analysis part = analyze(apply_filter(open_report(testdata("gpt-before.kerf")), {.range = range}));
    const int64_t wall_ns = std::ranges::find(whole.rows, range, &Breakdown::Row::range)->parts.wall_ns();
    ASSERT_THAT(part.findings, testing::Not(IsEmpty()));
    for (const Finding& one : part.findings) EXPECT_LE(one.saving_per_step_ns, wall_ns) << one.rule;
  }
}

TEST(Kernels, TheirHostCodeGetsNoWarning) {
  for (const char* name : {"kernels-before.kerf", "kernels-after.kerf", "runs/kernels/run-01.kerf"}) {
    const Analysis analysis = real(name);
    EXPECT_EQ(analysis.summary.totals.kernel_launches, 440) << name;
    EXPECT_THAT(run_warnings(analysis), IsEmpty()) << name;
  }
}

TEST(Kernels, CountersWithoutReplayInflateNoTotal) {
  const Analysis slowed = real("kernels-no-replay.kerf");
  const Analysis plain = real("runs/kernels/run-01.kerf");
  ASSERT_GT(slowed.summary.kernels.disturbed, 100);
  EXPECT_NEAR(slowed.summary.kernels.total_ns, plain.summary.kernels.total_ns, plain.summary.kernels.total_ns / 20.0);
  EXPECT_EQ(slowed.timeline->ranges.all_work().kernel_ns, slowed.summary.kernels.total_ns);
  for (const Step& step : slowed.timeline->steps.at(0).steps)
    EXPECT_NEAR(step.work.kernel_ns, plain.summary.kernels.total_ns / 40.0, 200 * kUs);
  for (const Finding& one : slowed.findings) {
    if (one.kernel.empty()) continue;
    EXPECT_LE(one.estimated_saving_ns, plain.summary.kernels.find(one.kernel)->total_ns * 11 / 10) << one.rule;
  }
}

TEST(TrainGpt, IsLaunchBoundFirstWithItsFirstStepAsWarmUp) {
  std::vector<std::filesystem::path> files = openable_files(testdata("runs/gpt"));
  files.emplace_back(testdata("gpt-before.kerf"));
  for (const std::filesystem::path& file : files) {
    const Analysis analysis = analyze(open_report(file));
    EXPECT_EQ(analysis.findings.at(0).rule, "launch-bound") << file;
    EXPECT_THAT(run_warnings(analysis), testing::ElementsAre("launch-bound in step", "unfused-optimizer in optimizer"))
        << file;
    EXPECT_EQ(analysis.timeline->steps.at(0).steps.size(), 12) << file;
    EXPECT_EQ(analysis.timeline->steps.at(0).warm_up_count, 1) << file;
  }
}

TEST(TrainGpt, BackwardKernelsFallUnderBackward) {
  for (const char* name : {"gpt-before.kerf", "gpt-after.kerf"}) {
    const Report report = open_report(testdata(name));
    const Attribution attribution = attribute(report);
    const RangeTable ranges = summarize_ranges(report, attribution, summarize_kernels(report));
    const ThreadId main_thread = report.calls.site(*attribution.call_of({WorkKind::kernel, 0})).thread;
    size_t from_helper = 0;
    for (uint32_t i = 0; i < report.kernels.size(); ++i) {
      if (report.calls.site(*attribution.call_of({WorkKind::kernel, i})).thread == main_thread) continue;
      ++from_helper;
      ASSERT_THAT(ranges.path(ranges.row_of(report, attribution, {WorkKind::kernel, i})),
                  testing::StartsWith("step/backward"));
    }
    EXPECT_GT(from_helper, 2000) << name;
  }
}

TEST(Corpus, DlrmHasItsKnownSplit) {
  const std::optional<std::string> folder = corpus("pytorch/dlrm-8rank");
  if (!folder) GTEST_SKIP() << "KERF_CORPUS is not set";
  ReportBuilder builder;
  for (const std::filesystem::path& file : openable_files(*folder)) open_into(file, builder);
  const Analysis analysis = analyze(builder.finish());
  ASSERT_EQ(analysis.timeline->time_split.size(), 8);
  const std::tuple<uint32_t, int64_t, int64_t, int64_t, double> known[] = {
      {0, 13'009, 6'419, 1'034, 0.0450}, {1, 18'749, 6'428, 1'246, 0.0247}, {7, 10'967, 8'308, 1'059, 0.0951}};
  for (const auto& [rank, span_us, idle_us, compute_us, overlap] : known) {
    const TimeSplit& split = analysis.timeline->time_split[rank];
    ASSERT_EQ(*analysis.summary.recordings[analysis.summary.devices[split.device].recording].rank, rank);
    EXPECT_EQ(split.span_ns(), span_us * kUs);
    EXPECT_EQ(split.idle_ns(), idle_us * kUs);
    EXPECT_EQ(split.compute_ns, compute_us * kUs);
    EXPECT_NEAR(*split.communication_overlap(), overlap, 0.00005);
  }
  EXPECT_THAT(run_warnings(analysis), Contains("exposed-communication"));
}

TEST(Corpus, ASlowDataLoaderIsFoundAndGoneWithWorkers) {
  const std::optional<std::string> slow = corpus("pytorch/tb-resnet50-workers0.json.gz");
  if (!slow) GTEST_SKIP() << "KERF_CORPUS is not set";
  EXPECT_THAT(run_warnings(analyze(open_report(*slow))),
              testing::ElementsAre(testing::StartsWith("input-bound in enumerate(DataLoader)")));
  EXPECT_THAT(run_warnings(analyze(open_report(*corpus("pytorch/tb-resnet50-workers4.json.gz")))), IsEmpty());
}

TEST(Corpus, TracesOfTrainGptWithoutStepsAreLaunchBoundToo) {
  for (const char* name : {"pytorch/gpt-before.json.gz", "pytorch/gpt-after.json.gz"}) {
    const std::optional<std::string> file = corpus(name);
    if (!file) GTEST_SKIP() << "KERF_CORPUS is not set";
    EXPECT_EQ(analyze(open_report(*file)).findings.at(0).rule, "launch-bound") << name;
  }
}

}  // namespace
}  // namespace kerf::test
