#include <gmock/gmock.h>

#include <filesystem>
#include <regex>

#include "support/text/formatted.h"
#include "support/version.h"
#include "tests/support/json.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

std::string output_of(const std::vector<std::string>& command) {
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  return outcome.out;
}

void build_against(const std::string& prefix, const std::string& project, const std::string& folder) {
  output_of({KERF_CMAKE, "-S", source_path(project), "-B", folder, "-G", KERF_GENERATOR,
             formatted("-DCMAKE_CXX_COMPILER={}", KERF_COMPILER),
             formatted("-DCMAKE_CXX_FLAGS={}", KERF_COMPILER_FLAGS), "-DCMAKE_PREFIX_PATH=" + prefix});
  output_of({KERF_CMAKE, "--build", folder});
}

TEST(Install, AProgramWrittenForRelease01BuildsAndRunsWhateverTheVersionBecomes) {
  const Scratch scratch;
  output_of({KERF_CMAKE, "--install", build_path("."), "--prefix", scratch / "prefix", "--component", "library"});
  const std::string version_file = scratch / "prefix/lib/cmake/Kerf/KerfConfigVersion.cmake";
  const std::string as_installed = read_file(version_file);
  const std::string as_much_later =
      std::regex_replace(as_installed, std::regex(formatted("\"{}\"", version())), "\"37.5.0\"");
  ASSERT_NE(as_much_later, as_installed);
  write_file(version_file, as_much_later);
  build_against(scratch / "prefix", "tests/platform/release_0_1", scratch / "build");
  EXPECT_EQ(output_of({scratch / "build/program", testdata("frozen/trace.kerf"), scratch / "out.kerf"}),
            formatted("{}\n", version()));
}

TEST(Install, TheExampleBuildsAgainstAMovedPrefixAndAgreesWithTheInstalledAnalyzer) {
  const Scratch scratch;
  const std::string prefix = scratch / "moved prefix";
  output_of({KERF_CMAKE, "--install", build_path("."), "--prefix", scratch / "prefix"});
  std::filesystem::rename(scratch / "prefix", prefix);
  build_against(prefix, "docs/examples/library", scratch / "build");

  const std::string report = testdata("runs/kernels/run-01.kerf");  // a plain trace, whose totals are plain sums
  const std::string totals = output_of({scratch / "build/kernel-totals", report});
  const Json analysis = Json::parse(output_of({prefix + "/bin/kerf-analyze", "--format", "json", report}));
  const std::vector<Json>& kernels = analysis["reports"].at(0)["kernels"].items();
  ASSERT_EQ(kernels.size(), 11U);
  for (const Json& kernel : kernels) {
    EXPECT_THAT(totals, testing::HasSubstr(formatted("{}\t{}\t{}\n", kernel["launches"].integer(),
                                                     kernel["total_ns"].integer(), kernel["name"].text())));
  }
}

}  // namespace
}  // namespace kerf::test
