// Steps that no range marks, several kinds of step, and what is set apart from them.
#include <gmock/gmock.h>

#include <random>

#include "analyze/join/range_names.h"
#include "analyze/load/load.h"
#include "diff/account/compare.h"
#include "diff/account/gate.h"
#include "format/convert/open.h"
#include "format/writer.h"
#include "tests/analyze/program.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<size_t> step_counts(const Analysis& analysis) {
  std::vector<size_t> counts;
  for (const Steps& kind : analysis.timeline->steps) counts.push_back(kind.steps.size());
  return counts;
}

void layers(Program& p, int count, const std::string& product = "gemm", int64_t product_ns = 40 * kUs) {
  p.launch("embed", 10 * kUs);
  repeat(count, [&] {
    p.launch("norm", 10 * kUs);
    p.launch(product, product_ns);
    p.launch("activation", 10 * kUs);
  });
  p.launch("head", 30 * kUs);
}

void training_step(Program& p) {
  layers(p, 6);
  p.thread = 2;
  repeat(6, [&] { p.launch("gemm_backward", 80 * kUs), p.launch("norm_backward", 20 * kUs); });
  p.thread = 1;
  p.launch("update", 50 * kUs);
}

// As Triton's autotuner runs. It launches each variant once, five times for an estimate, and then as often as fills two
// budgets. The program then launches the fastest 30 times.
struct Tuned {
  std::vector<int64_t> variants_ns;
  int64_t warm_up_ns = 2 * kMs;
  bool has_ranges = true;
  bool has_code = true;        // an import has none
  bool in_two_rounds = false;  // as TorchInductor's runs instead

  void launch(Program& p, ptrdiff_t variant) const {
    const auto number = static_cast<uint32_t>(variant + 1);
    p.registers = 32 + 8 * number, p.code = has_code ? number : 0;
    p.host(20 * kUs), p.launch("mm", variants_ns[variant]);
    p.registers = 32, p.code = 0;
  }

  void try_out(Program& p, ptrdiff_t variant) const {
    constexpr int64_t kFlushNs = 90 * kUs;
    const auto run = [&] { launch(p, variant); };
    const auto flush = [&] { p.launch("flush", kFlushNs); };
    const auto mark = [&] { p.call("cudaEventRecord", kUs); };
    const auto timed = [&] { flush(), mark(), run(), mark(); };
    const auto rounds = [&](int64_t budget_ns) {
      return std::max(1, static_cast<int>(budget_ns / (variants_ns[variant] + kFlushNs)));
    };
    p.host(200 * kMs), run(), p.sync();
    if (in_two_rounds) {
      flush(), repeat(5, timed), p.sync();
      repeat(100, flush), repeat(rounds(3 * warm_up_ns), timed), p.sync();
      return;
    }
    mark(), repeat(5, [&] { flush(), run(); }), mark(), p.sync();
    repeat(rounds(warm_up_ns), run);
    repeat(rounds(3 * warm_up_ns), timed);
    p.sync();
  }

  void launch_best(Program& p) const { launch(p, std::ranges::min_element(variants_ns) - variants_ns.begin()); }

  void tune(Program& p) const {
    for (ptrdiff_t i = 0; i < std::ssize(variants_ns); ++i) try_out(p, i);
  }

  Report report() const {
    return record([this](Program& p) {
      const auto phase = [&](const char* name, const auto& body) { has_ranges ? p.range(name, body) : body(); };
      repeat(3, [&] { p.launch("random", 60 * kUs); });
      phase("tune", [&] { tune(p), launch_best(p), p.sync(); });
      phase("run", [&] { p.call("cudaEventRecord", kUs), repeat(30, [&] { launch_best(p); }), p.sync(); });
    });
  }
};

Analysis with_steps(Report report, const std::string& choice) {
  return analyze(prepare(std::move(report), {.steps = choice}));
}

TEST(InferredSteps, AreTheOuterLoopOfLayersThatEndsInAWait) {
  const Analysis analysis = analyze(record([](Program& p) {
    repeat(20, [&] {
      repeat(16, [&] { p.launch("norm", 10 * kUs), p.launch("gemm", 40 * kUs); });
      p.sync();
    });
  }));
  ASSERT_THAT(step_counts(analysis), ElementsAre(20));
  const Steps& steps = analysis.timeline->steps[0];
  EXPECT_EQ(steps.source, StepSource::inferred);
  EXPECT_EQ(steps.steady.median_ns, (5 + 16 * 50 + 2) * kUs);
  EXPECT_EQ(steps.steps[7].work.kernel_launches, 32);
}

