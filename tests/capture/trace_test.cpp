// What a trace holds, and what it says when CUPTI misbehaves.
#include <cupti_activity.h>
#include <cupti_runtime_cbid.h>
#include <gmock/gmock.h>

#include <set>

#include "tests/capture/harness/capturing.h"

namespace kerf::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using Trace = Capturing;

Words range_texts(const Report& report) {
  Words texts;
  for (const auto event : report.ranges) {
    const RangeSite& site = report.ranges.site(event);
    texts.push_back(std::string(report.strings[site.domain]) + "|" + std::string(report.strings[site.name]) + "|" +
                    std::string(to_string(site.kind)) + (site.unclosed != 0 ? "|open" : ""));
  }
  return texts;
}

TEST_F(Trace, EachKernelHasItsConfigurationAndOneLaunchCall) {
  for (const char* version : {"130001", "28"}) {  // their records differ in size
    const Captured run = capture("tick 10000 sync", "", std::string("FAKE_CUPTI_VERSION=") + version);
    const Report& report = run.report;
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(diagnostic_codes(report), Words{});
    ASSERT_EQ(launches(report), (Counts{{"tick", 10000}}));
    ASSERT_EQ(calls(report), (Counts{{"cudaLaunchKernel", 10000}, {"cudaDeviceSynchronize", 1}}));
    const KernelSite& site = report.kernels.site(0);
    EXPECT_EQ(report.strings[site.name], "tick(int)");
    EXPECT_EQ(std::pair(site.grid, site.block), std::pair(Dim3{3, 1, 1}, Dim3{32, 1, 1}));
    EXPECT_THAT((std::vector{*site.registers, *site.static_shared_bytes, *site.local_bytes}), ElementsAre(24, 256, 64));
    for (size_t i = 0; i < report.kernels.size(); ++i) {
      ASSERT_EQ(report.kernels[i].duration_ns, 1000);
      ASSERT_EQ(report.kernels[i].correlation, report.calls[i].correlation);
    }
    EXPECT_GT(report.kernels[0].start_ns, report.recordings[RecordingId(0)].start_ns);
    EXPECT_LT(report.bounds()->end_ns, report.recordings[RecordingId(0)].end_ns);
  }
}

TEST_F(Trace, LocalMemoryIsKnownUnlessVariantsCannotBeToldApart) {
  const Report report = capture("variants lean sync").report;
  std::vector<std::optional<uint32_t>> bytes;
  for (const auto event : report.kernels) bytes.push_back(report.kernels.site(event).local_bytes.optional());
  EXPECT_THAT(bytes, ElementsAre(0, 96, std::nullopt, std::nullopt, 32));
}

TEST_F(Trace, OnlyCooperativeLaunchesAreCalledSo) {
  const Report report = capture("tick 1 cooperative tick 1 sync").report;
  std::vector<uint32_t> flags;
  for (const auto event : report.kernels) flags.push_back(report.kernels.site(event).cooperative);
  EXPECT_THAT(flags, ElementsAre(0, 1, 0));
}

TEST_F(Trace, CopiesMemsetsAllocationsAndWaits) {
  const Report report = capture("everything sync").report;
  ASSERT_EQ(report.copies.size(), 3);
  const auto facts = [&report](size_t i) {
    const CopySite& site = report.copies.site(i);
    return std::tuple(site.direction, site.source, site.destination, *site.bytes);
  };
  EXPECT_EQ(facts(0), std::tuple(Direction::host_to_device, MemoryKind::pageable, MemoryKind::device, 4096));
  EXPECT_EQ(facts(1), std::tuple(Direction::device_to_host, MemoryKind::device, MemoryKind::pinned, 64));
  EXPECT_EQ(facts(2), std::tuple(Direction::peer, MemoryKind::device, MemoryKind::device, 128));
  EXPECT_EQ(report.devices[report.copies.site(2).destination_device].name, "Fake GPU 1");
  ASSERT_THAT((std::vector{report.memsets.size(), report.memory.size(), report.syncs.size(), report.migrations.size()}),
              ElementsAre(1, 2, 1, 0));
  EXPECT_EQ(*report.memsets.site(0).bytes, 512);
  EXPECT_EQ(std::pair(report.memory.site(0).release, report.memory.site(1).release), std::pair(0U, 1U));
  EXPECT_EQ(report.syncs.site(0).kind, SyncKind::context);
}

