#include <gmock/gmock.h>

#include <random>

#include "diff/account/gate.h"
#include "tests/diff/program.h"

namespace kerf::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Outcome = Gate::Outcome;

const Program kPlain{{{"big", 900 * kUs, "first"}, {"small", 100 * kUs, "second"}, {"tiny", 2 * kUs, "second"}}};

template <class Edit>
Program edited(Program program, const Edit& edit) {
  edit(program);
  return program;
}

const SpanPart& part(const Comparison& comparison, SpanPart::Kind kind) {
  const auto found = std::ranges::find(comparison.waterfall, kind, &SpanPart::kind);
  if (found == comparison.waterfall.end()) throw Error("no such part");
  return *found;
}

Gate gate(const Program& base, const Program& next, double limit = 0.05) {
  return check_gate(compare(base, next, sensitive_to(limit, {})), limit);
}

// Three runs that differ a little.
std::vector<RunDigest> runs_of(const Program& program, int64_t spread_ns = 100) {
  std::vector<RunDigest> runs;
  for (const int64_t i : {-1, 0, 1})
    runs.push_back(digest(edited(program, [&](Program& p) { p.step[0].ns += i * spread_ns; })));
  return runs;
}

TEST(Accounting, KernelsCopiesOverlapAndIdleTimeMakeUpTheSpan) {
  const Comparison result =
      compare({{{"a", 100 * kUs}, {"copy", 50 * kUs}, {"b", 30 * kUs}}, 1, false, 10 * kUs},
              {{{"a", 80 * kUs}, {"copy", 40 * kUs, "", 1, true}, {"b", 30 * kUs}}, 1, false, 5 * kUs});
  EXPECT_EQ(result.span->base_ns, 200 * kUs);
  EXPECT_EQ(result.span->new_ns, 115 * kUs);
  EXPECT_EQ(result.kernel_time.delta_ns(), -20 * kUs);
  EXPECT_EQ(part(result, SpanPart::Kind::copies).delta_ns(), -10 * kUs);
  EXPECT_EQ(part(result, SpanPart::Kind::overlap).delta_ns(), -40 * kUs);
  EXPECT_EQ(part(result, SpanPart::Kind::idle).delta_ns(), -15 * kUs);
  EXPECT_EQ(result.verdict, Verdict::faster);
  EXPECT_THAT(result.method, HasSubstr("claim no significance"));
}

TEST(Accounting, SplitsAKernelIntoLaunchCountAndTimePerLaunch) {
  const Comparison result = compare({{{"a", 100 * kUs}}}, {{{"a", 80 * kUs}, {"a", 80 * kUs}}});
  const KernelChange& a = kernel(result, "a");
  EXPECT_EQ(a.from_launch_count_ns, 10 * 80 * kUs);
  EXPECT_EQ(a.from_launch_time_ns, 10 * -20 * kUs);
  EXPECT_EQ(a.time.verdict, Verdict::slower);
  EXPECT_EQ(a.per_launch->verdict, Verdict::faster);
  EXPECT_THAT(reason_codes(a), ElementsAre("launch-count"));
}

TEST(Accounting, RangesHoldWhatIsInsideThem) {
  const Comparison result = compare(kPlain, edited(kPlain, [](Program& p) { p.step[1].ns = 50 * kUs; }));
  EXPECT_EQ(range(result, "step").gpu_time.delta_ns(), -500 * kUs);
  EXPECT_EQ(range(result, "second").gpu_time.delta_ns(), -500 * kUs);
  EXPECT_EQ(range(result, "second").path, "step/second");
  EXPECT_EQ(range(result, "first").gpu_time.verdict, Verdict::same);
}

TEST(Steps, RunsOfDifferentLengthsAreComparedByStep) {
  const Program longer = edited(kPlain, [](Program& p) { p.steps = 25; });
  const Comparison result = compare(kPlain, longer);
  EXPECT_EQ(result.basis, Basis::step);
  EXPECT_EQ(result.verdict, Verdict::same);
  EXPECT_EQ(kernel(result, "big").time.new_ns, 900 * kUs);
  EXPECT_EQ(result.span->new_ns, 1005 * kUs);
  EXPECT_EQ(compare(kPlain, longer, {.basis = Basis::run}).verdict, Verdict::slower);
  const Program unmarked{{{"a", kUs}}, 10, false};
  EXPECT_THROW(compare(kPlain, unmarked, {.basis = Basis::step}), Error);
}