TEST(InferredSteps, AreNotTheCycleOfOccasionalExtraWork) {
  const Analysis analysis = analyze(record([](Program& p) {
    for (int step = 1; step <= 100; ++step) {
      training_step(p);
      if (step % 10 == 0) p.launch("log_loss", 5 * kUs), p.sync();
    }
  }));
  EXPECT_THAT(step_counts(analysis), ElementsAre(100));
}

TEST(InferredSteps, SurviveSetUpDynamicShapesAndExtraWorkWhateverTheSeed) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](uint32_t limit) { return static_cast<int>(random() % limit); };
    const int count = 12 + below(40);
    const int depth = 4 + below(20);
    const Analysis analysis = analyze(record([&](Program& p) {
      repeat(below(50), [&] { p.copy(4096, 10 * kUs), p.sync(); });
      repeat(below(8), [&] { p.launch("init_" + std::to_string(below(100)), 20 * kUs); });
      repeat(count, [&] {
        p.host(below(100) * kUs);
        layers(p, depth, "gemm_" + std::to_string(below(3)), (30 + below(20)) * kUs);
        if (below(6) == 0) repeat(1 + below(3), [&] { p.launch("statistics", 5 * kUs); });
        p.sync();
      });
    }));
    ASSERT_EQ(analysis.timeline->steps.size(), 1) << seed;
    EXPECT_NEAR(analysis.timeline->steps[0].steps.size(), count, 1) << seed;
  }
}

TEST(InferredSteps, AProgramThatDoesNotRepeatHasNone) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    const Analysis analysis = analyze(record([&](Program& p) {
      repeat(500, [&] { p.launch("kernel_" + std::to_string(random() % 40), 50 * kUs); });
      repeat(10, [&] { p.launch("checksum", kUs), p.sync(); });
    }));
    EXPECT_THAT(step_counts(analysis), IsEmpty()) << seed;
    EXPECT_FALSE(analysis.set_up);
  }
}

TEST(InferredSteps, TrainingAndEvaluationAreTwoKinds) {
  const Analysis analysis = analyze(record([](Program& p) {
    repeat(3, [&] {
      repeat(20, [&] { training_step(p), p.sync(); });
      repeat(8, [&] { layers(p, 6), p.launch("accuracy", 5 * kUs), p.sync(); });
    });
  }));
  EXPECT_THAT(step_counts(analysis), ElementsAre(60, 24));
}

TEST(InferredSteps, PrefillAndDecodeAreTwoKinds) {
  const Analysis analysis = analyze(record([](Program& p) {
    repeat(6, [&] {
      layers(p, 8, "gemm", 900 * kUs), p.sync();
      repeat(30, [&] { layers(p, 8, "gemv", 20 * kUs), p.sync(); });
    });
  }));
  EXPECT_THAT(step_counts(analysis), ElementsAre(180, 6));
  EXPECT_EQ(analysis.timeline->breakdowns.size(), 2);
}

TEST(InferredSteps, TuningIsSetApartFromTablesAndVerdicts) {
  const auto tuned = [](size_t variants) {
    std::vector<int64_t> times_ns = {1500 * kUs, 330 * kUs, 345 * kUs, 210 * kUs};
    times_ns.resize(variants);
    return Tuned{times_ns}.report();
  };
  const Analysis analysis = analyze(tuned(4));
  EXPECT_THAT(step_counts(analysis), ElementsAre(30));
  ASSERT_EQ(analysis.steady().summary.kernels.rows.size(), 1);
  EXPECT_EQ(analysis.steady().summary.kernels.rows.begin()->durations->max_ns, 210 * kUs);
  EXPECT_EQ(analysis.summary.kernels.launches, 193);
  EXPECT_EQ(analysis.set_up->kernel_launches, 163);
  EXPECT_THAT(analysis.findings, IsEmpty());

  const std::vector<RunDigest> slow = {digest_run("slow", tuned(3))};
  const std::vector<RunDigest> fast = {digest_run("fast", tuned(4))};
  EXPECT_EQ(compare(slow, fast).verdict, Verdict::faster);
  EXPECT_EQ(check_gate(compare(slow, fast), 0.05).outcome, Gate::Outcome::passed);
  EXPECT_EQ(compare(fast, slow).verdict, Verdict::slower);
  EXPECT_EQ(check_gate(compare(fast, slow), 0.05).outcome, Gate::Outcome::failed);
}

