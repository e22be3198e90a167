// The rules for neural networks and their input, on a job with the fault, on that job mended, and on lookalikes.
#include <gmock/gmock.h>

#include "tests/analyze/program.h"

namespace kerf::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kProduct = "nvjet_tst_128x128_64x6_2x1_v_bz_TNT";
constexpr const char* kFloatProduct = "ampere_sgemm_128x64_nn";
constexpr const char* kAdd = "at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float> >";
constexpr const char* kSoftmax = "(anonymous namespace)::softmax_warp_forward<float, float, float, 9, false, false>";
constexpr const char* kLogSoftmax = "(anonymous namespace)::softmax_warp_forward<float, float, float, 9, true, false>";
constexpr const char* kConversion = "cudnn::engines_precompiled::nchwToNhwcKernel<float, float, float, false, true>";

template <class Body>
Analysis job(const Body& step) {
  return analyze(record([&](Program& p) {
    repeat(10, [&] {
      p.range("step", [&] {
        step(p);
        p.sync();
      });
    });
  }));
}

std::vector<std::string> rules_of(const Analysis& analysis) {
  std::vector<std::string> rules;
  for (const Finding& one : analysis.findings) rules.push_back(one.rule);
  return rules;
}

// `step` takes whether it is mended. The saving must be within a factor of two of what mending saves.
template <class Body>
void expect_first(const std::string& rule, const Body& step) {
  const Analysis faulty = job([&](Program& p) { step(p, false); });
  const Analysis mended = job([&](Program& p) { step(p, true); });
  ASSERT_THAT(run_warnings(faulty), Not(IsEmpty()));
  EXPECT_EQ(faulty.findings[0].rule, rule);
  EXPECT_THAT(rules_of(mended), IsEmpty());
  const int64_t saved_ns = faulty.timeline->steps[0].steady.median_ns - mended.timeline->steps[0].steady.median_ns;
  EXPECT_GE(faulty.findings[0].saving_per_step_ns, saved_ns / 2);
  EXPECT_LE(faulty.findings[0].saving_per_step_ns, saved_ns * 2);
}

TEST(NoTensorCores, FindsFloatProducts) {
  expect_first("no-tensor-cores", [](Program& p, bool mended) {
    repeat(4, [&] { p.launch(mended ? kProduct : kFloatProduct, mended ? 150 * kUs : kMs); });
  });
}

TEST(NoTensorCores, LeavesProductsThatAreAllLatency) {
  const Analysis analysis = job([](Program& p) {
    p.launch(kProduct, 100 * kUs);
    repeat(10, [&] { p.launch(kFloatProduct, 7 * kUs); });
  });
  EXPECT_THAT(rules_of(analysis), Not(Contains("no-tensor-cores")));
}

TEST(LayoutConversion, FindsConversionsAroundEveryConvolution) {
  expect_first("layout-conversion", [](Program& p, bool mended) {
    p.launch(kConversion, 20 * kUs);  // the input is converted either way
    repeat(6, [&] {
      if (!mended) p.launch(kConversion, 200 * kUs);
      p.launch("sm90_xmma_fprop_implicit_gemm_bf16bf16_bf16f32_f32_nhwc_tilesize128x128x64", 400 * kUs);
    });
  });
}

TEST(UnfusedAttention, FindsASoftmaxBetweenProducts) {
  expect_first("unfused-attention", [](Program& p, bool mended) {
    repeat(3, [&] {
      if (mended) return p.launch("pytorch_flash::flash_fwd_kernel<Traits>", 450 * kUs);
      p.launch(kProduct, 200 * kUs);
      p.launch(kAdd, 200 * kUs);
      p.launch(kSoftmax, 300 * kUs);
      p.launch(kProduct, 200 * kUs);
    });
  });
}

TEST(UnfusedAttention, IsNotALossOrAModelsOutput) {
  const auto with = [](const char* kernel, int times) {
    return rules_of(job([&](Program& p) {
      repeat(times, [&] {
        for (const char* name : {kProduct, kernel, kProduct}) p.launch(name, 300 * kUs);
      });
    }));
  };
  EXPECT_THAT(with(kSoftmax, 2), ElementsAre("unfused-attention"));
  EXPECT_THAT(with(kSoftmax, 1), IsEmpty());
  EXPECT_THAT(with(kLogSoftmax, 2), IsEmpty());
}

TEST(FusableElementwise, FindsChainsButNotPairs) {
  expect_first("fusable-elementwise", [](Program& p, bool mended) {
    p.launch(kProduct, 500 * kUs);
    repeat(mended ? 2 : 6, [&] { p.launch(kAdd, 200 * kUs); });
  });
}

TEST(UnfusedOptimizer, FindsKernelsForEachTensor) {
  expect_first("unfused-optimizer", [](Program& p, bool mended) {
    p.launch(kProduct, kMs);
    p.range("Optimizer.step#AdamW.step", [&] {
      if (mended) return p.launch("at::native::multi_tensor_apply_kernel<FusedAdamMathFunctor<float> >", 400 * kUs);
      repeat(40, [&] { p.launch(kAdd, 30 * kUs); });
    });
  });
}

TEST(UnfusedOptimizer, LeavesOneThatIsNotPyTorchs) {
  const Analysis analysis = job([](Program& p) {
    p.launch(kProduct, kMs);
    p.range("Optimizer.step#Shampoo.step", [&] { repeat(40, [&] { p.launch(kAdd, 30 * kUs); }); });
  });
  EXPECT_THAT(rules_of(analysis), Not(Contains("unfused-optimizer")));
}

