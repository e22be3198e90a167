#include <gmock/gmock.h>

#include <random>

#include "tests/support/paths.h"
#include "viewer/core/settings.h"
#include "viewer/core/syntax.h"
#include "viewer/core/table_model.h"
#include "viewer/core/wrap.h"

#include "viewer/core/timeline/curve.h"
#include "viewer/core/timeline/lane.h"

namespace kerf::view {
namespace {

using testing::ElementsAre;

// Events of every length, in bursts, that overlap at random.
struct RandomLanes {
  explicit RandomLanes(uint64_t seed) : random(seed) {
    LanePacker packer;
    int64_t start_ns = 1'000'000;
    for (size_t i = 0; i < 3000; ++i) {
      start_ns += static_cast<int64_t>(random() % (uint64_t{1} << random() % 16));
      const auto duration_ns = static_cast<int64_t>(random() % (uint64_t{1} << random() % 23));
      rows.append(start_ns, duration_ns, 0, 0);
      packer.add({EventKind::kernel, i}, start_ns, duration_ns);
      bounds = {1'000'000, std::max(bounds.end_ns, start_ns + duration_ns)};
    }
    lanes = packer.take();
    tables.rows[0] = &rows;
  }

  std::mt19937_64 random;
  EventRows rows;
  EventTables tables;
  TimeSpan bounds;
  std::vector<Lane> lanes;
};

TEST(Wrap, KeepsNumbersWholeAndLosesNothing) {
  const auto within = [](std::string_view text, size_t width) {
    return wrap(text, [width](std::string_view rest) { return std::min(rest.size(), width); });
  };
  EXPECT_EQ(within("about 50.0 GB/s", 9), "about\n50.0 GB/s");
  EXPECT_EQ(within("all 4,190 times", 9), "all 4,190\ntimes");
  EXPECT_EQ(within("a long_kernel_name", 9), "a\nlong_kern\nel_name");
  EXPECT_EQ(within("no room", 0), "no room");
}

TEST(EventList, GivesBackWhatWasPutIn) {
  std::mt19937 random(4);
  for (const uint32_t spread : {1U, 7U, 5000U, 1U << 21}) {
    EventList list;
    std::vector<EventRef> expected;
    size_t positions[3] = {0, 9, EventRef::kMaxPositions / 8};
    for (int i = 0; i < 200; ++i) {
      const size_t kind = i < 70 ? 0 : i < 130 ? random() % 3 : 1;
      expected.emplace_back(static_cast<EventKind>(kind), positions[kind] += 1 + random() % spread);
      list.push_back(expected.back());
      ASSERT_EQ(list.size(), expected.size());
      for (size_t k = 0; k < expected.size(); ++k) ASSERT_EQ(list[k], expected[k]);
    }
  }
}

TEST(Lanes, HoldEveryEventOnceWithoutOverlap) {
  const RandomLanes made(1);
  std::vector<int> seen(made.rows.size());
  for (const Lane& lane : made.lanes) {
    for (size_t i = 0; i < lane.size(); ++i) {
      ++seen[lane[i].position()];
      ASSERT_TRUE(i == 0 || made.tables.end_ns(lane[i - 1]) <= made.tables.start_ns(lane[i]));
    }
  }
  EXPECT_THAT(seen, testing::Each(1));
}

TEST(Lanes, BoxesCoverWhatIsInViewAndFollowThePixels) {
  RandomLanes made(2);
  std::vector<Box> boxes;
  for (int trial = 0; trial < 200; ++trial) {
    Viewport view = {.bounds = made.bounds, .width = 600};
    view.fit(made.bounds, 0);
    view.zoom(1 << made.random() % 16, static_cast<float>(made.random() % 600));
    const Lane& lane = made.lanes[made.random() % 4];
    lane.layout(made.tables, view, boxes);
    ASSERT_LE(boxes.size(), 2 * view.width / kCellPixels + 4);
    std::vector<bool> drawn(lane.size());
    for (const Box& box : boxes) {
      int64_t busy_ns = 0;
      for (size_t i = box.first; i < box.first + box.count; ++i) {
        ASSERT_FALSE(drawn[i]);
        drawn[i] = true;
        busy_ns += made.tables.duration_ns(lane[i]);
      }
      const int64_t length_ns =
          made.tables.end_ns(lane[box.first + box.count - 1]) - made.tables.start_ns(lane[box.first]);
      ASSERT_NEAR(box.busy, busy_ns / std::max<double>(length_ns, view.ns_per_pixel()), 1e-5);
    }
    for (size_t i = 0; i < lane.size(); ++i) {
      const TimeSpan span = made.tables.span(lane[i]);
      ASSERT_TRUE(drawn[i] || span.end_ns <= view.time_at(0) || span.start_ns > view.time_at(view.width));
    }
  }
}

TEST(Curve, FindsThePeakOfAnyStretch) {
  std::mt19937 random(3);
  std::vector<Sample> samples;
  for (int64_t i = 0; i < 700; ++i) samples.push_back({10 * i, static_cast<double>(random() % 1000)});
  const Curve curve(samples, 7000);
  for (int trial = 0; trial < 500; ++trial) {
    const int64_t from_ns = random() % 7000;
    const int64_t to_ns = from_ns + random() % (7000 - from_ns);
    double highest = 0;
    for (int64_t i = from_ns / 10; i <= to_ns / 10; ++i) highest = std::max(highest, samples[i].value);
    ASSERT_EQ(curve.peak(from_ns, to_ns), highest);
  }
  EXPECT_EQ(curve.peak(-9, -1), std::nullopt);
}

TEST(Viewport, ZoomKeepsTheTimeUnderTheCursorEvenAtUnixTimes) {
  constexpr int64_t kStart = 1'700'000'000'000'000'000;
  Viewport view = {.bounds = {kStart, kStart + 3'600'000'000'000}, .width = 1000};
  view.fit(view.bounds, 0);
  const int64_t anchor_ns = view.time_at(333);
  for (int i = 0; i < 60; ++i) view.zoom(2, 333);
  EXPECT_EQ(view.time_at(333), anchor_ns);
  EXPECT_LT(view.span_ns, 100);
}

TEST(Viewport, TicksTellTheirNeighboursApart) {
  const Viewport view = {{0, 2'000'000'000}, 1'250'000'000, 4000, 400};
  std::vector<std::string> labels;
  for (const Tick& tick : ticks(view, 150)) labels.push_back(tick.label);
  EXPECT_THAT(labels, ElementsAre("1.250 000 s", "+2 µs", "+4 µs"));
}

TEST(Table, SortsAbsentNumbersLastAndExportsThemUnrounded) {
  const TableModel table = fixed_table(
      {{"Name"}, number_column("Time", 0, "ns")},
      {{{"=cmd()"}, duration_cell(std::nullopt)}, {{"f<a, b>"}, duration_cell(123456)}, {{"G"}, duration_cell(7)}});
  EXPECT_THAT(arrange(table, SortOrder{1, false}, ""), ElementsAre(2, 1, 0));
  EXPECT_THAT(arrange(table, SortOrder{1, true}, ""), ElementsAre(1, 2, 0));
  EXPECT_THAT(arrange(table, {}, "B F"), ElementsAre(1));
  EXPECT_EQ(to_csv(table, {0, 1}), "Name,Time (ns)\n'=cmd(),\n\"f<a, b>\",123456\n");
}

TEST(Syntax, MarksKeywordsOpcodesAndComments) {
  const auto marked = [](std::string_view line) {
    std::string result;
    for (const Token& token : tokenize(line)) {
      result += token.kind == Token::Kind::plain ? std::string(token.text) : "<" + std::string(token.text) + ">";
    }
    return result;
  };
  EXPECT_EQ(marked("for (int i2 = 0; f(\"//\");)  // if"), "<for> (<int> i2 = <0>; f(\"//\");)  <// if>");
  EXPECT_EQ(marked("@!P0 LDG.E.64 R2, desc[UR4][R2.64] ;"), "@!P0 <LDG.E.64> R2, desc[UR4][R2.<64>] ;");
  EXPECT_EQ(expand_tabs("a\tb\r"), "a   b");
}

TEST(Settings, SurviveARoundTripAndNonsense) {
  const test::Scratch scratch;
  Settings settings = {.dark = false, .zoom_percent = 130, .window_width = 900, .window_height = 700};
  for (int i = 0; i < 12; ++i) settings.remember(scratch / ("a=b é" + std::to_string(i % 11)));
  EXPECT_EQ(settings.recent.size(), 10);
  save_settings(settings, scratch / "new/view.ini");
  EXPECT_EQ(load_settings(scratch / "new/view.ini"), settings);
  test::write_file(scratch / "bad.ini", "\xEF\xBB\xBFtheme=light\r\nzoom=9000\nwidth=wide\n\xff\n");
  EXPECT_EQ(load_settings(scratch / "bad.ini"), Settings{.dark = false});
}

}  // namespace
}  // namespace kerf::view