TEST(InferredSteps, AFilterByKernelKeepsTuningApart) {
  const auto digest = [](std::vector<int64_t> times_ns) {
    const auto [report, scope] = prepare(Tuned{std::move(times_ns)}.report(), {.kernel = "mm"});
    Attribution attribution;
    Analysis analysis = analyze(report, scope, attribution);
    return std::vector{digest_run("run", report, attribution, std::move(analysis))};
  };
  EXPECT_EQ(compare(digest({1500 * kUs, 330 * kUs}), digest({1500 * kUs, 330 * kUs, 290 * kUs})).verdict,
            Verdict::faster);
}

TEST(InferredSteps, AFilterDoesNotChangeWhatAStepIs) {
  const auto counts = [](const Filter& filter) {
    return step_counts(
        analyze(prepare(record([](Program& p) { repeat(20, [&] { layers(p, 8), p.sync(); }); }), filter)));
  };
  EXPECT_THAT(counts({.skip_steps = 18}), ElementsAre(2));
  EXPECT_THAT(counts({.kernel = "gemm"}), ElementsAre(20));
  EXPECT_THAT(counts({.to = "1.3ms"}), ElementsAre(2));
}

TEST(Steps, TheFirstThatAFilterLeavesIsNotChargedTheWorkAheadOfIt) {
  for (const bool marked : {false, true}) {
    for (const Filter& filter : {Filter{.skip_steps = 26}, Filter{.from = "25.9ms"}}) {
      const Analysis analysis = analyze(prepare(record([marked](Program& p) {
                                                  const auto step = [&] { p.launch("long", kMs); };
                                                  repeat(30, [&] { marked ? p.range("step", step) : step(); });
                                                  p.sync();
                                                }),
                                                filter));
      const Steps& kind = analysis.timeline->steps.at(0);
      ASSERT_EQ(kind.steps.size(), 4) << marked << filter.from;
      EXPECT_NEAR(kind.steps[0].window.duration_ns(), kMs, 10 * kUs) << marked << filter.from;
      EXPECT_NEAR(*kind.replayed_ns, kMs, 10 * kUs);
      EXPECT_THAT(analysis.findings, IsEmpty());
    }
  }
}

TEST(Steps, ThoseThatCountersHeldUpAreNotTheProgramsOwn) {
  const auto run = [](bool is_live) {
    ReportBuilder builder;
    Program p(builder);
    const Metric interval = {std::string(live_metric::kInterval), "ns"};
    if (is_live) builder.add(Series{RecordingId(0), DeviceId(0), builder.metric(interval), {{4096, 4096}}});
    for (int i = 0; i < 12; ++i) {
      p.range("step", [&] {
        p.timing = !is_live && i == 5 ? Timing::disturbed : Timing::measured;
        if (i == 6) is_live ? p.overhead(OverheadKind::profiler_instrumentation, 90 * kMs) : p.host(90 * kMs);
        p.launch("long", kMs), p.sync();
      });
    }
    return builder.finish();
  };
  for (const bool is_live : {false, true}) {
    EXPECT_NEAR(analyze(run(is_live)).timeline->breakdowns.at(0).total.wall_ns(), kMs, 50 * kUs) << is_live;
    EXPECT_TRUE(digest_run("run", run(is_live)).steps->mean.disturbed) << is_live;
  }
  const Scratch folder;
  write_report(run(true), folder / "live.kerf", OutputFile::Existing::refuse);
  EXPECT_THAT(test::run({tool("kerf-analyze"), folder / "live.kerf"}).out,
              testing::HasSubstr("(median of 11), with the GPU 99."));
}

TEST(InferredSteps, AKernelsLabelMarksThemToo) {
  const auto count = [](const char* choice) {
    return step_counts(with_steps(open_report(testdata("frameworks/decode.kerf")), choice));
  };
  EXPECT_THAT(count("kernel:gemm"), ElementsAre(count("kernel:nvjet").at(0)));
}