TEST_F(Trace, GettersAndMigrationsOnRequest) {
  const Report report = capture("tick 5 everything sync", "--all-calls --unified-memory").report;
  EXPECT_THAT(calls(report), Contains(Pair("cudaGetDevice", 5)));
  ASSERT_EQ(report.migrations.size(), 1);
  EXPECT_EQ(report.migrations.site(0).amount, 65536);
  EXPECT_THAT(diagnostic_codes(capture("tick 1", "--unified-memory", "FAKE_NO_UNIFIED_MEMORY=1").report),
              ElementsAre("no-unified-memory"));
}

TEST_F(Trace, ThreadsStreamsContextsAndGpusLandInOneReport) {
  const Report report = capture("threads device 1 tick 7 sync reset tick 3 sync").report;
  std::map<std::string, size_t> by_device;
  std::set<uint32_t> contexts;
  for (const auto event : report.kernels) {
    const Stream& stream = report.streams[report.kernels.site(event).stream];
    ++by_device[report.devices[stream.device].name];
    contexts.insert(stream.context);
  }
  EXPECT_EQ(by_device, (Counts{{"Fake GPU 0", 1000}, {"Fake GPU 1", 10}}));
  EXPECT_THAT((std::vector{contexts.size(), report.streams.size(), report.threads.size()}), ElementsAre(3, 10, 9));
  EXPECT_EQ(range_texts(report), Words(8, "|worker|push_pop"));
  EXPECT_EQ(*report.devices[DeviceId(0)].memory_bytes_per_s, 2'048'000'000'000);
  EXPECT_FALSE(report.devices[DeviceId(0)].l2_bytes);  // the driver did not say
}

TEST_F(Trace, NvtxRangesMarksDomainsAndNames) {
  const Captured run = capture("push early tick 1 pop nvtx push 'left open' sync");
  EXPECT_EQ(run.out, "levels 0 0 0 0 -1\n");
  EXPECT_THAT(range_texts(run.report),
              ElementsAre("|early|push_pop", "|wide \u00e9\u6e2c\U0001f600|push_pop", "library|registered|push_pop",
                          "|handed over|start_end", "|moment|mark", "|left open|push_pop|open"));
  const Report& report = run.report;
  EXPECT_EQ(report.strings[report.threads[report.calls.site(0).thread].name], "boss");
  EXPECT_EQ(report.strings[report.streams[report.kernels.site(0).stream].name], "main stream");
}

TEST_F(Trace, NvtxPayloadsOpenCloseAndNameRanges) {
  const Captured run = capture("tick 1 payloads");
  if (run.status == 0 && run.out.empty()) GTEST_SKIP() << "this toolkit has no nvToolsExtPayload.h";
  EXPECT_EQ(run.out, "enabled 1\n");
  EXPECT_THAT(range_texts(run.report), ElementsAre("NCCL|init|push_pop", "NCCL|pointed|push_pop", "NCCL|full|start_end",
                                                   "NCCL|registered|mark", "NCCL|schema|mark", "NCCL|schema|mark"));
}

TEST_F(Trace, OverheadsAreKeptUnlessTheyHoldUpNothing) {
  const Report report = capture(
                            "tick 1 overhead 1 overhead 65536 overhead 327680 overhead 393216 overhead 458752 "
                            "overhead 6553600 overhead-aside 65536 overhead-aside 1")
                            .report;
  std::vector<OverheadKind> kinds;
  for (const auto event : report.overheads) kinds.push_back(report.overheads.site(event).kind);
  using enum OverheadKind;
  ASSERT_THAT(kinds, ElementsAre(jit_compilation, profiler_flush, lazy_loading, command_buffer_full,
                                 profiler_buffer_request, unknown, jit_compilation));
  EXPECT_EQ(report.overheads[0].duration_ns, 700);
  EXPECT_EQ(report.overheads.site(0).thread, report.calls.site(0).thread);
}

TEST_F(Trace, AWholeGraphIsOneItemWithItsLaunch) {
  const Report report = capture("node node node instantiate graph 5 tick 1 sync", "--graphs whole").report;
  ASSERT_EQ(launches(report), (Counts{{"CUDA graph 2", 5}, {"tick", 1}}));
  EXPECT_EQ(std::pair(report.kernels[0].duration_ns, report.kernels.site(0).graph), std::pair(int64_t{3000}, 2U));
  EXPECT_FALSE(report.kernels.site(0).grid.known());
  EXPECT_EQ(calls(report).at("cudaGraphLaunch"), 5);
}

