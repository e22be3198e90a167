// The tools' output for the real reports, byte for byte. commands.txt lists the cases.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

struct Case {
  std::string file;
  int status = 0;
  std::vector<std::string> command;
};

void PrintTo(const Case& one, std::ostream* out) { *out << one.file; }

std::vector<Case> read_cases() {
  std::vector<Case> cases;
  std::istringstream lines(read_file(source_path("tests/golden/commands.txt")));
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#')) continue;
    std::istringstream words(line);
    Case& one = cases.emplace_back();
    words >> one.file >> one.status;
    for (std::string word; words >> word;) one.command.push_back(word);
  }
  return cases;
}

class Golden : public testing::TestWithParam<Case> {};

TEST_P(Golden, OutputIsAsRecorded) {
  Case one = GetParam();
  one.command[0] = tool(one.command[0]);
  std::filesystem::current_path(testdata(""));
  const Outcome outcome = run(one.command);
  ASSERT_EQ(outcome.status, one.status) << outcome.err;
  const std::string expected = source_path("tests/golden/expected/" + one.file);
  if (std::getenv("KERF_WRITE_GOLDEN") != nullptr) write_file(expected, outcome.out);
  EXPECT_EQ(outcome.out, read_file(expected)) << "If the change is meant, run ./dev golden";
}

INSTANTIATE_TEST_SUITE_P(RealReports, Golden, testing::ValuesIn(read_cases()), [](const auto& one) {
  std::string name = one.param.file;
  std::ranges::replace_if(name, [](char c) { return c == '-' || c == '.'; }, '_');
  return name;
});

}  // namespace
}  // namespace kerf::test
