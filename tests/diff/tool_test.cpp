#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "diff/render/tables.h"
#include "diff/run/load.h"
#include "format/writer.h"
#include "tests/diff/program.h"
#include "tests/support/json.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Tool : public testing::Test {
 protected:
  std::string save(const std::string& name, const Program& program) const {
    std::filesystem::create_directories(std::filesystem::path(scratch_ / name).parent_path());
    write_file(scratch_ / name, serialize_report(record(program)));
    return scratch_ / name;
  }

  static Outcome diff(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), tool("kerf-diff"));
    return run(arguments);
  }

  static Json json(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"--format", "json"});
    const Outcome outcome = diff(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return Json::parse(outcome.out);
  }

  Scratch scratch_;
  const std::string fast_ = save("fast.kerf", {{{"a", 100 * kUs}, {"b", 50 * kUs}}});
  const std::string slow_ = save("slow.kerf", {{{"extra", 5 * kUs}, {"a", 120 * kUs}, {"b", 50 * kUs}}});
};

TEST_F(Tool, ComparesTwoKernelsOrRangesOfOneReport) {
  const std::string report = source_path("testdata/kernels-before.kerf");
  const Json kernels = json({report, "--kernels", "scale_matrix", "tria"});
  EXPECT_EQ(kernels["verdict"].text(), "faster");
  ASSERT_EQ(kernels["kernels"].size(), 1);
  EXPECT_NEAR(kernels["kernels"].at(0)["new_ns"].number(), 48'000, 5000);  // of one launch, and not of all 40
  EXPECT_THAT(diff({report, "--kernels", "scale_matrix", "triad"}).out, HasSubstr("sectors per request"));
  EXPECT_EQ(json({source_path("testdata/gpt-before.kerf"), "--ranges", "^forward", "^backward"})["verdict"].text(),
            "slower");
  const Json by_label = json({source_path("testdata/frameworks/decode.kerf"), "--kernels", "silu (bfloat16)", "rsqrt"});
  EXPECT_EQ(by_label["kernels"].at(0)["verdict"].text(), "faster");  // by less than a tick, but in hundreds of launches
  for (const auto& [option, name, message] : {std::tuple("--kernels", "nothing", "is called 'nothing'"),
                                              {"--kernels", "tr", "Give more"},
                                              {"--ranges", "nothing", "no range"}}) {
    const Outcome refused = diff({report, option, name, "triad"});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr(message));
  }
  EXPECT_THAT(diff({report, report, "--kernels", "a", "b"}).err, HasSubstr("one report or folder and two names"));
}

TEST_F(Tool, JsonHasTheContractsKeys) {
  const Json result = json({fast_, slow_});
  EXPECT_EQ(result["verdict"].text(), "slower");
  const Json& a = result["kernels"].at(0);
  EXPECT_EQ(a["base_name"].text(), "a");
  EXPECT_EQ(a["verdict"].text(), "slower");
  EXPECT_EQ(a["delta_ns"].integer(), 200 * kUs);
  EXPECT_EQ(a["reasons"].size(), 0U);
  EXPECT_TRUE(a["interval"].is_null());
  EXPECT_TRUE(result["kernels"].at(1)["base_name"].is_null());
  int64_t sum_ns = 0;
  for (const Json& part : result["parts"].items()) sum_ns += part["delta_ns"].integer();
  EXPECT_EQ(sum_ns, result["span"]["delta_ns"].integer());
}

TEST_F(Tool, TheOutputsExtensionImpliesItsFormat) {
  EXPECT_EQ(diff({"-o", scratch_ / "a.json", fast_, slow_}).out, "");
  EXPECT_EQ(Json::parse(read_file(scratch_ / "a.json"))["verdict"].text(), "slower");
  diff({"-o", scratch_ / "b.json", "--format", "text", fast_, slow_});
  EXPECT_THAT(read_file(scratch_ / "b.json"), testing::StartsWith("Verdict: slower"));
}

TEST_F(Tool, TheGateSetsTheExitStatus) {
  EXPECT_EQ(diff({fast_, slow_}).status, 0);
  const Outcome failed = diff({"--fail-on-regression", "5", "--format", "json", fast_, slow_});
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, HasSubstr("Kernel a rose from 1.00 ms to 1.20 ms (+20.0%)"));
  EXPECT_EQ(Json::parse(failed.out)["gate"]["outcome"].text(), "failed");
  EXPECT_EQ(diff({"--fail-on-regression", "5", slow_, fast_}).status, 0);
  EXPECT_EQ(diff({"--fail-on-regression", "30", fast_, slow_}).status, 0);

  const std::string bytes = read_file(fast_);
  write_file(scratch_ / "cut.kerf", bytes.substr(0, bytes.size() - 1));
  const Outcome recovered = diff({fast_, scratch_ / "cut.kerf"});
  EXPECT_EQ(recovered.status, 0);
  EXPECT_THAT(recovered.err, HasSubstr("truncated"));
  EXPECT_EQ(diff({"--fail-on-regression", "5", fast_, scratch_ / "cut.kerf"}).status, 2);
  EXPECT_EQ(diff({"--fail-on-regression", "5", "--kernel", "nothing", fast_, slow_}).status, 2);
}

