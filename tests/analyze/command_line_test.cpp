// kerf-analyze as a user runs it.
#include <gmock/gmock.h>

#include <filesystem>
#include <regex>
#include <set>

#include "analyze/render/render.h"
#include "analyze/tables/labels.h"
#include "format/writer.h"
#include "support/text/utf8.h"
#include "tests/analyze/program.h"
#include "tests/support/json.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Outcome analyze_with(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), tool("kerf-analyze"));
  return run(arguments);
}

Json json_of(std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--format", "json"});
  return Json::parse(analyze_with(std::move(arguments)).out);
}

const std::string kFaults = testdata("host-faults-before.kerf");
const std::string kGpt = testdata("gpt-before.kerf");

TEST(Analyze, JsonKeepsTheContract) {
  const Json report = json_of({kFaults})["reports"].at(0);
  EXPECT_EQ(report["path"].text(), kFaults);
  EXPECT_EQ(report["integrity"].text(), "complete");
  EXPECT_EQ(report["totals"]["kernel_launches"].integer(), 2200);
  EXPECT_GT(report["totals"]["gpu_span_ns"].integer(), report["totals"]["gpu_busy_ns"].integer());
  const Json& kernel = report["kernels"].find("name", "relax");
  EXPECT_EQ(kernel["launches"].integer(), 2200);
  EXPECT_EQ(kernel["total_ns"].integer(), report["totals"]["kernel_time_ns"].integer());
  EXPECT_EQ(kernel["metrics"].size(), 0);
  const Json& fault = report["findings"].find("rule", "excessive-sync");
  EXPECT_EQ(fault["severity"].text(), "warning");
  EXPECT_EQ(fault["range"].text(), "iterate");
  EXPECT_TRUE(fault["kernel"].is_null());
  EXPECT_TRUE(fault["source"].is_null());
  EXPECT_GT(fault["estimated_saving_ns"].integer(), 0);
}

