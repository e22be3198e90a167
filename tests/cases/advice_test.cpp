// Advice on frameworks and on several GPUs, and the short outputs, through the tools as users run them.
#include <gmock/gmock.h>

#include "tests/cases/tools.h"

namespace kerf::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string framework(const std::string& job) { return testdata("frameworks-0.1/" + job + ".kerf"); }
std::string with_shapes() { return source_path("tests/fuzz/seeds/chrome/shapes.json"); }

std::vector<std::string> rules_of(const Json& report, bool only_warnings = false) {
  std::vector<std::string> rules;
  for (const Json& finding : report["findings"].items()) {
    if (!only_warnings || finding["severity"].text() == "warning") rules.push_back(finding["rule"].text());
  }
  return rules;
}

TEST(Advice, EachJobIsToldItsFaultAndWhatTheFixSaved) {
  for (const auto& [job, rule] : {std::pair<std::string, std::string>{"loader", "input-bound"},
                                  {"optimizer", "unfused-optimizer"},
                                  {"precision", "no-tensor-cores"},
                                  {"layout", "layout-conversion"},
                                  {"decode", "launch-bound"}}) {
    SCOPED_TRACE(job);
    const Json faulty = analyzed({framework(job)}).json;
    const Json fixed = analyzed({framework(job + "-fixed")}).json;
    std::vector<std::string> warnings = rules_of(faulty, true);
    if (job == "optimizer") std::erase(warnings, "launch-bound");  // it is that too, before and after
    ASSERT_THAT(warnings, Not(IsEmpty()));
    EXPECT_EQ(warnings[0], rule);
    EXPECT_THAT(rules_of(fixed), Not(Contains(rule)));
    const double saved_ns =
        faulty["steps"].at(0)["steady"]["median_ns"].number() - fixed["steps"].at(0)["steady"]["median_ns"].number();
    const double ratio = faulty["findings"].find("rule", rule)["saving_per_step_ns"].number() / saved_ns;
    EXPECT_GT(ratio, 0.5);
    EXPECT_LT(ratio, 2);
  }
}

TEST(Advice, HealthyJobsGetNoWarning) {
  for (const char* job : {"compiled", "jax"}) {
    const Json report = analyzed({framework(job)}).json;
    EXPECT_THAT(rules_of(report, true), IsEmpty());
    for (const Json& note : report["findings"].items()) EXPECT_TRUE(note["range"].is_null());  // not NCCL's start-up
  }
}

TEST(Advice, TheWaitForAStepsFirstKernelIsAGap) {
  const Json report = analyzed({input("host-before-first-kernel.json")}).json;
  EXPECT_NEAR(report["gaps"].at(0)["duration_ns"].number(), 221e6, 0.5e6);
  EXPECT_THAT(rules_of(report, true), ElementsAre("idle-gap"));
}

TEST(Advice, FewLaunchesCanBoundARun) {
  EXPECT_THAT(rules_of(analyzed({input("idle-84-percent.json")}).json, true), ElementsAre("launch-bound"));
}

TEST(Advice, TheProfilersOwnGapIsNamedAndSavesNothing) {
  const Json findings = analyzed({input("overhead-gap.json")}).json["findings"];
  ASSERT_EQ(findings.size(), 1);
  EXPECT_THAT(findings.at(0)["message"].text(), HasSubstr("profiler"));
  EXPECT_TRUE(findings.at(0)["estimated_saving_ns"].is_null());
}

TEST(Advice, HipsAllocationsAreCudas) {
  for (const char* name : {"churn-cuda.json", "churn-hip.json"})
    EXPECT_THAT(rules_of(analyzed({input(name)}).json), ElementsAre("allocation-in-loop")) << name;
}

TEST(Advice, KernelsThatFollowAtOnceDidNotWait) {
  const Json report = analyzed({input("one-ns-gaps.json")}).json;
  EXPECT_EQ(report["findings"].find("rule", "launch-bound")["evidence"]["gaps"].number(), 9);
}

TEST(Advice, AFusedKernelNamedAfterACollectiveIsCompute) {
  const Json report = analyzed({input("triton-named-all-reduce.json")}).json;
  EXPECT_EQ(report["time_split"].at(0)["communication_ns"].integer(), 0);
  EXPECT_THAT(rules_of(report), Not(Contains("exposed-communication")));
}

TEST(Collectives, AreMatchedWithinTheirGroups) {
  const Json report = analyzed({"--merge", input("two-groups")}).json;
  EXPECT_THAT(rules_of(report), Not(Contains("rank-imbalance")));
  const Json& first = report["collectives"].find("group", "1");
  EXPECT_EQ(first["group_size"].integer(), 2);
  EXPECT_EQ(first["bytes"].integer(), 40'000'000);
  EXPECT_LT(first["wait_ns"].integer(), first["transfer_ns"].integer() / 100);
  EXPECT_NEAR(first["bus_bytes_per_s"].number(), 40e6 / 200e-6, 1);
}

TEST(Collectives, ARankWhoseRecordingBeganLastIsNoStraggler) {
  const std::optional<std::string> job = corpus("pytorch/dlrm-8rank");
  if (!job) GTEST_SKIP() << "KERF_CORPUS is not set";
  const Json report = analyzed({"--merge", *job}).json;
  EXPECT_EQ(report["ranks"].at(7)["times_last"].integer(), 5);
  EXPECT_THAT(rules_of(report), Not(Contains("rank-imbalance")));
}