TEST(IdleGap, OneWaitOfLaunchedWorkMayBeForWorkThatWasNotRecorded) {
  bool first = true;
  const Analysis analysis = analyze(record([&](Program& p) {
    p.range("ProfilerStep#1", [&] {
      repeat(3, [&] {
        p.launch(kProduct, first ? kUs : 20 * kMs);
        if (std::exchange(first, false)) p.stall_stream(100 * kMs);
      });
    });
  }));
  ASSERT_THAT(rules_of(analysis), ElementsAre("idle-gap"));
  EXPECT_EQ(analysis.findings[0].severity, Severity::note);
  EXPECT_FALSE(analysis.findings[0].estimated_saving_ns);
}

TEST(IdleGap, ItsShareIsOfTheStepsUpToTheirEnd) {
  const Analysis analysis = analyze(record([](Program& p) {
    p.range("ProfilerStep#1", [&] {
      p.host(30 * kMs);
      p.launch(kProduct, 10 * kMs);
      p.sync();
      p.host(60 * kMs);
    });
  }));
  EXPECT_THAT(finding(analysis, "idle-gap").message, HasSubstr("30.0% of the steady steps"));
}

TEST(InputBound, NeedsABatchOrALoader) {
  expect_first("input-bound", [](Program& p, bool mended) {
    if (!mended) p.host(8 * kMs);
    p.copy(4 << 20, 100 * kUs);
    p.launch(kProduct, 5 * kMs);
  });
  const Analysis other = job([](Program& p) {
    p.host(8 * kMs);
    p.launch(kProduct, 5 * kMs);
  });
  EXPECT_THAT(rules_of(other), ElementsAre("idle-gap"));
  EXPECT_THAT(other.findings[0].remedy, Not(HasSubstr("num_workers")));
}

// Each step takes 5 ms on the GPU, after the host's work and the copy of a batch.
template <class Body>
Analysis job_with_batches(const Body& host_work) {
  int step = 0;
  return job([&](Program& p) {
    host_work(p, ++step);
    p.copy(4 << 20, 100 * kUs);
    p.launch(kProduct, 5 * kMs);
  });
}

void wait_for_workers(Program& p, int64_t duration_ns) {
  p.at({.file = "torch/utils/data/dataloader.py", .function = "_try_get_data"}, [&] { p.host(duration_ns); });
}

TEST(InputBound, LeavesAPauseBeforeABatchToItsOwnFinding) {
  for (const bool named : {false, true}) {
    SCOPED_TRACE(named);
    const Analysis analysis = job_with_batches([named](Program& p, int step) {
      if (step % 4 == 0) p.at({.file = "train.py", .function = "save"}, [&] { p.host(60 * kMs); });
      named ? wait_for_workers(p, 8 * kMs) : p.host(8 * kMs);
    });
    EXPECT_THAT(rules_of(analysis), ElementsAre("idle-gap", "input-bound"));
    EXPECT_THAT(finding(analysis, "idle-gap").message, HasSubstr("120 ms of that in save"));
    EXPECT_LE(finding(analysis, "input-bound").saving_per_step_ns, 8 * kMs);
  }
}

TEST(InputBound, NamesTheWorkersOnlyIfMostOfTheTimeIsTheirs) {
  const auto message = [](int steps_that_wait) {
    const Analysis analysis = job_with_batches(
        [=](Program& p, int step) { step > 10 - steps_that_wait ? wait_for_workers(p, 8 * kMs) : p.host(8 * kMs); });
    return finding(analysis, "input-bound").message;
  };
  EXPECT_THAT(message(1), Not(HasSubstr("workers")));
  EXPECT_THAT(message(8), HasSubstr("workers"));
}

TEST(Recompilation, IsAGapBeforeANewGeneratedKernel) {
  const auto with_new = [](const std::string& name) {
    int step = 0;
    return rules_of(job([&](Program& p) {
      if (++step == 6) p.host(200 * kMs);
      p.launch(step < 6 ? "triton_poi_fused_add_0" : name, 5 * kMs);
    }));
  };
  EXPECT_THAT(with_new("triton_poi_fused_add_1"), ElementsAre("recompilation"));
  EXPECT_THAT(with_new("triton_poi_fused_add_0"), ElementsAre("idle-gap"));
  EXPECT_THAT(with_new("hand_written"), ElementsAre("idle-gap"));
}

TEST(MemoryPoolRelease, FindsMappingAfterEveryWait) {
  expect_first("memory-pool-release", [](Program& p, bool mended) {
    p.call("cudaMallocAsync", mended ? 2 * kUs : 2 * kMs);
    p.launch("work", 3 * kMs);
    p.call("cudaFreeAsync", 2 * kUs);
  });
}

TEST(MostlyIdle, ExplainsWhatNoOtherRuleDoes) {
  const Analysis analysis = job([](Program& p) {
    p.overhead(OverheadKind::profiler_buffer_request, 20 * kMs);
    p.launch("work", kMs);
  });
  ASSERT_THAT(rules_of(analysis), ElementsAre("mostly-idle"));
  EXPECT_THAT(analysis.findings[0].remedy, HasSubstr("profiler"));
  EXPECT_FALSE(analysis.findings[0].estimated_saving_ns);
}

}  // namespace
}  // namespace kerf::test
