#include <gmock/gmock.h>

#include "analyze/check/quantity.h"
#include "analyze/check/rule_needs.h"
#include "format/reader.h"
#include "tests/analyze/program.h"
#include "tests/support/paths.h"

namespace kerf::test {
namespace {

using testing::HasSubstr;

// Four steps, each with a fast and a slow kernel that have 32 registers and no counters.
Report steady_program() {
  return record([](Program& p) {
    p.allocate(1, 2048);
    repeat(4, [&] {
      p.range("step", [&] {
        p.range("inner", [&] { p.launch("fast", 100 * kUs); });
        p.launch("slow", 900 * kUs);
        p.sync();
      });
    });
  });
}

std::vector<CheckResult> check(const std::string& entry, const Report& report) {
  return check_budgets(parse_budgets("[[check]]\n" + entry, "budgets.toml"), analyze(report));
}

// Such as "exceeded slow".
std::string outcome(const std::string& entry, const Report& report = steady_program()) {
  std::string text;
  for (const CheckResult& result : check(entry, report)) {
    text += (text.empty() ? "" : ", ") + std::string(to_string(result.status));
    if (!result.subject.empty()) text += " " + result.subject;
  }
  return text;
}

std::string refusal(const std::string& text) try {
  parse_budgets(text, "budgets.toml");
  return "accepted";
} catch (const Error& error) {
  return error.what();
}

TEST(Check, ALimitHoldsUpToItsValueAndNoFurther) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"max_kernel_time = ", "'4ms'", "'3999999ns'"},
      {"max_gpu_busy = ", "'4ms'", "'3.9ms'"},
      {"max_gpu_span = ", "'4.1ms'", "'4ms'"},
      {"max_idle_percent = ", "1", "0.1"},
      {"max_step_time = ", "'1.01ms'", "'1ms'"},
      {"max_peak_memory = ", "'2KiB'", "2047"},
      {"min_launches = ", "8", "9"},
      {"kernel = 'slow'\nmax_total_time = ", "'3.6ms'", "'3.5ms'"},
      {"kernel = 'slow'\nmax_mean_time = ", "'900us'", "'899us'"},
      {"kernel = 'fast'\nmin_median_time = ", "'100us'", "'101us'"},
      {"kernel = 'fast'\nmax_registers = ", "32", "31"},
      {"range = 'step'\nmax_mean_gpu_time = ", "'1ms'", "'999us'"},
      {"range = 'step/inner'\nmax_launches = ", "4", "3"},
  };
  for (const auto& [key, enough, too_tight] : cases) {
    EXPECT_THAT(outcome(std::string(key) + enough), testing::StartsWith("passed")) << key;
    EXPECT_THAT(outcome(std::string(key) + too_tight), testing::StartsWith("exceeded")) << key;
  }
}

TEST(Check, NamesEachKernelThatFailsOrElseTheNearest) {
  EXPECT_EQ(outcome("kernel = '.'\nmax_mean_time = '50us'"), "exceeded slow, exceeded fast");
  EXPECT_EQ(outcome("kernel = '.'\nmax_mean_time = '1s'"), "passed slow");
  EXPECT_THAT(check("max_kernel_time = '3999999ns'", steady_program()).at(0).message,
              HasSubstr("4000000 ns, over the limit of 3999999 ns"));
}

TEST(Check, FailsWhenItMatchesNothingOrLacksItsData) {
  EXPECT_EQ(outcome("kernel = 'renamed'\nmax_registers = 255"), "no_match");
  EXPECT_EQ(outcome("range = 'renamed'\nno_finding = 'any'"), "no_match");
  EXPECT_EQ(outcome("kernel = 'slow'\nmax_local_memory = 0"), "no_data slow");
  EXPECT_EQ(outcome("kernel = 'slow'\nmetric = 'dram__bytes.sum'\nmax = 1e99"), "no_data slow");
  EXPECT_EQ(outcome("kernel = 'slow'\nno_finding = 'bank-conflicts'"), "no_data slow");
  EXPECT_EQ(outcome("no_finding = 'rank-imbalance'"), "no_data");
}

TEST(Check, TheWorstRankCounts) {
  ReportBuilder builder;
  for (const uint32_t rank : {0U, 1U}) {
    Program p(builder, rank);
    repeat(rank == 0 ? 50 : 1, [&] { p.launch("k", rank == 0 ? 10 * kUs : kMs); });
  }
  const Report report = builder.finish();
  for (const std::string statistic : {"mean", "median", "p95"}) {
    EXPECT_EQ(outcome("kernel = 'k'\nmax_" + statistic + "_time = '500us'", report), "exceeded k");
  }
}