TEST(Variants, ArePairedByTheirCodeAndNotByTheirNumbers) {
  const std::vector<RunDigest> base = {digest_run("base", Tuned{{1500 * kUs, 330 * kUs, 345 * kUs}}.report())};
  const std::vector<RunDigest> next = {
      digest_run("new", Tuned{{1500 * kUs, 330 * kUs, 345 * kUs, 210 * kUs}}.report())};
  std::vector<std::pair<int64_t, int64_t>> pairs_us;
  for (const KernelChange& kernel : compare(base, next, {.basis = Basis::run}).kernels) {
    if (kernel.per_launch && kernel.name().starts_with("mm"))
      pairs_us.emplace_back(kernel.per_launch->base_ns / kUs, kernel.per_launch->new_ns / kUs);
  }
  EXPECT_THAT(pairs_us, testing::UnorderedElementsAre(std::pair(330, 210), std::pair(345, 345), std::pair(1500, 1500)));
}

TEST(InferredSteps, TuningIsSetApartWhateverTheVariantsTake) {
  std::mt19937 random(4);
  for (int round = 0; round < 200; ++round) {
    std::vector<int64_t> times_ns(2 + random() % 6);
    for (int64_t& time_ns : times_ns)
      time_ns = static_cast<int64_t>(50 + random() % (random() % 3 == 0 ? 3000 : 400)) * kUs;
    const Analysis analysis = analyze(
        Tuned{times_ns, round % 2 == 0 ? 2 * kMs : 25 * kMs, round % 4 < 2, round % 8 < 4, round % 16 < 8}.report());
    SCOPED_TRACE(testing::PrintToString(times_ns) + " in round " + std::to_string(round));
    EXPECT_THAT(step_counts(analysis), ElementsAre(testing::AllOf(testing::Ge(29), testing::Le(31))));
  }
}

TEST(InferredSteps, TuningInMidRunCostsNoSteps) {
  const Tuned tuned = {{900 * kUs, 300 * kUs, 400 * kUs}};
  const Analysis analysis = analyze(record([&](Program& p) {
    for (int step = 0; step < 40; ++step) {
      for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"}) p.launch(name, 500 * kUs);
      if (step == 25) tuned.tune(p);
      if (step >= 25) tuned.launch_best(p);
      p.sync();
    }
  }));
  EXPECT_THAT(step_counts(analysis), ElementsAre(40));
}

TEST(InferredSteps, ALoopBeforeTuningIsSetUpOnlyIfItIsTheSmaller) {
  const auto counts = [](int64_t step_ns) {
    const Tuned tuned = {{900 * kUs, 300 * kUs, 400 * kUs}};
    return step_counts(analyze(record([&](Program& p) {
      repeat(20, [&] { p.launch("train", step_ns), p.sync(); });
      tuned.tune(p);
      repeat(30, [&] { tuned.launch_best(p), p.sync(); });
    })));
  };
  EXPECT_THAT(counts(300 * kUs), ElementsAre(30));
  EXPECT_THAT(counts(10 * kMs), ElementsAre(20, 30));
}

TEST(InferredSteps, ABenchmarkOfTheWinnerIsNoTrial) {
  for (const int64_t last_ns : {200 * kUs, 400 * kUs}) {
    const Tuned tuned = {{900 * kUs, 300 * kUs, last_ns}, 25 * kMs};
    const Analysis analysis = analyze(record([&](Program& p) {
      tuned.tune(p);
      tuned.try_out(p, last_ns < 300 * kUs ? 2 : 1);
    }));
    const KernelTable& kernels = analysis.steady().summary.kernels;
    EXPECT_EQ(std::ranges::count(kernels.rows, "mm", &KernelSummary::name), 1);
    EXPECT_EQ(kernels.rows.size(), 2) << "the winner and the flush";
  }
}

TEST(InferredSteps, ASweepOverVariantsIsNoTuning) {
  const Tuned sweep = {{300 * kUs, 300 * kUs}, 25 * kMs};
  const Analysis analysis = analyze(record([&](Program& p) { sweep.tune(p); }));
  EXPECT_GT(analysis.steady().summary.kernels.launches, analysis.summary.kernels.launches * 9 / 10);
}

TEST(InferredSteps, ALayerOfOneRunIsNotComparedWithAStepOfAnother) {
  const auto run = [](bool waits) {
    return std::vector{digest_run("run", record([waits](Program& p) {
                                    repeat(20, [&] {
                                      repeat(16, [&] { p.launch("norm", 10 * kUs), p.launch("gemm", 40 * kUs); });
                                      if (waits) p.sync();
                                    });
                                  }))};
  };
  const Comparison comparison = compare(run(true), run(false));
  EXPECT_FALSE(comparison.steps);
  EXPECT_EQ(comparison.verdict, Verdict::same);
}