TEST(Steps, WithoutAnyALongerRunIsNeitherSlowerNorLetThrough) {
  const Program base = edited(
      kPlain, [](Program& p) { p.marks_steps = false, p.step = {{"a", 90 * kUs}, {"b", 50 * kUs}, {"c", 9 * kUs}}; });
  const Program longer = edited(base, [](Program& p) { p.steps = 15; });
  const Comparison result = compare(base, longer);
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_EQ(kernel(result, "a").time.verdict, Verdict::inconclusive);
  EXPECT_EQ(check_gate(result, 0.05).outcome, Outcome::unusable);
  EXPECT_EQ(gate(longer, base).outcome, Outcome::passed);
  EXPECT_EQ(gate(base, edited(longer, [](Program& p) { p.step[0].ns *= 2; })).outcome, Outcome::failed);
  EXPECT_EQ(check_gate(compare(base, longer, {.basis = Basis::run}), 0.05).outcome, Outcome::failed);
}

TEST(Steps, WarmUpIsShownAndDoesNotTurnTheVerdict) {
  Program next = edited(kPlain, [](Program& p) { p.step[0].ns = 600 * kUs; });
  next.warm_up_ns = 500'000 * kUs;
  next.first_step = {{"tiny", 2 * kUs}};
  const Comparison waiting = compare(kPlain, next);
  EXPECT_EQ(waiting.basis, Basis::run);
  EXPECT_EQ(waiting.verdict, Verdict::faster);
  EXPECT_EQ(waiting.steps->new_warm_up_count, 1);
  EXPECT_GE(part(waiting, SpanPart::Kind::warm_up_idle).delta_ns(), next.warm_up_ns);

  next.first_step = {{"autotune", 50'000 * kUs}};
  const Comparison tuning = compare(kPlain, next);
  EXPECT_EQ(tuning.basis, Basis::step);
  EXPECT_EQ(tuning.verdict, Verdict::faster);
  EXPECT_EQ(gate(kPlain, next).outcome, Outcome::passed);
}

TEST(Steps, WithoutAnyIdleTimeBeforeFirstLaunchesStandsForWarmUp) {
  const Program base{{{"a", 100 * kUs}}, 10, false, kUs, {{"prepare", kUs}}};
  const Program compiling = edited(base, [](Program& p) { p.step[0].ns = 50 * kUs, p.warm_up_ns = 9000 * kUs; });
  const Comparison result = compare(base, compiling);
  EXPECT_EQ(part(result, SpanPart::Kind::warm_up_idle).delta_ns(), compiling.warm_up_ns);
  EXPECT_EQ(result.span->verdict, Verdict::inconclusive);
  EXPECT_EQ(result.verdict, Verdict::faster);
  EXPECT_THAT(result.summary, HasSubstr("first launches changed by +9.00 ms"));
  EXPECT_EQ(kerf::compare(runs_of(base), runs_of(compiling)).span->verdict, Verdict::slower);
}

TEST(Verdict, OneRunASideDoubtsIdleTimeUntilItMovesFar) {
  const auto with_gap = [](int64_t gap_ns) { return edited(kPlain, [=](Program& p) { p.gap_ns = gap_ns; }); };
  EXPECT_EQ(compare(with_gap(2000 * kUs), with_gap(2050 * kUs)).verdict, Verdict::same);
  EXPECT_EQ(compare(with_gap(2000 * kUs), with_gap(2500 * kUs)).verdict, Verdict::inconclusive);
  EXPECT_EQ(compare(with_gap(2000 * kUs), with_gap(500 * kUs)).verdict, Verdict::faster);
}

TEST(Verdict, OneRunASideDoubtsPageableCopiesButNotTheWorkBesideThem) {
  const auto with = [](const char* copy, int64_t copy_ns, int64_t kernel_ns) {
    return Program{{{copy, copy_ns * kUs, "upload"}, {"a", kernel_ns * kUs}}};
  };
  const Program base = with("pageable copy", 100, 100);
  const Comparison chance = compare(base, with("pageable copy", 180, 100));
  EXPECT_EQ(chance.gpu_time.verdict, Verdict::inconclusive);
  EXPECT_EQ(range(chance, "upload").gpu_time.verdict, Verdict::inconclusive);
  EXPECT_EQ(check_gate(chance, 0.05).outcome, Outcome::passed);
  EXPECT_EQ(compare(base, with("pageable copy", 400, 100)).gpu_time.verdict, Verdict::slower);
  EXPECT_EQ(compare(base, with("pageable copy", 102, 112)).gpu_time.verdict, Verdict::slower);
  EXPECT_EQ(gate(with("copy", 100, 100), with("copy", 180, 100)).outcome, Outcome::failed);
}

TEST(Steps, AreFoundBehindALongUpload) {
  const Program base = edited(kPlain, [](Program& p) { p.setup = {{"pageable copy", 50'000 * kUs}}; });
  const Comparison result = compare(base, edited(base, [](Program& p) { p.setup[0].ns *= 2, p.steps = 20; }));
  EXPECT_EQ(result.basis, Basis::step);
  EXPECT_EQ(result.verdict, Verdict::same);
}

TEST(Verdict, OneStrayLaunchIsNoRegression) {
  const Program stray = edited(kPlain, [](Program& p) { p.setup = {{"small", 400 * kUs}}; });
  const Program usual = edited(kPlain, [](Program& p) { p.setup = {{"small", 100 * kUs}}; });
  EXPECT_EQ(kernel(compare(usual, stray), "small").time.verdict, Verdict::inconclusive);
}

TEST(Verdict, SeveralRunsGiveIntervalsAndTheRunsStillNeeded) {
  const Program slower = edited(kPlain, [](Program& p) { p.step[0].ns = 945 * kUs; });
  const Comparison clear = kerf::compare(runs_of(kPlain), runs_of(slower));
  EXPECT_EQ(clear.verdict, Verdict::slower);
  EXPECT_LT(kernel(clear, "big").time.interval->low, 0.05);
  EXPECT_GT(kernel(clear, "big").time.interval->high, 0.05);
  const Comparison noisy = kerf::compare(runs_of(kPlain, 40 * kUs), runs_of(slower, 40 * kUs));
  EXPECT_EQ(noisy.verdict, Verdict::inconclusive);
  EXPECT_GT(noisy.more_runs.value(), 1);
}

TEST(Fairness, NamesWhatDiffersBesidesTheProgram) {
  const auto codes = [](const auto& edit) { return warning_codes(compare(kPlain, edited(kPlain, edit))); };
  EXPECT_THAT(codes([](Program&) {}), IsEmpty());
  EXPECT_THAT(codes([](Program& p) { p.gpu = "Another"; }), ElementsAre("different-gpu"));
  EXPECT_THAT(codes([](Program& p) { p.sm_clock_hz = 1.5e9; }), ElementsAre("different-clocks"));
  EXPECT_THAT(codes([](Program& p) { p.set = "basic"; }), ElementsAre("different-settings"));
  EXPECT_THAT(codes([](Program& p) { p.producer = "torch.profiler"; }), ElementsAre("different-source"));
  EXPECT_THAT(codes([](Program& p) { p.ended = false; }), ElementsAre("lost-data"));
  EXPECT_THAT(codes([](Program& p) { p.steps = 0; }), ElementsAre("empty"));
  EXPECT_THAT(warning_codes(kerf::compare(runs_of(kPlain), runs_of(kPlain, 0))), ElementsAre("repeated-run"));
}

TEST(Fairness, SaysOnceWhatIsWrongWithAReportOnBothSides) {
  const Program cut = edited(kPlain, [](Program& p) { p.ended = false; });
  const RunDigest run = digest(cut);
  EXPECT_THAT(warning_codes(compare(run, run)), ElementsAre("lost-data"));
}

TEST(Fairness, CopiesThatOneSideDidNotRecordAreNoRegression) {
  const Program base = edited(kPlain, [](Program& p) { p.records_copies = false; });
  const Comparison result = compare(base, edited(kPlain, [](Program& p) { p.setup = {{"copy", 5000 * kUs}}; }));
  EXPECT_THAT(warning_codes(result), ElementsAre("copies-not-recorded"));
  EXPECT_EQ(result.verdict, Verdict::same);
  EXPECT_EQ(check_gate(result, 0.05).outcome, Outcome::passed);
  EXPECT_THAT(gate(base, edited(kPlain, [](Program& p) { p.step[0].ns *= 2; })).failures,
              testing::Contains(HasSubstr("Kernel time")));
}

TEST(Fairness, LostLaunchesAreNoSpeedUp) {
  const Program whole{{{"a", 100 * kUs}}, 10, false};
  const Comparison result = compare(whole, edited(whole, [](Program& p) { p.steps = 5, p.ended = false; }));
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_EQ(kernel(result, "a").time.verdict, Verdict::inconclusive);
}

TEST(Gate, FailsOnTotalTimeOrAKernelThatMattersAndNeverOnASpeedUp) {
  const auto with = [](size_t index, int64_t ns) { return edited(kPlain, [=](Program& p) { p.step[index].ns = ns; }); };
  EXPECT_EQ(gate(kPlain, kPlain, 0).outcome, Outcome::passed);
  EXPECT_EQ(gate(kPlain, with(0, 1000 * kUs)).failures.size(), 2U);
  EXPECT_THAT(gate(kPlain, with(1, 110 * kUs)).failures, ElementsAre(HasSubstr("Kernel small rose")));
  EXPECT_EQ(gate(kPlain, with(1, 110 * kUs), 0.11).outcome, Outcome::passed);
  EXPECT_EQ(gate(kPlain, with(1, 103 * kUs), 0.02).outcome, Outcome::failed);
  EXPECT_EQ(gate(kPlain, with(2, 4 * kUs)).outcome, Outcome::passed);
  EXPECT_EQ(gate(kPlain, with(0, 100 * kUs)).outcome, Outcome::passed);
}

TEST(Gate, RenamingHidesNoRegression) {
  const Op slow{"other", 130 * kUs, "second", 7};
  const Op half{"half", 65 * kUs, "second", 7};
  const std::vector<Op> disguises[] = {{kPlain.step[0], slow, kPlain.step[2]},
                                       {kPlain.step[0], half, half, kPlain.step[2]},
                                       {{"other", 130 * kUs, "elsewhere"}, kPlain.step[0], kPlain.step[2]},
                                       {{"large", 900 * kUs, "first"}, slow, {"wee", 2 * kUs, "second"}}};
  for (const std::vector<Op>& step : disguises) {
    const Comparison result = compare(kPlain, {step});
    EXPECT_EQ(result.gpu_time.verdict, Verdict::same);
    EXPECT_EQ(check_gate(result, 0.05).outcome, Outcome::failed) << step[1].name;
  }
}

TEST(Gate, PassesFusionsAndOverlapThatMakeOneKernelSlower) {
  EXPECT_EQ(gate({{{"gemm", 100 * kUs}, {"bias", 40 * kUs}}}, {{{"gemm", 110 * kUs}}}).outcome, Outcome::passed);
  const Gate overlapped =
      gate({{{"a", 100 * kUs}, {"b", 100 * kUs}}}, {{{"a", 130 * kUs}, {"b", 130 * kUs, "", 1024, true}}});
  EXPECT_EQ(overlapped.outcome, Outcome::passed);
  EXPECT_THAT(overlapped.notes.at(0), HasSubstr("overlaps"));
}

TEST(Gate, JudgesTheSpanOnlyWithSeveralRunsASide) {
  const Program waiting = edited(kPlain, [](Program& p) { p.gap_ns = 200 * kUs; });
  EXPECT_EQ(gate(kPlain, waiting).outcome, Outcome::passed);
  EXPECT_THAT(gate(kPlain, waiting).notes, ElementsAre(HasSubstr("only with several runs per side")));
  EXPECT_THAT(check_gate(kerf::compare(runs_of(kPlain), runs_of(waiting)), 0.05).failures,
              ElementsAre(HasSubstr("Step time")));
}

TEST(Gate, FailsWhenEveryRunIsOverTheLimitHoweverWideTheInterval) {
  const Program base{{{"a", 1000 * kUs}}};
  const Program next{{{"a", 1700 * kUs}}};
  const Comparison result = kerf::compare(runs_of(base, 300 * kUs), runs_of(next, 300 * kUs));
  EXPECT_EQ(result.gpu_time.verdict, Verdict::inconclusive);
  EXPECT_EQ(check_gate(result, 0.05).outcome, Outcome::failed);
}

TEST(Gate, SeesWorkOutsideTheStepsWhenComparingByStep) {
  const Program next = edited(kPlain, [](Program& p) { p.steps = 20, p.setup = {{"prepare", 5000 * kUs}}; });
  EXPECT_THAT(gate(kPlain, next).failures, ElementsAre(HasSubstr("outside the steps")));
}

TEST(Gate, SeesAKernelOutsideTheStepsWhateverTheirNumber) {
  const Program base = edited(kPlain, [](Program& p) { p.setup = {{"prepare", 100 * kUs}}; });
  const Program next = edited(base, [](Program& p) { p.steps = 11, p.setup[0].ns = 300 * kUs; });
  EXPECT_THAT(gate(base, next).failures, ElementsAre(HasSubstr("Kernel time outside the steps")));
}

TEST(Gate, NamesTheWorkThatItLeavesToWarmUp) {
  const Gate result = gate(kPlain, edited(kPlain, [](Program& p) { p.first_step = {{"autotune", 9000 * kUs}}; }));
  EXPECT_EQ(result.outcome, Outcome::passed);
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("warm-up rose from 0 ns to 9.00 ms")));
}

TEST(Gate, CannotPassAShorterRunWithSlowerLaunches) {
  const Program base{{{"a", 90 * kUs}, {"b", 50 * kUs}, {"c", 30 * kUs}}, 10, false};
  const Gate result = gate(base, {{{"a", 160 * kUs}, {"b", 90 * kUs}, {"c", 50 * kUs}}, 5, false});
  EXPECT_EQ(result.outcome, Outcome::unusable);
  EXPECT_THAT(result.notes, testing::Contains(HasSubstr("A launch of a rose from 90.0 µs to 160 µs")));
}

TEST(Gate, OverlapExcusesOnlyTheKernelsThatOverlap) {
  EXPECT_THAT(gate({{{"alone", 100 * kUs}, {"a", 400 * kUs}, {"b", 400 * kUs}}},
                   {{{"alone", 200 * kUs}, {"a", 450 * kUs}, {"b", 450 * kUs, "", 1024, true}}})
                  .failures,
              ElementsAre(HasSubstr("Kernel alone rose")));
}

TEST(Gate, GoesByTheSpanWhereTheVerdictDoes) {
  const Program stalled = edited(kPlain, [](Program& p) { p.first_step = {{"tune", 50'000 * kUs}}; });
  EXPECT_EQ(check_gate(kerf::compare(runs_of(kPlain), runs_of(stalled)), 0.05).outcome, Outcome::passed);
  EXPECT_THAT(check_gate(kerf::compare(runs_of(kPlain), runs_of(stalled), {.basis = Basis::run}), 0.05).failures,
              testing::Contains(HasSubstr("Elapsed time")));
}

TEST(Gate, CannotPassEmptyOrIncompleteRuns) {
  for (const Program& bad :
       {edited(kPlain, [](Program& p) { p.steps = 0; }), edited(kPlain, [](Program& p) { p.ended = false; })}) {
    EXPECT_EQ(gate(kPlain, bad).outcome, Outcome::unusable);
    EXPECT_EQ(gate(bad, kPlain).outcome, Outcome::unusable);
  }
}

std::vector<RunDigest> random_runs(std::mt19937& random, size_t count, bool marks_steps) {
  const auto below = [&random](uint32_t limit) { return static_cast<int64_t>(random() % limit); };
  const char* names[] = {"a", "b", "c", "d<1>", "d<2>", "d<int>", "e_1", "e_2", "f", "copy"};
  const char* ranges[] = {"", "r", "s"};
  Program program{{}, static_cast<int>(4 + below(2)), marks_steps, kUs + below(20'000)};
  program.warm_up_ns = below(2) * 90'000 * kUs;
  if (below(3) == 0) program.setup = {{"copy", below(9000)}};
  for (int64_t i = below(8); i >= 0; --i) {
    const bool beside = !program.step.empty() && !program.step.back().beside && below(4) == 0;
    program.step.push_back({names[below(10)], 1 + below(200'000), beside ? program.step.back().range : ranges[below(3)],
                            1U << below(2), beside});
  }
  std::vector<RunDigest> runs;
  while (runs.size() < count) {
    for (Op& op : program.step) op.ns += below(2000);
    runs.push_back(digest(program));
  }
  return runs;
}

TEST(Properties, SelfIsTheSameSwappingMirrorsAndPartsSum) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::vector<RunDigest> base = random_runs(random, 1 + random() % 3, seed % 3 != 0);
    const std::vector<RunDigest> next = random_runs(random, 1 + random() % 3, seed % 3 != 0);
    const Comparison forward = kerf::compare(base, next);
    expect_parts_sum(forward);
    expect_mirrored(forward, kerf::compare(next, base));

    const Comparison self = kerf::compare(base[0], base[0]);
    EXPECT_EQ(self.verdict, Verdict::same);
    EXPECT_EQ(check_gate(self, 0).outcome, Outcome::passed);
    EXPECT_TRUE(self.replacements.empty() && self.fixed_findings.empty() && self.introduced_findings.empty());
    for (const KernelChange& one : self.kernels) EXPECT_TRUE(one.time.verdict == Verdict::same && one.reasons.empty());
  }
}

}  // namespace
}  // namespace kerf::test
