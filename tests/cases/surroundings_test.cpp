// Folders with bad entries, signals and terminals.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/json.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

TEST(Folder, ADanglingLinkIsNamedAndTheRestGoOn) {
  const Scratch folder;
  fs::copy(testdata("host-faults-after.kerf"), folder / "a.kerf");
  fs::create_symlink("gone.kerf", folder / "b.kerf");
  fs::create_symlink("c.kerf", folder / "c.kerf");
  for (const char* option : {"--quiet", "--recursive", "--merge"}) {
    const Outcome outcome = run({tool("kerf-analyze"), folder.path(), option, "--format", "json"});
    EXPECT_EQ(outcome.status, 2) << option;
    EXPECT_THAT(outcome.err, HasSubstr("b.kerf: it is a link to gone.kerf, which does not exist"));
    const Json result = Json::parse(outcome.out);
    EXPECT_EQ(result["reports"].size(), 1);
    ASSERT_EQ(result["errors"].size(), 2);
    EXPECT_EQ(result["errors"].at(1)["path"].text(), folder / "c.kerf");
  }
  EXPECT_THAT(run({tool("kerf-diff"), folder.path(), folder / "a.kerf"}).err,
              testing::AllOf(HasSubstr("b.kerf: it is a link"), HasSubstr("c.kerf: ")));
  EXPECT_THAT(run({tool("kerf-convert"), folder.path(), "-o", folder / "out.txt", "--format", "csv"}).err,
              testing::AllOf(HasSubstr("b.kerf: it is a link"), HasSubstr("c.kerf: ")));
}

TEST(Folder, TheViewerTakesItAsTheRanksOfAJob) {
  if (!fs::exists(tool("kerf-view"))) GTEST_SKIP() << "the viewer is not built";
  const Scratch folder;
  fs::copy(source_path("tests/cases/synthetic/ranks-missing"), folder.path());
  fs::create_symlink("gone.json", folder / "rank-2.json");
  const Outcome outcome = run({"env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", tool("kerf-view"), folder.path(),
                               "--screenshot", folder / "out.png"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(fs::exists(folder / "out.png"));
  EXPECT_THAT(outcome.err, HasSubstr("2 of 4 ranks are missing"));
  EXPECT_THAT(outcome.err, HasSubstr("rank-2.json: it is a link"));
}

// The tool waits for its input, a pipe that nobody writes to, with its output already open.
TEST(Signals, LeaveNoPartialFile) {
  const std::string script = R"(cd "$0" && mkfifo in && signal=$1 && shift
    (until ls -A | grep -q part; do sleep 0.02; done; kill -s "$signal" $$) >/dev/null 2>&1 &
    exec env --default-signal "$@" -o out.json)";
  for (const auto& [name, number] : {std::pair("INT", 2), std::pair("TERM", 15), std::pair("HUP", 1)}) {
    for (const char* program : {"kerf-convert", "kerf-analyze", "kerf-diff"}) {
      const Scratch folder;
      const Outcome outcome =
          run({"sh", "-c", script, folder.path(), name, tool(program), "in", testdata("gpt-after.kerf")});
      EXPECT_EQ(outcome.status, 128 + number) << program << outcome.err;
      EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1) << program << " " << name;
    }
  }
}

TEST(Terminal, GetsNoEscapeSequenceInCsv) {
  const Scratch folder;
  const std::string trace = folder / "a.json";
  write_file(
      trace,
      R"([{"ph": "X", "cat": "kernel", "name": "a\u001b[2Jb\u009b", "pid": 0, "tid": 7, "ts": 1, "dur": 2, "args": {"device": 0}}])");
  const std::string in_terminal = "import pty, sys; pty.spawn(sys.argv[1:])";
  if (run({"sh", "-c", "command -v python3"}).status != 0) GTEST_SKIP() << "no Python to open a terminal with";
  for (std::vector<std::string> command : {std::vector<std::string>{tool("kerf-analyze"), "--quiet"},
                                           {tool("kerf-analyze"), "--quiet", "-o", "/dev/stdout"},
                                           {tool("kerf-diff"), trace},
                                           {tool("kerf-convert"), "--quiet", "-o", "/dev/stdout"}}) {
    command.insert(command.end(), {trace, "--format", "csv"});
    EXPECT_THAT(run(command).out, HasSubstr("a\x1b[2Jb")) << command[0];
    command.insert(command.begin(), {"python3", "-c", in_terminal});
    const std::string shown = run(command).out;
    EXPECT_THAT(shown, HasSubstr("a\\x1b[2Jb\\x9b")) << command[3];
    EXPECT_THAT(shown, Not(HasSubstr("\x1b")));
  }
}

}  // namespace
}  // namespace kerf::test
