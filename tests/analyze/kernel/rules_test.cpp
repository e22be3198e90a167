// The rules' edges, on synthetic counters. workloads_test.cpp holds them to real ones.
#include <gmock/gmock.h>

#include <random>

#include "analyze/rules/kernel/kernel_rules.h"
#include "analyze/sections/section.h"
#include "tests/analyze/kernel/synthetic_kernel.h"
#include "tests/support/paths.h"

namespace kerf {
namespace {

using test::SyntheticShape;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<Finding> findings_of(const SyntheticShape& shape) {
  return test::kernel_findings_of(test::synthetic_report({shape}));
}

// Each as "rule", or "rule!" for a warning.
std::vector<std::string> rules_of(const SyntheticShape& shape) {
  std::vector<std::string> rules;
  for (const Finding& finding : findings_of(shape))
    rules.push_back(finding.rule + (finding.severity == Severity::warning ? "!" : ""));
  return rules;
}

TEST(SmallGrid, ATraceVouchesForTheIdleSms) {
  const std::vector<Finding> findings = findings_of({.blocks = 33, .launches = 10});
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].severity, Severity::warning);
  EXPECT_EQ(findings[0].estimated_saving_ns, 750'000);
  EXPECT_THAT(findings[0].message, HasSubstr("99 of the GPU's 132 SMs"));
}

TEST(SmallGrid, CountsIdleSchedulersToo) {
  EXPECT_EQ(findings_of({.blocks = 132, .threads = 64}).at(0).estimated_saving_ns, 50'000);
  EXPECT_THAT(rules_of({.blocks = 132, .threads = 128}), IsEmpty());
}

TEST(SmallGrid, IsNoFaultWhenBriefOrBesideOthersOrAtARoofOrCommunicating) {
  EXPECT_THAT(rules_of({.blocks = 1, .launches = 1000, .duration_ns = 4000}), IsEmpty());
  EXPECT_THAT(rules_of({.blocks = 33, .launches = 4, .side_by_side = true}), IsEmpty());
  EXPECT_THAT(rules_of(SyntheticShape{.blocks = 64}.busy(10, 30, 60, 85)), IsEmpty());
  EXPECT_THAT(test::kernel_findings_of(test::synthetic_report({{.blocks = 8}}, "", "ncclDevKernel_AllReduce")),
              IsEmpty());
}

TEST(TailEffect, NeedsFewWaves) {
  EXPECT_THAT(rules_of({.blocks = 136, .threads = 1024, .registers = 64}), ElementsAre("tail-effect!"));
  EXPECT_THAT(rules_of({.blocks = 132, .threads = 1024, .registers = 64}), IsEmpty());
  EXPECT_THAT(rules_of({.blocks = 132 * 20 + 4, .threads = 1024, .registers = 64}), IsEmpty());
  // The last blocks have their SMs to themselves, and may well be quick.
  EXPECT_THAT(rules_of({.blocks = 132 * 8 + 4}), ElementsAre("tail-effect"));
}

TEST(PartialWarps, MatterOnlyAwayFromTheMemoryRoof) {
  EXPECT_THAT(rules_of({.threads = 33}), ElementsAre("partial-warps!"));
  EXPECT_THAT(rules_of({.threads = 48}), ElementsAre("partial-warps"));
  EXPECT_THAT(rules_of({.threads = 250}), IsEmpty());
  EXPECT_THAT(rules_of(SyntheticShape{.threads = 33}.busy(90, 10, 10, 10)), ElementsAre("partial-warps!"));
  EXPECT_THAT(rules_of(SyntheticShape{.threads = 33}.busy(30, 10, 60, 88)), IsEmpty());
}

TEST(LowOccupancy, NamesTheLimiterAndTheNearestLift) {
  const Finding registers = findings_of(SyntheticShape{.registers = 130}.busy(10, 10, 10, 10)).at(0);
  EXPECT_THAT(registers.message, HasSubstr("limited by registers"));
  EXPECT_THAT(registers.remedy,
              HasSubstr("128 registers per thread would give 25.0%, and 64 registers per thread 50.0%"));
  const Finding shared = findings_of({.threads = 128, .shared_bytes = 102'400}).at(0);
  EXPECT_EQ(shared.severity, Severity::warning);
  EXPECT_THAT(shared.remedy, HasSubstr("76,800 bytes per block would give 18.8%"));
  EXPECT_THAT(findings_of(SyntheticShape{.threads = 32}.busy(10, 10, 10, 10)).at(0).remedy,
              HasSubstr("64 threads per block"));
}

TEST(LowOccupancy, IsNoFaultAtARoofOrInATiledKernel) {
  EXPECT_THAT(rules_of(SyntheticShape{.registers = 130}.busy(10, 10, 10, 85)), IsEmpty());
  EXPECT_THAT(rules_of({.registers = 168, .shared_bytes = 200'000}), IsEmpty());
  SyntheticShape attention = {.registers = 168,
                              .metrics = {{"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed", 40}}};
  EXPECT_THAT(rules_of(attention.busy(40, 20, 20, 10)), IsEmpty());
}

TEST(LocalMemory, ATraceGivesANote) {
  EXPECT_THAT(rules_of({.local_bytes = 256}), ElementsAre("local-memory"));
  EXPECT_THAT(rules_of({.local_bytes = 32}), IsEmpty());
}

TEST(Divergence, MattersOnlyWhereInstructionsDo) {
  SyntheticShape shape = {.metrics = {{"smsp__thread_inst_executed_per_inst_executed.ratio", 8}}};
  EXPECT_THAT(rules_of(shape.busy(90, 10, 10, 10)), ElementsAre("divergence!"));
  EXPECT_EQ(findings_of(shape).at(0).estimated_saving_ns, 75'000);
  EXPECT_THAT(rules_of(shape.busy(50, 10, 10, 90)), IsEmpty());
  // Lanes that have no thread are another rule's.
  shape.threads = 8;
  EXPECT_THAT(rules_of(shape.busy(90, 10, 10, 10)), ElementsAre("partial-warps!"));
}

TEST(AtomicContention, ARetriedSwapIsNotDivergence) {
  const std::string executed(instruction_metric::kExecuted);
  const std::string threads(instruction_metric::kThreadsExecuted);
  const std::string unit = "lts__d_atomic_input_cycles_active.";
  SyntheticShape shape = {
      .metrics = {{"smsp__thread_inst_executed_per_inst_executed.ratio", 17},
                  {unit + "avg.pct_of_peak_sustained_elapsed", 0},
                  {unit + "max.pct_of_peak_sustained_elapsed", 0}},
      .instructions = {{1, "LDG.E R4, [R2.64]", {{executed, 10}, {threads, 320}}},
                       {2, "ATOMS.CAST.SPIN R5, [R0], R4, R5", {{executed, 320}, {threads, 5280}}}}};
  EXPECT_THAT(rules_of(shape.busy(85, 85, 5, 5)), ElementsAre("atomic-contention!"));
  EXPECT_EQ(findings_of(shape).at(0).source.value().line, 2);
  shape.instructions[1].sass = "FFMA R5, R5, R4, R4";
  EXPECT_THAT(rules_of(shape.busy(85, 5, 5, 5)), ElementsAre("divergence!"));
}

TEST(DominantStall, ExplainsAKernelThatNoOtherRuleDoes) {
  SyntheticShape shape = {.metrics = {{"smsp__average_warp_latency_per_inst_issued.ratio", 40},
                                      {"smsp__average_warps_issue_stalled_barrier_per_issue_active.ratio", 30}}};
  const Finding finding = findings_of(shape.busy(30, 10, 10, 10)).at(0);
  EXPECT_EQ(finding.rule, "dominant-stall");
  EXPECT_THAT(finding.message, HasSubstr("75.0% of their time waiting at a barrier"));
  shape.blocks = 4;
  EXPECT_THAT(rules_of(shape), ElementsAre("small-grid!"));
}

TEST(BankConflicts, PaddingIsAdvisedOnlyWhereItHelps) {
  const auto remedy = [](const std::string& sass, const std::string& declaration) {
    SyntheticShape shape = {.instructions = {{2,
                                              sass,
                                              {{std::string(instruction_metric::kSharedWavefronts), 8000},
                                               {std::string(instruction_metric::kSharedWavefrontsIdeal), 1000}}}}};
    return test::kernel_findings_of(
               test::synthetic_report({shape.busy(20, 95, 10, 10)}, declaration + "\nx = b[i][j];\n"))
        .at(0)
        .remedy;
  };
  EXPECT_THAT(remedy("LDS R1, [R2]", "__shared__ float a[8][N + 1], b[32][32];"), testing::HasSubstr("pad each row"));
  EXPECT_THAT(remedy("LDS R1, [R2]", "__shared__ float a[8][N], b[32][32 + 1];"), testing::HasSubstr("padded already"));
  EXPECT_THAT(remedy("LDS.128 R4, [R2]", "__shared__ float b[32][32];"), testing::HasSubstr("interleave"));
}

// Per multiply-add: this many loads, of values that are each loaded 32 times.
SyntheticShape product(double global_loads, double shared_loads, double fma_percent) {
  constexpr double kFmas = 1e8;
  const std::string peak = "_cycles_active.avg.pct_of_peak_sustained_elapsed";
  return {.metrics = {{"smsp__sass_thread_inst_executed_op_ffma_pred_on.sum", 32 * kFmas},
                      {"smsp__inst_executed.sum", kFmas * (1.2 + global_loads + shared_loads)},
                      {"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", kFmas * global_loads},
                      {"smsp__sass_data_bytes_mem_global_op_ld.sum", 128 * kFmas * global_loads},
                      {"l1tex__m_xbar2l1tex_read_bytes.sum", 8 * kFmas},
                      {"smsp__inst_executed_op_shared_ld.sum", kFmas * shared_loads},
                      {"smsp__sass_data_bytes_mem_shared_op_ld.sum", 128 * kFmas * shared_loads},
                      {"smsp__inst_executed_op_shared_st.sum", kFmas * shared_loads / 32},
                      {"smsp__sass_data_bytes_mem_shared_op_st.sum", 4 * kFmas * shared_loads},
                      {"sm__pipe_fma" + peak, fma_percent},
                      {"sm__pipe_lsu" + peak, 95 - fma_percent},
                      {"sm__pipe_tensor" + peak, 0}}};
}

TEST(NextSteps, LeadFromGlobalLoadsToTensorCores) {
  const auto advice = [](const SyntheticShape& shape) {
    std::string text;
    for (const Finding& finding : test::kernel_findings_of(test::synthetic_report({shape})))
      text += finding.rule + ": " + finding.remedy;
    return text;
  };
  EXPECT_THAT(advice(product(2, 0, 10).busy(85, 90, 20, 1)), testing::MatchesRegex("data-reuse.*shared memory once.*"));
  EXPECT_THAT(advice(product(0.06, 1.25, 15).busy(80, 90, 20, 1)), testing::MatchesRegex("data-reuse.*in registers."));
  EXPECT_THAT(advice(product(0.02, 0.1, 70).busy(70, 50, 20, 1)), testing::StartsWith("unused-tensor-cores"));
  EXPECT_EQ(advice(product(0.01, 0, 90).busy(90, 5, 5, 5)), "");  // arithmetic on registers alone
}

TEST(NextSteps, TensorCoresThatWaitForLoadsNeedStages) {
  const auto rules = [](double tensor_percent) {
    SyntheticShape shape = product(0, 0, 5).busy(tensor_percent, 30, 30, 5);
    shape.metrics.erase("sm__pipe_lsu_cycles_active.avg.pct_of_peak_sustained_elapsed");
    shape.metrics["sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"] = tensor_percent;
    shape.metrics["smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio"] = 12;
    shape.metrics["smsp__average_warp_latency_per_inst_issued.ratio"] = 20;
    std::string text;
    for (const Finding& finding : test::kernel_findings_of(test::synthetic_report({shape}))) text += finding.rule;
    return text;
  };
  EXPECT_EQ(rules(25), "pipeline-depth");
  EXPECT_EQ(rules(85), "");
}

TEST(KernelRules, SayWhenTheyCannotJudge) {
  const KernelDetails traced = test::details_of({{}});
  EXPECT_TRUE(can_judge("small-grid", traced));
  EXPECT_FALSE(can_judge("bank-conflicts", traced));
  EXPECT_FALSE(can_judge("no-such-rule", traced));
}

TEST(KernelRules, AreAllInTheManual) {
  const std::string manual = test::read_file(test::source_path("docs/rules.md"));
  for (const std::string_view id : kernel_rule_ids()) EXPECT_THAT(manual, HasSubstr("\n| `" + std::string(id) + "`"));
}

TEST(KernelRules, SavingsNeverExceedTheTimeSpentWhateverTheCounters) {
  const std::vector<std::string> names = metrics_to_collect(builtin_sections(), "GH100");
  std::mt19937 random(4);
  const auto pick = [&](std::initializer_list<uint32_t> values) { return values.begin()[random() % values.size()]; };
  size_t estimates = 0;
  for (int round = 0; round < 400; ++round) {
    std::vector<SyntheticShape> shapes(1 + random() % 2);
    int64_t total_ns = 0;
    for (SyntheticShape& shape : shapes) {
      shape = {pick({0, 1, 16, 140, 1100, 1U << 31}),
               pick({0, 1, 32, 33, 256, 1024}),
               pick({0, 16, 64, 255}),
               pick({0, 4096, 102'400}),
               pick({0, 256}),
               pick({1, 3}),
               pick({0, 3000, 100'000, 1'000'000'000})};
      total_ns += shape.launches * shape.duration_ns;
      for (const std::string& name : names) {
        constexpr double kValues[] = {0, 0, 1, 8, 30, 55, 95, 1e6, 1e300, -1};
        if (round % 4 != 0 && random() % 20 != 0) shape.metrics[name] = kValues[random() % (round % 2 == 0 ? 7 : 10)];
      }
    }
    int64_t saving_ns = 0;
    for (const Finding& finding : test::kernel_findings_of(test::synthetic_report(shapes))) {
      EXPECT_GE(finding.estimated_saving_ns.value_or(0), 0) << round;
      EXPECT_THAT(finding.message + finding.remedy, testing::Not(testing::AnyOf(HasSubstr(" nan"), HasSubstr(" inf"))));
      saving_ns += finding.estimated_saving_ns.value_or(0);
      estimates += finding.estimated_saving_ns.has_value();
    }
    EXPECT_LE(saving_ns, total_ns) << round;
  }
  EXPECT_GT(estimates, 40);
}

}  // namespace
}  // namespace kerf
