// kerf-capture's own work: usage, outputs, series of runs and --doctor.
#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "capture/cupti/activities.h"
#include "capture/settings.h"
#include "tests/capture/harness/capturing.h"

namespace kerf::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Launcher = Capturing;
using Series = Capturing;
using Doctor = Capturing;

TEST_F(Launcher, EndsWithTheTopKernelsAndThePathAndLeavesStandardOutputAlone) {
  const Outcome outcome = shell(R"(capture "$PROGRAM" tick 1200 sync print mine; capture -q "$PROGRAM" tick 1)");
  EXPECT_EQ(outcome.out, "mine\n");
  EXPECT_THAT(outcome.err, AllOf(ContainsRegex("100.0% +1.20 ms +1,200 +tick"), HasSubstr("wrote report-1.kerf"),
                                 HasSubstr("wrote report-2.kerf (1 launch")));
}

TEST_F(Launcher, TheProgramGetsItsArgumentsAndInputAsTheyWere) {
  EXPECT_EQ(shell(R"(echo fed | capture sh -c 'cat; printf "[%s]" "$@"' sh -o '' --help 'a b' --)").out,
            "fed\n[-o][][--help][a b][--]");
}

TEST_F(Launcher, ClosedStandardStreamsLeaveTheReportAlone) {
  for (const char* closed : {"2>&-", ">&- 2>&-", "<&- >&- 2>&-"}) {
    const Captured run = capture(std::string("tick 3 print a sync ") + closed);
    EXPECT_EQ(run.status, 0);
    EXPECT_EQ(launches(run.report), (Counts{{"tick", 3}}));
    EXPECT_EQ(diagnostic_codes(run.report), Words{}) << closed;
  }
}

TEST_F(Launcher, TheReportHoldsTheCommandButNotTheEnvironment) {
  const Captured run = capture("tick 1", "", "TOKEN=hunter2");
  EXPECT_THAT(run.report.recordings[RecordingId(0)].command, ElementsAre(HasSubstr("fake-program"), "tick", "1"));
  for (const Recording& recording : run.report.recordings) {
    for (const auto& [name, value] : recording.settings) EXPECT_THAT(value, Not(HasSubstr("hunter2")));
  }
}

TEST_F(Launcher, AProgramThatNeverUsedCudaGetsAPlainMessage) {
  const Captured run = capture("print hello");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, HasSubstr("never started CUDA"));
  EXPECT_THAT(diagnostic_codes(run.report), ElementsAre("no-cuda"));
  EXPECT_THAT(run.err, HasSubstr("wrapper"));
}

TEST_F(Launcher, AProgramThatFailedBeforeCudaIsNotToldOfWrappers) {
  EXPECT_THAT(capture("exit 3").err, HasSubstr("It failed, so read its own messages"));
}

TEST_F(Launcher, RefusesBeforeTheProgramStartsAndLosesNothing) {
  shell("echo precious >old.kerf; mkdir folder; mkfifo pipe");
  for (const auto& [options, message] : {std::pair{"-o old.kerf", "--force"},
                                         {"-o missing/a.kerf", "folder does not exist"},
                                         {"-f -o folder", "it is a folder"},
                                         {"-f -o pipe", "device or a pipe"},
                                         {"-o ''", "is empty"},
                                         {"-o a%x", "after % comes"},
                                         {"-o '%q{KERF_UNSET}'", "KERF_UNSET, which is not set"},
                                         {"--repeat 0", "from 1 to 999"},
                                         {"--repeat 2 -f -o old.kerf", "need a folder"},
                                         {"--delay -1", "--delay"},
                                         {"--duration 0", "record nothing"},
                                         {"--every 5", "needs --duration"},
                                         {"--every 5 --duration 5", "longer than --duration"},
                                         {"--tag build", "KEY=VALUE"},
                                         {"--tag =1", "KEY=VALUE"},
                                         {"--tag a=1 --tag a=2", "given twice"},
                                         {"--graphs whole --set basic", "separate run"},
                                         {"--start-paused --delay 1", "would do nothing"},
                                         {"--remote-kerf there", "need --host"},
                                         {"--cupti old.kerf -f -o old.kerf", "--cupti"},
                                         {"--no-such-option", "--help"}}) {
    const Outcome outcome = shell(std::string("capture ") + options + " touch ran");
    EXPECT_EQ(outcome.status, 125) << options;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << options;
  }
  EXPECT_EQ(shell("capture -f -o old.kerf ./absent").status, 127);
  EXPECT_EQ(shell("capture -f -o old.kerf ./old.kerf").status, 126);
  EXPECT_EQ(shell("cat old.kerf; ls").out, "precious\nfolder\nold.kerf\npipe\n");
}

