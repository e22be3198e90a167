// Files that repeat, contain or pack one another, and outputs that are more than a new file.
#include <gmock/gmock.h>

#include <filesystem>

#include "format/convert/open.h"
#include "tests/format/convert/files.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

using testing::HasSubstr;

class SeveralFiles : public testing::Test {
 protected:
  // $CONVERT is kerf-convert, and $REPORT a real report.
  Outcome shell(const std::string& script) const {
    return run({"bash", "-c", R"(cd "$1"; CONVERT=$2; REPORT=$3; )" + script, "bash", scratch.path(),
                tool("kerf-convert"), report});
  }

  const std::string report = testdata("kernels-before.kerf");
  Scratch scratch;
};

TEST_F(SeveralFiles, AReportAndItsExportCountOnceInEitherOrder) {
  for (const char* inputs : {R"("$REPORT" run.json)", R"(run.json "$REPORT")"}) {
    shell(std::string(R"("$CONVERT" -f "$REPORT" -o run.json && "$CONVERT" -f -o out.kerf )") + inputs);
    EXPECT_EQ(open_report(scratch / "out.kerf").kernels.size(), 440) << inputs;
  }
}

TEST_F(SeveralFiles, AShorterCopyThatHidesTheFullOneIsNamed) {
  EXPECT_THAT(shell(R"(head -c 30000 "$REPORT" >cut.kerf; "$CONVERT" cut.kerf "$REPORT" -o out.kerf)").err,
              HasSubstr("If the other is fuller, leave the first out"));
}

TEST_F(SeveralFiles, PipesThatBeginAlikeAreBothRead) {
  const std::string start = R"({"schemaVersion": 1, "traceEvents": [)" + std::string(100'000, ' ');
  write_file(scratch / "a", start + R"({"ph": "X", "cat": "kernel", "name": "a", "ts": 1, "dur": 1}]})");
  write_file(scratch / "b", start + R"({"ph": "X", "cat": "kernel", "name": "b", "ts": 1, "dur": 1}]})");
  shell(R"("$CONVERT" <(cat a) <(cat b) -o out.kerf)");
  EXPECT_EQ(open_report(scratch / "out.kerf").kernels.size(), 2);
}

TEST_F(SeveralFiles, PackedReportsAreToBeUnpacked) {
  EXPECT_THAT(refusal(gzipped(read_file(report))), HasSubstr("Unpack it first"));
  EXPECT_THAT(shell(R"(cp "$REPORT" a.kerf; tar cf all.tar a.kerf; "$CONVERT" all.tar -o out.kerf)").err,
              HasSubstr("Unpack it first"));
}

TEST_F(SeveralFiles, AReplacedOutputStaysPrivateAndALogKeepsItsLines) {
  shell(R"(touch out.kerf; chmod 600 out.kerf; "$CONVERT" -f "$REPORT" -o out.kerf)");
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(scratch / "out.kerf").permissions(), perms::owner_read | perms::owner_write);
  shell(R"(echo earlier >log; "${CONVERT%convert}analyze" "$REPORT" -o /dev/stdout >>log)");
  EXPECT_THAT(read_file(scratch / "log"), testing::AllOf(testing::StartsWith("earlier\n"), HasSubstr("transpose")));
}

}  // namespace
}  // namespace kerf::test
