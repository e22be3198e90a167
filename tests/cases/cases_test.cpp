// Small synthetic traces, each modelled on a public bug report or a real trace, through the tools as users run them.
#include <gmock/gmock.h>

#include <filesystem>

#include "format/convert/open.h"
#include "format/writer.h"
#include "tests/cases/tools.h"

namespace kerf::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Result gated(std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--fail-on-regression", "5"});
  return run_for_json("kerf-diff", std::move(arguments));
}

std::vector<std::string> codes(const Json& list) {
  std::vector<std::string> all;
  for (const Json& item : list.items()) all.push_back(item["code"].text());
  return all;
}

TEST(Cases, GraphLaunchesWithoutKernelsStopTheGate) {
  const auto [status, diff] = gated({input("graph-lost-base.json"), input("graph-lost-new.json")});
  EXPECT_EQ(status, 2);
  EXPECT_EQ(diff["verdict"].text(), "inconclusive");
  EXPECT_THAT(diff["warnings"].find("code", "missing-gpu-work")["message"].text(),
              HasSubstr("6 of 6 graph launches have no kernels"));
  EXPECT_THAT(codes(analyzed({input("graph-lost-base.json")}).json["diagnostics"]), IsEmpty());
}

TEST(Cases, LostKernelsFailABudgetAlsoInASummary) {
  for (const char* option : {"--quiet", "--summary"}) {
    for (const auto& [name, lost] : {std::pair("kernels-lost-half.json", 15), std::pair("kernels-lost-all.json", 30)}) {
      const auto [status, report] = analyzed({input(name), option, "--check", input("kernels-lost.toml")});
      EXPECT_EQ(status, 1);
      EXPECT_EQ(report["checks"].at(0)["status"].text(), "no_data");
      const Json& diagnostic = report["diagnostics"].find("code", "missing-gpu-work");
      EXPECT_EQ(diagnostic["count"].integer(), lost);
      EXPECT_THAT(diagnostic["message"].text(), HasSubstr(" of 30 launches"));
    }
  }
}

TEST(Cases, AMissedPopHidesNoRangeAndNoStep) {
  const auto [status, report] = analyzed({input("missed-pop.json.gz"), "--check", input("missed-pop.toml")});
  EXPECT_EQ(status, 1);
  EXPECT_EQ(report["checks"].at(0)["status"].text(), "exceeded");
  EXPECT_EQ(report["checks"].at(0)["value"].number(), 76e6);
  EXPECT_EQ(report["steps"].at(0)["instances"].size(), 200);
  EXPECT_THAT(report["diagnostics"].find("code", "unclosed-range")["message"].text(), HasSubstr("'load'"));
}

TEST(Cases, MissingRanksAreCounted) {
  const std::string folder = input("ranks-missing");
  EXPECT_THAT(analyzed({"--merge", folder}).json["diagnostics"].find("code", "missing-ranks")["message"].text(),
              HasSubstr("2 of 4 ranks are missing (ranks 2-3)"));
  const std::string one = std::filesystem::directory_iterator(folder)->path().string();
  EXPECT_THAT(codes(analyzed({one}).json["diagnostics"]), IsEmpty());

  const Scratch fewer;
  std::filesystem::copy(one, fewer.path());
  EXPECT_EQ(gated({"--merge", folder, fewer.path()}).status, 2);
  EXPECT_EQ(gated({"--merge", folder, folder}).status, 0);
}

TEST(Cases, ABacklogIsNoWarmUp) {
  const auto [status, diff] = gated({input("backlog-none.json"), input("backlog-10.json")});
  EXPECT_EQ(status, 0);
  EXPECT_EQ(diff["verdict"].text(), "same");
  EXPECT_EQ(diff["gate"]["notes"].size(), 0);
  EXPECT_EQ(diff["steps"]["new_warm_up_count"].number(), 0);
  EXPECT_THAT(diff["warnings"].find("code", "launched-before-trace")["message"].text(), HasSubstr("(count: 10)"));
}

