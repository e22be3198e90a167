// Programs that end badly, have children, run as ranks or are recorded in part; and disks that fail them.
#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/capture/harness/capturing.h"

namespace kerf::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;
using Endings = Capturing;
using Processes = Capturing;
using Parts = Capturing;
using Disks = Capturing;

std::vector<size_t> launches_by_process(const Report& report) {
  std::map<uint32_t, size_t> by_recording;
  for (const auto event : report.kernels) ++by_recording[report.recording_of(report.kernels.site(event)).index];
  std::vector<size_t> counts;
  counts.reserve(by_recording.size());
  for (const auto& [recording, count] : by_recording) counts.push_back(count);
  return counts;
}

TEST_F(Endings, EveryOneThatCanBeNoticedKeepsAllAndItsStatus) {
  for (const auto& [ending, status] : {std::pair{"exit 7", 7},
                                       {"_exit 5", 5},
                                       {"abort", 134},
                                       {"crash", 139},
                                       {"signal 2", 130},
                                       {"signal 15", 143},
                                       {"default 2 signal 2", 130},  // as Python ends after Ctrl-C
                                       {"signal 5", 133},
                                       {"signal 10", 138},
                                       {"last-word signal 15", 143},
                                       {"execl 'exit 6'", 6},
                                       {"signal-parent 15 sleep 60000", 143},
                                       {"close-all exit 0", 0}}) {
    SCOPED_TRACE(ending);
    const Captured run = capture(std::string("tick 1000 sync ") + ending);
    EXPECT_EQ(run.status, status);
    EXPECT_EQ(run.report.recordings[RecordingId(0)].exit_status, status);
    EXPECT_EQ(launches(run.report), (Counts{{"tick", 1000}}));
    EXPECT_EQ(diagnostic_codes(run.report), Words{});
  }
}

TEST_F(Endings, AHandlerThatCallsTheOneItReplacedLivesOn) {
  const Captured run = capture("tick 1 chain signal 15 tick 1 sync");
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 2}}));
}

TEST_F(Endings, AnIgnoredSignalStaysIgnored) {
  const Captured run =
      capture_script(R"(trap '' HUP; capture -o out.kerf "$PROGRAM" tick 1 signal 1 signal-parent 1 tick 1)");
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 2}}));
}

TEST_F(Endings, KillingTheWholeGroupKeepsWhatFinishedTwoSecondsBefore) {
  const Captured run = capture("push waiting tick 1000 sync sleep 2000 shell 'kill -9 0'");
  EXPECT_EQ(run.report.integrity(), Integrity::truncated);
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 1000}}));
  ASSERT_EQ(run.report.ranges.size(), 1);
  EXPECT_EQ(run.report.ranges.site(0).unclosed, 1);
}

TEST_F(Endings, AKillDuringAHangShowsTheKernelThatHung) {
  const Captured run = capture("tick 1000 spin tick 2 tick-aside 3 sleep 2000 signal 9");
  EXPECT_EQ(run.status, 137);
  EXPECT_EQ(launches(run.report),
            (Counts{{"tick", 1000}, {"spin unfinished", 1}, {"tick unfinished", 2}, {"tick untimed", 3}}));
  EXPECT_EQ(run.report.calls.size(), 1006);
  EXPECT_THAT(run.err, HasSubstr("kerf-capture: spin had not finished, with 2 more queued behind it\n"));
}

TEST_F(Endings, AnInterruptDuringAHangAlsoTimesTheOtherStreams) {
  const Captured run = capture("tick 10 spin tick-aside 3 sleep 1200 signal 15");
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 13}, {"spin unfinished", 1}}));
  EXPECT_EQ(run.report.integrity(), Integrity::complete);
}

