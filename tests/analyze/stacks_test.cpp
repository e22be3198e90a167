#include <gmock/gmock.h>

#include <random>

#include "analyze/export/stacks.h"
#include "analyze/load/load.h"
#include "analyze/stacks/user_code.h"
#include "tests/analyze/program.h"

namespace kerf::test {
namespace {

using testing::HasSubstr;

const HostLine kLoad = {"/home/u/train.py", 10, "step", "batch = next(loader)"};
const HostLine kForward = {"/home/u/train.py", 11, "step", "loss = model(batch)"};
const HostLine kLog = {"/home/u/train.py", 12, "step", "print(loss.item())"};
const HostLine kLoader = {"/env/lib/python3.12/site-packages/torch/utils/data/dataloader.py", 700, "__next__"};
const HostLine kLayer = {"/env/lib/python3.12/site-packages/transformers/llama.py", 50, "LlamaMLP.forward"};

// Per step: 3 ms of loading, two kernels of 1 ms, and a wait for them.
Report training() {
  return record([](Program& p) {
    repeat(6, [&] {
      p.range("step", [&] {
        p.at(kLoad, [&] { p.at(kLoader, [&] { p.host(3 * kMs); }); });
        p.at(kForward, [&] { p.at(kLayer, [&] { repeat(2, [&] { p.launch("gemm", kMs); }); }); });
        p.at(kLog, [&] { p.sync(); });
      });
    });
  });
}

Analysis analyzed(Report report, const Filter& filter = {}) { return analyze(prepare(std::move(report), filter)); }

const StackCost& cost_at(const std::vector<LineCost>& lines, const HostLine& place) {
  const auto found = std::ranges::find(lines, std::optional(place), &LineCost::place);
  if (found == lines.end()) throw std::out_of_range("no row for " + describe(place));
  return found->cost;
}

TEST(Stacks, EachKindOfTimeGoesToTheUsersLineThatCausedIt) {
  const StackProfile profile = analyzed(training()).stacks.value();
  ASSERT_EQ(profile.steps, 6);
  EXPECT_EQ(profile.lines.at(0).place, kLoad);
  EXPECT_EQ(cost_at(profile.lines, kLoad).idle_ns, 6 * 3 * kMs);
  EXPECT_EQ(cost_at(profile.lines, kLoad).gpu_ns, 0);
  EXPECT_EQ(cost_at(profile.lines, kForward).gpu_ns, 6 * 2 * kMs);
  EXPECT_EQ(cost_at(profile.lines, kForward).launches, 12);
  EXPECT_EQ(cost_at(profile.lines, kLog).wait_ns, 6 * (2 * kMs - 3 * kUs));
  EXPECT_EQ(profile.functions.at(0).place->function, "step");
  EXPECT_EQ(profile.functions.at(0).cost.gpu_ns, 6 * 2 * kMs);
  EXPECT_EQ(cost_at(profile.modules, {.function = "LlamaMLP"}).gpu_ns, 6 * 2 * kMs);
  EXPECT_EQ(profile.lines_of_kernel.at(0).at(0).place, kForward);
}

TEST(Stacks, GapsAndFindingsNameTheirLines) {
  const Analysis analysis = analyzed(training());
  const IdleGap& gap = analysis.timeline->gaps.at(0);
  EXPECT_EQ(gap.host_source, kLoad);
  EXPECT_EQ(gap.host_activity, "__next__");

  const HostLine allocation = {"main.py", 7, "solve"};
  const Analysis allocating = analyzed(record([&](Program& p) {
    repeat(200, [&] {
      p.at(allocation, [&] {
        p.allocate(0x1000, 1 << 20);
        p.release(0x1000);
      });
      p.at(kForward, [&] { p.launch("k", 20 * kUs); });
    });
  }));
  EXPECT_EQ(finding(allocating, "allocation-in-loop").host_source, allocation);
}

TEST(Stacks, CodeChoosesAnInstalledPackageAndDropsNothing) {
  const Analysis analysis = analyzed(training(), {.code = "transformers"});
  EXPECT_EQ(cost_at(analysis.stacks->lines, kLayer).gpu_ns, 6 * 2 * kMs);
  EXPECT_EQ(cost_at(analysis.stacks->lines, kLoad).idle_ns, 6 * 3 * kMs);
  EXPECT_THROW(validate({.code = "("}), Error);
}

TEST(Stacks, HolesThatAFilterLeavesAreNotIdleTime) {
  const StackProfile profile = analyzed(training(), {.kernel = "gemm"}).stacks.value();
  EXPECT_FALSE(profile.knows_idle);
  for (const LineCost& line : profile.lines) EXPECT_EQ(line.cost.idle_ns, 0);
}

TEST(Stacks, AThreadWithoutFramesWorksForTheMainThread) {
  const HostLine backward = {"train.py", 13, "step"};
  const Analysis analysis = analyzed(record([&](Program& p) {
    p.at(backward, [&] { p.host(kMs); });
    p.thread = 2;
    p.launch("gradient", kMs);
  }));
  EXPECT_EQ(cost_at(analysis.stacks->lines, backward).gpu_ns, kMs);
}

TEST(Stacks, WhatTheAutogradThreadCallsBackIsBelowBackward) {
  const HostLine first = {"train.py", 13, "step"};
  const HostLine second = {"train.py", 14, "step"};
  const HostLine own = {"train.py", 3, "Fused.backward"};
  const HostLine apply = {"/env/site-packages/torch/autograd/function.py", 317, "apply"};
  const HostLine bootstrap = {"/usr/lib/python3.12/threading.py", 1032, "_bootstrap"};
  const Analysis analysis = analyzed(record([&](Program& p) {
    const auto main = p.thread;
    for (const HostLine& backward : {first, second}) {
      p.thread = main;
      repeat(8, [&] { p.at(backward, [&] { p.host(kMs); }); });
      p.thread = main + 1;
      p.at(apply, [&] { p.launch("compiled", kMs); });
    }
    p.at(apply, [&] { p.at(own, [&] { p.launch("custom", 2 * kMs); }); });
    p.thread = main + 2;
    p.at(bootstrap, [&] { p.launch("unrelated", 3 * kMs); });
  }));
  for (const auto& [line, gpu_ns] : {std::pair(first, kMs), {second, kMs}, {own, 2 * kMs}, {bootstrap, 3 * kMs}})
    EXPECT_EQ(cost_at(analysis.stacks->lines, line).gpu_ns, gpu_ns) << describe(line);
}

TEST(Stacks, ALineIsNotChargedForWhatHeldUpItsKernelOnAnIdleGpu) {
  const Analysis analysis = analyzed(record([](Program& p) {
    p.at(kForward, [&] {
      p.launch("first", kUs);
      p.stall_stream(50 * kMs);
      p.launch("held", kUs);
    });
  }));
  EXPECT_LT(cost_at(analysis.stacks->lines, kForward).idle_ns, 10 * kUs);
  EXPECT_GT(analysis.stacks->no_stack.idle_ns, 49 * kMs);
}

TEST(Stacks, AReportWithoutThemHasNoProfile) { EXPECT_FALSE(analyzed(random_program(1)).stacks); }

TEST(Stacks, FilesAreJudgedByWhereTheyLie) {
  for (const char* file : {"train.py", "/home/u/models/torch_utils.py", "<stdin>", "src/random_walk.py"})
    EXPECT_EQ(owner_of(file), CodeOwner::user) << file;
  for (const char* file : {"/usr/lib/python3/dist-packages/mine/a.py", "sglang/srt/models/llama.py"})
    EXPECT_EQ(owner_of(file), CodeOwner::package) << file;
  for (const char* file : {"torch/nn/functional.py", "/usr/lib/python3.10/threading.py", "<frozen os>", "queue.py",
                           "/tmp/torchinductor_u/ab/cab.py", "/v/lib/python3.9/site-packages/jax/_src/pjit.py"})
    EXPECT_EQ(owner_of(file), CodeOwner::framework) << file;
}

TEST(Stacks, FramesPastTheLimitCountAsTheirCallerWithANote) {
  ReportBuilder builder;
  FrameId frame;
  for (size_t i = 0; i < kMaxStackDepth + 10; ++i) frame = builder.frame({.caller = frame});
  const Report report = builder.finish();
  EXPECT_EQ(report.frames.size(), kMaxStackDepth);
  EXPECT_TRUE(has_diagnostic(report.diagnostics, "stacks-too-deep"));
}

TEST(Stacks, FoldedNamesCannotBreakTheirLine) {
  const Analysis analysis =
      analyzed(record([](Program& p) { p.at({"a;b.py", 1, "f\ng"}, [&] { p.launch("k", 1234); }); }));
  const std::string text = folded_stacks_of(*analysis.stacks);
  EXPECT_EQ(std::ranges::count(text, '\n'), 1);
  EXPECT_EQ(std::ranges::count(text, ';'), 1);
  EXPECT_THAT(text, HasSubstr("(a,b.py:1);k 1234\n"));
}

Report random_stacks(uint32_t seed, bool with_steps) {
  std::mt19937 random(seed);
  return record([&](Program& p) {
    const auto act = [&] {
      p.stream = 1 + random() % 3;
      const auto duration_ns = static_cast<int64_t>(1 + random() % 50'000);
      const uint32_t choice = random() % 8;
      if (choice < 2) p.host(duration_ns);
      if (choice == 2) p.sync();
      if (choice == 3) p.copy(1024, duration_ns);
      if (choice > 3) p.launch(std::string(1, static_cast<char>('a' + choice)), duration_ns);
    };
    const auto line = [&] {
      return HostLine{random() % 2 == 0 ? "a.py" : "torch/b.py", 1 + static_cast<uint32_t>(random() % 3), "f"};
    };
    const auto step = [&] {
      p.at(line(), [&] { p.launch("first", kUs); });
      repeat(30, [&] { random() % 5 == 0 ? act() : p.at(line(), [&] { p.at(line(), act); }); });
    };
    repeat(8, [&] { with_steps ? p.range("step", step) : step(); });
  });
}

TEST(Stacks, LinesFunctionsAndNodesEachAddUpToTheWallTime) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    const bool with_steps = seed % 2 == 1;
    const Analysis analysis =
        analyze(prepare(random_stacks(seed, with_steps), {.steps = with_steps ? "auto" : "none"}));
    const StackProfile& profile = analysis.stacks.value();
    StackCost sums[3] = {{}, {}, profile.no_stack};
    for (const LineCost& line : profile.lines) sums[0].add(line.cost);
    for (const LineCost& function : profile.functions) sums[1].add(function.cost);
    for (const StackProfile::Node& node : profile.nodes) sums[2].add(node.self);
    int64_t steady_ns = 0;
    for (const Steps& process : analysis.timeline->steps) {
      for (const TimeSpan span : process.steady_spans) steady_ns += span.duration_ns();
    }
    const Totals& totals = analysis.summary.totals;
    for (const StackCost& sum : sums) {
      EXPECT_EQ(sum.wall_ns, with_steps ? steady_ns : *totals.gpu_span_ns);
      if (with_steps) continue;
      EXPECT_EQ(sum.wall_ns - sum.idle_ns, *totals.gpu_busy_ns);
      EXPECT_EQ(sum.launches, totals.kernel_launches);
    }
  }
}

}  // namespace
}  // namespace kerf::test
