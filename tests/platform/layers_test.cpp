#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

TEST(Layers, TheCheckNamesTwoFoldersThatIncludeEachOther) {
  const Scratch scratch;
  std::filesystem::create_directories(scratch / "analyze/rules");
  const auto check = [&] {
    return run({KERF_CMAKE, "-DROOT=" + scratch / ".", "-P", source_path("cmake/check_layers.cmake")});
  };
  write_file(scratch / "analyze/a.cpp", "#include \"analyze/a.h\"\n#include \"analyze/rules/r.h\"\n");
  EXPECT_EQ(check().status, 0);
  write_file(scratch / "analyze/rules/r.h", "#include \"analyze/a.h\"\n");
  const Outcome circle = check();
  EXPECT_NE(circle.status, 0);
  EXPECT_THAT(circle.err, testing::AllOf(testing::HasSubstr("analyze/a.cpp"), testing::HasSubstr("analyze/rules/r.h")));
}

}  // namespace
}  // namespace kerf::test
