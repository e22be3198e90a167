#include "analyze/load/filter.h"

#include <gmock/gmock.h>

#include "analyze/pattern/pattern.h"
#include "tests/analyze/program.h"

namespace kerf::test {
namespace {

// Two ranks of five steps, each of 2 + 3 kernels. The first step takes 51 ms and the others 1 ms.
Report two_ranks() {
  ReportBuilder builder;
  for (uint32_t rank = 0; rank < 2; ++rank) {
    Program p(builder, rank);
    p.launch("init", kUs);
    for (int step = 0; step < 5; ++step) {
      p.range("step " + std::to_string(step), [&] {
        p.range("forward", [&] { repeat(2, [&] { p.launch("void gemm<float>(int)", 200 * kUs); }); });
        p.range("backward", [&] { repeat(3, [&] { p.launch("grad", 200 * kUs); }); });
        p.sync();
        if (step == 0) p.host(50 * kMs);
      });
    }
  }
  return builder.finish();
}

size_t launches(const Filter& filter) { return apply_filter(two_ranks(), filter).report.kernels.size(); }

TEST(Filter, EachConditionKeepsWhatItNames) {
  EXPECT_EQ(launches({}), 52);
  EXPECT_EQ(launches({.kernel = "^gr"}), 30);
  EXPECT_EQ(launches({.kernel = "gemm<float>"}), 20);
  EXPECT_EQ(launches({.range = "forward"}), 20);
  EXPECT_EQ(launches({.range = "step/backward"}), 30);
  EXPECT_EQ(launches({.range = "step 3"}), 10);
  EXPECT_EQ(launches({.from = "20ms"}), 40);
  EXPECT_EQ(launches({.to = "20ms"}), 12);
  EXPECT_EQ(launches({.device = 1}), 26);
  EXPECT_EQ(launches({.process = 100}), 26);
  EXPECT_EQ(launches({.rank = 1}), 26);
  EXPECT_EQ(launches({.skip_steps = 3}), 20);
  EXPECT_EQ(launches({.skip_warm_up = true}), 40);
  EXPECT_EQ(launches({.kernel = "grad", .rank = 0, .skip_warm_up = true}), 12);
}

TEST(Filter, KeepsTheUnrecordedSpansOfItsProcessesAndTheOverheadsThatPass) {
  const auto counts = [](const Filter& filter) {
    ReportBuilder builder;
    builder.append(two_ranks());
    const int64_t start_ns = builder.report().bounds().value_or(TimeSpan()).start_ns;
    for (const RecordingId id : {RecordingId(0), RecordingId(1)}) {
      builder.add(builder.site(UnrecordedSite{id}), start_ns + 10 * kMs, kMs);
      builder.add(builder.site(OverheadSite{id, {}, OverheadKind::lazy_loading}), start_ns + 30 * kMs, kMs);
    }
    const Report report = apply_filter(builder.finish(), filter).report;
    return std::vector{report.unrecorded.size(), report.overheads.size()};
  };
  EXPECT_THAT(counts({.from = "20ms"}), testing::ElementsAre(2, 2));
  EXPECT_THAT(counts({.to = "5ms"}), testing::ElementsAre(2, 0));
  EXPECT_THAT(counts({.rank = 1}), testing::ElementsAre(1, 1));
  EXPECT_THAT(counts({.range = "step"}), testing::ElementsAre(2, 2));
  EXPECT_THAT(counts({.kernel = "grad"}), testing::ElementsAre(2, 0));
}

TEST(Filter, SaysWhenNothingPassesOrNothingCanBeSkipped) {
  EXPECT_TRUE(
      has_diagnostic(apply_filter(two_ranks(), {.kernel = "absent"}).report.diagnostics, "filter-matches-nothing"));
  const Report plain = apply_filter(record([](Program& p) { p.launch("k", kUs); }), {.skip_warm_up = true}).report;
  EXPECT_TRUE(has_diagnostic(plain.diagnostics, "no-steps"));
  EXPECT_EQ(plain.kernels.size(), 1);
}

TEST(Filter, TheHolesThatItLeavesAreNotIdleTime) {
  const Report report = record([](Program& p) {
    repeat(200, [&] {
      p.range("short", [&] { p.launch("short", 10 * kUs); });
      p.range("long", [&] { p.launch("long", 3 * kMs); });
    });
  });
  for (const Filter& filter : {Filter{.kernel = "short"}, Filter{.range = "short"}}) {
    const Analysis analysis = analyze(apply_filter(report, filter));
    EXPECT_THAT(analysis.findings, testing::IsEmpty());
    EXPECT_THAT(analysis.timeline->gaps, testing::IsEmpty());
    EXPECT_FALSE(analysis.timeline->launch_latency.at(0).when_idle);
  }
}

TEST(Filter, AKernelThatHadCompanyIsNotTakenToRunAlone) {
  const Report report = record([](Program& p) {
    p.launch("alone", kMs);
    p.sync();
    p.launch("main", 10 * kMs);
    p.stream = 2;
    p.launch("side", kMs);
  });
  const auto overlapped = [&](const char* name) {
    return analyze(apply_filter(report, {.kernel = name})).details.back().overlapped;
  };
  EXPECT_EQ(overlapped("alone"), 0);
  EXPECT_EQ(overlapped("main|side"), 1);
  EXPECT_EQ(overlapped("side"), std::nullopt);
}

TEST(Filter, MemoryStartsFromWhatWasStillInUse) {
  const Report report = record([](Program& p) {
    p.allocate(1, 1000);
    p.allocate(2, 20);
    p.release(1);
    p.host(10 * kMs);
    p.allocate(3, 3);
    p.launch("k", kMs);
  });
  EXPECT_EQ(analyze(apply_filter(report, {.from = "5ms"})).timeline->memory.at(0).peak_bytes, 23);
}

TEST(Filter, AStepThatIsCutIsNoStep) {
  const Analysis analysis = analyze(apply_filter(two_ranks(), {.from = "51.5ms", .to = "54.5ms"}));
  ASSERT_EQ(analysis.timeline->steps.at(0).steps.size(), 2);
  for (const Step& step : analysis.timeline->steps.at(0).steps) EXPECT_EQ(step.work.kernel_launches, 5);
}

TEST(Filter, TimesStayThoseOfTheWholeReport) {
  EXPECT_EQ(analyze(apply_filter(two_ranks(), {.from = "20ms"})).scope.origin_ns, analyze(two_ranks()).scope.origin_ns);
}

TEST(Filter, BeforeAndAfterATimeMakeTheWhole) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const Report report = random_program(seed);
    const std::string cut = std::to_string(1 + seed * 3) + "ms";
    const Analysis before = analyze(apply_filter(report, {.to = cut}));
    const Analysis after = analyze(apply_filter(report, {.from = cut}));
    const Analysis whole = analyze(report);
    EXPECT_EQ(before.summary.kernels.total_ns + after.summary.kernels.total_ns, whole.summary.kernels.total_ns);
    EXPECT_EQ(before.timeline->ranges.outside.kernel_ns + after.timeline->ranges.outside.kernel_ns,
              whole.timeline->ranges.outside.kernel_ns);
  }
}

TEST(Filter, RefusesWhatItCannotRead) {
  EXPECT_THROW(validate({.kernel = "gemm("}), Error);
  EXPECT_THROW(validate({.from = "2s", .to = "1s"}), Error);
  for (const char* time : {"", "5", "ms", "-1s", "1e3ms", "1,5s", "99999999999999999999s"}) {
    EXPECT_THROW(parse_duration_ns(time, "--from"), Error) << time;
  }
  EXPECT_EQ(parse_duration_ns("1.5 ms", ""), 1'500'000);
  EXPECT_EQ(parse_bytes("48KiB", ""), 49'152);
  EXPECT_EQ(parse_bytes("1.5GB", ""), 1'500'000'000);
}

}  // namespace
}  // namespace kerf::test
