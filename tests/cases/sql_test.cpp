// The manual's SQL queries give what kerf-analyze does.
#include <gmock/gmock.h>

#include "tests/format/convert/files.h"
#include "tests/support/json.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

class SqlExport : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    ASSERT_EQ(run({tool("kerf-convert"), source_path(GetParam()), "-o", database_}).status, 0);
    report = Json::parse(run({tool("kerf-analyze"), source_path(GetParam()), "--format", "json"}).out)["reports"].at(0);
  }

  std::vector<std::string> rows(const std::string& sql) const { return query(database_, sql); }

  Json report;

 private:
  Scratch scratch_;
  std::string database_ = scratch_ / "out.sqlite";
};

std::vector<std::string> documented_queries() {
  const std::string manual = read_file(source_path("docs/other-tools.md"));
  std::vector<std::string> queries;
  for (size_t at = 0; (at = manual.find("```sql\n", at)) != std::string::npos;) {
    at += 7;
    queries.push_back(manual.substr(at, manual.find("```", at) - at));
  }
  return queries;
}

TEST_P(SqlExport, TheDocumentedQueriesGiveRowsAndTheSameTopKernels) {
  const std::vector<std::string> queries = documented_queries();
  ASSERT_GE(queries.size(), 4);
  for (const std::string& sql : queries) EXPECT_FALSE(rows(sql).empty()) << sql;
  const std::vector<std::string> top = rows(queries[0]);
  for (size_t i = 0; i < top.size(); ++i) {
    const Json& kernel = report["kernels"].at(i);
    EXPECT_THAT(top[i],
                testing::StartsWith(kernel["name"].text() + "|" + std::to_string(kernel["launches"].integer()) + "|"));
  }
}

TEST_P(SqlExport, SumsByKernelRangeOperatorAndStepAgree) {
  const auto sum = [this](const char* column, const std::string& condition) {
    return std::stoll(
        rows("SELECT coalesce(sum(" + std::string(column) + "), 0) FROM kernels WHERE " + condition).at(0));
  };
  EXPECT_EQ(sum("natural_duration_ns", "1"), report["totals"]["kernel_time_ns"].integer());
  EXPECT_EQ(sum("added_ns", "1"), report["totals"]["added_kernel_time_ns"].integer());
  EXPECT_EQ(sum("added_ns", "range_path IS NULL"), report["outside_ranges"]["added_kernel_time_ns"].integer());
  for (const Json& range : report["ranges"].items()) {
    EXPECT_EQ(sum("added_ns", "instr(range_path || '/', '" + range["path"].text() + "/') = 1"),
              range["added_kernel_time_ns"].integer());
  }
  for (const Json& row : report["operators"].items()) {
    EXPECT_EQ(sum("added_ns", "operator = '" + row["name"].text() + "'"), row["added_kernel_time_ns"].integer());
  }
  for (const Json& process : report["steps"].items()) {
    for (size_t i = 0; i < process["instances"].size(); ++i) {
      const Json& step = process["instances"].at(i);
      EXPECT_EQ(sum("added_ns", "recording = " + std::to_string(process["process"].integer()) +
                                    " AND step = " + std::to_string(i + 1) +
                                    " AND warm_up = " + (step["warm_up"].boolean() ? "1" : "0")),
                step["added_kernel_time_ns"].integer());
    }
  }
  EXPECT_EQ(rows("SELECT code FROM diagnostics").size(), report["diagnostics"].size());
}

INSTANTIATE_TEST_SUITE_P(Reports, SqlExport,
                         testing::Values("testdata/kernels-no-replay.kerf", "testdata/gpt-after.kerf",
                                         "tests/cases/synthetic/pdl-on.json",
                                         "tests/cases/synthetic/missed-pop.json.gz",
                                         "tests/cases/synthetic/sglang-merged.json",
                                         "tests/fuzz/seeds/chrome/today.json"));

}  // namespace
}  // namespace kerf::test
