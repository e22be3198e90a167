// What the compiler says of each call's line is the reference.
#include <gmock/gmock.h>

#include <sstream>

#include "capture/stacks/native/cuda_frames.h"
#include "capture/symbols.h"
#include "tests/capture/harness/capturing.h"

namespace kerf::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class NativeStacks : public Capturing {
 protected:
  // `prepare` may change the copy of the program, which is called job.
  Captured job(const std::string& prepare, const std::string& wrapper = "") const {
    return capture_script("cp '" + fake_folder() + "/native-job' job && " + prepare + " && capture -q -o out.kerf " +
                          wrapper + " ./job");
  }
};

std::vector<Frame> frames_in(const Report& report, FrameId stack, std::string_view file) {
  std::vector<Frame> frames;
  for (; stack.valid(); stack = report.frames[stack].caller) {
    if (report.strings[report.frames[stack].file].ends_with(file)) frames.push_back(report.frames[stack]);
  }
  return frames;
}

TEST_F(NativeStacks, EveryLaunchHasItsLinesThroughInliningRecursionAndVaryingFrames) {
  const Captured captured = job("true");
  const Report& report = captured.report;
  ASSERT_EQ(captured.status, 0) << captured.err;
  EXPECT_THAT(diagnostic_codes(report), IsEmpty());
  std::map<uint32_t, std::string> by_correlation;
  for (const auto call : report.calls) {
    for (const Frame& frame : frames_in(report, report.calls.site(call).stack, "native_job.cpp"))
      by_correlation[call.correlation] += ' ' + std::to_string(frame.line);
  }
  std::map<std::string, std::string> recorded;
  for (const auto kernel : report.kernels)
    recorded[std::string(report.strings[report.kernels.site(kernel).name])] = by_correlation[kernel.correlation];
  ASSERT_EQ(recorded.size(), 1000);
  std::istringstream printed(captured.out);
  for (std::string name, lines; printed >> name && std::getline(printed, lines);) ASSERT_EQ(recorded[name], lines);

  const Frame& last = report.frames[report.calls.site(report.calls.size() - 1).stack];
  EXPECT_EQ(last.kind, FrameKind::native);
  EXPECT_EQ(report.strings[last.function], "main");
}

Words functions_of_last_call(const Report& report) {
  Words names;
  for (const Frame& frame : frames_in(report, report.calls.site(report.calls.size() - 1).stack, "/job"))
    names.emplace_back(report.strings[frame.function]);
  return names;
}

TEST_F(NativeStacks, WithoutDebugInformationThereAreFunctions) {
  EXPECT_THAT(functions_of_last_call(job("strip -g job").report), ElementsAre("main", "_start"));
}

TEST_F(NativeStacks, AStrippedProgramGivesModuleAndOffset) {
  const Words names = functions_of_last_call(job("strip job").report);
  EXPECT_EQ(names.size(), 2);
  EXPECT_THAT(names, Each(testing::MatchesRegex("job\\+0x[0-9a-f]+")));
}

TEST_F(NativeStacks, AProcessThatOutlivesTheLauncherGivesOffsetsAndSaysSo) {
  const Captured captured = capture_script(
      R"(mkfifo gate && capture -q -o out.kerf sh -c '(read x <gate; "$PROGRAM" tick 2 sync; echo >gate) &' &&)"
      " echo >gate && read x <gate");
  EXPECT_EQ(captured.report.kernels.size(), 2);
  EXPECT_THAT(diagnostic_codes(captured.report), testing::Contains("no-symbols"));
  const Report& report = captured.report;
  EXPECT_THAT(report.strings[report.frames[report.calls.site(0).stack].function], HasSubstr("fake-program+0x"));
}

TEST_F(NativeStacks, AProgramThatWasRebuiltMeanwhileIsNotNamedFromTheNewFile) {
  const Report report = capture_script(R"(cp "$PROGRAM" job && cp job new &&)"
                                       " capture -q -o out.kerf ./job shell 'mv new job' tick 1 sync")
                            .report;
  EXPECT_THAT(report.strings[report.frames[report.calls.site(0).stack].function], HasSubstr("+0x"));
}

Words without_runtime(std::vector<capture::NamedFrame> frames) {
  capture::drop_runtime_frames(frames);
  Words names;
  for (const capture::NamedFrame& frame : frames) names.push_back(frame.function);
  return names;
}

TEST(CudaFrames, TheRuntimeAndAKernelsHostFunctionAreDroppedButNotItsCaller) {
  EXPECT_THAT(without_runtime({{"libcudart_static_4d8b"}, {"cudaMalloc"}, {"_Z5setupv"}, {"main"}}),
              ElementsAre("_Z5setupv", "main"));
  EXPECT_THAT(without_runtime({{"__cudaLaunchKernel"}, {"_Z23__device_stub__Z4tickPjPj"}, {"_Z4tickPj"}, {"main"}}),
              ElementsAre("main"));
  EXPECT_THAT(without_runtime({{"_Z23__device_stub__Z4tickPjPj"}, {"main"}}), ElementsAre("main"));
  EXPECT_THAT(without_runtime({{"_ZL29__device_stub__Z5scaleIfEvPT_Pf"},
                               {"__wrapper__device_stub_scale<float>"},
                               {"_Z5scaleIfEvPT_"},
                               {"_Z9scale_allv"}}),
              ElementsAre("_Z9scale_allv"));
  EXPECT_THAT(without_runtime({{"cudaMalloc"}, {"cudaHelper", "/src/mine.cu", 7}}), ElementsAre("cudaHelper"));
}

TEST(Symbols, TextOfAnyBytesComesBackAndOtherTextIsRefused) {
  const std::vector<capture::Symbol> symbols =
      capture::decode_symbols(capture::encode_symbols({{"3:f", "a b\n", 7, true}, {"", "", 0, false}}));
  ASSERT_EQ(symbols.size(), 2);
  EXPECT_EQ(std::tie(symbols[0].function, symbols[0].file, symbols[0].line), std::tuple("3:f", "a b\n", 7));
  EXPECT_EQ(capture::decode_query(capture::encode_query({"/a", 1, UINT64_MAX, true}))->offset, UINT64_MAX);
  EXPECT_FALSE(capture::decode_query("9:short"));
}

}  // namespace
}  // namespace kerf::test
