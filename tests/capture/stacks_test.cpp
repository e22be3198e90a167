// Real interpreters on the fake GPU. What Python says of its own frames is the reference.
#include <gmock/gmock.h>

#include <cstdlib>
#include <random>
#include <sstream>

#include "capture/stacks/python/line_table.h"
#include "capture/stacks/stack_tree.h"
#include "support/text/formatted.h"
#include "tests/capture/harness/capturing.h"

namespace kerf::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

using StacksByKernel = std::map<std::string, std::string>;

std::string spelt(const Report& report, FrameId stack) {
  std::string text;
  for (; stack.valid(); stack = report.frames[stack].caller) {
    const Frame& frame = report.frames[stack];
    text += formatted("\t{}:{}:{}", report.strings[frame.file], frame.line, report.strings[frame.function]);
  }
  return text;
}

StacksByKernel recorded_stacks(const Report& report) {
  std::map<uint32_t, FrameId> by_correlation;
  for (const auto call : report.calls) by_correlation[call.correlation] = report.calls.site(call).stack;
  StacksByKernel stacks;
  for (const auto kernel : report.kernels) {
    const KernelSite& site = report.kernels.site(kernel);
    stacks[std::string(report.strings[site.name])] =
        spelt(report, site.graph != 0 ? site.graph_stack : by_correlation[kernel.correlation]);
  }
  return stacks;
}

void expect_pythons_own_stacks(const Captured& captured, size_t count) {
  ASSERT_EQ(captured.status, 0) << captured.err;
  EXPECT_THAT(diagnostic_codes(captured.report), IsEmpty());
  StacksByKernel expected;
  std::istringstream lines(captured.out);
  for (std::string name, stack; lines >> name && std::getline(lines, stack);) expected[name] = stack;
  ASSERT_EQ(expected.size(), count);
  StacksByKernel recorded = recorded_stacks(captured.report);
  for (const auto& [name, stack] : expected) ASSERT_EQ(recorded[name], stack) << name;
}

class PythonCapture : public Capturing {
 protected:
  void SetUp() override {
    if (std::getenv("KERF_TEST_PYTHONS") == nullptr) GTEST_SKIP() << "KERF_TEST_PYTHONS is not set";
  }

  Captured capture_job(const std::string& version, const std::string& job, const std::string& options = "") const {
    return capture_script(formatted(R"(capture -q -f -o out.kerf {} "$KERF_TEST_PYTHONS/{}/bin/python" '{}' {})",
                                    options, version, source_path("tests/capture/python_job.py"), job));
  }
};

class EachPython : public PythonCapture, public testing::WithParamInterface<const char*> {
 protected:
  Captured job(const std::string& name) const { return capture_job(GetParam(), name); }
};

TEST_P(EachPython, GeneratorsThreadsRecursionAndFreedCodeHaveTheirStacks) {
  expect_pythons_own_stacks(job("kinds"), 909);
}

TEST_P(EachPython, AForkedChildExitsAndTheParentGoesOn) { expect_pythons_own_stacks(job("forks"), 2); }

TEST_P(EachPython, AThreadWithoutFramesHasThoseOfTheOneThatItWorksFor) { expect_pythons_own_stacks(job("helper"), 2); }

TEST_P(EachPython, AGraphsNodeKeepsTheStackOfItsCaptureAndEveryCallHasOne) {
  const Captured captured = job("graph");
  expect_pythons_own_stacks(captured, 1);
  const Report& report = captured.report;
  Words texts;
  for (const auto call : report.calls) {
    const FrameId stack = report.calls.site(call).stack;
    ASSERT_TRUE(stack.valid());
    const std::string_view text = report.strings[report.frames[stack].text];
    texts.emplace_back(text.substr(0, text.find('(')));
  }
  EXPECT_THAT(texts, ElementsAre("cuda.fake_instantiate_graph", "cuda.fake_launch_graph", "cuda.fake_memset",
                                 "cuda.fake_allocate", "cuda.fake_copy", "cuda.fake_synchronize"));
}