TEST_F(Endings, AfterADeviceFaultLaunchesAreCountedAsUntimed) {
  const Captured run = capture("tick 1000 fault sync");
  Counts counts = launches(run.report);
  EXPECT_EQ(run.status, 3);
  EXPECT_EQ(counts["tick"] + counts["tick untimed"], 1000);
  EXPECT_EQ(counts["fault untimed"], 1);
  EXPECT_THAT(diagnostic_codes(run.report), ElementsAre("device-fault"));
  EXPECT_THAT(run.err, HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"));
}

TEST_F(Endings, AFaultCountsThoughItShowsOnlyInALaterBuffer) {
  Counts counts = launches(capture("fault tick 8000 sync").report);
  EXPECT_EQ(counts["fault untimed"], 1);
  EXPECT_EQ(counts["tick unfinished"], 0);
}

TEST_F(Endings, ACuptiThatHangsDoesNotHangTheProgram) {
  const Captured run = capture("tick 10 _exit 4", "", "FAKE_FLUSH_HANGS=1");
  EXPECT_EQ(run.status, 4);
  EXPECT_EQ(run.report.integrity(), Integrity::truncated);
}

TEST_F(Processes, ChildrenForkedBeforeCudaRecordThemselves) {
  const Report report = capture("push all fork 3 tick 10 sync fork 3 tick 20 sync wait").report;
  EXPECT_THAT(launches_by_process(report), UnorderedElementsAre(10, 20));
  EXPECT_EQ(diagnostic_codes(report), Words{});
}

TEST_F(Processes, AChildForkedAfterCudaLeavesCuptiAlone) {
  const Captured run = capture("tick 5 fork 5 push a pop exit 0 fork 2 _exit 0 wait tick 5 sync");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(launches_by_process(run.report), ElementsAre(10));
  EXPECT_EQ(diagnostic_codes(run.report), Words{});
}

TEST_F(Processes, ExecKeepsBothProgramsAndAFailedOneGoesOn) {
  const Report replaced = capture(R"(tick 3 sync exec "$PROGRAM" tick 4 sync)").report;
  EXPECT_THAT(launches_by_process(replaced), ElementsAre(3, 4));
  EXPECT_EQ(diagnostic_codes(replaced), Words{});
  const Report kept = capture("tick 3 sync exec no-such-program tick 4 sync").report;
  EXPECT_EQ(launches(kept), (Counts{{"tick", 7}}));
  EXPECT_EQ(diagnostic_codes(kept), Words{});
}

TEST_F(Processes, RanksUnderOneLauncherAreLabelled) {
  const Report report = capture_script(R"(capture -o out.kerf sh -c 'cd /
      OMPI_COMM_WORLD_RANK=0 "$PROGRAM" tick 10000 & PMI_RANK=1 "$PROGRAM" tick 10001 &
      SLURM_PROCID=2 "$PROGRAM" tick 10002 & SLURM_PROCID=0 RANK=3 WORLD_SIZE=4 "$PROGRAM" tick 10003 & wait')")
                            .report;
  std::map<uint32_t, size_t> by_rank;
  for (const auto event : report.kernels)
    ++by_rank[*report.recordings[report.recording_of(report.kernels.site(event))].rank];
  EXPECT_EQ(by_rank, (std::map<uint32_t, size_t>{{0, 10000}, {1, 10001}, {2, 10002}, {3, 10003}}));
  EXPECT_EQ(diagnostic_codes(report), Words{});
  EXPECT_EQ(report.devices.size(), 1);
}

TEST_F(Processes, ALauncherForEachRankNamesItsReportAndTheyMerge) {
  const Report report = capture_script(R"(for rank in 0 1; do
      RANK=$rank capture -o 'rank-%q{RANK}.kerf' "$PROGRAM" tick 1$rank & done; wait; cat rank-0.kerf rank-1.kerf >out.kerf)")
                            .report;
  EXPECT_THAT(launches_by_process(report), ElementsAre(10, 11));
  EXPECT_EQ(diagnostic_codes(report), Words{});
}

TEST_F(Processes, AChildThatOutlivesTheProgramStillGetsItsRecordingIn) {
  const Captured run =
      capture_script(R"(capture -o out.kerf sh -c '"$PROGRAM" tick 1 sleep 700 tick 2 &  sleep 0.3' | cat)");
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 3}}));
  EXPECT_EQ(run.report.integrity(), Integrity::complete);
}

TEST_F(Processes, AChildOfAnEarlierCaptureStaysOutOfTheNextReport) {
  const Captured run = capture_script(R"({
      capture -o out.kerf sh -c '"$PROGRAM" tick 1 shell "touch begun; until [ -e next ]; do sleep 0.05; done" tick 700 &
                                 until [ -e begun ]; do sleep 0.05; done'
      capture -f -o out.kerf "$PROGRAM" tick 2 sync; touch next; } | cat)");
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 2}}));
  EXPECT_THAT(run.err, HasSubstr("it has been replaced"));
}

