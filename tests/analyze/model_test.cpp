// The replay of a process: its breakdown, critical path and predictions, against programs that were then changed so.
#include <gmock/gmock.h>

#include "analyze/model/build.h"
#include "analyze/what_if/scenario.h"
#include "format/convert/open.h"
#include "tests/analyze/program.h"
#include "tests/support/paths.h"

namespace kerf::test {
namespace {

using testing::HasSubstr;

struct Modelled {
  explicit Modelled(Report its_report)
      : report(std::move(its_report)), analysis(analyze(report, whole_scope(report), attribution)) {}

  std::vector<Prediction> predictions(const std::string& scenario) const {
    return predict(report, attribution, analysis.model.get(), analysis.timeline->steps, {parse_scenario(scenario)});
  }
  int64_t predicted_ns(const std::string& scenario) const { return predictions(scenario).at(0).step_ns.value(); }
  int64_t step_ns() const { return analysis.timeline->steps.at(0).steady.median_ns; }

  Report report;
  Attribution attribution;
  Analysis analysis;
};

template <class Body>
Modelled steps_of(const Body& body, int count = 12) {
  return Modelled(record([&](Program& p) { repeat(count, [&] { p.range("step", [&] { body(p); }); }); }));
}

Modelled real(const std::string& name) { return Modelled(open_report(testdata(name))); }

// A long kernel on a side stream, which the main stream's last kernel waits for.
void two_streams(Program& p, int64_t side_ns, int64_t main_ns) {
  p.stream = 2;
  p.range("side", [&] { p.launch("side", side_ns); });
  p.stream = 1;
  p.range("main", [&] { p.launch("main", main_ns); });
  p.wait_for_stream(2);
  p.launch("last", 100 * kUs);
  p.sync();
}

TEST(Model, ReplaysAnyProgramToTheNanosecond) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    const Modelled run(random_program(seed));
    ASSERT_TRUE(run.analysis.model) << seed;
    const Graph& graph = run.analysis.model->graph();
    const std::vector<int64_t> ends_ns = replay(graph, recorded_costs(graph));
    for (size_t i = 0; i < ends_ns.size(); ++i) ASSERT_EQ(ends_ns[i], graph.tasks[i].end_ns) << seed << ' ' << i;
  }
}

TEST(Model, NeverGainsFromSlowerWorkNorMoreThanTheWorkTook) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    const Modelled run(random_program(seed));
    const Prediction faster = run.predictions("kernel:kernel_1=0").at(0);
    if (!faster.run_ns) continue;
    EXPECT_LE(faster.run_ns, faster.baseline_run_ns) << seed;
    EXPECT_LE(*faster.baseline_run_ns - *faster.run_ns, run.analysis.summary.kernels.find("kernel_1")->total_ns)
        << seed;
    EXPECT_GE(run.predictions("kernel:kernel_1=2").at(0).run_ns, faster.baseline_run_ns) << seed;
  }
}

TEST(Model, WorkOffTheCriticalPathSavesNothing) {
  const Modelled run = steps_of([](Program& p) { two_streams(p, 300 * kUs, 1000 * kUs); });
  EXPECT_EQ(run.predicted_ns("kernel:side=0.1"), run.step_ns());
  EXPECT_EQ(run.predicted_ns("kernel:main=0.5"), run.step_ns() - 500 * kUs);
  for (const CriticalPath::Piece& piece : run.analysis.critical_path.pieces) {
    EXPECT_TRUE(!piece.stream.valid() || work_name(run.report, piece.work) != "side");
  }
  // The side stream starts first, and has only the time until the other does.
  const Breakdown& breakdown = run.analysis.timeline->breakdowns.at(0);
  EXPECT_EQ(breakdown.rows[0].range, "step/main");
  EXPECT_EQ(breakdown.rows[0].parts.gpu_ns, 1000 * kUs);
}

TEST(Model, FindsTheEdgeThatBindsAfterAChange) {
  const Modelled run = steps_of([](Program& p) { two_streams(p, 300 * kUs, 1000 * kUs); });
  EXPECT_NEAR(run.predicted_ns("kernel:main=0.1"),
              steps_of([](Program& p) { two_streams(p, 300 * kUs, 100 * kUs); }).step_ns(), 2 * kUs);
  EXPECT_NEAR(run.predicted_ns("kernel:side=5"),
              steps_of([](Program& p) { two_streams(p, 1500 * kUs, 1000 * kUs); }).step_ns(), 2 * kUs);
}