TEST_P(EachPython, AStackPastTheLimitKeepsItsInnerFramesAndSaysSo) {
  const std::string stack = recorded_stacks(job("too_deep").report)["too_deep"];
  EXPECT_EQ(std::ranges::count(stack, '\t'), 257);
  EXPECT_THAT(stack, HasSubstr(":launch\t"));
  EXPECT_THAT(stack, EndsWith("(outer frames left out)"));
}

TEST_P(EachPython, AThreadThatLaunchesNothingIsSampled) {
  const Report report = job("gap").report;
  int64_t all_ns = 0;
  int64_t loading_ns = 0;
  std::optional<int64_t> loading_until_ns;
  for (const auto span : report.stacks) {
    all_ns += span.duration_ns;
    if (spelt(report, report.stacks.site(span).stack).find(":load\t") == std::string::npos) continue;
    loading_ns += span.duration_ns;
    loading_until_ns = span.end_ns();
  }
  EXPECT_GT(loading_ns, all_ns / 2);
  const int64_t first_launch_ns = report.kernels.start_ns(0);
  for (size_t i = 1; i < report.stacks.size() && report.stacks.start_ns(i) < loading_until_ns; ++i) {
    if (report.stacks.end_ns(i - 1) > first_launch_ns) {
      ASSERT_EQ(report.stacks.start_ns(i), report.stacks.end_ns(i - 1));
    }
  }
}

TEST_P(EachPython, DaemonThreadsSurviveTheShutdown) {
  const Captured captured = job("daemons");
  EXPECT_EQ(captured.status, 0) << captured.err;
  EXPECT_THAT(recorded_stacks(captured.report)["main"], HasSubstr(":daemons\t"));
}

INSTANTIATE_TEST_SUITE_P(Versions, EachPython, testing::Values("3.9", "3.10", "3.11", "3.12", "3.13", "3.14"));

TEST_F(PythonCapture, AFreeThreadedBuildGetsANoteAndNoStacks) {
  const Captured captured = capture_job("3.14t", "gap");
  EXPECT_EQ(captured.status, 0);
  EXPECT_EQ(captured.report.kernels.size(), 2);
  EXPECT_TRUE(captured.report.frames.empty());
  ASSERT_THAT(diagnostic_codes(captured.report), ElementsAre("no-stacks"));
  EXPECT_THAT(captured.report.diagnostics.front().message, HasSubstr("free-threaded"));
}

TEST_F(PythonCapture, StacksAndSourceTextAreRecordedOnlyAsAsked) {
  EXPECT_TRUE(capture_job("3.12", "graph", "--stacks none").report.frames.empty());
  const Report report = capture_job("3.12", "graph", "--no-source").report;
  EXPECT_FALSE(report.frames.empty());
  for (const Frame& frame : report.frames) EXPECT_TRUE(frame.text.empty());
}

TEST_F(Capturing, AProgramWithoutPythonGetsANoteAndNoStacks) {
  const Captured captured = capture("tick 3 sync", "--stacks python");
  EXPECT_EQ(captured.report.kernels.size(), 3);
  EXPECT_THAT(diagnostic_codes(captured.report), ElementsAre("no-stacks"));
}

TEST(LineTable, BytesOfFreedMemoryGiveALineInRangeOrNone) {
  std::mt19937 random(1);
  for (int i = 0; i < 3000; ++i) {
    std::string table(random() % 40, '\0');
    for (char& byte : table) byte = static_cast<char>(random());
    const auto first_line = static_cast<int32_t>(random());
    EXPECT_LE(capture::line_at(9 + i % 3, table, first_line, static_cast<int64_t>(random() % 200) - 2), INT32_MAX);
  }
}

TEST(StackTree, FindsEachHashsOwnStackAlsoWhereTheyShareASlot) {
  std::mt19937_64 random(5);
  capture::StackTree tree(false);
  std::vector<std::pair<uint64_t, capture::StackId>> added;
  for (uint32_t line = 1; line <= 20'000; ++line) {
    const uint64_t hash = line % 2 == 0 ? random() : random() << 20;
    ASSERT_EQ(tree.find(hash), std::nullopt);
    added.emplace_back(hash, tree.add(hash, {{"f", "job.py", line}}));
    const auto& [known, stack] = added[random() % added.size()];
    for (int look = 0; look < 2; ++look) ASSERT_EQ(tree.find(known), stack);
  }
}

}  // namespace
}  // namespace kerf::test
