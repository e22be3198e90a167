// What windows of recording, overhead records, NVTX domains and whole graphs mean for the analysis.
#include <gmock/gmock.h>

#include <random>

#include "analyze/check/budget.h"
#include "analyze/join/call_kind.h"
#include "analyze/load/filter.h"
#include "analyze/rules/kernel/kernel_rules.h"
#include "tests/analyze/program.h"

namespace kerf::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int64_t kHour = 3'600'000 * kMs;

// Three windows an hour apart. Each has four whole steps of 10 ms, and half a step on either side of each break.
Report windows() {
  return record([](Program& p) {
    const auto half_step = [&] {
      p.launch("k", 5 * kMs);
      p.sync();
    };
    for (int window = 0; window < 3; ++window) {
      if (window > 0) {
        p.range("step", [&] {
          half_step();
          p.host(20 * kMs);
          p.unrecorded(kHour);
          p.host(30 * kMs);
          half_step();
        });
      }
      repeat(4, [&] { p.range("step", [&] { repeat(2, half_step); }); });
    }
  });
}

TEST(Windows, TheWholeGapAroundABreakIsNeitherSpanNorIdle) {
  const Analysis analysis = analyze(windows());
  const Totals& totals = analysis.summary.totals;
  EXPECT_EQ(totals.gpu_busy_ns, 140 * kMs);
  EXPECT_NEAR(*totals.gpu_span_ns, 140 * kMs, kMs);
  EXPECT_NEAR(*totals.unrecorded_ns, 2 * (kHour + 50 * kMs), kMs);
  for (const TimeSplit& split : {analysis.timeline->time_split.at(0), analysis.timeline->steady_split.at(0)}) {
    EXPECT_EQ(split.span_ns(), totals.gpu_span_ns);
    EXPECT_EQ(split.idle_ns(), *totals.gpu_span_ns - 140 * kMs);
  }
  EXPECT_LT(analysis.timeline->gaps.at(0).span.duration_ns(), kMs);
  EXPECT_THAT(analysis.findings, IsEmpty());
}

TEST(Windows, AStepThatABreakCutsIsNoStep) {
  const Analysis analysis = analyze(windows());
  const Steps& steps = analysis.timeline->steps.at(0);
  EXPECT_EQ(steps.steps.size(), 12);
  EXPECT_EQ(steps.steady_spans.size(), 3);
  EXPECT_NEAR(steps.steady.max_ns, 10 * kMs, 100 * kUs);
  EXPECT_LT(time_between_steps_ns(steps), kUs);
  EXPECT_EQ(range_at(analysis, "step").unclosed, 2);
  EXPECT_NEAR(range_at(analysis, "step").host_ns, 240 * kMs, kMs);
}

TEST(Windows, WorkThatRunsOnIntoABreakIsBusy) {
  const Totals totals = analyze(record([](Program& p) {
                          p.launch_ns = 0;
                          p.launch("k", 30 * kMs);
                          p.unrecorded(100 * kMs);
                          p.launch("k", kMs);
                        })).summary.totals;
  EXPECT_EQ(totals.gpu_span_ns, 31 * kMs);
  EXPECT_EQ(totals.unrecorded_ns, 70 * kMs);
}

TEST(Windows, AProcessThatIsIdleOrFilteredOutHidesNoGapOfAnother) {
  for (const bool works : {false, true}) {
    ReportBuilder builder;
    Program worker(builder, 0);
    repeat(3, [&] {
      worker.launch("k", kMs);
      worker.host(10 * kMs);
    });
    Program other(builder, 1);
    other.unrecorded(kHour);
    if (works) other.launch("k", kMs);
    const Filter filter = works ? Filter{.rank = 0} : Filter();
    const Analysis analysis = analyze(apply_filter(builder.finish(), filter));
    EXPECT_EQ(analysis.summary.totals.unrecorded_ns, 0);
    EXPECT_EQ(analysis.timeline->gaps.size(), 2);
  }
}

