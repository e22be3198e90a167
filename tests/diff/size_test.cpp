// A verdict never depends on the size of the reports. These are synthetic, and go through files and the loader.
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <set>

#include "diff/account/gate.h"
#include "diff/run/load.h"
#include "format/writer.h"
#include "tests/diff/program.h"
#include "tests/support/paths.h"

namespace kerf::test {
namespace {

constexpr int64_t kMs = 1000 * kUs;
constexpr int kSteps = 40;

// A program whose times do not depend on how many launches its steps are divided into.
struct Shape {
  int64_t warm_up_ns = 0;       // idle in the first step
  int64_t kernel_ns[2] = {};    // per step
  int64_t idle_ns = 100 * kMs;  // per step
};

// `run` makes runs differ a little. There are two events for each of `launches` per kernel and step.
Report record_shape(const Shape& shape, int64_t launches, int run) {
  ReportBuilder builder;
  const RecordingId recording =
      builder.recording({.producer = "synthetic", .coverage = {.kernels = true, .calls = true}, .ended = true});
  const StreamId stream = builder.stream({recording, builder.device({.recording = recording})});
  const ThreadId thread = builder.thread({recording, 1});
  const Id<CallSite> call = builder.site(CallSite{builder.string("cudaLaunchKernel"), thread});
  const Id<RangeSite> step = builder.site(RangeSite{builder.string("step"), {}, thread});
  const Id<KernelSite> kernels[] = {builder.site(KernelSite{builder.string("a"), stream}),
                                    builder.site(KernelSite{builder.string("b"), stream})};
  int64_t now_ns = 0;
  uint32_t correlation = 0;
  for (int i = 0; i < kSteps; ++i) {
    const int64_t start_ns = now_ns;
    for (const int kernel : {0, 1}) {
      const int64_t duration_ns = shape.kernel_ns[kernel] * (1000 + run) / 1000 / launches;
      for (int64_t launch = 0; launch < launches; ++launch) {
        builder.add(call, now_ns, 10, ++correlation);
        now_ns += shape.idle_ns / 2 / launches;
        builder.add(kernels[kernel], now_ns, duration_ns, correlation);
        now_ns += duration_ns;
      }
      if (i == 0 && kernel == 0) now_ns += shape.warm_up_ns;
    }
    builder.add(step, start_ns, now_ns - start_ns);
  }
  return builder.finish();
}

using Judgement = std::tuple<Verdict, Gate::Outcome, Verdict, Verdict, Verdict>;

// The verdict, the gate, and the verdicts of the step and of each kernel.
Judgement judge_shapes(const Shape& base, const Shape& next, int runs, int64_t launches) {
  const Scratch scratch;
  std::vector<std::string> files;
  for (int run = 0; run < 2 * runs; ++run) {
    files.push_back(scratch / (std::to_string(run) + ".kerf"));
    write_file(files.back(), serialize_report(record_shape(run < runs ? base : next, launches, run % runs)));
  }
  const std::vector<RunDigest> digests = load_runs(find_runs(files, false), {});
  const Comparison comparison =
      kerf::compare(std::span(digests).first(runs), std::span(digests).subspan(runs), sensitive_to(0.05, {}));
  return {comparison.verdict, check_gate(comparison, 0.05).outcome, comparison.steps.value().step_time.verdict,
          kernel(comparison, "a").time.verdict, kernel(comparison, "b").time.verdict};
}

TEST(Size, ChangesNoVerdictAndNoGate) {
  std::set<Verdict> verdicts;
  for (uint32_t seed = 0; seed < 16; ++seed) {
    std::mt19937 random(seed);
    const auto scaled = [&](int64_t ns) { return ns * std::array{70, 100, 100, 130}[random() % 4] / 100; };
    const auto warm_up_ns = [&] { return std::array{0, 2000, 40'000}[random() % 3] * kMs; };
    const Shape base = {warm_up_ns(), {500 * kMs, 300 * kMs}};
    const Shape next = {warm_up_ns(), {scaled(500 * kMs), scaled(300 * kMs)}, scaled(base.idle_ns)};
    const int runs = seed % 2 == 0 ? 1 : 3;
    const Judgement small = judge_shapes(base, next, runs, 1);
    // The first is large enough for a second thread.
    EXPECT_EQ(judge_shapes(base, next, runs, seed == 0 ? 4000 : 50), small) << seed;
    verdicts.insert(std::get<0>(small));
  }
  EXPECT_TRUE(verdicts.contains(Verdict::faster) && verdicts.contains(Verdict::slower));
}

TEST(Size, AShorterWarmUpHidesNoSlowerStepAmongSevenMillionEvents) {
  const Shape base = {40'000 * kMs, {250 * kMs, 150 * kMs}, 400 * kMs};
  const Shape next = {2000 * kMs, {250 * kMs, 150 * kMs}, 560 * kMs};
  const Judgement expected = {Verdict::slower, Gate::Outcome::failed, Verdict::slower, Verdict::same, Verdict::same};
  EXPECT_EQ(judge_shapes(base, next, 3, 1), expected);
  EXPECT_EQ(judge_shapes(base, next, 3, 7'000'000 / (4 * kSteps)), expected);
}

}  // namespace
}  // namespace kerf::test
