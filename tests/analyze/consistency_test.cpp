// A report held against itself, and which budgets that stops.
#include <gmock/gmock.h>

#include <random>

#include "analyze/check/budget.h"
#include "analyze/load/load.h"
#include "tests/analyze/program.h"

namespace kerf::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Analysis checked(Report report, const Filter& filter = {}) { return analyze(prepare(std::move(report), filter)); }

std::vector<std::string> doubts(const Analysis& analysis) {
  std::vector<std::string> codes;
  for (const Doubt& doubt : analysis.summary.doubts) codes.push_back(doubt.diagnostic.code);
  return codes;
}

std::string status(const Analysis& analysis, const std::string& check) {
  return std::string(to_string(check_budgets(parse_budgets("[[check]]\n" + check, "budgets"), analysis).at(0).status));
}

void steps(Program& p, int count) {
  repeat(count, [&] {
    p.range("step", [&] {
      repeat(4, [&] { p.launch("work", 100 * kUs); });
      p.sync();
    });
  });
}

template <class Body>
Report between_steps(const Body& body) {
  return record([&](Program& p) {
    steps(p, 3);
    body(p);
    steps(p, 3);
  });
}

// With `change` applied to each event of one table; a negative duration leaves the event out.
template <class Change>
Report edited(Report report, EventRows& (*table)(Report&), const Change& change) {
  EventRows& rows = table(report);
  EventRows result;
  for (size_t i = 0; i < rows.size(); ++i) {
    TimeSpan span = {rows.start_ns(i), rows.end_ns(i)};
    change(i, span);
    if (span.duration_ns() >= 0)
      result.append(span.start_ns, span.duration_ns(), rows.correlation(i), rows.site_index(i));
  }
  result.sort();
  rows = std::move(result);
  return report;
}
EventRows& kernels(Report& report) { return report.kernels; }
EventRows& calls(Report& report) { return report.calls; }
constexpr TimeSpan kLeftOut = {1, 0};

TEST(Consistency, ASoundProgramRaisesNoDoubtUnderAnyFilter) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    for (const Filter& filter :
         {Filter(), Filter{.kernel = "_1"}, Filter{.range = "a"}, Filter{.from = "5ms", .to = "30ms"}}) {
      EXPECT_THAT(doubts(checked(random_program(seed), filter)), IsEmpty()) << seed;
    }
  }
}

TEST(Consistency, EveryKernelLostBeforeAWaitIsCounted) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    uint64_t lost = 0;
    const Report whole = record([](Program& p) { steps(p, 12); });
    const Analysis analysis = checked(edited(whole, kernels, [&](size_t i, TimeSpan& span) {
      if (i == 0 || (i != 7 && random() % 9 > seed % 9)) return;
      span = kLeftOut;
      ++lost;
    }));
    ASSERT_THAT(doubts(analysis), ElementsAre("missing-gpu-work")) << seed;
    EXPECT_EQ(analysis.summary.doubts[0].diagnostic.count, lost);
    EXPECT_EQ(status(analysis, "max_kernel_time = '1s'"), "no_data");
    EXPECT_EQ(status(analysis, "max_step_time = '1s'"), "no_data");
    EXPECT_EQ(status(analysis, "no_finding = 'any'"), "no_data");
  }
}

TEST(Consistency, CapturedAndEmptyCallsNeedNoWork) {
  const auto with_calls = [](std::vector<std::string> names) {
    return doubts(checked(between_steps([&](Program& p) {
      for (const std::string& name : names) p.call(name, kUs);
    })));
  };
  EXPECT_THAT(with_calls({"cudaStreamBeginCapture", "cudaLaunchKernel", "cudaGraphLaunch", "cudaStreamEndCapture"}),
              IsEmpty());
  EXPECT_THAT(with_calls({"cudaLaunchKernel", "cudaStreamEndCapture"}), IsEmpty());
  EXPECT_THAT(with_calls({"cudaLaunchKernel", "cudaGraphInstantiateWithFlags"}), IsEmpty());
  EXPECT_THAT(with_calls({"cudaMemsetAsync", "cudaMemcpyAsync", "cudaLaunchHostFunc"}), IsEmpty());
  for (const char* launch : {"cudaLaunchKernelExC", "cuLaunchKernel", "hipExtModuleLaunchKernel", "hipGraphLaunch"}) {
    EXPECT_THAT(with_calls({"cudaStreamBeginCapture", "cudaStreamEndCapture", launch, "cudaGraphInstantiate"}),
                ElementsAre("missing-gpu-work"));
  }
}