TEST(Cases, AGpuClockThatIsEarlyMovesNoWorkOutOfTheSteps) {
  const Scratch scratch;
  Report report = open_report(input("graph-lost-base.json"));
  EventRows early;
  for (const auto kernel : report.kernels)
    early.append(kernel.start_ns - 200'000, kernel.duration_ns, kernel.correlation, kernel.site.index);
  static_cast<EventRows&>(report.kernels) = std::move(early);
  write_report(report, scratch / "early.kerf", OutputFile::Existing::refuse);
  const Json diff = gated({input("graph-lost-base.json"), scratch / "early.kerf"}).json;
  EXPECT_EQ(diff["verdict"].text(), "same");
  EXPECT_EQ(diff["steps"]["step_gpu_time"]["delta_ns"].integer(), 0);
}

TEST(Cases, ABrokenPythonFrameBlocksNothing) {
  const auto [status, diff] = gated({input("frame-clean.json"), input("frame-quotes.json")});
  EXPECT_EQ(status, 0);
  EXPECT_EQ(diff["verdict"].text(), "same");
}

TEST(Cases, ForeignJsonIsRefusedByName) {
  const Outcome outcome = run({tool("kerf-analyze"), input("not-a-trace.json")});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("TensorRT"));
}

TEST(Cases, AMergedTraceHasItsRanks) {
  const Json report = analyzed({input("sglang-merged.json")}).json;
  ASSERT_EQ(report["processes"].size(), 2);
  EXPECT_EQ(report["processes"].at(1)["rank"].integer(), 1);
  EXPECT_THAT(codes(report["diagnostics"]), IsEmpty());
  EXPECT_THAT(report["findings"].find("rule", "rank-imbalance")["message"].text(), HasSubstr("wait for rank 1"));
}

TEST(Cases, ASmallSlowerKernelDoesNotFailAFasterRun) {
  const auto [status, diff] = gated({input("to-graph-base.json"), input("to-graph-new.json")});
  EXPECT_EQ(status, 0);
  EXPECT_EQ(diff["verdict"].text(), "faster");
  EXPECT_THAT(diff["gate"]["notes"].at(0).text(), HasSubstr("dropout"));
}

TEST(Cases, RocmsDeviceNumberStillNamesItsGpu) {
  EXPECT_THAT(codes(gated({input("gpu-h100.json"), input("gpu-mi300.json")}).json["warnings"]),
              Contains("different-gpu"));
}

