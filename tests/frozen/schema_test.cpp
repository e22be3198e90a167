#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

// Each declaration, after the scopes that it is in, as the compiler lists it: with ids, defaults and bit offsets.
std::set<std::string> declarations(const std::string& schema) {
  const Scratch scratch;
  write_file(scratch / "kerf.capnp", schema);
  const std::string lister = std::filesystem::path(KERF_CAPNP).replace_filename("capnpc-capnp").string();
  const Outcome listing = run({KERF_CAPNP, "compile", "-I", KERF_CAPNP_INCLUDE, "-o" + lister, scratch / "kerf.capnp"});
  EXPECT_EQ(listing.status, 0) << listing.err;
  std::set<std::string> found;
  std::vector<std::string> scopes = {""};
  std::istringstream lines(listing.out);
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (const size_t brace = line.find(" {"); brace != std::string::npos) {
      scopes.push_back(scopes.back() + line.substr(0, brace) + ": ");  // without its size, which may grow
    } else if (line == "}") {
      scopes.pop_back();
    } else if (!line.starts_with('#')) {
      found.insert(scopes.back() + line);
    }
  }
  return found;
}

std::vector<std::string> lost_since(const std::string& version, const std::string& schema) {
  std::vector<std::string> lost;
  std::ranges::set_difference(declarations(read_file(testdata("frozen/kerf-" + version + ".capnp"))),
                              declarations(schema), std::back_inserter(lost));
  return lost;
}

TEST(Schema, OnlyGrows) {
  for (const char* version : {"1.0", "1.1", "1.2"}) {
    EXPECT_THAT(lost_since(version, read_file(source_path("format/kerf.capnp"))), testing::IsEmpty());
  }
}

TEST(Schema, TheCheckTellsGrowthFromChange) {
  const auto lost_with = [](const std::string& from, const std::string& to) {
    std::string schema = read_file(testdata("frozen/kerf-1.0.capnp"));
    return lost_since("1.0", schema.replace(schema.find(from), from.size(), to)).size();
  };
  EXPECT_EQ(lost_with("struct Chunk {", "struct Chunk { later @29 :Data;"), 0);
  EXPECT_EQ(lost_with("    end @4;", "end @4; later @5;"), 0);
  EXPECT_EQ(lost_with("    end @4;", ""), 1);
  EXPECT_EQ(lost_with("sequence @2 :UInt32", "sequence @2 :Int32"), 1);
  EXPECT_EQ(lost_with("sequence @2 :UInt32", "sequence @2 :UInt32 = 1"), 1);
  EXPECT_EQ(lost_with("sequence @2", "number @2"), 1);
}

}  // namespace
}  // namespace kerf::test