TEST(Consistency, AFailedLaunchAndTheDriversCallInsideALaunchNeedNoWork) {
  ReportBuilder builder;
  Program p(builder);
  steps(p, 3);
  const ThreadId thread = builder.thread({RecordingId(0), 1});
  builder.add(builder.site(CallSite{builder.string("cudaLaunchKernel"), thread, 9}), p.now_ns, kUs, 500);
  p.host(kMs);
  builder.add(builder.site(CallSite{builder.string("cuLaunchKernel"), thread}), p.now_ns + kUs, kUs, 501);
  p.launch("outer", kUs);
  builder.add(builder.site(CallSite{builder.string("cudaLaunchKernel"), thread}), p.now_ns, 20 * kUs, 502);
  p.host(kUs);
  p.launch("inner", kUs);
  p.host(kMs);
  steps(p, 3);
  EXPECT_THAT(doubts(checked(builder.finish())), IsEmpty());
}

TEST(Consistency, WorkStillQueuedAtTheEndCostsOnlyItsStep) {
  const auto ending = [](bool waits) {
    return checked(record([&](Program& p) {
      steps(p, 5);
      p.range("step", [&] {
        p.launch("work", 100 * kUs);
        p.call("cudaLaunchKernel", kUs);
        if (waits) p.sync();
      });
    }));
  };
  EXPECT_THAT(doubts(ending(false)), ElementsAre("launched-at-edge"));
  EXPECT_EQ(ending(false).timeline->steps.at(0).steps.size(), 5);
  EXPECT_EQ(status(ending(false), "max_step_time = '1s'"), "passed");
  EXPECT_THAT(doubts(ending(true)), ElementsAre("missing-gpu-work"));
}

TEST(Consistency, ManyLaunchesAtTheEdgePutTotalsInDoubtButNotSteps) {
  const Analysis analysis = checked(record([](Program& p) {
    steps(p, 5);
    p.range("step", [&] { repeat(4, [&] { p.call("cudaLaunchKernel", kUs); }); });
  }));
  EXPECT_THAT(doubts(analysis), ElementsAre("launched-at-edge"));
  EXPECT_EQ(status(analysis, "max_kernel_time = '1s'"), "no_data");
  EXPECT_EQ(status(analysis, "max_step_time = '1s'"), "passed");
}

TEST(Consistency, CopiesAreLostOnlyWhereManyLackTheirWork) {
  const auto with = [](int lost, int whole) {
    return doubts(checked(between_steps([&](Program& p) {
      repeat(lost, [&] { p.call("cudaMemcpyAsync", kUs); });
      repeat(whole, [&] { p.copy(1024, kUs); });
    })));
  };
  EXPECT_THAT(with(15, 1), ElementsAre("missing-gpu-work"));
  EXPECT_THAT(with(3, 30), IsEmpty());
}

TEST(Consistency, StepsWithTheirOperatorsButNoCallsAreALoss) {
  const auto with_last = [](int operators) {
    return doubts(checked(record([&](Program& p) {
      for (int step = 0; step < 6; ++step) {
        p.range("step", [&] {
          repeat(step < 4 ? 8 : operators, [&] {
            p.range("aten::mm", [&] { step < 4 ? p.launch("work", kUs) : p.host(kUs); }, RangeKind::operation);
          });
        });
      }
    })));
  };
  EXPECT_THAT(with_last(8), ElementsAre("missing-gpu-work"));
  EXPECT_THAT(with_last(2), IsEmpty());
}