TEST_F(Launcher, EvenForceSparesAReportThatIsBeingWritten) {
  const Captured run = capture(R"(tick 2 shell '"$CAPTURE" -f -o out.kerf true || true' tick 3)");
  EXPECT_THAT(run.err, HasSubstr("another kerf-capture is writing it"));
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 5}}));
}

TEST_F(Launcher, NamesTakeTheProcessTheHostAndVariables) {
  const Outcome outcome =
      shell(R"(JOB='a b' capture -o '%h-%p-%q{JOB}-%%.kerf' sh -c 'ls "$(uname -n)-$PPID-a b-%.kerf"')");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(Launcher, ACopyOfTheTwoFilesWorksAnywhereAndIsSmall) {
  const Captured run = capture_script(R"(mkdir 'a b'; cp "$CAPTURE" 'a b'; 'a b/kerf-capture' true
      cp "${CAPTURE%/*}/libkerf_inject.so" 'a b'; 'a b/kerf-capture' -o out.kerf "$PROGRAM" tick 2; ldd 'a b'/*)");
  EXPECT_THAT(run.err, HasSubstr("libkerf_inject.so is missing"));
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 2}}));
  EXPECT_THAT(run.out, AllOf(HasSubstr("libc.so"), Not(ContainsRegex("libstdc|libgcc|capnp|zstd|libfmt|cuda|cupti"))));
#ifdef NDEBUG
  EXPECT_LT(std::filesystem::file_size(folder / "a b/kerf-capture") +
                std::filesystem::file_size(folder / "a b/libkerf_inject.so"),
            8'000'000);
#endif
}

TEST_F(Series, RepeatWritesNumberedRunsAndReplacesOnlyWhenForced) {
  EXPECT_EQ(shell(R"(capture -o runs --repeat 3 "$PROGRAM" tick 4; ls runs)").out,
            "run-01.kerf\nrun-02.kerf\nrun-03.kerf\n");
  EXPECT_EQ(launches(report("runs/run-03.kerf")), (Counts{{"tick", 4}}));
  EXPECT_EQ(shell(R"(capture -o runs --repeat 2 "$PROGRAM")").status, 125);
  EXPECT_EQ(shell(R"(touch runs/notes; capture -f -o runs --repeat 1 "$PROGRAM"; ls runs)").out,
            "notes\nrun-01.kerf\n");
  EXPECT_THAT(shell(R"(touch runs/mine.kerf; capture -f -o runs --repeat 1 "$PROGRAM")").err, HasSubstr("mine.kerf"));
  EXPECT_TRUE(exists("runs/run-01.kerf"));
}

TEST_F(Series, VersusTakesTurnsToGoFirst) {
  const Outcome outcome =
      shell(R"(capture -o ab --repeat 3 --versus '"$PROGRAM" tick 2 print new' "$PROGRAM" tick 1 print base)");
  EXPECT_EQ(outcome.out, "base\nnew\nnew\nbase\nbase\nnew\n");
  EXPECT_THAT(outcome.err, HasSubstr("Next: kerf-diff ab"));
  EXPECT_EQ(launches(report("ab/base/run-02.kerf")), (Counts{{"tick", 1}}));
  EXPECT_EQ(launches(report("ab/new/run-02.kerf")), (Counts{{"tick", 2}}));
}

TEST_F(Series, EveryRunGetsTheInputOrIsToldThatItCannot) {
  EXPECT_EQ(shell("echo words >in; capture -o a --repeat 2 --versus cat cat <in").out, "words\nwords\nwords\nwords\n");
  EXPECT_THAT(shell("echo words | capture -o b --repeat 2 cat").err, HasSubstr("standard input is a pipe"));
}

TEST_F(Series, StopsAtAFailureOrAnInterrupt) {
  EXPECT_EQ(shell(R"(capture -o failed --repeat 3 "$PROGRAM" tick 1 exit 9)").status, 9);
  EXPECT_EQ(shell(R"(capture -o calm --repeat 3 "$PROGRAM" tick 1 chain signal-parent 15 sleep 300)").status, 143);
  EXPECT_EQ(shell("echo */*").out, "calm/run-01.kerf failed/run-01.kerf\n");
}

TEST_F(Launcher, EveryRecordingHasTheTags) {
  const Report tagged = capture("tick 1", "--tag 'lr=1e-4,x=y' --tag note=").report;
  ASSERT_EQ(tagged.recordings.size(), 2);
  for (const Recording& recording : tagged.recordings) {
    EXPECT_THAT(recording.tags, testing::ElementsAre(testing::Pair("lr", "1e-4,x=y"), testing::Pair("note", "")));
  }
}

TEST_F(Doctor, ACuptiThatNeedsANewerDriverIsNamedWithoutACall) {
  const std::string doctor = " capture --doctor --cupti " + fake_folder() + "/optional/libcupti_13_2.so";
  EXPECT_THAT(shell("FAKE_DRIVER_VERSION=12040" + doctor).out, HasSubstr("is CUPTI 13.2 or later"));
  EXPECT_THAT(shell("FAKE_CUPTI_VERSION=130501" + doctor).out, ContainsRegex("ok +CUPTI +13.5"));
}

TEST_F(Doctor, NamesWhatItFound) {
  const Outcome outcome = shell("capture --doctor");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("ok +Driver +runs CUDA up to 13.0"), ContainsRegex("ok +CUPTI +13.0"),
                                 ContainsRegex("ok +GPU +1: Fake GPU 1"), HasSubstr("Counters")));
}