TEST(Check, ARangesWorkIsUnknownWithoutLaunchCalls) {
  Report report = steady_program();
  report.calls.clear_events();
  report.recordings[RecordingId(0)].coverage.calls = false;
  EXPECT_EQ(outcome("range = 'inner'\nmax_gpu_time = '1us'", report), "no_data step/inner");
  EXPECT_EQ(outcome("range = 'inner'\nmax_launches = 0", report), "no_data step/inner");
}

TEST(Check, WhatCountersDisturbedIsNotJudged) {
  const Report report = record([](Program& p) {
    p.timing = Timing::disturbed;
    repeat(10, [&] { p.launch("k", kMs); });
  });
  EXPECT_EQ(outcome("max_gpu_busy = '1s'", report), "no_data");
  EXPECT_EQ(outcome("no_finding = 'launch-bound'", report), "no_data");
}

TEST(Check, NothingPassesForAFailedProgramOrOneWithoutWork) {
  Report report = steady_program();
  report.recordings[RecordingId(0)].exit_status = 134;
  EXPECT_EQ(outcome("max_kernel_time = '1s'", report), "no_data");
  EXPECT_EQ(outcome("kernel = 'slow'\nmax_registers = 255", report), "no_data");
  EXPECT_EQ(outcome("max_kernel_time = '1s'", record([](Program& p) { p.allocate(1, 2048); })), "no_match");
}

TEST(Check, AWarningForTheRangeAroundLeavesItsPartsInDoubt) {
  const Report report = read_report(testdata("gpt-before.kerf"));
  EXPECT_EQ(outcome("range = 'optimizer'\nno_finding = 'launch-bound'", report), "no_data step/optimizer");
  EXPECT_EQ(outcome("range = 'optimizer'\nno_finding = 'excessive-sync'", report), "passed step/optimizer");
}

TEST(Check, MissingEventsDoNotMakeASumPass) {
  Report report = steady_program();
  report.diagnostics.push_back({Severity::loss, std::string(kTruncatedCode), "it was cut short"});
  EXPECT_EQ(outcome("max_kernel_time = '1s'", report), "no_data");
  EXPECT_EQ(outcome("no_finding = 'any'", report), "no_data");
  EXPECT_EQ(outcome("kernel = 'slow'\nmax_median_time = '1s'", report), "passed slow");
}

TEST(Check, AFindingFailsItsRangeAndThoseAround) {
  const Report report = record([](Program& p) {
    p.range("load", [&] { p.launch("k", kMs); });
    p.range("solve", [&] {
      p.range("sweep", [&] {
        repeat(500, [&] {
          p.launch("k", 20 * kUs);
          p.sync();
        });
      });
    });
  });
  EXPECT_EQ(outcome("no_finding = ['excessive-sync', 'idle-gap']", report), "exceeded solve/sweep, passed");
  EXPECT_EQ(outcome("range = 'solve'\nno_finding = 'any'", report), "exceeded solve/sweep");
  EXPECT_EQ(outcome("range = 'load'\nno_finding = 'any'", report), "passed load");
}

TEST(Check, KnowsEveryRuleThatSpeaks) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    for (const Finding& one : analyze(random_program(seed)).findings) {
      if (one.rule == "mostly-idle") {  // it never warns, so a budget on it could not fail
        EXPECT_EQ(one.severity, Severity::note);
      } else {
        EXPECT_THAT(rules_about(Subject::run), testing::Contains(one.rule));
      }
    }
  }
}

TEST(Budgets, MistakesAreRefusedWithTheirLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "budgets.toml:1: it holds no [[check]]"},
      {"[check]\nmax_launches = 1", "write [[check]]"},
      {"[[check]]\nkernel = 'a'", "sets no limit"},
      {"[[check]]\nmax_launchs = 1", ":2: unknown key 'max_launchs'"},
      {"[[check]]\nmax_registers = 1", ":2: unknown key 'max_registers'"},
      {"[[check]]\nmax_kernel_time = 5", ":2: 'max_kernel_time' takes a time"},
      {"[[check]]\nmax_kernel_time = '5 parsecs'", ":2: max_kernel_time: '5 parsecs' is not a time"},
      {"[[check]]\nmax_launches = nan", "takes a number"},
      {"[[check]]\nkernel = '('\nmax_launches = 1", ":2: kernel: '(' is not a regular expression"},
      {"[[check]]\nkernel = 'a'\nmetric = 'm'", "needs 'max' or 'min'"},
      {"[[check]]\nno_finding = 'slowness'", "'slowness' is not a rule"},
      {"[[check]]\nkernel = 'a'\nno_finding = 'idle-gap'", "'idle-gap' is not a rule"},
      {"[[check]\n", "not valid TOML"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal(text), HasSubstr(message));
  EXPECT_EQ(refusal("\xEF\xBB\xBF[[check]]\r\nmax_launches = 1\r\n"), "accepted");
}

}  // namespace
}  // namespace kerf::test
