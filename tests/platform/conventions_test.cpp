// What every tool does alike.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "support/version.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

constexpr char kEscape[] = "\x1b";

Words all_tools() {
  Words tools{"kerf-analyze", "kerf-capture", "kerf-convert", "kerf-diff"};
  if (KERF_HAS_VIEWER) tools.emplace_back("kerf-view");
  return tools;
}

// What a command writes to its standard output when that is a terminal.
std::string on_terminal(const Words& command, const Words& environment) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0) throw std::runtime_error("no terminal");
  const std::string device = ptsname(terminal);
  const int held_open = open(device.c_str(), O_RDWR | O_NOCTTY);
  std::string text;
  std::thread reader([&] {
    char buffer[4096];
    for (ssize_t count = 0; (count = read(terminal, buffer, sizeof buffer)) > 0;) text.append(buffer, count);
  });
  Words redirected{"sh", "-c", R"(exec "$@" >"$0")", device};
  redirected.insert(redirected.end(), command.begin(), command.end());
  EXPECT_EQ(run(redirected, environment).status, 0);
  close(held_open);
  reader.join();
  close(terminal);
  return text;
}

TEST(EveryTool, PrintsItsVersion) {
  for (const std::string& name : all_tools()) {
    const Outcome outcome = run({tool(name), "--version"});
    EXPECT_EQ(outcome.status, 0) << name;
    EXPECT_EQ(outcome.out, name + " " + version() + "\n");
  }
}

TEST(EveryTool, HasHelpWithExamples) {
  for (const std::string& name : all_tools()) {
    const Outcome outcome = run({tool(name), "--help"});
    EXPECT_EQ(outcome.status, 0) << name;
    EXPECT_THAT(outcome.out, HasSubstr("Examples:\n  " + name));
    EXPECT_EQ(outcome.err, "");
  }
}

TEST(EveryTool, RefusesAnUnknownOptionOnStandardErrorAndPointsToItsHelp) {
  for (const std::string& name : all_tools()) {
    const Outcome outcome = run({tool(name), "--no-such-option"});
    EXPECT_EQ(outcome.status, name == "kerf-capture" ? 125 : 2) << name;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("--no-such-option"), HasSubstr(name + " --help")));
  }
}

TEST(Colour, IsForTerminalsWithoutNoColor) {
  const std::string before = testdata("kernels-before.kerf");
  for (const Words& command :
       {Words{tool("kerf-analyze"), before}, Words{tool("kerf-diff"), before, testdata("kernels-after.kerf")}}) {
    SCOPED_TRACE(command[0]);
    EXPECT_THAT(on_terminal(command, {"TERM=xterm", "NO_COLOR="}), HasSubstr(kEscape));
    for (const std::string& plain :
         {on_terminal(command, {"TERM=xterm", "NO_COLOR=1"}), on_terminal(command, {"TERM=dumb", "NO_COLOR="}),
          run(command, {"TERM=xterm", "NO_COLOR="}).out}) {
      EXPECT_THAT(plain, testing::AllOf(HasSubstr("scale_matrix"), Not(HasSubstr(kEscape))));
    }
  }
}

}  // namespace
}  // namespace kerf::test
