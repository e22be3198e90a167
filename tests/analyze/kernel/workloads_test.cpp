// The rules against the known answers of kernels.cu and more_kernels.cu, as captured on a real GPU.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "analyze/render/kernel/kernel_render.h"
#include "format/convert/open.h"
#include "tests/analyze/kernel/synthetic_kernel.h"
#include "tests/support/json.h"
#include "tests/support/paths.h"

namespace kerf {
namespace {

using testing::HasSubstr;

struct Fault {
  std::string kernel;
  std::string rule;
  bool has_line = false;
  bool shows_in_a_trace = false;  // as a warning
};

struct Workload {
  std::string name;
  std::vector<Fault> faults;
};

const Workload kWorkloads[] = {{"kernels",
                                {{"scale_matrix", "uncoalesced-access", true},
                                 {"transpose", "bank-conflicts", true},
                                 {"classify", "divergence", true},
                                 {"polynomial", "double-precision", true},
                                 {"window_sum", "local-memory", true},
                                 {"count_above", "atomic-contention", true},
                                 {"accumulate", "small-grid", false, true},
                                 {"smooth", "low-occupancy", false, true}}},
                               {"more-kernels",
                                {{"row_norms", "uncoalesced-access", true},
                                 {"read_field", "uncoalesced-access", true},
                                 {"private_taps", "bank-conflicts", true},
                                 {"refine", "divergence", true},
                                 {"even_odd", "divergence", true},
                                 {"mixture", "double-precision", true},
                                 {"most_common", "local-memory", true},
                                 {"oscillators", "local-memory", true},
                                 {"total_weight", "atomic-contention", true},
                                 {"histogram", "atomic-contention", true},
                                 {"simulate<(Launch)0>", "small-grid", false, true},
                                 {"clamp_all", "small-grid", false, true},
                                 {"simulate<(Launch)1>", "tail-effect"},
                                 {"ragged_rows", "tail-effect"},
                                 {"simulate<(Launch)2>", "partial-warps", false, true},
                                 {"brighten", "partial-warps", false, true},
                                 {"rare_path", "low-occupancy", false, true},
                                 {"negate", "low-occupancy"}}}};

enum class Kept { everything, no_sass, trace };

Report load(const std::string& name, Kept kept = Kept::everything) {
  Report report = open_report(test::testdata(name + ".kerf"));
  if (kept == Kept::trace) report.profiles.clear();
  for (KernelProfile& profile : report.profiles) {
    for (Instruction& instruction : profile.instructions)
      instruction.sass = kept == Kept::no_sass ? StringId() : instruction.sass;
  }
  return report;
}

// By kernel and rule.
std::map<std::pair<std::string, std::string>, Finding> warnings_of(const Report& report) {
  std::map<std::pair<std::string, std::string>, Finding> warnings;
  for (const Finding& finding : test::kernel_findings_of(report)) {
    if (finding.severity == Severity::warning) warnings[{finding.kernel, finding.rule}] = finding;
  }
  return warnings;
}

const KernelDetails& details_named(const Analysis& analysis, const char* name) {
  for (uint32_t i = 0; i < analysis.details.size(); ++i) {
    if (analysis.summary.kernels.rows[KernelId(i)].name == name) return analysis.details[i];
  }
  throw std::out_of_range(name);
}

class Workloads : public testing::TestWithParam<Kept> {};

TEST_P(Workloads, ThePlantedFaultsAreWarnedOfAndNothingElse) {
  for (const Workload& workload : kWorkloads) {
    auto warnings = warnings_of(load(workload.name + "-before", GetParam()));
    for (const Fault& fault : workload.faults) {
      if (GetParam() == Kept::trace && !fault.shows_in_a_trace) continue;
      const auto found = warnings.extract({fault.kernel, fault.rule});
      ASSERT_FALSE(found.empty()) << fault.kernel;
      const std::optional<SourceLocation>& source = found.mapped().source;
      ASSERT_EQ(source.has_value(), fault.has_line) << fault.kernel;
      if (!source) continue;
      // Without SASS the branch cannot be found, and the line is one of its arms.
      const bool arm = GetParam() == Kept::no_sass && fault.rule == "divergence";
      EXPECT_THAT(source->text, HasSubstr(arm ? "for (int k" : "// FAULT")) << fault.kernel;
    }
    for (const auto& [key, finding] : warnings) ADD_FAILURE() << finding.kernel << ": " << finding.message;
  }
}

TEST_P(Workloads, TheFixedBuildsGetNoWarning) {
  for (const Workload& workload : kWorkloads) {
    for (const auto& [key, finding] : warnings_of(load(workload.name + "-after", GetParam()))) {
      ADD_FAILURE() << finding.kernel << ": " << finding.message;
    }
  }
}

TEST_P(Workloads, EstimatesAreWithinAFactorOfTwoOfWhatTheFixSaved) {
  for (const Workload& workload : kWorkloads) {
    const Report before = load(workload.name + "-before", GetParam());
    const KernelTable slow = summarize_kernels(before);
    const KernelTable steady = analyze(before).steady().summary.kernels;
    const KernelTable fast = summarize_kernels(load(workload.name + "-after"));
    for (const auto& [key, finding] : warnings_of(before)) {
      const int64_t spent_ns = slow.find(finding.kernel)->total_ns;
      const int64_t saved_ns = spent_ns - fast.find(finding.kernel)->total_ns;
      // Savings are of the steady steps.
      const double steady_share =
          static_cast<double>(steady.find(finding.kernel)->launches) / slow.find(finding.kernel)->launches;
      EXPECT_GE(finding.estimated_saving_ns.value() / steady_share, saved_ns / 2) << finding.kernel;
      EXPECT_LE(finding.estimated_saving_ns.value() / steady_share, std::min(2 * saved_ns, spent_ns)) << finding.kernel;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Real, Workloads, testing::Values(Kept::everything, Kept::no_sass, Kept::trace),
                         [](const testing::TestParamInfo<Kept>& kept) {
                           return kept.param == Kept::everything ? "Full"
                                  : kept.param == Kept::no_sass  ? "NoSass"
                                                                 : "Trace";
                         });

TEST(RealKernels, AGatherIsANote) {
  for (const Kept kept : {Kept::everything, Kept::no_sass}) {
    const std::vector<Finding> findings = test::kernel_findings_of(load("more-kernels-after", kept));
    const auto found = std::ranges::find(findings, "sample", &Finding::kernel);
    ASSERT_NE(found, findings.end());
    EXPECT_THAT(found->message, HasSubstr("may be unavoidable"));
  }
}

TEST(RealKernels, SpillsAndArraysGetTheirOwnRemedies) {
  const auto warnings = warnings_of(load("more-kernels-before"));
  EXPECT_THAT(warnings.at({"most_common", "local-memory"}).message, HasSubstr("indexed at run time"));
  EXPECT_THAT(warnings.at({"oscillators", "local-memory"}).remedy, testing::StartsWith("If registers were spilled"));
}

TEST(RealKernels, AreClassedAndPlacedOnTheRoofline) {
  for (const Kept kept : {Kept::everything, Kept::no_sass}) {
    const Analysis analysis = analyze(load("kernels-before", kept));
    const KernelCounters& triad = *details_named(analysis, "triad").counters;
    const KernelCounters& mix = *details_named(analysis, "mix").counters;
    EXPECT_EQ(triad.bound, Bound::memory);
    EXPECT_EQ(mix.bound, Bound::compute);
    EXPECT_EQ(details_named(analysis, "smooth").counters->bound, Bound::latency);
    // Two operations for twelve bytes, less the stores that stay in L2.
    EXPECT_NEAR(*triad.roofline.points.at(0).flop_per_byte, 2.0 / 12, 0.02);
    EXPECT_NEAR(mix.roofline.points.at(0).flop, 2 * 8'589'934'592.0, 2e8);
    EXPECT_GT(*triad.roofline.points[0].fraction_of_roof, 0.8);
    EXPECT_GT(*mix.roofline.points[0].fraction_of_roof, 0.9);
    for (const KernelDetails& details : analysis.details) {
      EXPECT_EQ(std::ranges::count(details.counters->roofline.points, Arithmetic::fp16, &Roofline::Point::arithmetic),
                0);
    }
  }
}

TEST(RealKernels, WaitingForATurnIsBlamedOnTheCodeThatTakesTheTurns) {
  const Analysis analysis = analyze(load("kernels-before"));
  const SourceView& source = *details_named(analysis, "mix").source;
  EXPECT_THAT(std::string(source.text(source.lines[source.hottest_lines.at(0)])), HasSubstr("a = a * m + m"));
  EXPECT_NEAR(*source.total.blamed_samples, *source.total.samples, 0.5);
}

TEST(RealKernels, AreShownWithUnitsAndSource) {
  const Analysis analysis = analyze(load("kernels-before"));
  const KernelDetails& details = details_named(analysis, "scale_matrix");
  Document document;
  add_kernel_details(document, details, true);
  const std::string text = render_text(document, {});
  for (const char* part : {"Bound by memory", "Speed of light", "16,777,216 sectors", "kernels.cu:16", "LDG.E"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  EXPECT_EQ(details.counters->find("smsp__average_warps_issue_stalled_wait_per_issue_active.ratio")->unit, "cycle");
  const std::string html = render_html(document, "title");
  for (const char* part : {"Roofline", "time goes", "Annotated source"}) EXPECT_THAT(html, HasSubstr(part));
  EXPECT_THAT(roofline_chart(analysis), HasSubstr(">triad<"));

  std::string json_text;
  JsonWriter writer(json_text);
  writer.object([&] { write_kernel_details(writer, details); });
  const test::Json json = test::Json::parse(json_text);
  const test::Json& hottest = json["source"]["lines"].at(0);
  EXPECT_THAT(hottest["text"].text(), HasSubstr("FAULT"));
  EXPECT_EQ(hottest["excess_global_sectors"].number(), 2 * (16'777'216 - 2'097'152));

  const std::string manual = test::read_file(test::source_path("docs/sections.md"));
  for (const test::Json* object : {&json, &json["counters"], &json["source"], &hottest}) {
    for (const std::string& key : object->keys()) {
      EXPECT_THAT(manual, testing::AnyOf(HasSubstr(key + "`"), HasSubstr("`" + key + "."))) << key;
    }
  }
}

TEST(RealKernels, ATransformersLibraryKernelsGetNoWarning) {
  for (const char* name : {"gpt-before", "gpt-after"}) {
    for (const auto& [key, finding] : warnings_of(load(name)))
      ADD_FAILURE() << finding.kernel << ": " << finding.message;
  }
}

}  // namespace
}  // namespace kerf
