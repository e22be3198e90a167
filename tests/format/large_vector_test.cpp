#include "support/large_vector.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>

#include "support/file_backing.h"
#include "tests/support/paths.h"

namespace kerf::test {
namespace {

constexpr uint64_t kCount = 2'000'000;  // 16 MB

class InFiles : public testing::Test {
 protected:
  InFiles() {
    if (const char* folder = std::getenv("TMPDIR")) old_folder_ = folder;
    setenv("TMPDIR", scratch_.path().c_str(), 1);
  }
  ~InFiles() override { old_folder_ ? setenv("TMPDIR", old_folder_->c_str(), 1) : unsetenv("TMPDIR"); }

  static LargeVector<uint64_t> squares() {
    LargeVector<uint64_t> values;
    for (uint64_t i = 0; i < kCount; ++i) values.push_back(i * i);
    return values;
  }

  static bool holds_squares(const LargeVector<uint64_t>& values) {
    uint64_t i = 0;
    while (i < values.size() && values[i] == i * i) ++i;
    return i == kCount && values.size() == kCount;
  }

  Scratch scratch_;
  std::optional<std::string> old_folder_;
};

TEST_F(InFiles, AVectorMovesThereOnlyPastTheLimitAndLeavesNothingBehind) {
  {
    const FileBacking roomy;
    const LargeVector<uint64_t> values = squares();
    EXPECT_EQ(FileBacking::bytes_in_files(), 0);
  }
  LargeVector<uint64_t> values;
  {
    const FileBacking backing(0);
    values = squares();
    EXPECT_GE(FileBacking::bytes_in_files(), kCount * sizeof(uint64_t));
    EXPECT_TRUE(std::filesystem::is_empty(scratch_.path()));
    EXPECT_TRUE(holds_squares(LargeVector<uint64_t>(values)));
  }
  EXPECT_TRUE(holds_squares(values));
  values = {};
  EXPECT_EQ(FileBacking::bytes_in_files(), 0);
}

TEST_F(InFiles, AVectorStaysOnTheHeapWithoutAFolder) {
  setenv("TMPDIR", (scratch_ / "missing").c_str(), 1);
  const FileBacking backing(0);
  const LargeVector<uint64_t> values = squares();
  EXPECT_EQ(FileBacking::bytes_in_files(), 0);
  EXPECT_TRUE(holds_squares(values));
}

TEST_F(InFiles, AVectorReturnsToTheHeapWhenItsFileCannotGrow) {
  rlimit old = {};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &old), 0);
  const rlimit small = {rlim_t{9} << 20, old.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  {
    const FileBacking backing(0);
    const LargeVector<uint64_t> values = squares();
    EXPECT_EQ(FileBacking::bytes_in_files(), 0);
    EXPECT_TRUE(holds_squares(values));
  }
  setrlimit(RLIMIT_FSIZE, &old);
  std::signal(SIGXFSZ, handler);
}

}  // namespace
}  // namespace kerf::test
