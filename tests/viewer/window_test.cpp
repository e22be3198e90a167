// The shipped kerf-view, with no display and in a real window under Xvfb.
#include <gmock/gmock.h>
#include <png.h>

#include <set>

#include "tests/support/paths.h"
#include "tests/support/run.h"
#include "viewer/app/image.h"
#include "viewer/pages/shared/page.h"

namespace kerf::view {
namespace {

using testing::HasSubstr;

test::Outcome without_display(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", "-u", "XDG_RUNTIME_DIR", test::tool("kerf-view")});
  return test::run(arguments);
}

Image read_png(const std::string& path) {
  png_image header = {.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_file(&header, path.c_str()) == 0) throw Error(path + ": " + header.message);
  header.format = PNG_FORMAT_RGB;
  Image image = {static_cast<int>(header.width), static_cast<int>(header.height),
                 std::vector<uint8_t>(PNG_IMAGE_SIZE(header))};
  png_image_finish_read(&header, nullptr, image.rgb.data(), 0, nullptr);
  return image;
}

// The share of the colour values that are clearly apart.
double difference(const Image& a, const Image& b) {
  if (a.rgb.size() != b.rgb.size()) return 1;
  size_t count = 0;
  for (size_t i = 0; i < a.rgb.size(); ++i) count += std::abs(a.rgb[i] - b.rgb[i]) > 48 ? 1 : 0;
  return static_cast<double>(count) / static_cast<double>(a.rgb.size());
}

#ifdef __linux__
TEST(Tool, SaysOnTheTerminalThatThereIsNoDisplay) {
  const test::Outcome outcome = without_display({test::testdata("kernels-before.kerf")});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("there is no display"));
  EXPECT_THAT(outcome.err, HasSubstr("). Write a page for any browser"));
  EXPECT_THAT(outcome.err, HasSubstr("--screenshot"));
}

TEST(Tool, DrawsAScreenshotAtAnyScaleWithoutADisplay) {
  const test::Scratch scratch;
  const test::Outcome outcome = without_display(
      {"--size", "800x500", "--scale", "2", "--screenshot", scratch / "a.png", test::testdata("gpt-before.kerf")});
  ASSERT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  const Image image = read_png(scratch / "a.png");
  EXPECT_EQ(image.width, 1600);
  EXPECT_EQ(image.height, 1000);
}
#endif

TEST(Tool, WritesNoPictureOfWhatItCannotShowAndReplacesNoReport) {
  const test::Scratch scratch;
  const std::string report = test::testdata("kernels-before.kerf");
  const auto refuses = [&](std::vector<std::string> arguments, const char* message) {
    arguments.insert(arguments.end(), {"--screenshot", scratch / "a.png"});
    const test::Outcome outcome = without_display(arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  };
  refuses({scratch / "missing.kerf"}, "missing.kerf");
  refuses({report, "--baseline", scratch / "gone.kerf"}, "gone.kerf");
  refuses({report, "--kernel", "no_such_kernel"}, "no kernel matches");
  refuses({report, "--kernel", "("}, "--kernel");
  refuses({scratch.path()}, "it holds no .kerf");
  refuses({report, "--size", "10x10"}, "--size");
  EXPECT_FALSE(std::filesystem::exists(scratch / "a.png"));
  test::write_file(scratch / "a.png", "a report");
  refuses({report}, "is not a PNG");
  EXPECT_EQ(test::read_file(scratch / "a.png"), "a report");
}

class RealWindow : public testing::Test {
 protected:
  void SetUp() override {
    if (test::run({"sh", "-c", "command -v xvfb-run && command -v xdotool"}).status != 0)
      GTEST_SKIP() << "needs xvfb-run and xdotool";
  }

  // The script gets kerf-view, the two kernel reports and the scratch folder.
  test::Outcome under_xvfb(const std::string& script) const {
    return test::run(
        {"xvfb-run", "-a", "-s", "-screen 0 1400x900x24", "sh", "-ec", script, "sh", test::tool("kerf-view"),
         test::testdata("kernels-before.kerf"), test::testdata("kernels-after.kerf"), scratch_.path()},
        {"KERF_VIEW_SETTINGS=" + scratch_ / "view.ini", "WAYLAND_DISPLAY="});
  }

  test::Scratch scratch_;
};

TEST_F(RealWindow, ShowsEveryPageAsTheHeadlessTestsSeeIt) {
  std::string script;
  for (const PageEntry& page : all_pages()) {
    script += "\"$1\" --page " + std::string(page.id) + " --baseline \"$2\" \"$3\" --screenshot \"$4/" +
              std::string(page.id) + ".png\"\n";
  }
  const test::Outcome outcome = under_xvfb(script);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  ASSERT_THAT(outcome.out + outcome.err, testing::Not(HasSubstr("without a window")));
  Image previous;
  for (const PageEntry& page : all_pages()) {
    const std::string id(page.id);
    without_display({"--page", id, "--baseline", test::testdata("kernels-before.kerf"),
                     test::testdata("kernels-after.kerf"), "--screenshot", scratch_ / "headless.png"});
    Image real = read_png(scratch_ / (id + ".png"));
    EXPECT_LT(difference(real, read_png(scratch_ / "headless.png")), 0.003) << id;
    EXPECT_GT(difference(real, previous), 0.01) << id;
    previous = std::move(real);
  }
}

TEST_F(RealWindow, TakesClicksAndKeysAndRemembersItsSettings) {
  const test::Outcome outcome = under_xvfb(R"(
    timeout 200 "$1" "$2" "$3" &
    window=$(timeout 200 xdotool search --sync --onlyvisible --name 'kernels-before.kerf - Kerf')
    xdotool windowfocus --sync "$window" mousemove --window "$window" 280 22 click 1
    timeout 200 xdotool search --sync --name 'kernels-after.kerf - Kerf'
    xdotool key ctrl+t ctrl+q
    wait $!)");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(test::read_file(scratch_ / "view.ini"), HasSubstr("theme=light\n"));
}

}  // namespace
}  // namespace kerf::view