TEST(StepChoice, OverridesWhatIsFound) {
  const auto program = [] {
    return record([](Program& p) {
      repeat(10, [&] {
        p.range("step", [&] { repeat(4, [&] { p.range("micro", [&] { training_step(p), p.sync(); }); }); });
      });
    });
  };
  EXPECT_THAT(step_counts(with_steps(program(), "auto")), ElementsAre(10));
  EXPECT_THAT(step_counts(with_steps(program(), "range:micro")), ElementsAre(40));
  EXPECT_THAT(step_counts(with_steps(program(), "infer")), ElementsAre(40));
  EXPECT_THAT(step_counts(with_steps(program(), "kernel:^embed$")), ElementsAre(39));
  EXPECT_THAT(step_counts(with_steps(program(), "none")), IsEmpty());
  EXPECT_TRUE(has_diagnostic(with_steps(program(), "range:absent").summary.diagnostics, "no-steps"));
  for (const char* wrong : {"often", "range:", "kernel:("}) EXPECT_THROW(validate(Filter{.steps = wrong}), Error);
}

TEST(NamedSteps, OfTwoNamesAreTwoKinds) {
  const Analysis analysis = analyze(record([](Program& p) {
    p.range("warmup", [&] { repeat(3, [&] { p.range("train_step", [&] { training_step(p); }); }); });
    repeat(10, [&] {
      p.range("batch", [&] { p.copy(4096, 10 * kUs); });
      p.range("train_step", [&] { training_step(p); });
    });
    repeat(5, [&] { p.range("eval_step", [&] { layers(p, 6); }); });
  }));
  ASSERT_THAT(step_counts(analysis), ElementsAre(10, 5));
  EXPECT_EQ(analysis.timeline->steps[1].name, "eval_step");
}

TEST(NamedSteps, ServersLabelsLoseTheirNumbers) {
  const auto phase = [](std::string_view name) { return serving_phase(range_label(name)).value_or("none"); };
  EXPECT_EQ(phase("step[DECODE bs=31]"), "decode");
  EXPECT_EQ(phase("step[EXTEND bs=2 toks=900]"), "prefill");
  EXPECT_EQ(phase("execute_context_0(0)_generation_16(16)"), "decode");
  EXPECT_EQ(phase("execute_context_1(888_788544)_generation_0(0)"), "prefill");
  EXPECT_EQ(phase("execute_8192_context_9(sq8155sk8430)_generation_37(sq37sk4)"), "mixed");
  EXPECT_EQ(phase("execute_new_0_cached_12"), "decode");
  EXPECT_EQ(phase("execute_model"), "none");
}

// The medians that the jobs printed in these captures.
TEST(RealJobs, HaveTheirOwnStepsAndNoneOfTheirSetUp) {
  const std::pair<const char*, double> jobs[] = {
      {"loader", 76.0},     {"loader-fixed", 33.6},    {"optimizer", 98.1}, {"optimizer-fixed", 74.7},
      {"precision", 107.5}, {"precision-fixed", 18.0}, {"layout", 69.5},    {"layout-fixed", 50.0},
      {"decode", 5.08},     {"decode-fixed", 0.65},    {"compiled", 9.37},  {"jax", 3.38}};
  for (const auto& [job, printed_ms] : jobs) {
    const Analysis analysis = analyze(open_report(testdata("frameworks-0.1/" + std::string(job) + ".kerf")));
    ASSERT_EQ(analysis.timeline->steps.size(), 1) << job;
    const Steps& steps = analysis.timeline->steps[0];
    EXPECT_THAT(steps.steady_count(), testing::AllOf(testing::Ge(37), testing::Le(40))) << job;
    EXPECT_NEAR(steps.steady.median_ns / 1e6, printed_ms, 0.02 * printed_ms) << job;
    EXPECT_NEAR(*steps.replayed_ns, steps.steady.median_ns, 0.002 * steps.steady.median_ns) << job;
    EXPECT_FALSE(steps.unprofiled_ns) << job;
    for (const IdleGap& gap : analysis.steady().timeline->gaps) EXPECT_LT(gap.span.duration_ns(), 150 * kMs) << job;
  }
}

}  // namespace
}  // namespace kerf::test