TEST(Consistency, ARankWithoutGpuWorkIsMissing) {
  ReportBuilder builder;
  Program first(builder, 0U);
  steps(first, 3);
  Program second(builder, 1U);
  second.range("step", [&] { second.host(kMs); });
  const Analysis analysis = checked(builder.finish());
  EXPECT_THAT(doubts(analysis), ElementsAre("missing-ranks"));
  EXPECT_EQ(status(analysis, "max_kernel_time = '1s'"), "no_data");
}

TEST(Consistency, AnyOneRangeThatPyTorchLeftOpenUnmarkedIsFound) {
  Report sound = record([](Program& p) {
    for (int step = 0; step < 4; ++step) {
      p.range("ProfilerStep#" + std::to_string(step), [&] {
        for (const char* name : {"forward", "backward"}) p.range(name, [&] { p.launch(name, 100 * kUs); });
        p.sync();
      });
    }
    p.host(kMs);
    p.sync();
  });
  sound.recordings[RecordingId(0)].producer = "torch.profiler";
  EXPECT_THAT(doubts(checked(sound)), IsEmpty());
  const int64_t end_ns = sound.bounds()->end_ns;
  for (size_t open = 0; open < sound.ranges.size(); ++open) {
    if (open == 9) continue;  // the last step may well last until the end
    const Report report = edited(
        sound, [](Report& r) -> EventRows& { return r.ranges; },
        [&](size_t i, TimeSpan& span) {
          if (i == open) span.end_ns = end_ns;
        });
    const Analysis analysis = checked(report);
    EXPECT_THAT(doubts(analysis), ElementsAre("unclosed-range")) << open;
    EXPECT_EQ(analysis.timeline->steps.at(0).steps.size(), 4) << open;
    EXPECT_EQ(range_at(analysis, "ProfilerStep").total.kernel_launches, 8) << open;
    if (open % 3 == 1) {
      EXPECT_EQ(status(checked(report, {.range = "forward"}), "max_kernel_time = '1s'"), "no_data");
    }
  }
}

TEST(Consistency, ALossStopsOnlyWhatRestsOnIt) {
  const Report report = between_steps([](Program& p) { p.range("odd", [&] { p.call("cudaLaunchKernel", kUs); }); });
  const Analysis analysis = checked(report);
  EXPECT_EQ(status(analysis, "range = 'odd'\nmax_gpu_time = '1s'"), "no_data");
  EXPECT_EQ(status(analysis, "kernel = 'work'\nmax_launches = 99"), "no_data");
  EXPECT_EQ(status(analysis, "range = 'odd'\nmax_host_time = '1s'"), "passed");
  EXPECT_EQ(status(analysis, "range = 'step'\nmax_gpu_time = '1s'"), "passed");
  EXPECT_EQ(status(analysis, "kernel = 'work'\nmax_median_time = '1s'"), "passed");
  EXPECT_THAT(doubts(checked(report, {.range = "step"})), IsEmpty());
  EXPECT_THAT(doubts(checked(report, {.to = "1ms"})), IsEmpty());
  EXPECT_THAT(doubts(checked(report, {.kernel = "work"})), ElementsAre("missing-gpu-work"));
  EXPECT_FALSE(analysis.summary.doubts.at(0).slight);
  const Report longer = between_steps([](Program& p) {
    p.call("cudaLaunchKernel", kUs);
    steps(p, 100);
  });
  EXPECT_TRUE(checked(longer).summary.doubts.at(0).slight);
}