TEST(Windows, StreamingGivesTheTotalsOfTheFullAnalysis) {
  size_t with_breaks = 0;
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    ReportBuilder whole;
    for (uint32_t rank = 0; rank <= seed % 2; ++rank) {
      Program p(whole, rank);
      repeat(200, [&] {
        const auto ns = static_cast<int64_t>(1 + random() % (300 * kUs));
        const auto choice = random() % 20;
        choice == 0 ? p.unrecorded(10 * ns) : choice < 12 ? p.host(ns) : p.launch("k", ns);
      });
    }
    const Report report = whole.finish();
    Summarizer summarizer(StreamingUnion(8));
    ReportBuilder builder([&](const Report& batch) { summarizer.add(batch); }, 17);
    builder.append(report);
    const Totals streamed = summarizer.finish(builder.finish()).totals;
    const Totals full = analyze(report).summary.totals;
    EXPECT_EQ(streamed.gpu_span_ns, full.gpu_span_ns) << seed;
    EXPECT_EQ(streamed.unrecorded_ns, full.unrecorded_ns) << seed;
    with_breaks += full.unrecorded_ns > 0 ? 1 : 0;
  }
  EXPECT_GT(with_breaks, 15);
}

// Ten steps, each with a gap of 20 ms of which `overhead_ns` are of that kind, on that thread.
Analysis with_overhead(OverheadKind kind, int64_t overhead_ns, uint64_t thread = 1) {
  return analyze(record([&](Program& p) {
    repeat(10, [&] {
      p.range("step", [&] {
        p.launch("k", kMs);
        p.sync();
        p.thread = thread;
        p.overhead(kind, overhead_ns);
        p.thread = 1;
        p.host(20 * kMs - overhead_ns);
        p.launch("k", kMs);
        p.sync();
      });
    });
  }));
}

TEST(Overhead, NamesTheGapsThatItCovers) {
  const Analysis analysis = with_overhead(OverheadKind::jit_compilation, 18 * kMs);
  EXPECT_EQ(describe_host(analysis.timeline->gaps.at(0)), "in JIT compilation for 18.0 ms");
  EXPECT_THAT(finding(analysis, "recompilation").message, HasSubstr("in JIT compilation"));
  EXPECT_THAT(finding(analysis, "recompilation").remedy, HasSubstr("architecture"));
}

TEST(Overhead, OfTheProfilerIsNamedButGetsNoSavingAndNoAdvice) {
  const Analysis most = with_overhead(OverheadKind::profiler_flush, 18 * kMs);
  EXPECT_THAT(describe_host(most.timeline->gaps.at(0)), HasSubstr("the profiler's own"));
  ASSERT_EQ(most.findings.size(), 1);
  EXPECT_THAT(most.findings[0].remedy, HasSubstr("needs no change"));
  EXPECT_FALSE(most.findings[0].estimated_saving_ns);
  const Analysis some = with_overhead(OverheadKind::profiler_flush, 5 * kMs);
  EXPECT_NEAR(*finding(some, "idle-gap").estimated_saving_ns, 150 * kMs, kMs);
}

TEST(Overhead, OnAnotherThreadExplainsNothing) {
  const Analysis analysis = with_overhead(OverheadKind::profiler_flush, 18 * kMs, 2);
  EXPECT_EQ(analysis.timeline->gaps.at(0).host_activity, "");
  EXPECT_NEAR(*finding(analysis, "idle-gap").estimated_saving_ns, 200 * kMs, kMs);
}

TEST(Overhead, OfTheProfilerDoesNotMakeARunLaunchBound) {
  for (const bool profiler : {false, true}) {
    const Analysis analysis = analyze(record([&](Program& p) {
      repeat(200, [&] {
        profiler ? p.overhead(OverheadKind::profiler_buffer_request, 50 * kUs) : p.host(50 * kUs);
        p.launch("k", 2 * kUs);
      });
    }));
    EXPECT_EQ(run_warnings(analysis).size(), profiler ? 0 : 1);
  }
}