TEST_F(Tool, ASideIsAFileSeveralOrAFolder) {
  for (const int i : {1, 2, 3}) {
    save("ab/base/run-" + std::to_string(i) + ".kerf", {{{"a", 100 * kUs + i}}});
    save("ab/new/run-" + std::to_string(i) + ".kerf", {{{"a", 90 * kUs + i}}});
  }
  write_file(scratch_ / "ab/base/notes.txt", "not a report");
  const Json result = json({scratch_ / "ab"});
  EXPECT_EQ(result["verdict"].text(), "faster");
  EXPECT_NEAR(result["gpu_time"]["interval"]["high"].number(), -0.1, 0.001);
  EXPECT_EQ(diff({scratch_ / "ab/base", scratch_ / "ab/new"}).out, diff({scratch_ / "ab"}).out);
  const Json listed = json({"--base", scratch_ / "ab/base/run-1.kerf", fast_, "--new", scratch_ / "ab/new"});
  EXPECT_EQ(listed["base_runs"].size(), 2U);
  EXPECT_EQ(listed["new_runs"].size(), 3U);
  EXPECT_EQ(json({"--merge", scratch_ / "ab"})["kernels"].at(0)["base_launches"].number(), 30);
}

TEST_F(Tool, BadUsageNamesTheCauseAndLosesNothing) {
  std::filesystem::create_directory(scratch_ / "empty");
  write_file(scratch_ / "kept.txt", "kept");
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{fast_}, "two sides"},
      {{fast_, slow_, fast_}, "two sides"},
      {{"--base", fast_}, "two sides"},
      {{fast_, scratch_ / "missing.kerf"}, "missing.kerf"},
      {{fast_, scratch_ / "kept.txt"}, "kept.txt"},
      {{fast_, scratch_ / "empty"}, "empty"},
      {{"--base", fast_, fast_, "--new", slow_}, "given twice"},
      {{"--fail-on-regression", "-5", fast_, slow_}, "0 or more"},
      {{"--pair", "x=y", fast_, slow_}, "no base kernel"},
      {{"-o", scratch_ / "kept.txt", fast_, slow_}, "--force"},
      {{"-o", slow_, "--force", fast_, slow_}, "both an input and the output"}};
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = diff(arguments);
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_EQ(read_file(scratch_ / "kept.txt"), "kept");
}

TEST_F(Tool, NamesStayText) {
  const std::string name = "<script>|%s{}\x1b[31m\xff\"\n::x";
  const std::string odd = save("odd.kerf", {{{name, 200 * kUs, name}, {"b", 50 * kUs}}});
  for (const char* format : {"text", "markdown", "html", "json"}) {
    const Outcome outcome = diff({"--format", format, "--fail-on-regression", "5", fast_, odd});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out + outcome.err, Not(testing::AnyOf(HasSubstr("\x1b"), HasSubstr("\xff"))));
    EXPECT_THAT(outcome.err, Not(HasSubstr("\n::")));
    EXPECT_THAT(outcome.out, HasSubstr("script"));
  }
  EXPECT_THAT(diff({"--format", "html", fast_, odd}).out, Not(HasSubstr("<script")));
  EXPECT_THAT(json({fast_, odd})["kernels"].at(0)["new_name"].text(), HasSubstr("<script>|%s{}\x1b"));
}

TEST_F(Tool, DetailIsAcceptedAndChangesNothing) {
  const Outcome plain = diff({"--kernel", "a", fast_, slow_});
  ASSERT_EQ(plain.status, 0);
  for (const char* detail : {"auto", "full", "kernels"}) {
    EXPECT_EQ(diff({"--detail", detail, "--kernel", "a", fast_, slow_}).out, plain.out);
  }
}

void expect_documented(const Json& value, const std::string& manual) {
  try {
    for (const Json& item : value.items()) expect_documented(item, manual);
    for (const std::string& key : value.keys()) EXPECT_TRUE(manual.find("`" + key + "`") != manual.npos) << key;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a value without items, or without keys
  }
}

TEST_F(Tool, GivesEachTableInEachFormat) {
  const Json kernels = json({fast_, slow_, "--table", "kernels"});
  ASSERT_EQ(kernels.items().size(), 3);
  EXPECT_EQ(kernels.at(0)["delta_ns"].integer(), 200 * kUs);
  EXPECT_EQ(kernels.at(0)["per_launch_delta_ns"].integer(), 20 * kUs);
  EXPECT_THAT(diff({fast_, slow_, "--format", "csv"}).out, HasSubstr("\na,a,name,slower,1000000,1200000,200000,0.2,"));
  EXPECT_THAT(diff({fast_, slow_, "--table", "runs", "--format", "markdown"}).out, HasSubstr("| Side | Run |"));
  EXPECT_EQ(diff({fast_, slow_, "--table", "parts", "--fail-on-regression", "5"}).status, 1);
  const std::string manual = read_file(source_path("docs/diff.md"));
  for (const std::string& name : comparison_table_names()) {
    const Outcome outcome = diff({fast_, slow_, "--table", name, "--format", "html"});
    EXPECT_EQ(outcome.status, 0) << name;
    EXPECT_THAT(outcome.out, testing::AnyOf(HasSubstr("<table"), HasSubstr("There are no "))) << name;
    EXPECT_THAT(manual.substr(manual.find("## Tables")), HasSubstr("`" + name + "`"));
  }
}

TEST_F(Tool, TheManualHasEveryJsonKey) {
  const std::string manual = read_file(source_path("docs/diff.md"));
  for (const std::string name : {"kernels", "gpt"}) {
    expect_documented(json({"--all-metrics", "--fail-on-regression", "5", testdata(name + "-before.kerf"),
                            testdata(name + "-after.kerf")}),
                      manual);
  }
}

}  // namespace
}  // namespace kerf::test
