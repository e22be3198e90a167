// Each rule about the run on a program with its fault, on that program mended, and on lookalikes that are healthy.
#include <gmock/gmock.h>

#include "tests/analyze/program.h"

namespace kerf::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr uint64_t kMiB = 1 << 20;

// `program` takes whether it is mended. The estimate must be within a factor of two of what mending saves.
template <class Body>
void expect_fault(const std::string& rule, const Body& program) {
  const auto run = [&](bool mended) {
    return analyze(record([&](Program& p) { p.range("phase", [&] { program(p, mended); }); }));
  };
  const Analysis faulty = run(false);
  const Analysis mended = run(true);
  EXPECT_THAT(run_warnings(faulty), ElementsAre(rule + " in phase"));
  EXPECT_THAT(run_warnings(mended), IsEmpty());
  const int64_t saved_ns = *faulty.summary.totals.gpu_span_ns - *mended.summary.totals.gpu_span_ns;
  EXPECT_GE(finding(faulty, rule).estimated_saving_ns, saved_ns / 2);
  EXPECT_LE(finding(faulty, rule).estimated_saving_ns, saved_ns * 2);
}

template <class Body>
std::vector<std::string> warnings_of(const Body& body) {
  return run_warnings(analyze(record(body)));
}

TEST(PageableTransfer, IsFoundInALoop) {
  expect_fault("pageable-transfer", [](Program& p, bool mended) {
    repeat(6, [&] {
      p.copy(12 * kMiB, (mended ? 1 : 4) * kMs, mended ? MemoryKind::pinned : MemoryKind::pageable);
      p.launch("k", kMs);
    });
  });
}

TEST(PageableTransfer, InSetUpIsSetApartOrOnlyANote) {
  const Report report = record([](Program& p) {
    repeat(5, [&] { p.copy(12 * kMiB, 4 * kMs, MemoryKind::pageable); });
    repeat(10, [&] { p.launch("k", 5 * kMs); });
  });
  const Analysis analysis = analyze(report);
  EXPECT_THAT(analysis.findings, IsEmpty());
  const Analysis whole = analyze(ScopedReport{report, {.steps = "none"}});
  EXPECT_THAT(run_warnings(whole), IsEmpty());
  EXPECT_THAT(finding(whole, "pageable-transfer").message, HasSubstr("set-up"));
}

TEST(PageableTransfer, CostsNothingBehindKernels) {
  EXPECT_THAT(warnings_of([](Program& p) {
                repeat(10, [&] { p.launch("k", 5 * kMs); });
                p.stream = 2;
                repeat(10, [&] { p.copy(12 * kMiB, 4 * kMs, MemoryKind::pageable); });
              }),
              IsEmpty());
}

TEST(SmallTransfers, AreFoundWhenTheyAreMany) {
  expect_fault("small-transfers", [](Program& p, bool mended) {
    p.launch("k", 5 * kMs);
    repeat(mended ? 1 : 900, [&] { p.copy(mended ? 900 * 256 : 256, (mended ? 20 : 2) * kUs); });
  });
}

TEST(SmallTransfers, AFewInEachLongStepAreFine) {
  EXPECT_THAT(warnings_of([](Program& p) {
                repeat(100, [&] {
                  p.range("step", [&] {
                    repeat(2, [&] { p.copy(64, 2 * kUs); });
                    p.launch("k", 2 * kMs);
                  });
                });
              }),
              IsEmpty());
}

TEST(ExcessiveSync, IsFoundAfterEveryShortKernel) {
  expect_fault("excessive-sync", [](Program& p, bool mended) {
    repeat(500, [&] {
      p.launch("k", 20 * kUs);
      if (!mended) p.sync();
    });
  });
}

TEST(ExcessiveSync, WaitingForLongKernelsCostsNothing) {
  EXPECT_THAT(warnings_of([](Program& p) {
                repeat(500, [&] {
                  p.launch("k", 3 * kMs);
                  p.sync();
                });
              }),
              IsEmpty());
}

TEST(AllocationInLoop, IsFound) {
  expect_fault("allocation-in-loop", [](Program& p, bool mended) {
    repeat(40, [&] {
      if (!mended) p.allocate(1, kMiB);
      p.launch("k", 50 * kUs);
      if (!mended) p.release(1, 200 * kUs);
    });
  });
}

TEST(AllocationInLoop, ManyBuffersMadeOnceAreFine) {
  EXPECT_THAT(warnings_of([](Program& p) {
                for (uint64_t i = 0; i < 40; ++i) {
                  p.allocate(i, kMiB);
                  p.launch("fill", 10 * kUs);
                }
                for (uint64_t i = 0; i < 40; ++i) p.release(i);
              }),
              IsEmpty());
}

TEST(LaunchBound, IsFoundWhenKernelsAreShorterThanTheirLaunches) {
  expect_fault("launch-bound", [](Program& p, bool mended) {
    p.launch_ns = 12 * kUs;
    repeat(mended ? 20 : 1000, [&] { p.launch("k", (mended ? 100 : 2) * kUs); });
  });
}