TEST(CallKinds, MappingIsAllocationAndOnlyTheHostsWaitsAreWaits) {
  for (const char* name : {"cuMemCreate", "cuMemMap", "cuMemSetAccess"}) EXPECT_EQ(call_kind(name), CallKind::allocate);
  for (const char* name : {"cuMemUnmap", "cuMemRelease"}) EXPECT_EQ(call_kind(name), CallKind::release);
  for (const char* name : {"cudaEventQuery", "cudaStreamQuery", "cuCtxRecordEvent", "cuCtxWaitEvent",
                           "cuGreenCtxRecordEvent", "cuGreenCtxWaitEvent", "cudaGraphExecUpdate"}) {
    EXPECT_EQ(call_kind(name), CallKind::other) << name;
  }
  const Analysis analysis = analyze(record([](Program& p) {
    repeat(20, [&] {
      for (const char* name : {"cuMemCreate", "cuMemMap", "cuMemSetAccess"}) p.call(name, 200 * kUs);
      p.launch("k", 100 * kUs);
      for (const char* name : {"cuMemUnmap", "cuMemRelease"}) p.call(name, 100 * kUs);
    });
  }));
  EXPECT_THAT(run_warnings(analysis), ElementsAre("allocation-in-loop"));
}

TEST(Domains, RangesOfOneNameStayApartInTablesStepsAndBudgets) {
  const Analysis analysis = analyze(record([](Program& p) {
    for (int step = 0; step < 4; ++step) {
      p.domain = "trainer";
      p.range("step " + std::to_string(step), [&] {
        p.domain = "";
        p.range("work", [&] { p.launch("k", kMs); });
        p.domain = "library";
        p.range("work", [&] { p.launch("k", 3 * kMs); });
      });
      p.range("step", [&] { p.launch("k", kUs); });
    }
  }));
  EXPECT_EQ(range_at(analysis, "trainer:step/work").total.kernel_ns, 4 * kMs);
  EXPECT_EQ(range_at(analysis, "trainer:step/library:work").total.kernel_ns, 12 * kMs);
  EXPECT_EQ(analysis.timeline->steps.at(0).name, "trainer:step");
  EXPECT_EQ(analysis.timeline->steps.at(0).steps.size(), 4);
  const auto gpu_ns = [&](const std::string& pattern) {
    const std::string entry = "[[check]]\nrange = '" + pattern + "'\nmax_gpu_time = '1s'";
    return check_budgets(parse_budgets(entry, "budgets.toml"), analysis).at(0).value;
  };
  EXPECT_EQ(gpu_ns("^work$"), 4 * kMs);
  EXPECT_EQ(gpu_ns("^library:work$"), 12 * kMs);
  EXPECT_EQ(gpu_ns("^step$"), 16 * kMs);
}

TEST(WholeGraphs, AreJudgedByNoKernelRule) {
  ReportBuilder builder;
  const RecordingId recording = builder.recording({.coverage = {.kernels = true}, .ended = true});
  const DeviceId device = builder.device({.recording = recording, .compute_major = 9, .sm_count = 132});
  const KernelSite site = {.name = builder.string("CUDA graph 1"),
                           .stream = builder.stream({recording, device}),
                           .local_bytes = 4096,
                           .graph = 1};
  for (int64_t i = 0; i < 10; ++i) builder.add(builder.site(site), i * kMs, kMs);
  const Analysis analysis = analyze(builder.finish());
  EXPECT_EQ(analysis.summary.kernels.find("CUDA graph 1")->total_ns, 10 * kMs);
  EXPECT_THAT(analysis.findings, IsEmpty());
  for (const std::string_view rule : kernel_rule_ids()) EXPECT_FALSE(can_judge(rule, analysis.details.at(0))) << rule;
}

}  // namespace
}  // namespace kerf::test