TEST(Collectives, OneRankAloneCannotTellWaitingFromTransfer) {
  const Json collective = analyzed({with_shapes()}).json["collectives"].at(0);
  EXPECT_EQ(collective["bytes"].integer(), 8000);
  EXPECT_TRUE(collective["wait_ns"].is_null());
  EXPECT_TRUE(collective["bus_bytes_per_s"].is_null());
}

TEST(Throughput, FollowsFromTheShapesAlsoAfterConversion) {
  const Scratch scratch;
  ASSERT_EQ(run({tool("kerf-convert"), with_shapes(), "-o", scratch / "a.kerf"}).status, 0);
  ASSERT_EQ(run({tool("kerf-convert"), scratch / "a.kerf", "-o", scratch / "a.json"}).status, 0);
  for (const std::string& path : {with_shapes(), scratch / "a.kerf", scratch / "a.json"}) {
    const Json report = analyzed({path}).json;
    const Json& product = report["throughput"].find("name", "aten::addmm");
    EXPECT_EQ(product["flop"].number(), 2.0 * 1024 * 2048 * 4096);
    EXPECT_EQ(product["bytes"].number(), 2.0 * (1024 * 2048 + 2048 * 4096 + 1024 * 4096));
    EXPECT_NEAR(product["peak_flop_share"].number(), 2.0 * 1024 * 2048 * 4096 / 40e-6 / 989e12, 1e-6);
    const Json& convolution = report["throughput"].find("name", "aten::convolution");
    EXPECT_EQ(convolution["flop"].number(), 2.0 * 8 * 64 * 112 * 112 * 3 * 7 * 7);
    EXPECT_NEAR(convolution["peak_flop_share"].number(), convolution["flop_per_s"].number() / 67e12, 1e-6);
    EXPECT_EQ(report["throughput"].find("type", "c10::Half")["flop"].number(), 2.0 * 2 * 8 * 1024 * 1024 * 64);
    EXPECT_EQ(report["collectives"].at(0)["bytes"].integer(), 8000);
  }
}

TEST(Throughput, IsUnknownWhereAnInputOrThePeakIs) {
  const Scratch scratch;
  std::string text = read_file(with_shapes());
  text.replace(text.find("H100"), 4, "X900");
  text.replace(text.find("[3, 3]"), 6, "[3, ");
  write_file(scratch / "a.json", text);
  const Json rows = analyzed({scratch / "a.json"}).json["throughput"];
  ASSERT_EQ(rows.size(), 2);
  EXPECT_GT(rows.at(0)["flop_per_s"].number(), 0);
  EXPECT_TRUE(rows.at(0)["peak_flop_share"].is_null());
  EXPECT_TRUE(rows.at(0)["peak_bytes_share"].is_null());
}

TEST(Labels, AreShownAndCanBeAskedForAndChanged) {
  const std::string trace = input("gemvx-name.json");
  const Json kernel = analyzed({trace}).json["kernels"].at(0);
  EXPECT_THAT(kernel["label"].text(), testing::StartsWith("gemvx"));
  EXPECT_THAT(kernel["name"].text(), HasSubstr("kernel<int, int"));
  const Scratch scratch;
  write_file(scratch / "mine.toml", "[[kernel]]\nmatch = 'gemvx'\nlabel = 'projection'\n");
  const Json renamed = analyzed({trace, "--kernel-patterns", scratch / "mine.toml", "--kernel", "projection"}).json;
  EXPECT_EQ(renamed["kernels"].at(0)["label"].text(), "projection");
  const Outcome absent = run({tool("kerf-analyze"), trace, "--kernel-patterns", scratch / "absent.toml"});
  EXPECT_EQ(absent.status, 2);
  EXPECT_THAT(absent.err, HasSubstr("absent.toml"));
}

TEST(Brief, FitsInFourKilobytesAndHasTheAnswer) {
  const auto expect_brief = [](std::vector<std::string> command, const char* answer) {
    command.insert(command.end(), {"--brief", "--format", ""});
    for (const char* format : {"text", "markdown", "json"}) {
      command.back() = format;
      const Outcome outcome = run(command);
      EXPECT_EQ(outcome.status, 0) << outcome.err;
      EXPECT_LT(outcome.out.size(), 4000) << format;
      EXPECT_THAT(outcome.out, HasSubstr(answer)) << format;
    }
    EXPECT_TRUE(Json::parse(run(command).out).is_object());
  };
  expect_brief({tool("kerf-analyze"), framework("precision")}, "bfloat16");
  expect_brief({tool("kerf-analyze"), testdata("more-kernels-before.kerf")}, "more");
  expect_brief({tool("kerf-analyze"), testdata("runs/kernels")}, "more");
  expect_brief({tool("kerf-diff"), testdata("kernels-before.kerf"), testdata("kernels-after.kerf")}, "faster");
  EXPECT_EQ(run({tool("kerf-analyze"), framework("jax"), "--brief", "--format", "html"}).status, 2);
}

TEST(Brief, TheDefaultTextFitsTwoScreensAndSaysHowToGetMore) {
  for (const std::string& path : {framework("layout"), testdata("gpt-before.kerf"), testdata("kernels-before.kerf")}) {
    const std::string text = run({tool("kerf-analyze"), path}).out;
    EXPECT_LE(std::ranges::count(text, '\n'), 100) << path;
    EXPECT_THAT(text, HasSubstr("--all"));
    EXPECT_GT(run({tool("kerf-analyze"), path, "--all"}).out.size(), text.size());
  }
}

}  // namespace
}  // namespace kerf::test