TEST(Consistency, WorkWithoutALaunchPutsRangesInDoubtButNotTotals) {
  const Report report = edited(record([](Program& p) { steps(p, 6); }), calls, [](size_t i, TimeSpan& span) {
    if (i == 11) span = kLeftOut;
  });
  const Analysis analysis = checked(report);
  EXPECT_THAT(doubts(analysis), ElementsAre("work-without-launch"));
  EXPECT_EQ(status(analysis, "range = 'step'\nmax_gpu_time = '1s'"), "no_data");
  EXPECT_EQ(status(analysis, "max_kernel_time = '1s'"), "passed");
  EXPECT_EQ(status(checked(report, {.range = "step"}), "max_kernel_time = '1s'"), "no_data");
}

TEST(Consistency, TimesThatCannotBeTrueAreFound) {
  const Report sound = record([](Program& p) {
    p.host(5000 * kMs);
    steps(p, 6);
  });
  const auto with = [&](size_t which, int64_t earlier_ns, int64_t later_ns) {
    return checked(edited(sound, kernels, [&](size_t i, TimeSpan& span) {
      if (i == which || which == SIZE_MAX) span = {span.start_ns - earlier_ns, span.end_ns + later_ns};
    }));
  };
  for (const Analysis& analysis : {with(0, 5 * kMs, 0), with(9, 4000 * kMs, -4000 * kMs), with(9, 0, kMs),
                                   with(23, 0, 50 * kMs), with(SIZE_MAX, 0, -100 * kUs)}) {
    EXPECT_THAT(doubts(analysis), ElementsAre("impossible-duration"));
    EXPECT_EQ(status(analysis, "min_kernel_time = '0ns'"), "no_data");
    EXPECT_EQ(status(analysis, "kernel = 'work'\nmax_p95_time = '100s'"), "no_data");
    EXPECT_EQ(status(analysis, "kernel = 'work'\nmax_registers = 64"), "passed");
  }
  EXPECT_THAT(doubts(with(9, 0, -100 * kUs)), ElementsAre("impossible-duration")) << "4,096 blocks in no time";
  EXPECT_THAT(doubts(with(8, 0, 250 * kUs)), ElementsAre("impossible-duration")) << "it holds the next two";
  EXPECT_THAT(doubts(with(SIZE_MAX, 200 * kUs, -200 * kUs)), IsEmpty());
  for (const int64_t early_ns : {5 * kMs, -20 * kMs}) {
    const Analysis analysis = with(SIZE_MAX, early_ns, -early_ns);
    EXPECT_THAT(doubts(analysis), ElementsAre("clock-skew"));
    EXPECT_EQ(status(analysis, "max_step_time = '1s'"), "no_data");
    EXPECT_EQ(status(analysis, "max_kernel_time = '1s'"), "passed");
  }
  EXPECT_THAT(doubts(checked(between_steps([](Program& p) { p.copy(uint64_t{1} << 32, kUs); }))),
              ElementsAre("impossible-duration"));
}

TEST(Consistency, ACopyOnTheHostMayHoldTheKernelsThatItWaitedFor) {
  const auto with_copy = [](Direction direction, int64_t early_ns = 0) {
    ReportBuilder builder;
    Program p(builder);
    p.host(10 * kMs);
    repeat(4, [&] { p.launch("work", kMs); });
    const int64_t start_ns = p.now_ns;
    const CopySite site = {8, builder.stream(*builder.report().streams.begin()), direction};
    builder.add(builder.site(site), start_ns - early_ns, 5 * kMs, p.call("cuMemcpyDtoHAsync", 5 * kMs));
    return doubts(checked(builder.finish()));
  };
  EXPECT_THAT(with_copy(Direction::host_to_host), IsEmpty());
  EXPECT_THAT(with_copy(Direction::host_to_host, 3 * kMs), ElementsAre("impossible-duration")) << "before its call";
  EXPECT_THAT(with_copy(Direction::device_to_host), ElementsAre("impossible-duration"));
}