TEST_F(Doctor, GivesTheFixForEachFault) {
  for (const auto& [variables, fix] : {std::pair{"FAKE_DRIVER_VERSION=11080", "driver 525"},
                                       {"FAKE_DRIVER_VERSION=12040", "too new for the driver"},
                                       {"FAKE_CAPABILITY=70", "get CUPTI 12"},
                                       {"FAKE_CAPABILITY=100 FAKE_CUPTI_VERSION=22", "get CUPTI 13"},
                                       {"FAKE_NO_GPU=1 CUDA_VISIBLE_DEVICES=", "CUDA_VISIBLE_DEVICES is ''"}}) {
    const Outcome outcome = shell(std::string(variables) + " capture --doctor");
    EXPECT_EQ(outcome.status, 125) << variables;
    EXPECT_THAT(outcome.out, HasSubstr(fix));
  }
  const Outcome pascal = shell("FAKE_CAPABILITY=61 FAKE_CUPTI_VERSION=28 capture --doctor");
  EXPECT_EQ(pascal.status, 0);
  EXPECT_THAT(pascal.out, HasSubstr("can be traced, but counters need Volta"));
}

TEST_F(Doctor, TellsWhetherCountersMayBeRead) {
  EXPECT_THAT(shell("FAKE_CUPTI_VERSION=22 capture --doctor").out, HasSubstr("need CUPTI 12.6"));
  for (const auto& [error, advice] : {std::pair{CUPTI_SUCCESS, "ok +Counters +this user may read them"},
                                      {CUPTI_ERROR_INSUFFICIENT_PRIVILEGES, "NVreg_RestrictProfilingToAdminUsers=0"},
                                      {CUPTI_ERROR_HARDWARE_BUSY, "dcgmi profile --pause"}}) {
    const Outcome outcome = shell("FAKE_COUNTER_ERROR=" + std::to_string(error) + " capture --doctor");
    EXPECT_EQ(outcome.status, 0);  // tracing works all the same
    EXPECT_THAT(outcome.out, ContainsRegex(advice));
  }
}

TEST_F(Doctor, AnOlderDriverGetsCupti12) {
  EXPECT_THAT(shell("FAKE_DRIVER_VERSION=12040 FAKE_CUPTI_VERSION=28 capture --doctor").out,
              ContainsRegex("ok +CUPTI +12.9, .*libcupti.so.12"));
}

TEST(Words, AnyBytesSurvivePackingAndACutIsNoticed) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 200; ++trial) {
    Words words(1 + random() % 5);
    for (std::string& word : words) {
      for (size_t left = random() % 12; left > 0; --left) word += "0:9 \0\xff"[random() % 6];
    }
    const std::string packed = capture::pack_words(words);
    EXPECT_EQ(capture::unpack_words(packed), words);
    EXPECT_EQ(capture::unpack_words(packed.substr(0, packed.size() - 1)), std::nullopt);
  }
}

TEST(Calls, ThoseThatMatterAreKnownInEveryForm) {
  for (const char* name :
       {"__cudaLaunchKernel_ptsz_v13000", "cuLaunchKernelEx", "cudaGraphLaunch_v10000", "cuMemcpyHtoD_v2",
        "cudaMallocAsync_v11020", "cuMemFree_v2", "cudaEventRecord_v3020", "cuStreamWaitEvent"}) {
    EXPECT_TRUE(capture::call_matters(capture::plain_call_name(name))) << name;
  }
  for (const char* name : {"cudaGetDevice_v3020", "cuKernelGetName", "cudaMemGetInfo_v3020", "cudaEventQuery_v3020"}) {
    EXPECT_FALSE(capture::call_matters(capture::plain_call_name(name))) << name;
  }
}

}  // namespace
}  // namespace kerf::test