TEST_F(Parts, TheDurationDoesNotRunBeforeCudaStarts) {
  EXPECT_EQ(launches(capture("push early sleep 2200 tick 100 sync", "--duration 2").report), (Counts{{"tick", 100}}));
}

TEST_F(Parts, BetweenProfilerStartAndStop) {
  const std::string actions = "tick 450 profiler-start tick 100 profiler-stop tick 450 sync";
  EXPECT_EQ(launches(capture(actions).report), (Counts{{"tick", 1000}}));
  const Report report = capture(actions, "--profiler-api").report;
  EXPECT_EQ(launches(report), (Counts{{"tick", 100}}));
  EXPECT_EQ(calls(report), (Counts{{"cudaLaunchKernel", 100}}));
  EXPECT_THAT(diagnostic_codes(report), ElementsAre("partial-run"));
}

TEST_F(Parts, WithinARangeEachTimeThatItOpens) {
  const Report report = capture("push step tick 1 pop push other tick 20 pop push step tick 300 pop tick 4000 sync",
                                "--capture-range step")
                            .report;
  EXPECT_EQ(launches(report), (Counts{{"tick", 301}}));
  EXPECT_EQ(report.ranges.size(), 2);
  EXPECT_THAT(diagnostic_codes(capture("tick 1", "--capture-range typo").report), ElementsAre("never-recording"));
}

TEST_F(Parts, AfterADelayForADuration) {
  const Report report =
      capture("tick 1 sleep 2000 tick 20 sleep 2000 tick 300 sync", "--delay 1.5 --duration 2").report;
  EXPECT_EQ(launches(report), (Counts{{"tick", 20}}));
}

TEST_F(Parts, AttachStartsAndStopsThroughAnyProcessOfTheJob) {
  const Captured run = capture(R"(tick 1 shell '"$CAPTURE" --attach $PPID start' tick 20 )"
                               R"(shell "\"$CAPTURE\" --attach $$ stop" tick 300 sync)",
                               "--start-paused");
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 20}}));
  EXPECT_THAT(run.err, HasSubstr("recording (1 of 1 CUDA processes answered)"));
}

TEST_F(Parts, AttachRefusesAProcessThatKerfDidNotLaunch) {
  const Outcome outcome = shell("capture --attach $$ start; echo $?");
  EXPECT_EQ(outcome.out, "125\n");
  EXPECT_THAT(outcome.err, HasSubstr("was not launched under Kerf"));
}

TEST_F(Parts, AttachRefusesAnotherUser) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can act as a second user";
  const Captured run = capture(
      R"(tick 1 shell 'setpriv --reuid=65534 /proc/self/fd/3 --attach $PPID start 3<"$CAPTURE" || true' tick 1)",
      "--start-paused");
  EXPECT_THAT(run.err, HasSubstr("only its owner can attach"));
  EXPECT_EQ(launches(run.report), Counts{});
}

TEST_F(Disks, AFullOneCostsCountedEventsAndNotTheProgram) {
  const Captured run = capture_script(R"(ulimit -f 8; capture -o out.kerf "$PROGRAM" tick 50000 sync print done)");
  EXPECT_EQ(std::pair(run.status, run.out), std::pair(0, std::string("done\n"))) << run.err;
  EXPECT_GT(diagnosed_count(run.report, "write-failed"), 0);
  EXPECT_EQ(run.report.event_count() + diagnosed_count(run.report, "write-failed"), 100'002);
  EXPECT_FALSE(run.report.whole());
}

TEST_F(Disks, AStalledOneCostsCountedRecordsAndNotTheProgram) {
  // Opening a pipe that no one reads blocks, as a dead file server does.
  const Captured run = capture(
      "tick 1 sleep 700 shell 'mv out.kerf kept; mkfifo out.kerf' tick 1 sleep 1000 tick 250000 "
      "shell 'mv out.kerf pipe; mv kept out.kerf; cat pipe >>late' sync");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_GT(diagnosed_count(run.report, "dropped-records"), 0);
  EXPECT_GT(run.report.kernels.size(), 100'000);
  EXPECT_LT(run.report.kernels.size(), 250'000);
}

}  // namespace
}  // namespace kerf::test
