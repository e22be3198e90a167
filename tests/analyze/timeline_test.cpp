// Attribution, ranges, steps, the time split, gaps and memory.
#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include "analyze/join/range_names.h"
#include "tests/analyze/program.h"

namespace kerf::test {
namespace {

TEST(Attribution, WorkBelongsToTheRangeOfItsLaunchNotTheOneItOverlaps) {
  const Analysis analysis = analyze(record([](Program& p) {
    p.range("submit", [&] { repeat(4, [&] { p.launch("k", 1 * kMs); }); });
    p.range("wait", [&] { p.sync(); });
  }));
  EXPECT_EQ(range_at(analysis, "submit").total.kernel_ns, 4 * kMs);
  EXPECT_EQ(range_at(analysis, "wait").total.kernel_launches, 0);
}

TEST(Attribution, AHelperThreadBorrowsTheRangeOfTheThreadThatWaits) {
  const Analysis analysis = analyze(record([](Program& p) {
    p.range("forward", [&] { p.launch("f", kUs); });
    p.range("backward", [&] {
      p.thread = 2;
      repeat(5, [&] { p.launch("b", kUs); });
      p.thread = 1;
    });
  }));
  EXPECT_EQ(range_at(analysis, "backward").total.kernel_launches, 5);
  EXPECT_EQ(analysis.timeline->ranges.outside.kernel_launches, 0);
}

TEST(Attribution, AThreadThatRunsBesideAnotherBorrowsNothing) {
  const Analysis analysis = analyze(record([](Program& p) {
    p.range("main", [&] {
      repeat(20, [&] {
        p.thread = 2;
        p.launch("theirs", kUs);
        p.thread = 1;
        p.launch("mine", kUs);
      });
    });
  }));
  EXPECT_EQ(range_at(analysis, "main").total.kernel_launches, 20);
  EXPECT_EQ(analysis.timeline->ranges.outside.kernel_launches, 20);
}

TEST(Attribution, AThreadsOwnRangesFollowTheSameRuleAsItsLaunches) {
  for (const bool main_waits : {true, false}) {
    const Analysis analysis = analyze(record([&](Program& p) {
      p.range("main", [&] {
        p.thread = 2;
        p.range("side", [&] {
          p.launch("theirs", kUs);
          p.thread = 1;
          if (!main_waits) p.launch("mine", kUs);
        });
        p.thread = 2;
        p.launch("theirs", kUs);
      });
    }));
    EXPECT_EQ(range_at(analysis, main_waits ? "main/side" : "side").total.kernel_launches, 1);
    EXPECT_EQ(analysis.timeline->ranges.outside.kernel_launches, main_waits ? 0 : 1);
  }
}

TEST(Attribution, WorkFindsItsCallWhateverTheOrderOfCorrelations) {
  for (uint32_t seed = 0; seed < 10; ++seed) {
    std::vector<uint32_t> correlations(300);
    std::iota(correlations.begin(), correlations.end(), 1);
    std::mt19937 random(seed);
    ReportBuilder builder;
    const RecordingId recording = builder.recording({.ended = true});
    const auto add = [&](const auto& site, bool shuffled) {
      if (shuffled) std::ranges::shuffle(correlations, random);
      for (size_t i = 0; i < correlations.size(); ++i) builder.add(builder.site(site), 10 * i, 5, correlations[i]);
    };
    add(CallSite{{}, builder.thread({recording})}, seed % 2 == 1);
    correlations.push_back(1000);
    add(KernelSite{{}, builder.stream({recording})}, seed > 1);
    const Report report = builder.finish();
    const Attribution attribution = attribute(report);
    for (uint32_t i = 0; i < report.kernels.size(); ++i) {
      const Position call = attribution.call_of({WorkKind::kernel, i});
      ASSERT_EQ(call ? report.calls.correlation(*call) : 1000, report.kernels.correlation(i)) << seed;
    }
  }
}

TEST(Attribution, AGraphsKernelsKeepTheRangesOfTheirCapture) {
  ReportBuilder builder;
  Program p(builder);
  p.graph_ranges = builder.string(std::string("model") + kRangeSeparator + "layer");
  p.range("replay", [&] { p.launch("k", 7 * kUs); });
  const Analysis analysis = analyze(builder.finish());
  EXPECT_EQ(range_at(analysis, "replay/model/layer").self.kernel_ns, 7 * kUs);
  EXPECT_EQ(range_at(analysis, "replay/model").instances, 0);
}

TEST(Ranges, XlasLabelsAreTheSameInEveryRun) {
  EXPECT_EQ(range_label("XlaModule:#hlo_module=jit_update,program_id=29805#"), "jit_update");
  EXPECT_EQ(range_label("Thunk:#hlo_op=command_buffer_1#"), "command_buffer_1");
  EXPECT_EQ(range_label("Thunk:#name=jit(f)/dot_general,hlo_op=custom-call.1,unique_hlo_op_id=7#"), "custom-call.1");
  EXPECT_EQ(range_label("XlaPass:#name=dce,module=jit_f,program_id=3#"), "XlaPass:#name=dce");
  EXPECT_TRUE(names_compilation(range_label("XlaCompile:#module=jit_f#")));
  EXPECT_EQ(range_label("load:#a,b#"), "load:#a,b#");
  EXPECT_EQ(range_label("Thunk:#hlo_op=#"), "Thunk:#hlo_op=#");
}

TEST(Ranges, NumberedStepsShareALabelAndNumberedLayersDoNot) {
  EXPECT_EQ(range_label("ProfilerStep#12"), "ProfilerStep");
  EXPECT_EQ(range_label("iteration 3"), "iteration");
  EXPECT_EQ(range_label("aten::mm, seq = 41, op_id = 9"), "aten::mm");
  EXPECT_EQ(range_label("layer 3"), "layer 3");
  EXPECT_EQ(range_label("Step 10 to 20"), "Step");
  const Analysis analysis = analyze(record([](Program& p) {
    for (const std::string number : {"0", "1", "2", "3"}) {
      p.range("step " + number, [&] {
        for (const std::string& name : {"load " + number, std::string("layer 2")})
          p.range(name, [&] { p.launch("k", kUs); });
      });
    }
  }));
  EXPECT_EQ(range_at(analysis, "step/load").instances, 4);
  EXPECT_EQ(range_at(analysis, "step/layer 2").instances, 4);
}

TEST(Work, CollectivesAreToldFromCompute) {
  for (const char* name : {"ncclDevKernel_AllReduce_Sum_f32_RING_LL(x)", "c10d::multimem_all_reduce_kernel<float>",
                           "vllm::cross_device_reduce_1stage<half, 2>", "tensorrt_llm::oneShotAllReduceKernel"}) {
    EXPECT_TRUE(is_communication(name)) << name;
  }
  for (const char* name : {"small_reduce", "warp_all_reduce", "reduce_kernel<AllReduceOp>", "gather", "gemm"}) {
    EXPECT_FALSE(is_communication(name)) << name;
  }
}

Report steps_of(const std::vector<int64_t>& lengths_ms, const std::string& name) {
  return record([&](Program& p) {
    for (const int64_t length_ms : lengths_ms) {
      p.range(name, [&] {
        p.launch("k", length_ms * kMs);
        p.sync();
      });
    }
  });
}

TEST(Steps, SlowFirstOnesAreWarmUpAndSlowLaterOnesOutliers) {
  for (const char* name : {"step", "anything that repeats"}) {
    const Analysis analysis = analyze(steps_of({200, 30, 10, 10, 11, 40, 10, 10, 10}, name));
    const Steps& steps = analysis.timeline->steps.at(0);
    EXPECT_EQ(steps.warm_up_count, 2);
    EXPECT_EQ(steps.steady.count, 7);
    EXPECT_NEAR(steps.steady.median_ns, 10 * kMs, 20 * kUs);
    for (size_t i = 0; i < steps.steps.size(); ++i) EXPECT_EQ(steps.steps[i].outlier, i == 5) << i;
    EXPECT_EQ(analysis.timeline->steady_split.at(0).compute_ns, 101 * kMs);
  }
  EXPECT_EQ(analyze(steps_of({10, 10, 10}, "step")).timeline->steps.at(0).warm_up_count, 0);
  EXPECT_TRUE(analyze(steps_of({10}, "once")).timeline->steps.empty());
}

TEST(Steps, ThoseWithCountersAreNeitherSteadyNorSlow) {
  const Analysis analysis = analyze(record([](Program& p) {
    for (int step = 0; step < 10; ++step) {
      p.timing = step < 8 ? Timing::disturbed : Timing::measured;
      p.launch_ns = step < 8 ? 200 * kMs : 0;
      p.range("step", [&] {
        p.launch("k", 10 * kMs);
        p.sync();
      });
    }
  }));
  EXPECT_EQ(analysis.timeline->steps.at(0).steady.count, 2);
  EXPECT_NEAR(analysis.timeline->steps.at(0).steady.median_ns, 10 * kMs, 20 * kUs);
  EXPECT_TRUE(std::ranges::none_of(analysis.timeline->steps.at(0).steps, &Step::outlier));
}

TEST(Steps, TakeTheGpusTimeWhenTheHostRunsAhead) {
  const Analysis analysis =
      analyze(record([](Program& p) { repeat(6, [&] { p.range("step", [&] { p.launch("k", 10 * kMs); }); }); }));
  EXPECT_EQ(analysis.timeline->steps.at(0).steady.median_ns, 10 * kMs);
}

TEST(TimeSplit, OverlapIsCountedOnce) {
  const TimeSplit split = analyze(record([](Program& p) {
                            p.launch_ns = 0;
                            p.launch("gemm", 10 * kMs);  // from 0 to 10 ms
                            p.stream = 2;
                            p.now_ns = 6 * kMs;
                            p.launch("ncclKernel_AllReduce", 8 * kMs);  // from 6 to 14
                            p.stream = 3;
                            p.now_ns = 13 * kMs;
                            p.copy(1, 3 * kMs);  // from 13 to 16
                            p.now_ns = 19 * kMs;
                            p.launch("gemm", 1 * kMs);
                          })).timeline->time_split.at(0);
  EXPECT_EQ(split.compute_ns, 11 * kMs);
  EXPECT_EQ(split.exposed_communication_ns, 4 * kMs);
  EXPECT_EQ(split.exposed_copy_ns, 2 * kMs);
  EXPECT_EQ(split.idle_ns(), 3 * kMs);
  EXPECT_EQ(split.communication_overlap(), 0.5);
}

TEST(Gaps, NameTheCallAndTheRangeThatFillThem) {
  const Analysis analysis = analyze(record([](Program& p) {
    p.launch("a", kUs);
    p.range("load", [&] { p.host(30 * kMs); });
    p.launch("b", kUs);
    p.allocate(1, 100, 9 * kMs);
    p.launch("c", kUs);
  }));
  ASSERT_EQ(analysis.timeline->gaps.size(), 2);
  EXPECT_EQ(analysis.timeline->gaps[0].range, "load");
  EXPECT_EQ(analysis.timeline->gaps[0].next_name, "b");
  EXPECT_EQ(analysis.timeline->gaps[1].host_activity, "cudaMalloc");
  EXPECT_EQ(analysis.timeline->launch_latency.at(0).all->median_ns, 5 * kUs);
}

TEST(Memory, PeakFollowsAllocationsAndReleases) {
  const MemoryUse use = track_memory(record([](Program& p) {
                          p.release(9);  // of something from before the recording
                          p.allocate(1, 100);
                          p.allocate(2, 50);
                          p.release(1);
                          p.allocate(3, 70);
                        })).at(0);
  EXPECT_EQ(use.peak_bytes, 150);
  EXPECT_EQ(use.peak_time_ns, 300 * kUs);
  EXPECT_EQ(use.final_bytes, 120);
  EXPECT_EQ(use.releases, 1);
}

TEST(Memory, ThinningKeepsThePeakAndTheEnd) {
  std::vector<MemorySample> samples;
  for (int64_t i = 0; i < 10'000; ++i) samples.push_back({i, i == 4321 ? 999 : static_cast<uint64_t>(i % 7)});
  const std::vector<MemorySample> few = thinned(samples, 64);
  EXPECT_LE(few.size(), 64);
  EXPECT_EQ(std::ranges::max(few, {}, &MemorySample::bytes).time_ns, 4321);
  EXPECT_EQ(few.back().time_ns, 9999);
  EXPECT_TRUE(std::ranges::is_sorted(few, {}, &MemorySample::time_ns));
}

TEST(RandomPrograms, EveryKernelIsInTheInnermostRangeAroundItsCall) {
  for (uint32_t seed = 0; seed < 15; ++seed) {
    const Report report = random_program(seed);
    const Attribution attribution = attribute(report);
    for (uint32_t i = 0; i < report.kernels.size(); ++i) {
      const uint32_t call = *attribution.call_of({WorkKind::kernel, i});
      ASSERT_EQ(report.calls.correlation(call), report.kernels.correlation(i));
      ASSERT_EQ(report.recording_of(report.calls.site(call)), report.recording_of(report.kernels.site(i)));
      Position innermost;
      for (uint32_t range = 0; range < report.ranges.size(); ++range) {
        const bool around = report.ranges.start_ns(range) <= report.calls.start_ns(call) &&
                            report.ranges.end_ns(range) >= report.calls.end_ns(call);
        if (around && report.ranges.site(range).thread == report.calls.site(call).thread) innermost = range;
      }
      ASSERT_EQ(attribution.range_of({WorkKind::kernel, i}), innermost) << seed;
    }
  }
}

TEST(RandomPrograms, PartsAddUpAndSavingsFitInTheRun) {
  size_t savings = 0;
  for (uint32_t seed = 0; seed < 60; ++seed) {
    const Analysis analysis = analyze(random_program(seed));
    EXPECT_EQ(analysis.timeline->ranges.all_work().kernel_ns, analysis.summary.totals.kernel_time_ns);
    EXPECT_EQ(analysis.timeline->ranges.all_work().kernel_launches, analysis.summary.totals.kernel_launches);
    for (const TimeSplit& split : analysis.timeline->time_split) {
      EXPECT_EQ(split.compute_ns + split.exposed_communication_ns + split.exposed_copy_ns, split.busy_ns);
      EXPECT_GE(split.idle_ns(), 0);
      EXPECT_LE(split.busy_ns, analysis.summary.totals.gpu_busy_ns);
    }
    EXPECT_TRUE(std::ranges::is_sorted(analysis.findings, ranks_before));
    for (const Finding& one : analysis.findings) {
      if (!one.estimated_saving_ns) continue;
      ++savings;
      EXPECT_GT(*one.estimated_saving_ns, 0) << one.rule;
      EXPECT_LE(*one.estimated_saving_ns, *analysis.summary.totals.gpu_span_ns) << one.rule;
    }
  }
  EXPECT_GT(savings, 60);
}

}  // namespace
}  // namespace kerf::test
