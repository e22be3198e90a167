// PyTorch traces with stacks. Per step, stacks-base.json loads for 2 ms, and runs a forward kernel of 300 µs, its
// backward kernel of 600 µs and another of 70 µs. stacks-new.json loads for 0.2 ms, and has all its lines four further
// down.
#include <gmock/gmock.h>

#include <filesystem>
#include <map>

#include "format/convert/open.h"
#include "tests/cases/tools.h"

namespace kerf::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(TraceStacks, LinesAddUpToTheStep) {
  const Json report = analyzed({input("stacks-base.json")}).json;
  int64_t wall_ns = 0;
  for (const Json& line : report["lines"].items()) wall_ns += line["wall_ns"].integer();
  EXPECT_EQ(wall_ns, 3'000'000);
  const Json& top = report["lines"].at(0);
  EXPECT_EQ(top["file"].text(), "train.py");
  EXPECT_EQ(top["line"].integer(), 5);
  EXPECT_EQ(top["idle_ns"].integer(), 2'000'000);
  EXPECT_EQ(report["lines"].find("function", "step")["wait_ns"].integer(), 675'000);
  EXPECT_EQ(report["gaps"].at(0)["host_activity"].text(), "load_batch");
}

TEST(TraceStacks, ABackwardKernelBelongsToItsForwardLineOrElseToTheCallOfBackward) {
  const Json report = analyzed({input("stacks-base.json")}).json;
  EXPECT_EQ(report["lines"].find("function", "forward")["gpu_ns"].integer(), 900'000);
  EXPECT_EQ(report["modules"].find("module", "Mlp")["gpu_ns"].integer(), 900'000);
  EXPECT_EQ(report["kernels"].find("name", "accumulate")["lines"].at(0)["function"].text(), "step");
}

TEST(TraceStacks, AConvertedReportKeepsStacksShapesAndTypes) {
  const Scratch scratch;
  ASSERT_EQ(run({tool("kerf-convert"), input("stacks-base.json"), "-o", scratch / "a.kerf"}).status, 0);
  const auto lines = [](const std::string& path) {
    const std::string text = run({tool("kerf-analyze"), path, "--table", "lines", "--format", "text"}).out;
    return text.substr(text.find("Wall time"));
  };
  EXPECT_EQ(lines(scratch / "a.kerf"), lines(input("stacks-base.json")));
  const Report report = open_report(scratch / "a.kerf");
  std::vector<std::string_view> inputs;
  for (const RangeSite& site : report.ranges.sites) {
    if (!site.shapes.empty()) inputs.insert(inputs.end(), {report.strings[site.shapes], report.strings[site.types]});
  }
  EXPECT_THAT(inputs, ElementsAre("[[8,4],[4,2]]", R"(["float","float"])"));
}

TEST(TraceStacks, TheDiffFollowsAFunctionThatMoved) {
  const Json diff = run_for_json("kerf-diff", {input("stacks-base.json"), input("stacks-new.json")}).json;
  const Json& top = diff["host_lines"].at(0);
  EXPECT_EQ(top["base_line"].integer(), 5);
  EXPECT_EQ(top["new_line"].integer(), 9);
  EXPECT_EQ(top["delta_ns"].integer(), -1'800'000);
  EXPECT_EQ(diff["functions"].find("function", "forward")["verdict"].text(), "same");
}

TEST(TraceStacks, FoldedStacksHoldTheWallTimeOfTheSteadySteps) {
  const Scratch scratch;
  ASSERT_EQ(run({tool("kerf-convert"), input("stacks-base.json"), "-o", scratch / "a.folded"}).status, 0);
  const std::string text = read_file(scratch / "a.folded");
  EXPECT_THAT(text, HasSubstr("step (train.py:30);load_batch (train.py:5) 6000000\n"));
  EXPECT_THAT(
      text, HasSubstr(";Mlp;forward (train.py:20);linear (torch/nn/functional.py:9);MmBackward0;gemm_grad 1800000\n"));
}

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.at(0));
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
}

// The length-delimited fields of a protocol buffer, by number.
std::map<uint64_t, std::vector<std::string_view>> fields_of(std::string_view bytes) {
  std::map<uint64_t, std::vector<std::string_view>> fields;
  while (!bytes.empty()) {
    const uint64_t key = take_varint(bytes);
    const uint64_t value = take_varint(bytes);
    if (key % 8 != 2) continue;
    fields[key / 8].push_back(bytes.substr(0, value));
    bytes = bytes.substr(value);
  }
  return fields;
}

TEST(TraceStacks, PprofSamplesHoldWallGpuIdleAndWaitTimeAndLaunches) {
  const Scratch scratch;
  ASSERT_EQ(run({tool("kerf-convert"), input("stacks-base.json"), "-o", scratch / "a.pprof"}).status, 0);
  const std::string bytes = read_file(scratch / "a.pprof");
  auto profile = fields_of(bytes);
  std::vector<uint64_t> sums(profile[1].size());
  for (const std::string_view sample : profile[2]) {
    std::string_view values = fields_of(sample)[2].at(0);
    for (uint64_t& sum : sums) sum += take_varint(values);
  }
  EXPECT_THAT(sums, ElementsAre(9'000'000, 2'910'000, 6'090'000, 2'025'000, 9));
  EXPECT_EQ(profile[6].at(0), "");
}

TEST(TraceStacks, AnExportWithoutStacksSaysHowToGetThem) {
  const Scratch scratch;
  const Outcome outcome = run({tool("kerf-convert"), input("pdl-on.json"), "-o", scratch / "a.pprof"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("with_stack=True"));
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

TEST(TraceStacks, RealTracesNameTheirModulesAndTheirPreprocessing) {
  if (!corpus("index.tsv")) GTEST_SKIP() << "KERF_CORPUS is not set";
  const Json server = analyzed({*corpus("pytorch/sglang-prefilldecode.json.gz")}).json;
  for (const char* module : {"Qwen3Attention", "Qwen2MLP"})
    EXPECT_GT(server["modules"].find("module", module)["gpu_ns"].integer(), 100'000'000) << module;
  const Json video = analyzed({*corpus("pytorch/h100-timesformer.json.gz")}).json;
  EXPECT_THAT(video["gaps"].at(0)["host_activity"].text(), HasSubstr("preprocess"));
}

}  // namespace
}  // namespace kerf::test