TEST(LaunchBound, IsNotHiddenByALongSetUpWithOrWithoutSteps) {
  const Report report = record([](Program& p) {
    p.launch("initialize", kUs);
    p.host(5000 * kMs);
    repeat(2000, [&] { p.launch("k", kUs); });
  });
  EXPECT_THAT(run_warnings(analyze(report)), ElementsAre("launch-bound"));
  const Analysis whole = analyze(ScopedReport{report, {.steps = "none"}});
  EXPECT_THAT(run_warnings(whole), ElementsAre("launch-bound"));
  EXPECT_FALSE(finding(whole, "idle-gap").estimated_saving_ns);
}

TEST(IdleGap, NamesTheHostWorkThatStarvesTheGpu) {
  const auto program = [](bool prefetches) {
    return analyze(record([&](Program& p) {
      repeat(8, [&] {
        p.range("step", [&] {
          p.range("read input", [&] { p.host(15 * kMs); });
          p.launch("k", 20 * kMs);
          if (!prefetches) p.sync();
        });
      });
    }));
  };
  EXPECT_THAT(run_warnings(program(false)), ElementsAre("idle-gap in read input"));
  EXPECT_NEAR(*finding(program(false), "idle-gap").estimated_saving_ns, 8 * 15 * kMs, kMs);
  EXPECT_THAT(run_warnings(program(true)), IsEmpty());
}

TEST(IdleGap, IsNotMadeByWarmUp) {
  EXPECT_THAT(warnings_of([](Program& p) {
                for (int step = 0; step < 8; ++step) {
                  p.range("step", [&] {
                    repeat(5, [&] {
                      p.launch("k", kMs);
                      if (step == 0) p.host(100 * kMs);
                    });
                    p.sync();
                  });
                }
              }),
              IsEmpty());
}

TEST(RunRules, KerfsOwnPausesAreNoFault) {
  const Analysis analysis = analyze(record([](Program& p) {
    p.timing = Timing::disturbed;
    for (const int64_t pause_ns : {200 * kUs, 50 * kMs}) {
      p.launch_ns = pause_ns;
      repeat(100, [&] { p.launch("k", 10 * kUs); });
    }
  }));
  EXPECT_THAT(analysis.findings, IsEmpty());
  EXPECT_THAT(analysis.timeline->gaps, IsEmpty());
}

TEST(RunRules, GapsBesideLostEventsAreNoFault) {
  Report report = record([](Program& p) { repeat(2000, [&] { p.launch("k", kUs); }); });
  EXPECT_THAT(run_warnings(analyze(report)), ElementsAre("launch-bound"));
  report.diagnostics.push_back({Severity::loss, "dropped-records", "records were dropped", 1000});
  EXPECT_THAT(run_warnings(analyze(report)), IsEmpty());
}

// Four ranks compute and then meet in a collective, which ends for all of them 3 ms after the last arrives.
template <class ComputeMs>
Analysis job(const ComputeMs& compute_ms, bool overlaps = false) {
  ReportBuilder builder;
  for (uint32_t rank = 0; rank < 4; ++rank) {
    Program p(builder, rank);
    p.launch_ns = 1;
    for (uint32_t turn = 0; turn < 12; ++turn) {
      int64_t slowest_ms = 0;
      for (uint32_t other = 0; other < 4; ++other) slowest_ms = std::max<int64_t>(slowest_ms, compute_ms(other, turn));
      p.stream = 1;
      p.launch("gemm", compute_ms(rank, turn) * kMs);
      p.stream = overlaps ? 2 : 1;
      p.launch("ncclDevKernel_AllReduce", (slowest_ms - compute_ms(rank, turn) + 3) * kMs);
      p.sync();
    }
  }
  return analyze(builder.finish());
}

TEST(ExposedCommunication, IsReportedOnceForAllRanksUnlessOverlapped) {
  const auto even = [](uint32_t, uint32_t) { return 10; };
  const Analysis exposed = job(even);
  EXPECT_THAT(run_warnings(exposed), ElementsAre("exposed-communication"));
  // Nothing follows the last collective that could hide it.
  EXPECT_NEAR(*finding(exposed, "exposed-communication").estimated_saving_ns, 11 * 3 * kMs, 100 * kUs);
  EXPECT_THAT(finding(exposed, "exposed-communication").message, HasSubstr("4 of 4 processes"));
  EXPECT_THAT(job(even, true).findings, IsEmpty());
}

TEST(RankImbalance, NamesTheRankThatTheOthersWaitFor) {
  const Analysis analysis = job([](uint32_t rank, uint32_t) { return rank == 2 ? 15 : 10; });
  const Finding& imbalance = finding(analysis, "rank-imbalance");
  EXPECT_EQ(imbalance.severity, Severity::warning);
  EXPECT_THAT(imbalance.message, HasSubstr("wait for rank 2"));
  EXPECT_EQ(imbalance.estimated_saving_ns, 12 * 5 * kMs);
}

TEST(RankImbalance, BlamesNobodyWhenRanksTakeTurnsAtBeingLast) {
  const Analysis analysis = job([](uint32_t rank, uint32_t turn) { return rank == turn % 4 ? 15 : 10; });
  EXPECT_THROW(finding(analysis, "rank-imbalance"), Error);
}

}  // namespace
}  // namespace kerf::test