// The steps with these numbers stay open until the end.
Report leaking(const std::set<int>& leaked) {
  ReportBuilder builder;
  Program p(builder);
  for (int i = 0; i < 8; ++i) {
    const int64_t start_ns = p.now_ns++;
    p.range("inner", [&] { p.launch("work", 100 * kUs); });
    p.sync();
    const bool open = leaked.contains(i);
    const RangeSite site = {builder.string("step " + std::to_string(i)),
                            {},
                            builder.thread({RecordingId(0), 1}),
                            RangeKind::push_pop,
                            open};
    builder.add(builder.site(site), start_ns, (open ? 2 * kMs : p.now_ns) - start_ns);
  }
  return builder.finish();
}

TEST(Consistency, ALeakedRangeEndsAtItsNextInstance) {
  for (const std::set<int>& leaked : {std::set{2}, {0, 1, 2, 3, 4, 5, 6}}) {
    const Analysis analysis = checked(leaking(leaked));
    EXPECT_THAT(doubts(analysis), ElementsAre("unclosed-range"));
    EXPECT_EQ(range_at(analysis, "step/inner").instances, 8);
    EXPECT_EQ(analysis.timeline->steps.at(0).steps.size(), 8);
    EXPECT_EQ(status(analysis, "range = 'step'\nmax_host_time = '1s'"), "no_data");
    EXPECT_EQ(status(analysis, "range = 'inner'\nmax_gpu_time = '1s'"), "passed");
  }
  EXPECT_THAT(doubts(checked(leaking({7}))), ElementsAre("range-open-at-end"));
}

TEST(Consistency, RangesPastTheDepthLimitAreNamed) {
  const auto nested = [](uint32_t levels) {
    return checked(record([&](Program& p) {
      const std::function<void(uint32_t)> descend = [&](uint32_t left) {
        p.range(left == 1 ? "leaf" : "level", [&] { left == 1 ? p.launch("work", kUs) : descend(left - 1); });
      };
      p.range("leaf", [&] { p.launch("work", kUs); });
      descend(levels);
    }));
  };
  EXPECT_THAT(doubts(nested(kMostRangeLevels)), IsEmpty());
  const Analysis analysis = nested(kMostRangeLevels + 1);
  ASSERT_THAT(doubts(analysis), ElementsAre("ranges-too-deep"));
  EXPECT_THAT(analysis.summary.doubts[0].diagnostic.message, testing::HasSubstr("'leaf'"));
  EXPECT_EQ(status(analysis, "range = 'leaf'\nmax_launches = 1"), "no_data");
}

TEST(Consistency, ARangeFindsItsParentBehindAnyNumberOfOverlappingOnes) {
  ReportBuilder builder;
  Program p(builder);
  const auto add = [&](const char* name, int64_t start_ns, int64_t duration_ns) {
    builder.add(
        builder.site(RangeSite{builder.string(name), {}, builder.thread({RecordingId(0), 1}), RangeKind::start_end}),
        start_ns, duration_ns);
  };
  add("serve", 0, 2000);
  for (int64_t i = 1; i <= 300; ++i) add("request", i, 1000);
  EXPECT_EQ(range_at(checked(builder.finish()), "serve/request").instances, 300);
}

TEST(EarlyStarts, AddedTimesOfAStreamSumToItsBusyTime) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const Report plain = record([&](Program& p) {
      repeat(60, [&] {
        p.range("r" + std::to_string(random() % 3),
                [&] { p.launch("k" + std::to_string(random() % 4), 1 + random() % 50'000); });
      });
    });
    const Analysis analysis = checked(
        edited(plain, kernels, [&](size_t, TimeSpan& span) { span.start_ns -= random() % 2 * (random() % 40'000); }));
    const KernelTable& table = analysis.summary.kernels;
    EXPECT_GT(table.early_launches, 0);
    EXPECT_EQ(table.added_ns(), analysis.summary.totals.gpu_busy_ns);
    EXPECT_EQ(analysis.timeline->ranges.all_work().added_kernel_ns(), table.added_ns());
    for (const KernelSummary& kernel : table.rows) EXPECT_EQ(kernel.added->total_ns, kernel.added_ns());
  }
}

}  // namespace
}  // namespace kerf::test
