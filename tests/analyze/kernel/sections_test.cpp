#include <gmock/gmock.h>

#include <set>

#include "analyze/sections/section.h"
#include "support/error.h"
#include "tests/analyze/kernel/synthetic_kernel.h"
#include "tests/support/paths.h"

namespace kerf {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kHead = "id = \"mine\"\ntitle = \"Mine\"\n";

std::string refusal(const std::string& text) {
  try {
    parse_section(text, "mine.toml");
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Sections, TheFullSetHoldsTheBasicOne) {
  std::set<std::string> ids;
  for (const Section& section : builtin_sections()) {
    EXPECT_TRUE(ids.insert(section.id).second) << section.id;
    EXPECT_TRUE(section.in_set("full")) << section.id;
  }
  EXPECT_EQ(sections_of_set("basic").size(), 2);
  EXPECT_TRUE(sections_of_set("trace").empty());
}

TEST(Sections, TheNarrowestPatternDecides) {
  const Section section = parse_section(std::string(kHead) + R"(
rows = [{ label = "A", metric = "a.sum", on = { "GB2*" = "b.sum", GB202 = "c.sum" }, absent = ["blackwell"] },
        { label = "Again", metric = "a.sum", absent = ["blackwell"] }])",
                                        "mine.toml");
  EXPECT_THAT(metrics_to_collect({section}, "GH100"), ElementsAre("a.sum"));
  EXPECT_THAT(metrics_to_collect({section}, "GB100"), ElementsAre());
  EXPECT_THAT(metrics_to_collect({section}, "GB205"), ElementsAre("b.sum"));
  EXPECT_THAT(metrics_to_collect({section}, "gb202"), ElementsAre("c.sum"));
}

TEST(Sections, AMistakeIsNamedWithItsLine) {
  const std::string head = kHead;
  EXPECT_THAT(refusal(head + "rows = [{ label = \"A\", metrik = \"a\" }]"),
              HasSubstr("mine.toml:3: unknown key 'metrik'"));
  EXPECT_THAT(refusal(head + "rows = [{ label = \"A\", metric = \"a b\" }]"), HasSubstr("not a metric's name"));
  EXPECT_THAT(refusal(head + "rows = [{ label = \"A\", metric = \"a\", absent = [\"hoper\"] }]"),
              HasSubstr("names no chips"));
  EXPECT_THAT(refusal(head + "[[tables]]\ntitle = \"T\"\ncolumns = [\"A\"]\nrows = [{ label = \"R\", cells = [] }]"),
              HasSubstr("0 cells and the table 1 columns"));
  EXPECT_THAT(refusal(head), HasSubstr("collects nothing"));
  EXPECT_THAT(refusal("title = \"T\"\nsource = true"), HasSubstr("'id' is missing"));
  EXPECT_THAT(refusal(head + "rows = ["), HasSubstr("not valid TOML"));
  EXPECT_THAT(refusal(std::string(1 << 20, '#')), HasSubstr("256 KiB"));
}

TEST(Sections, WindowsEditorsFilesAreRead) {
  EXPECT_TRUE(parse_section("\xEF\xBB\xBFid = \"mine\"\r\ntitle = \"Mine\"\r\nsource = true\r\n", "mine.toml").source);
}

TEST(Sections, AUsersSectionTravelsInTheReport) {
  Report report = test::synthetic_report({{.metrics = {{"my__bytes.sum", 2048}}}});
  report.recordings[RecordingId(0)].sections = {
      std::string(kHead) + R"(rows = [{ label = "Mine", metric = "my__bytes.sum" }])", "not a section"};
  const Analysis analysis = analyze(report);
  const std::vector<SectionValues>& sections = analysis.details.at(0).counters->sections;
  ASSERT_EQ(sections.size(), 1);
  EXPECT_EQ(format_reading(sections[0].rows.at(0).reading), "2.00 KiB");
  EXPECT_EQ(std::ranges::count(analysis.summary.diagnostics, "unreadable-section", &Diagnostic::code), 1);
}

TEST(Sections, TheManualListsThemAllAndItsExampleIsOne) {
  const std::string manual = test::read_file(test::source_path("docs/sections.md"));
  for (const Section& section : builtin_sections()) EXPECT_THAT(manual, HasSubstr("| `" + section.id + "` |"));
  const size_t start = manual.find("```toml\n") + 8;
  const Section example = parse_section(manual.substr(start, manual.find("```", start) - start), "docs/sections.md");
  EXPECT_FALSE(example.tables.empty());
}

}  // namespace
}  // namespace kerf