TEST_F(Trace, AGraphForLaunchFromTheGpuIsPointedOut) {
  EXPECT_EQ(diagnostic_codes(capture("node instantiate graph 1 sync").report), Words{});
  EXPECT_THAT(diagnostic_codes(capture("node instantiate-for-gpu graph 1 sync").report), ElementsAre("device-graphs"));
}

TEST_F(Trace, WhatCuptiRefusesCostsThatAlone) {
  const Captured call = capture("tick 3 everything sync", "",
                                "FAKE_REFUSE_CALL=" + std::to_string(CUPTI_RUNTIME_TRACE_CBID_cudaFree_v3020));
  EXPECT_THAT(call.err, HasSubstr("refused to record calls of cudaFree. "));
  EXPECT_EQ(std::pair(calls(call.report).count("cudaFree"), calls(call.report).count("cudaMalloc")),
            std::pair(0UL, 1UL));

  const Captured kind =
      capture("tick 3 everything sync", "", "FAKE_REFUSE_KIND=" + std::to_string(CUPTI_ACTIVITY_KIND_MEMORY2));
  EXPECT_THAT(kind.err, HasSubstr("refused to record allocations"));
  EXPECT_FALSE(kind.report.recordings[RecordingId(1)].coverage.memory);

  const Captured clock = capture("tick 3 everything sync", "", "FAKE_REFUSE_CLOCK=1");
  EXPECT_NEAR(clock.report.syncs[0].start_ns, clock.report.kernels[0].start_ns, 1e9);
  for (const Captured* run : {&call, &kind, &clock}) {
    EXPECT_EQ(std::pair(run->status, launches(run->report)), std::pair(0, Counts{{"tick", 3}}));
    EXPECT_EQ(run->report.copies.size(), 3);
    EXPECT_THAT(diagnostic_codes(run->report), ElementsAre("records-refused"));
  }
}

TEST_F(Trace, Cupti12IsToldFrom11ByItsSoname) {
  const Captured run = capture("tick 3 sync", "--cupti " + fake_folder() + "/libcupti.so.12", "FAKE_CUPTI_VERSION=18");
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 3}}));
  EXPECT_THAT(run.report.recordings[RecordingId(1)].versions, Contains(Pair("cupti", "12.0 or 12.1")));
}

TEST_F(Trace, WorkThatCuptiDidNotTimeIsCountedAndItsFaultNamed) {
  const Captured run = capture("tick 10 sync", "", "FAKE_LOSE_TIMESTAMPS=4 FAKE_CUPTI_VERSION=28");
  EXPECT_EQ(launches(run.report).at("tick"), 6);
  EXPECT_EQ(diagnosed_count(run.report, "no-timestamps"), 4);
  EXPECT_THAT(run.err, HasSubstr("name 13.1 or later"));
}

TEST_F(Trace, ClocksOfAMigInstanceAreItsGpus) {
  const std::string with_nvml = "LD_LIBRARY_PATH=" + fake_folder() + ":" + fake_folder() + "/optional";
  const Report report = capture("tick 1 sleep 1000", "", with_nvml).report;
  ASSERT_FALSE(report.series.empty());
  EXPECT_EQ(report.devices[report.series[0].device].name, "Fake GPU 0");
  EXPECT_EQ(report.series[0].samples.at(0).value, 1410e6);
  EXPECT_EQ(diagnostic_codes(report), Words{});
  EXPECT_THAT(diagnostic_codes(capture("device 1 tick 1 sleep 1000", "", with_nvml).report), ElementsAre("no-clocks"));
}

TEST_F(Trace, RangesThatAreNeverClosedAreBoundedAndCounted) {
  const Report report = capture("tick 1 pushes 5000").report;
  EXPECT_EQ(report.ranges.size(), 4096);
  EXPECT_EQ(diagnosed_count(report, "dropped-ranges"), 904);
}

