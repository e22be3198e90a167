// Which JSON is taken for a PyTorch trace, and what in one is not taken at its word.
#include <gmock/gmock.h>

#include "tests/format/convert/files.h"

namespace kerf::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string kKernel =
    R"({"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": 5, "dur": 2, "args": {"correlation": 1}})";

TEST(Recognition, OtherToolsAreNamed) {
  const std::pair<const char*, const char*> files[] = {
      {"Proton",
       R"([{"children": [], "frame": {"name": "ROOT", "type": "function"}, "metrics": {"count": 0}}, {"CUDA": {}}])"},
      {"Proton",
       R"({"traceEvents": [{"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": 1, "dur": 2, "args": {"call_stack": ["ROOT"]}}]})"},
      {"TensorRT", R"([{"count": 3}, {"name": "conv1", "timeMs": 1.5, "averageMs": 0.5}])"},
      {"TensorRT", R"([{"startEnqMs": 0.1, "endEnqMs": 0.2, "computeMs": 1.5}])"},
      {"rocprofv3", R"({"rocprofiler-sdk-tool": [{"metadata": {"pid": 1}}]})"},
      {"rocprofv3", "\"Kind\",\"Agent_Id\",\"Kernel_Name\",\"Start_Timestamp\"\n\"KERNEL_DISPATCH\",1,\"k\",5\n"},
      {"ONNX Runtime",
       R"([{"cat": "Kernel", "pid": -1, "tid": -1, "dur": 3, "ts": 9, "ph": "X", "name": "MemcpyHostToDevice", "args": {"op_name": "Conv", "stream": "0"}}])"},
      {"JAX", R"({"traceEvents": [{"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "/device:GPU:0"}}]})"},
  };
  for (const auto& [tool, text] : files)
    EXPECT_THAT(refusal(text), AllOf(HasSubstr(tool), HasSubstr("unsupported format")));
}

TEST(Recognition, JsonWithoutASignOfPyTorchIsRefused) {
  for (const char* text :
       {R"([{"a": 1}, {"b": 2}])", R"({"traceEvents": []})", R"({"traceEvents": [{"name": "x"}]})",
        R"([{"ph": "X", "cat": "Runtime", "name": "gc", "pid": 1, "tid": 1, "ts": 1, "dur": 2}])",
        R"([{"ph": "X", "cat": "kernel", "name": "sys_read", "pid": 1, "tid": 1, "ts": 1, "dur": 2}])",
        R"([{"ph": "X", "cat": "Kernel", "name": "schedule", "pid": 1, "tid": 1, "ts": 1, "dur": 2}])"}) {
    EXPECT_THAT(refusal(text), HasSubstr("not torch.profiler's")) << text;
  }
  EXPECT_EQ(refusal(R"({"deviceProperties": [], "traceEvents": []})"), "");
  EXPECT_EQ(
      refusal(R"([{"ph": "X", "cat": "user_annotation", "name": "op_name", "pid": 1, "tid": 1, "ts": 1, "dur": 2}])"),
      "");
}

TEST(Recognition, ACopyIsNoKernelAndNoDeviceIsAPlaceholder) {
  const std::string unknown = replaced(kKernel, R"("pid": 0, "tid": 7)", R"("pid": -1, "tid": -1)");
  const Report report = open_bytes("[" + replaced(kKernel, R"("pid": 0)", R"("pid": 3)") + "," +
                                   replaced(unknown, R"("k")", R"("CopyHostToDevice")") + "," +
                                   replaced(unknown, R"("k")", R"("FillBuffer")") + "," +
                                   replaced(unknown, R"("correlation")", R"("device": 4294967295, "correlation")") +
                                   "," + replaced(unknown, R"("k")", R"("CopyRows")") + "]");
  EXPECT_EQ(report.kernels.size(), 3);
  ASSERT_EQ(report.copies.size(), 1);
  EXPECT_EQ(report.copies.site(0).direction, Direction::host_to_device);
  EXPECT_EQ(report.memsets.size(), 1);
  ASSERT_EQ(report.devices.size(), 1);
  EXPECT_EQ(report.devices.begin()->ordinal, 3);
  for (const Stream& stream : report.streams) EXPECT_LE(stream.number, 7);
}

TEST(BrokenEvents, QuotesInANameAreRepairedWhereverTheEventIs) {
  const std::string range =
      R"({"ph": "X", "cat": "user_annotation", "name": "say "hi", "x" \ "", "pid": 1, "tid": 1, "ts": 1, "dur": 9})";
  for (const std::string& events : {range + "," + kKernel, kKernel + "," + range}) {
    const Report report =
        open_bytes(R"({"traceEvents": [)" + events + R"(], "deviceProperties": [{"id": 0}, {"id": 1}]})");
    EXPECT_TRUE(report.whole());
    EXPECT_EQ(report.kernels.size(), 1);
    ASSERT_EQ(report.ranges.size(), 1);
    EXPECT_EQ(report.strings[report.ranges.site(0).name], R"(say "hi", "x" \ ")");
  }
}

TEST(BrokenEvents, AreALossOnlyWhereAVerdictRestsOnThem) {
  const auto with_broken = [](const std::string& category) {
    return open_bytes("[" + kKernel + R"(, {"ph": "X", "cat": ")" + category +
                      R"(", "name": "f", "pid": 1, "tid": 1, "ts": 1, "dur": 9, "args": {"a": "5" wide"}}, )" +
                      kKernel + "]");
  };
  EXPECT_TRUE(with_broken("python_function").whole());
  EXPECT_TRUE(with_broken("cpu_op").whole());
  EXPECT_EQ(diagnostic_count(with_broken("cpu_op"), "import-broken-operators"), 1);
  for (const char* category : {"kernel", "cuda_runtime", "user_annotation"})
    EXPECT_FALSE(with_broken(category).whole()) << category;
  // The start of a frame, run into the end of a kernel.
  EXPECT_FALSE(open_bytes(R"([{"ph": "X", "cat": "python_function", "name": "f", "pid": 1, "ts": 1, "d)" +
                          kKernel.substr(12) + "," + kKernel + "]")
                   .whole());
}

TEST(MergedTrace, RanksFollowTheLabels) {
  const auto ranks = [](const std::string& first, const std::string& second) {
    const Report report = open_bytes("[" + replaced(kKernel, R"("pid": 0)", R"("pid": ")" + first + R"( 0")") + "," +
                                     replaced(kKernel, R"("pid": 0)", R"("pid": ")" + second + R"( 0")") + "]");
    EXPECT_EQ(report.devices.size(), 2);
    return std::pair(*report.recordings[RecordingId(0)].rank, *report.recordings[RecordingId(1)].rank);
  };
  EXPECT_EQ(ranks("[TP03]", "[TP01]"), std::pair(3U, 1U));
  EXPECT_EQ(ranks("[TP00-PP01]", "[TP00-PP00]"), std::pair(1U, 0U));
}

}  // namespace
}  // namespace kerf::test