TEST(Model, AHostThatPollsWaitsForTheGpu) {
  const Modelled run = steps_of([](Program& p) { p.launch("work", 3 * kMs), p.host(3 * kMs + 20 * kUs); });
  EXPECT_EQ(run.predicted_ns("kernel:work=0.5"), run.step_ns() - 1500 * kUs);
}

TEST(Model, AHelperThreadFollowsTheOneThatHandsOver) {
  const auto body = [](int64_t load_ns) {
    return [load_ns](Program& p) {
      p.at({"/job/train.py", 7, "step"}, [&] { p.host(load_ns); });
      p.at({"/job/train.py", 8, "step"}, [&] { p.launch("forward", 100 * kUs); });
      p.thread = 2;
      repeat(10, [&] { p.host(30 * kUs), p.launch("backward", 20 * kUs); });
      p.thread = 1;
      p.at({"/job/train.py", 9, "step"}, [&] { p.launch("update", 50 * kUs), p.sync(); });
    };
  };
  const Modelled run = steps_of(body(4 * kMs));
  EXPECT_EQ(run.predicted_ns("line:train.py:7=0.25"), steps_of(body(kMs)).step_ns());
  EXPECT_THAT(run.predictions("line:rain.py:7=0.25").at(0).remark, HasSubstr("nothing"));
  EXPECT_FALSE(run.predictions("line:train.py:70=0.25").at(0).step_ns);
}

TEST(Model, NoSyncTakesOutTheWaitsOfOneLine) {
  const auto body = [](bool waits) {
    return [waits](Program& p) {
      repeat(20, [&] {
        p.at({"/job/train.py", 3, "step"}, [&] { p.host(20 * kUs), p.launch("norm", 30 * kUs); });
        if (waits) p.at({"/job/train.py", 4, "step"}, [&] { p.sync(); });
      });
      p.at({"/job/train.py", 5, "step"}, [&] { p.sync(); });
    };
  };
  const int64_t real_ns = steps_of(body(false)).step_ns();
  EXPECT_NEAR(steps_of(body(true)).predicted_ns("no-sync:train.py:4"), real_ns, 0.05 * real_ns);
}

TEST(Model, OverlappedCommunicationHidesBehindCompute) {
  const Modelled run = steps_of([](Program& p) {
    repeat(4, [&] { p.launch("gemm", kMs), p.launch("ncclDevKernel_AllReduce", 500 * kUs); });
    p.launch("update", kMs);
    p.sync();
  });
  EXPECT_NEAR(run.predicted_ns("overlap-communication"), 5 * kMs, 20 * kUs);
}