TEST(Analyze, TextOpensWithFindingsAndNamesTheCaptureThatHelps) {
  const Outcome outcome = analyze_with({kGpt, "--all"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_LT(outcome.out.find("1. warning: launch-bound"), outcome.out.find("Launches"));
  EXPECT_THAT(outcome.out, HasSubstr("warm-up: step 1 "));
  EXPECT_THAT(outcome.out, HasSubstr("kerf-capture -- python"));
  EXPECT_THAT(analyze_with({testdata("runs/kernels/run-01.kerf")}).out, HasSubstr("kerf-capture --set full --"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("\x1b")));
}

TEST(Analyze, ASummaryHasTheSameKernelsAndNullForTheRest) {
  const std::string file = testdata("kernels-before.kerf");
  const auto table = [&](const char* name, const char* more) {
    return analyze_with({file, "--table", name, more}).out;
  };
  for (const char* name : {"kernels", "shapes", "metrics", "copies", "calls"})
    EXPECT_EQ(table(name, "--summary"), table(name, "-q"));
  EXPECT_TRUE(json_of({file, "--summary"})["reports"].at(0)["findings"].is_null());
  EXPECT_EQ(analyze_with({file, "--summary", "--table", "ranges"}).status, 2);
}

std::string empty_csv(const std::string& table) {
  return render_table(batch_table({.reports = {{.analysis = analyze(Report())}}}, table), {"csv"});
}

TEST(Analyze, EveryTableHasTheSameRowsInEveryFormat) {
  const Batch batch = run_batch(
      {.inputs = {kFaults, testdata("kernels-before.kerf"), source_path("tests/cases/synthetic/stacks-base.json"),
                  source_path("tests/cases/synthetic/sglang-merged.json")},
       .scenarios = {parse_scenario("graph")}});
  for (const std::string& name : table_names()) {
    SCOPED_TRACE(name);
    const TableParts table = batch_table(batch, name);
    size_t rows = 0;
    for (const auto& [report, part] : table.parts) rows += part.size();
    EXPECT_EQ(rows == 0, name == "checks" || name == "live" || name == "roofs" || name == "utilization");
    EXPECT_EQ(Json::parse(render_table(table, {"json"})).items().size(), rows);
    EXPECT_EQ(std::ranges::count(render_table(table, {"csv"}), '\n'), rows + 1);
    for (const bool all_columns : {false, true}) {
      EXPECT_EQ(text_table(table, {.all_columns = all_columns}).rows.size(), rows);
    }
    std::set<std::string> keys;
    for (const DataColumn& column : table.parts[0].second.flat_columns()) {
      EXPECT_TRUE(keys.insert(column.key).second && !column.title.empty()) << column.key;
    }
  }
  EXPECT_EQ(json_of({kFaults, "--table", "kernels"}).at(0)["launches"].integer(), 2200);
  EXPECT_THAT(analyze_with({kFaults, "--table", "kernels", "--format", "text"}).out, HasSubstr(" 2,200 "));
  EXPECT_THAT(analyze_with({kFaults, "--table", "kernels", "--format", "markdown", "--details"}).out,
              HasSubstr("| Limited by |"));
}

TEST(Analyze, SaysHowMuchTimeWasNotRecorded) {
  const Scratch folder;
  const Report whole = read_report(kFaults);
  const TimeSpan gap = timeline_of(analyze(whole)).gaps.at(0).span;
  ReportBuilder builder;
  builder.append(whole);
  builder.add(builder.site(UnrecordedSite{whole.recording_of(whole.kernels.site(0))}), gap.start_ns, gap.duration_ns());
  const std::string windows = folder / "windows.kerf";
  write_report(builder.finish(), windows, OutputFile::Existing::refuse);
  EXPECT_THAT(analyze_with({windows}).out, HasSubstr(duration_cell(gap.duration_ns()) + " between capture windows"));
  EXPECT_THAT(analyze_with({windows, "--table", "time_split", "--format", "text"}).out, HasSubstr("Not recorded"));
  EXPECT_EQ(json_of({windows, "--table", "reports"}).at(0)["unrecorded_ns"].integer(), gap.duration_ns());
}

TEST(Analyze, TagsAppearWhereverReportsAreListed) {
  const Scratch folder;
  Report report = read_report(kFaults);
  for (Recording& recording : report.recordings) recording.tags = {{"commit", "1f2e"}};
  const std::string tagged = folder / "tagged.kerf";
  write_report(report, tagged, OutputFile::Existing::refuse);
  for (const char* format : {"text", "markdown", "html"}) {
    EXPECT_THAT(analyze_with({tagged, "--format", format}).out, HasSubstr("commit=1f2e")) << format;
    EXPECT_THAT(analyze_with({kFaults, tagged, "--summary", "--format", format}).out, HasSubstr("commit=1f2e"))
        << format;
  }
  EXPECT_THAT(analyze_with({tagged, "--table", "reports"}).out, HasSubstr(",commit=1f2e,"));
  EXPECT_EQ(json_of({tagged})["reports"].at(0)["tags"]["commit"].text(), "1f2e");
  for (const char* format : {"text", "markdown", "html", "json"}) {
    EXPECT_THAT(run({tool("kerf-diff"), kFaults, tagged, "--format", format}).out, HasSubstr("1f2e")) << format;
  }
  for (const char* format : {"text", "markdown", "json"}) {
    EXPECT_THAT(analyze_with({tagged, "--brief", "--format", format}).out, HasSubstr("1f2e")) << format;
    EXPECT_THAT(run({tool("kerf-diff"), kFaults, tagged, "--brief", "--format", format}).out, HasSubstr("1f2e"))
        << format;
  }
  EXPECT_THAT(run({tool("kerf-diff"), kFaults, tagged, "--table", "runs"}).out, testing::EndsWith(",commit=1f2e\n"));
}

TEST(Analyze, EveryCsvTableHasItsHeadingEvenWhenEmpty) {
  for (const std::string& table : table_names()) {
    if (table == "reports") continue;  // has a row for any report
    const std::string text = empty_csv(table);
    EXPECT_THAT(text, StartsWith("report,")) << table;
    EXPECT_EQ(std::ranges::count(text, '\n'), 1) << table;
  }
  EXPECT_THAT(analyze_with({kFaults, "--format", "csv"}).out, HasSubstr(",relax,2200,"));
}

TEST(Analyze, ItsOwnResultMayLieAmongTheInputs) {
  const Scratch folder;
  write_file(folder / "a.kerf", read_file(kFaults));
  for (int turn = 0; turn < 2; ++turn)
    EXPECT_EQ(analyze_with({folder.path(), "-f", "-o", folder / "out.json"}).status, 0);
  EXPECT_EQ(analyze_with({folder.path(), "-f", "--format", "json", "-o", folder / "a.kerf"}).status, 2);
  EXPECT_EQ(read_file(folder / "a.kerf"), read_file(kFaults));
}

TEST(Analyze, ABadFileIsReportedAndTheRestGoOn) {
  const Scratch folder;
  write_file(folder / "a.kerf", read_file(kFaults));
  write_file(folder / "b.kerf", "not a report");
  write_file(folder / "c.kerf", read_file(kGpt).substr(0, read_file(kGpt).size() * 2 / 3));
  const Outcome outcome = analyze_with({folder.path(), "--format", "json"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("b.kerf"));
  const Json json = Json::parse(outcome.out);
  EXPECT_EQ(json["reports"].size(), 2);
  EXPECT_EQ(json["reports"].at(1)["integrity"].text(), "truncated");
  EXPECT_EQ(json["errors"].at(0)["path"].text(), folder / "b.kerf");
  EXPECT_THAT(analyze_with({folder.path()}).out, testing::ContainsRegex("b.kerf +unusable"));

  const Outcome recovered = analyze_with({folder / "c.kerf"});
  EXPECT_EQ(recovered.status, 0);
  EXPECT_THAT(recovered.err, HasSubstr("warning"));
}

TEST(Analyze, ThreadsDoNotChangeTheResult) {
  const auto with = [](const char* jobs) {
    return analyze_with({"-r", testdata("runs"), "--table", "findings", "-j", jobs}).out;
  };
  EXPECT_EQ(with("1"), with("4"));
  EXPECT_THAT(with("1"), HasSubstr("run-10.kerf,launch-bound"));
}

TEST(Analyze, MergeMakesOneReportAndOwnsUpToAMissingRank) {
  const Json merged = json_of({"--merge", kFaults, kGpt})["reports"];
  ASSERT_EQ(merged.size(), 1);
  EXPECT_EQ(merged.at(0)["totals"]["kernel_launches"].integer(), 2200 + 13'195);
  const Json partial = json_of({"--merge", kFaults, "missing.kerf"})["reports"].at(0);
  EXPECT_EQ(partial["totals"]["kernel_launches"].integer(), 2200);
  EXPECT_EQ(partial["diagnostics"].find("code", "unusable-files")["count"].integer(), 1);
}

TEST(Analyze, ChecksDecideTheExitStatus) {
  const Scratch folder;
  write_file(folder / "budgets.toml", "[[check]]\nrange = 'iterate'\nno_finding = 'excessive-sync'\n");
  EXPECT_EQ(analyze_with({testdata("host-faults-after.kerf"), "--check", folder / "budgets.toml"}).status, 0);
  const Outcome failed = analyze_with({kFaults, "--check", folder / "budgets.toml", "--format", "json"});
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, HasSubstr("budgets.toml:3"));
  EXPECT_EQ(Json::parse(failed.out)["reports"].at(0)["checks"].at(0)["status"].text(), "exceeded");
  EXPECT_EQ(analyze_with({kFaults, "--check", folder / "missing.toml"}).status, 2);
}

TEST(Analyze, MisuseExitsTwoWithoutOutput) {
  const std::vector<std::string> cases[] = {{},
                                            {"missing.kerf"},
                                            {kGpt, "--format", "xml"},
                                            {kGpt, "--kernel", "("},
                                            {kGpt, "--from", "5"},
                                            {kGpt, "--table", "absent"},
                                            {kGpt, "--top", "-1"}};
  for (const std::vector<std::string>& arguments : cases) {
    const Outcome outcome = analyze_with(arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, StartsWith("kerf-analyze: "));
  }
}

TEST(Analyze, OutputReplacesNothingUnasked) {
  const Scratch folder;
  const std::string page = folder / "run.html";
  ASSERT_EQ(analyze_with({kGpt, "-o", page}).status, 0);
  const std::string html = read_file(page);
  EXPECT_THAT(html, StartsWith("<!DOCTYPE html>"));
  EXPECT_THAT(html, HasSubstr("<svg"));
  for (const char* outside : {"<script", "src=", "href=\"http", "url(", "@import"})
    EXPECT_THAT(html, Not(HasSubstr(outside)));
  EXPECT_EQ(analyze_with({kFaults, "-o", page}).status, 2);
  EXPECT_EQ(analyze_with({"missing.kerf", "-f", "-o", page}).status, 2);
  EXPECT_EQ(read_file(page), html);
  write_file(folder / "a.kerf", read_file(kFaults));
  EXPECT_EQ(analyze_with({folder.path(), "-f", "-o", folder / "a.kerf"}).status, 2);
  EXPECT_EQ(read_file(folder / "a.kerf"), read_file(kFaults));
}

TEST(Analyze, UsersTextStaysText) {
  const std::string name = "=1+1\x1b[31m<script>|\"\xff\n@all";
  const Scratch folder;
  write_file(folder / "r.kerf", serialize_report(record([&](Program& p) {
               p.range(name, [&] { repeat(2000, [&] { p.launch(name, kUs); }); });
             })));
  const auto as = [&](const char* format) {
    return analyze_with({folder / "r.kerf", "--details", "--format", format}).out;
  };
  EXPECT_THAT(Json::parse(as("json"))["reports"].at(0)["findings"].at(0)["range"].text(), StartsWith("=1+1\x1b"));
  EXPECT_THAT(as("csv"), HasSubstr("'=1+1"));
  for (const char* format : {"text", "markdown", "html"}) {
    const std::string out = as(format);
    EXPECT_THAT(out, HasSubstr("31m")) << format;
    EXPECT_THAT(out, Not(HasSubstr("\x1b"))) << format;
    EXPECT_EQ(out, valid_utf8(out)) << format;
  }
  EXPECT_THAT(as("html"), Not(HasSubstr("<script")));
  EXPECT_THAT(as("markdown"), Not(testing::ContainsRegex("[^\\]<script")));
}

TEST(Analyze, TablesFitANarrowTerminal) {
  const std::string text = render_text(make_document(run_batch({{kGpt}}), {.rows = 12}), {.width = 80});
  for (size_t start = text.find("GPU time"), end = 0; start < text.size(); start = end + 1) {
    end = text.find('\n', start);
    EXPECT_LE(display_width(text.substr(start, end - start)), 80) << text.substr(start, end - start);
  }
}

TEST(Names, GiveUpNamespacesBeforeWhatTellsThemApart) {
  const char* name = "at::native::(anonymous namespace)::each<4, at::native::Add<float>, std::array<char*, 3> >";
  EXPECT_EQ(fit_name(name, 200), name);
  EXPECT_EQ(fit_name(name, 60), "each<4, Add<float>, array<char*, 3> >");
  EXPECT_EQ(fit_name(name, 20), "each<4, Add<float>,…");
  EXPECT_EQ(fit_name("runs/nightly/2/run-01.kerf", 19), "runs/nightly…1.kerf");
}

void collect_keys(const Json& json, std::set<std::string>& keys) {
  static const std::set<std::string> free_form = {"metrics", "evidence", "settings", "versions", "counters", "source"};
  if (!json.is_array() && !json.is_object()) return;
  for (size_t i = 0; i < json.size(); ++i) {
    const bool keyed = json.is_object();
    if (keyed) keys.insert(json.keys()[i]);
    if (!keyed || !free_form.contains(json.keys()[i])) collect_keys(json.at(i), keys);
  }
}

TEST(Analyze, TheManualsBudgetsTellTheFixedKernelsFromTheFaulty) {
  const Scratch folder;
  const std::string manual = read_file(source_path("docs/analysis.md"));
  const size_t start = manual.find("[[check]]");
  write_file(folder / "budgets.toml", manual.substr(start, manual.find("```", start) - start));
  const Outcome after = analyze_with({testdata("kernels-after.kerf"), "--check", folder / "budgets.toml"});
  EXPECT_EQ(after.status, 0) << after.out;
  const Outcome before = analyze_with({testdata("kernels-before.kerf"), "--check", folder / "budgets.toml"});
  EXPECT_EQ(before.status, 1);
  EXPECT_THAT(before.out, HasSubstr("transpose: bank-conflicts"));
}

TEST(Analyze, TheManualHasEveryJsonKeyAndCsvColumn) {
  const Scratch folder;
  write_file(folder / "budgets.toml", "[[check]]\nmax_launches = 1\n");
  std::set<std::string> keys;
  collect_keys(json_of({kGpt, kFaults, "missing.kerf", "--check", folder / "budgets.toml", "--skip-warmup"}), keys);
  EXPECT_GT(keys.size(), 100);
  for (const std::string& table : table_names()) {
    keys.insert(table);
    std::string heading = empty_csv(table);
    heading.resize(heading.find('\n') + 1);
    for (size_t start = 0, end = 0; start < heading.size(); start = end + 1) {
      end = heading.find_first_of(",\n", start);
      // The manual gives the keys of these groups once.
      keys.insert(std::regex_replace(heading.substr(start, end - start),
                                     std::regex("^(steady|all|when_idle)_|_uncertainty$"), ""));
    }
  }
  const std::string manual = read_file(source_path("docs/analysis.md")) + read_file(source_path("docs/sections.md"));
  for (const std::string& key : keys) EXPECT_NE(manual.find('`' + key + '`'), std::string::npos) << key;
}

}  // namespace
}  // namespace kerf::test
