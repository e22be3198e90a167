#include "support/cli/command_line.h"

#include <gmock/gmock.h>

#include "support/error.h"

namespace kerf {
namespace {

// The delay and the margin, or the refusal.
std::string parsed(std::vector<std::string> words) try {
  double delay = 0;
  double margin = 0;
  std::string output;
  CommandLine line("tool", "", "");
  line.option("--delay", "SECONDS", delay, "");
  line.option("--margin", "PERCENT", margin, "");
  line.option("-o,--output", "FILE", output, "");
  std::vector<char*> arguments{output.data()};
  for (std::string& word : words) arguments.push_back(word.data());
  line.parse(static_cast<int>(arguments.size()), arguments.data());
  return std::to_string(static_cast<int>(delay)) + " " + std::to_string(static_cast<int>(margin));
} catch (const Error& error) {
  return error.what();
}

TEST(CommandLine, ANumberMayCarryItsOwnUnitAndNoOther) {
  EXPECT_EQ(parsed({"--delay", "5s", "--margin", "7%"}), "5 7");
  EXPECT_THAT(parsed({"--delay", "5ms"}), testing::HasSubstr("'5ms' is not a number"));
}

TEST(CommandLine, RefusalsNameTheCauseOnce) {
  EXPECT_THAT(parsed({"-o", "-"}), testing::HasSubstr("does not stand for standard output"));
  EXPECT_THAT(parsed({"--nope"}), testing::StartsWith("The following"));
}

}  // namespace
}  // namespace kerf