TEST_F(Trace, GraphNodesHaveTheirLaunchAndTheRangesOfTheirCapture) {
  const Report report = capture("push model node push head node pop pop push later instantiate graph 5 sync").report;
  Counts paths;
  std::set<uint32_t> correlations;
  for (const auto event : report.kernels) {
    ++paths[std::string(report.strings[report.kernels.site(event).graph_ranges])];
    correlations.insert(event.correlation);
  }
  EXPECT_EQ(paths, (Counts{{"model", 5}, {"model\x1fhead", 5}}));
  EXPECT_EQ(correlations.size(), 5);
  EXPECT_TRUE(correlations.contains(report.calls[1].correlation));
}

TEST_F(Trace, ALongKernelKeepsItsTimeAndNothingComesTwice) {
  const Report report = capture("tick 100 slow tick 100 tick-aside 100 sync").report;
  EXPECT_EQ(launches(report), (Counts{{"tick", 300}, {"slow", 1}}));
  EXPECT_EQ(report.calls.size(), 302);
  EXPECT_EQ(diagnostic_codes(report), Words{});
}

TEST_F(Trace, APersistentKernelDoesNotHoldUpOtherStreamsForGood) {
  const Report report = capture("spin tick-aside 5000 sleep 2000 tick-aside 10 sleep 1500 signal 9").report;
  EXPECT_EQ(launches(report), (Counts{{"tick", 5010}, {"spin untimed", 1}}));
  EXPECT_THAT(diagnostic_codes(report), Contains("long-kernel"));
}

TEST_F(Trace, WhatCuptiDropsIsCounted) {
  const Captured run = capture("tick 100 sync", "", "FAKE_DROP_KERNELS=30");
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 70}}));
  EXPECT_EQ(diagnosed_count(run.report, "dropped-records"), 30);
  EXPECT_FALSE(run.report.whole());
  EXPECT_THAT(run.err, HasSubstr("dropped"));
}

TEST_F(Trace, TimesOutsideTheRunAreNotBelieved) {
  const Report report = capture("tick 10 sync", "", "FAKE_CLOCK_ERROR_NS=90000000000").report;
  EXPECT_EQ(launches(report), (Counts{{"tick untimed", 10}}));
  EXPECT_THAT(diagnostic_codes(report), ElementsAre("bad-timestamps"));
}

TEST_F(Trace, ACuptiThatSilentlyRecordsNothingIsFoundOut) {
  EXPECT_THAT(diagnostic_codes(capture("tick 10 sync", "", "FAKE_TOO_OLD_FOR_GPU=1").report),
              ElementsAre("no-kernel-records"));
}

TEST_F(Trace, WhenTracingCannotStartTheProgramRunsAndKerfFails) {
  for (const auto& [variable, cause] : {std::pair{"FAKE_SUBSCRIBE_ERROR=15", "CUPTI_ERROR_NOT_INITIALIZED"},
                                        {"FAKE_SUBSCRIBE_ERROR=39", "another profiler"},
                                        {"FAKE_ENABLE_ERROR=15", "enabling"},
                                        {"FAKE_CUPTI_VERSION=18", "before 12"},
                                        {"FAKE_CUPTI_VERSION=140000", "after 13"}}) {
    const Captured run = capture("push a tick 3 pop sync print done", "", variable);
    EXPECT_EQ(std::pair(run.status, run.out), std::pair(125, std::string("done\n")));
    EXPECT_THAT(run.err, HasSubstr(cause));
    EXPECT_THAT(diagnostic_codes(run.report), ElementsAre("tracing-failed"));
  }
  EXPECT_EQ(capture("tick 1 exit 7", "", "FAKE_ENABLE_ERROR=15").status, 7);
}

TEST_F(Trace, TheProgramsOwnProfilerWorksAndTheClashIsNamed) {
  const Captured run = capture("tick 5 sync own-profiler tick 7 sync flush");
  EXPECT_EQ(std::pair(run.status, run.out), std::pair(0, std::string("own profiler got 7\n")));
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 5}}));
  EXPECT_THAT(diagnostic_codes(run.report), ElementsAre("other-profiler"));
}

TEST_F(Trace, AProfilerThatTakesTheBuffersUnseenIsNamedToo) {
  const Captured run = capture("tick 5 hidden-profiler tick 7 sync");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(diagnostic_codes(run.report), ElementsAre("other-profiler"));
}

}  // namespace
}  // namespace kerf::test