TEST(Model, AThreadThatAHostFunctionWakesWaitsForTheGpu) {
  const auto predicted_ns = [](const char* last_call) {
    return Modelled(record([&](Program& p) {
             repeat(20, [&] {
               p.range("step", [&] {
                 p.host(kMs), p.launch("product", 10 * kMs), p.call(last_call, kUs);
                 p.host(10 * kMs + 500 * kUs);
               });
             });
           }))
        .predicted_ns("kernel:product=0.5");
  };
  EXPECT_NEAR(predicted_ns("cuLaunchHostFunc"), 6500 * kUs, 20 * kUs);
  EXPECT_NEAR(predicted_ns("cuEventRecord"), 11'500 * kUs, 20 * kUs);
}

TEST(Model, NoScenarioRemovesWhatItDoesNotName) {
  const Modelled freeing = steps_of([](Program& p) { p.launch("short", 10 * kUs), p.release(4096, 5 * kMs); });
  EXPECT_NEAR(freeing.predicted_ns("no-sync"), freeing.step_ns(), 30 * kUs);
  const Modelled held = steps_of([](Program& p) {
    p.launch("first", 100 * kUs), p.stall_stream(20 * kMs), p.launch("second", 100 * kUs), p.sync();
  });
  EXPECT_NEAR(held.predicted_ns("graph"), held.step_ns(), 30 * kUs);
}

TEST(Model, JaxJobsGainWhatTheirKernelsLose) {
  for (const char* name : {"libraries/flax.kerf", "frameworks/jax.kerf", "frameworks-0.1/jax.kerf"}) {
    const Modelled run = real(name);
    const auto gpu_ns = static_cast<double>(run.analysis.timeline->breakdowns.at(0).total.gpu_ns);
    EXPECT_NEAR(run.step_ns() - run.predicted_ns("kernel:.=0.5"), gpu_ns / 2, 0.05 * gpu_ns) << name;
  }
}

TEST(Model, TakesOutTheCostThatTheReportStates) {
  const auto run = [](int64_t per_launch_ns, int64_t per_node_ns, const Program::Settings& settings) {
    ReportBuilder builder;
    Program p(builder, {}, settings);
    p.launch_ns += per_launch_ns;
    repeat(20, [&] {
      repeat(50, [&] { p.host(3 * kUs), p.launch("small", 2 * kUs); });
      p.launch_graph("node", 100, 3 * kUs, 10 * kUs + 100 * per_node_ns);
      p.sync();
    });
    return Modelled(builder.finish());
  };
  const Modelled traced = run(4000, 2000, {{"cost-per-launch-ns", "4000"}, {"cost-per-graph-node-ns", "2000"}});
  const Modelled plain = run(0, 0, {});
  EXPECT_EQ(traced.step_ns(), plain.step_ns() + 400 * kUs);
  EXPECT_EQ(traced.analysis.timeline->steps[0].unprofiled_ns, plain.step_ns());
  EXPECT_FALSE(plain.analysis.timeline->steps[0].unprofiled_ns);
}

TEST(Model, TracingCostsMoreAfterHostWorkUpToALimit) {
  const auto removed_per_launch_ns = [](int64_t host_ns, int64_t launch_ns = 4000, const char* probe_ns = "4000") {
    ReportBuilder builder;
    Program p(
        builder, {},
        {{"cost-per-launch-ns", "1000"}, {"cost-of-traced-launch-ns", probe_ns}, {"cost-per-graph-node-ns", "0"}});
    p.launch_ns = launch_ns;
    repeat(20, [&] {
      repeat(50, [&] { p.host(host_ns), p.launch("small", kUs); });
      p.sync();
    });
    const Modelled run(builder.finish());
    return static_cast<double>(run.step_ns() - *run.analysis.timeline->steps[0].unprofiled_ns) / 50;
  };
  EXPECT_NEAR(removed_per_launch_ns(0), 1000, 50);
  EXPECT_NEAR(removed_per_launch_ns(20 * kUs), 5000, 150);
  EXPECT_NEAR(removed_per_launch_ns(20 * kUs, 8000), 6000, 150);
  EXPECT_NEAR(removed_per_launch_ns(kMs), 13'000, 300);
  EXPECT_NEAR(removed_per_launch_ns(20 * kUs, 8000, "2000"), 0.27 * (16'000 + 8000), 150);  // not the probe's half
  EXPECT_NEAR(removed_per_launch_ns(20 * kUs, 2000, "2000"), 0.27 * (16'000 + 2000), 150);
  EXPECT_NEAR(removed_per_launch_ns(0, 3000, "3000"), 1000, 50);  // but a loop like the probe's costs what that did
}

TEST(Model, TakesTheCostOfAGraphFromItsLaunchAndItsKernels) {
  const auto removed_ns = [](int64_t call_ns, const char* on_gpu_ns) {
    ReportBuilder builder;
    Program p(builder, {},
              {{"cost-per-launch-ns", "0"}, {"cost-per-graph-node-ns", "1000"}, {"cost-on-gpu-ns", on_gpu_ns}});
    repeat(20, [&] { p.launch_graph("node", 100, 3 * kUs, call_ns), p.sync(); });
    const Modelled run(builder.finish());
    return run.step_ns() - *run.analysis.timeline->steps[0].unprofiled_ns;
  };
  EXPECT_EQ(removed_ns(130 * kUs, "0"), 120 * kUs);
  EXPECT_EQ(removed_ns(260 * kUs, "0"), 250 * kUs);  // the host is half as fast as for the probe
  EXPECT_EQ(removed_ns(500 * kUs, "0"), 300 * kUs);
  EXPECT_EQ(removed_ns(130 * kUs, "200"), 140 * kUs);
  EXPECT_EQ(removed_ns(130 * kUs, "9000"), 150 * kUs);
}

TEST(Model, ASampleOfALongRunPredictsWhatAllOfItDoes) {
  const Modelled run = steps_of(
      [](Program& p) {
        repeat(20, [&] { p.host(10 * kUs), p.launch("small", 5 * kUs); });
        p.launch("large", 200 * kUs), p.sync();
      },
      400);
  const RecordingId process = run.analysis.model->process();
  const std::vector<Steps>& steps = run.analysis.timeline->steps;
  const Model sampled(run.report, process,
                      build_graph(run.report, run.attribution, run.analysis.timeline->ranges, process,
                                  plan_stretches(run.report, run.attribution, steps, process, 2000)));
  ASSERT_TRUE(sampled.is_sampled());
  EXPECT_LT(sampled.graph().tasks.size(), 3000);
  const Prediction whole = run.predictions("graph").at(0);
  const Prediction part = predict(run.report, run.attribution, &sampled, steps, {parse_scenario("graph")}).at(0);
  EXPECT_EQ(part.step_ns, whole.step_ns);
  EXPECT_NEAR(*part.run_ns, *whole.run_ns, 0.01 * *whole.run_ns);
}

TEST(Breakdown, AddsUpToTheMeanStepWhateverTheProgram) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    const Report report = random_program(seed);
    Attribution attribution;
    const Analysis analysis = analyze(report, {.steps = "kernel:kernel_0"}, attribution);
    for (const Breakdown& breakdown : analysis.timeline->breakdowns) {
      const Steps& steps = analysis.timeline->steps[breakdown.kind];
      int64_t spans_ns = 0;
      for (const TimeSpan span : steps.steady_spans) spans_ns += span.duration_ns();
      int64_t rows_ns = 0;
      for (const Breakdown::Row& row : breakdown.rows) {
        EXPECT_GE(std::min({row.parts.gpu_ns, row.parts.host_ns, row.parts.latency_ns}), 0) << seed;
        rows_ns += row.parts.wall_ns();
      }
      EXPECT_EQ(rows_ns, std::llround(static_cast<double>(spans_ns) / static_cast<double>(steps.steady_count())))
          << seed;
    }
    EXPECT_EQ(analysis.timeline->breakdowns.size(), 1) << seed;
  }
}

TEST(Breakdown, ChargesIdleTimeToTheRangeThatTheHostWasIn) {
  const Modelled run = steps_of([](Program& p) {
    p.range("load", [&] { p.host(3 * kMs); });
    p.range("forward", [&] { p.launch("gemm", 2 * kMs), p.sync(); });
  });
  const Breakdown& breakdown = run.analysis.timeline->breakdowns.at(0);
  EXPECT_EQ(breakdown.rows[0].range, "step/load");
  EXPECT_NEAR(breakdown.rows[0].parts.host_ns, 3 * kMs, 5);
  EXPECT_EQ(breakdown.rows[1].parts.gpu_ns, 2 * kMs);
}

TEST(Scenarios, ThatCannotBeReadAreRefused) {
  for (const char* text :
       {"", "graphs", "graph:1", "kernel:gemm", "kernel:gemm=-1", "kernel:gemm=1e9", "kernel:(=1", "line:train.py=1",
        "line::4=1", "line:a.py:0=1", "line:a.py:1.5=1", "no-sync:", "no-sync:a.py"}) {
    EXPECT_THROW(parse_scenario(text), Error) << text;
  }
  const Scenario scenario = parse_scenario("kernel:f<N=4>=0.25");
  EXPECT_EQ(scenario.subject, "f<N=4>");
  EXPECT_EQ(scenario.factor, 0.25);
  EXPECT_EQ(parse_scenario("line:C:/job/a.py:12=2").subject, "C:/job/a.py");
}

TEST(RealPredictions, AGraphOfTheDecodeLoop) {
  constexpr double kUnprofiledGraphNs = 410'000;
  EXPECT_NEAR(real("frameworks-0.1/decode.kerf").predicted_ns("graph"), kUnprofiledGraphNs, 0.2 * kUnprofiledGraphNs);
  const Modelled fixed = real("frameworks-0.1/decode-fixed.kerf");
  EXPECT_THAT(run_warnings(fixed.analysis), testing::IsEmpty());
  EXPECT_NEAR(fixed.predicted_ns("graph"), kUnprofiledGraphNs, 0.1 * kUnprofiledGraphNs);
}

TEST(RealPredictions, ALoopWithoutItsWaits) {
  const Modelled after = real("host-faults-after.kerf");
  const auto real_ns = static_cast<double>(range_at(after.analysis, "iterate").host_ns) / 2000;
  const std::vector<Prediction> all = real("host-faults-before.kerf").predictions("no-sync");
  const auto iterate = std::ranges::find(all, "step in iterate", &Prediction::step);
  ASSERT_NE(iterate, all.end());
  EXPECT_NEAR(*iterate->step_ns, real_ns, 0.2 * real_ns);
}

}  // namespace
}  // namespace kerf::test
