// Synchronization, which comes from callbacks.
#include <gmock/gmock.h>

#include "support/text/formatted.h"
#include "tests/capture/harness/capturing.h"

namespace kerf::test {
namespace {

using testing::ElementsAre;
using Waits = Capturing;

// "KIND STREAM after CALL STREAM", where CALL is the position of the awaited record among the calls.
Words describe_waits(const Report& report) {
  const auto number = [&report](StreamId stream) {
    return stream.valid() ? std::to_string(report.streams[stream].number % 100) : "-";
  };
  Words texts;
  for (const auto wait : report.syncs) {
    const SyncSite& site = report.syncs.site(wait);
    std::string text = formatted("{} {}", to_string(site.kind), number(site.stream));
    for (size_t i = 0; i < report.calls.size() && site.event_record_offset != 0; ++i) {
      if (report.calls[i].correlation != wait.correlation - site.event_record_offset) continue;
      text += formatted(" after call {} on {}", i, number(site.event_stream));
    }
    texts.push_back(text);
  }
  return texts;
}

TEST_F(Waits, EachNamesItsStreamAndTheLatestRecordOfItsEvent) {
  const Report report = capture(
                            "device 0 record 1 stream-waits 2 record 3 poll sync-event sync-stream 2 record-context "
                            "context-waits sync")
                            .report;
  ASSERT_THAT(describe_waits(report),
              ElementsAre("stream_waits_for_event 2 after call 0 on 1", "event - after call 2 on 3", "stream 2",
                          "stream_waits_for_event - after call 5 on -", "context -"));
  const auto wait = report.syncs[1];
  const auto call = report.calls[3];
  EXPECT_EQ(wait.correlation, call.correlation);
  EXPECT_GE(wait.duration_ns, 2'000'000);
  EXPECT_TRUE(call.start_ns <= wait.start_ns && wait.end_ns() <= call.end_ns());
  EXPECT_EQ(calls(report).count("cuEventQuery"), 0);
}

TEST_F(Waits, NoRecordIsNamedThatMayNotBeTheOneAwaited) {
  EXPECT_THAT(describe_waits(capture("device 0 sync-event record 1 destroy-event sync-event").report),
              ElementsAre("event -", "event -"));
  EXPECT_THAT(describe_waits(capture("device 0 push on record 1 pop record 2 sync-event push on sync-event pop",
                                     "--capture-range on")
                                 .report),
              ElementsAre("event -"));
}

TEST_F(Waits, APollIsNoneEvenAmongAllCalls) {
  const Report report = capture("device 0 record 1 poll poll", "--all-calls").report;
  EXPECT_EQ(std::pair(calls(report).at("cuEventQuery"), report.syncs.size()), std::pair(2UL, 0UL));
}

}  // namespace
}  // namespace kerf::test