TEST(Cases, WarmUpIsSetApartOnBothSides) {
  for (const auto& [base, next] : {std::pair("warm-a.json", "warm-b.json"), std::pair("warm-b.json", "warm-a.json")}) {
    const Json diff = gated({input(base), input(next)}).json;
    EXPECT_EQ(diff["verdict"].text(), "same");
    EXPECT_EQ(diff["steps"]["step_time"]["base_ns"].integer(), 795'000);
    EXPECT_EQ(diff["steps"]["step_time"]["new_ns"].integer(), 795'000);
  }
}

TEST(Cases, AnEarlyStartIsChargedWhatItAddsAndSumsKeepTheirMeaning) {
  const auto [status, diff] = gated({input("pdl-off.json"), input("pdl-on.json")});
  EXPECT_EQ(status, 0);
  const Json& change = diff["kernels"].find("new_name", "rmsnorm");
  EXPECT_EQ(change["verdict"].text(), "faster");
  EXPECT_EQ(change["per_launch"]["new_added_ns"].integer(), 4000);
  EXPECT_EQ(change["per_launch"]["new_ns"].integer(), 34'000);
  EXPECT_EQ(change["from_launch_count_ns"].integer() + change["from_launch_time_ns"].integer(),
            change["delta_ns"].integer());
  int64_t parts_ns = 0;
  for (const Json& part : diff["parts"].items()) parts_ns += part["new_ns"].integer();
  EXPECT_EQ(parts_ns, diff["span"]["new_ns"].integer());

  const Json report = analyzed({input("pdl-on.json")}).json;
  const Json& kernel = report["kernels"].find("name", "rmsnorm");
  EXPECT_EQ(kernel["total_ns"].integer(), 60 * 34'000);
  EXPECT_EQ(kernel["added"]["total_ns"].integer(), 60 * 4000);
  EXPECT_EQ(kernel["early_launches"].integer(), 60);
  EXPECT_EQ(diff["kernel_time"]["new_ns"].integer(), report["totals"]["kernel_time_ns"].integer());
  EXPECT_EQ(diff["kernel_time"]["new_added_ns"].integer(), report["totals"]["added_kernel_time_ns"].integer());
  EXPECT_EQ(report["ranges"].at(0)["added_kernel_time_ns"].integer(), 60 * 44'000);
  EXPECT_THAT(run({tool("kerf-analyze"), input("pdl-on.json")}).out, HasSubstr("† rmsnorm"));
}

TEST(Cases, TheGptPairExplainsItsFigures) {
  const Json diff = gated({testdata("gpt-before.kerf"), testdata("gpt-after.kerf")}).json;
  EXPECT_EQ(diff["steps"]["outside_gpu_time"]["why_same"].text(), "small relative to all GPU time");
  EXPECT_EQ(diff["steps"]["base_median_ns"].integer(),
            analyzed({testdata("gpt-before.kerf")}).json["steps"].at(0)["steady"]["median_ns"].integer());
  for (const Json& kernel : diff["kernels"].items()) {
    const int64_t larger_ns = std::max(kernel["base_ns"].integer(), kernel["new_ns"].integer());
    EXPECT_LE(std::abs(kernel["from_launch_count_ns"].integer()), larger_ns);
    EXPECT_LE(std::abs(kernel["from_launch_time_ns"].integer()), larger_ns);
    const bool beyond = !kernel["change"].is_null() && std::abs(kernel["change"].number()) > 0.05;
    EXPECT_FALSE(beyond && kernel["verdict"].text() == "same" && kernel["why_same"].is_null());
  }
}

// Each note was read against its file: these ranks and slices begin or end while the GPU is behind the host.
TEST(RealFiles, ContradictThemselvesOnlyAtTheirEdges) {
  std::vector<std::string> arguments = {"--table", "diagnostics", "--recursive", source_path("testdata")};
  if (const auto folder = corpus("")) arguments.push_back(*folder);
  const Json rows = run_for_json("kerf-analyze", arguments).json;
  for (const Json& row : rows.items()) {
    const std::string& code = row["code"].text();
    EXPECT_THAT((std::vector<std::string>{"missing-gpu-work", "work-without-launch", "impossible-duration",
                                          "unclosed-range", "ranges-too-deep", "clock-skew", "missing-ranks"}),
                Not(Contains(code)))
        << row["report"].text();
    if (code.starts_with("launched-")) {
      EXPECT_THAT(row["report"].text(), testing::ContainsRegex("dlrm-8rank/rank-[13]|2026.2-2gpu"));
    }
  }
  EXPECT_GT(rows.size(), 0);
}

TEST(RealFiles, PairsGiveWhatTheirSyntheticModelsDo) {
  if (!corpus("index.tsv")) GTEST_SKIP() << "KERF_CORPUS is not set";
  const auto trace = [](const std::string& name) { return *corpus("pytorch/" + name + ".json.gz"); };
  EXPECT_EQ(gated({trace("graphed-callables-before"), trace("graphed-partial-after")}).status, 0);
  EXPECT_THAT(codes(gated({trace("h100-bert"), trace("mi300-bert")}).json["warnings"]), ElementsAre("different-gpu"));
  const Json totals = analyzed({trace("sglang-qwen3moe-b300")}).json["totals"];
  EXPECT_NEAR(totals["kernel_time_ns"].number() - totals["added_kernel_time_ns"].number(), 814e3, 1e3);
}

}  // namespace
}  // namespace kerf::test
