#include <gmock/gmock.h>

#include "analyze/analysis.h"
#include "analyze/kernel/source/sass.h"
#include "analyze/render/kernel/kernel_render.h"
#include "tests/analyze/kernel/synthetic_kernel.h"
#include "tests/support/json.h"

namespace kerf {
namespace {

using test::details_of;
using test::SyntheticShape;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string kExecuted(instruction_metric::kExecuted);
const std::string kSectors(instruction_metric::kGlobalSectors);
constexpr const char* kDramRead = "dram__bytes_read.sum";

Bound bound_of(const SyntheticShape& shape) { return details_of({shape}).counters->bound; }

test::Json json_of(const KernelDetails& details) {
  std::string text;
  JsonWriter json(text);
  json.object([&] { write_kernel_details(json, details); });
  return test::Json::parse(text);
}

TEST(Details, TheBusiestUnitGivesTheClass) {
  EXPECT_EQ(bound_of(SyntheticShape().busy(90, 10, 10, 10)), Bound::compute);
  EXPECT_EQ(bound_of(SyntheticShape().busy(20, 10, 10, 85)), Bound::memory);
  EXPECT_EQ(bound_of(SyntheticShape().busy(91, 90, 10, 10)), Bound::memory);
  EXPECT_EQ(bound_of(SyntheticShape().busy(30, 10, 40, 40)), Bound::latency);
  // SM throughput includes loads and stores, so alone it does not say.
  EXPECT_EQ(bound_of({.metrics = {{"sm__throughput.avg.pct_of_peak_sustained_elapsed", 97}}}), Bound::unknown);
}

TEST(Details, TheRooflineFollowsFromCounts) {
  const std::string count = "smsp__sass_thread_inst_executed_op_";
  const Roofline roofline =
      details_of({{.metrics = {{"gpu__time_duration.sum", 1e6},
                               {"sm__cycles_elapsed.avg.per_second", 1e9},
                               {"dram__bytes.sum.peak_sustained", 1000},
                               {"dram__cycles_elapsed.avg.per_second", 2e9},
                               {kDramRead, 6e8},
                               {"dram__bytes_write.sum", 4e8},
                               {count + "fadd_pred_on.sum", 1e9},
                               {count + "fmul_pred_on.sum", 0},
                               {count + "ffma_pred_on.sum", 2e9},
                               {"sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained", 10'000}}}})
          .counters->roofline;
  ASSERT_EQ(roofline.points.size(), 1);
  EXPECT_DOUBLE_EQ(roofline.roofs.at(0).flop_per_s, 2e13);
  EXPECT_DOUBLE_EQ(roofline.points[0].flop_per_s, 5e12);
  EXPECT_DOUBLE_EQ(*roofline.points[0].flop_per_byte, 5);
  EXPECT_DOUBLE_EQ(*roofline.points[0].fraction_of_roof, 0.5);
}

TEST(Details, CountersAreOfOneShapeAndNeverAMean) {
  SyntheticShape small = {.blocks = 1000, .launches = 3, .duration_ns = 10'000, .metrics = {{kDramRead, 100}}};
  SyntheticShape large = {.blocks = 9000, .launches = 1, .duration_ns = 50'000, .metrics = {{kDramRead, 900}}};
  const SyntheticShape unprofiled = {.blocks = 7, .duration_ns = 80'000};
  const KernelDetails details = details_of({small.busy(0, 0, 0, 40), large.busy(0, 0, 0, 80), unprofiled});
  EXPECT_DOUBLE_EQ(*details.counters->find(kDramRead)->value, 900);
  EXPECT_DOUBLE_EQ(*details.counters->speed_of_light.dram, 0.8);
  EXPECT_EQ(details.leading_shape, 1);
  EXPECT_DOUBLE_EQ(details.profiled_fraction, 0.5);
}

TEST(Details, VariantsHaveTheirOwnRowsWithTheLastUsedFirst) {
  const SyntheticShape loser = {.launches = 20, .duration_ns = 900'000, .metrics = {{kDramRead, 32}}, .code = 7};
  const SyntheticShape winner = {.launches = 20, .metrics = {{kDramRead, 4}}, .code = 3};
  const SyntheticShape rare = {.metrics = {{kDramRead, 1}}, .code = 9};
  const Analysis analysis = analyze(test::synthetic_report({winner, loser, winner, rare}));
  std::vector<std::pair<std::string, double>> rows;
  for (const KernelDetails& details : analysis.details)
    rows.emplace_back(details.kind.label, *details.counters->find(kDramRead)->value);
  EXPECT_THAT(rows, ElementsAre(std::pair("kernel", 4), std::pair("kernel [variant 2]", 32),
                                std::pair("kernel [variant 3]", 1)));
  EXPECT_EQ(analyze(test::synthetic_report({winner})).summary.kernels.rows[KernelId(0)].variant, 0);
}

TEST(Details, WhatReplayLeftInTheCachesIsWithheld) {
  const auto counters = [](double dram_bytes, double l2_bytes, int64_t counted_ns, int64_t natural_ns) {
    SyntheticShape shape = {
        .duration_ns = counted_ns,
        .metrics = {
            {kDramRead, dram_bytes}, {"dram__bytes_write.sum", 0}, {"l1tex__m_xbar2l1tex_read_bytes.sum", l2_bytes}}};
    shape.busy(10, 10, 40, dram_bytes / static_cast<double>(counted_ns) / 30).duration_ns = natural_ns;
    const KernelCounters all = *analyze(test::synthetic_report({shape}, "", "k", true)).details.at(0).counters;
    return std::pair(all.memory.dram.read_bytes, all.bound);
  };
  EXPECT_EQ(counters(134e6, 134e6, 50'000, 50'000), std::pair(Figure(134e6), Bound::memory));  // more than L2 holds
  EXPECT_EQ(counters(0, 33e6, 12'000, 13'000), std::pair(Figure(), Bound::unknown));           // could be DRAM's
  EXPECT_EQ(counters(0, 4e6, 200'000, 200'000), std::pair(Figure(), Bound::latency));          // could not
  EXPECT_EQ(counters(4e6, 4e6, 200'000, 200'000), std::pair(Figure(4e6), Bound::latency));     // it missed anyway
  EXPECT_EQ(counters(4e6, 4e6, 200'000, 300'000), std::pair(Figure(), Bound::unknown));
}

TEST(Source, TritonsLibraryIsNotBlamed) {
  Report report = test::synthetic_report({{.instructions = {{1, "LDG", {{kExecuted, 1}}},
                                                            {40, "FMNMX", {{kExecuted, 9}}},
                                                            {3, "FADD", {{kExecuted, 1}}}}}},
                                         "x = tl.load(p)\nm = tl.max(x, 0)\ny = x - m\n");
  report.profiles[0].instructions[1].source.file = report.source_files.add({"/venv/triton/language/standard.py"});
  const std::shared_ptr<const SourceView> source = analyze(report).details.at(0).source;
  EXPECT_EQ(source->text(source->lines[source->hottest_lines[0]]), "m = tl.max(x, 0)");
}

TEST(Details, AbsentIsNullAndNotZero) {
  const test::Json traced = json_of(details_of({{}}));
  for (const char* key : {"bound", "counters", "source"}) EXPECT_TRUE(traced[key].is_null()) << key;
  const test::Json basic = json_of(details_of({SyntheticShape().busy(90, 10, 10, 10)}));
  EXPECT_EQ(basic["bound"].text(), "compute");
  for (const char* key : {"stalls", "pipes", "achieved_occupancy"})
    EXPECT_TRUE(basic["counters"][key].is_null()) << key;
}

TEST(Source, AWaitIsBlamedOnTheLoadWithOrWithoutSass) {
  SyntheticShape shape = {.instructions = {{1, "LDG.E R4, desc[UR4][R2.64]", {{kExecuted, 10}, {kSectors, 40}}},
                                           {2, "IADD3 R6, R7, 0x1, RZ", {{kExecuted, 10}, {"wait", 10}}},
                                           {3, "FMUL R5, R4, 2", {{kExecuted, 10}, {"long_scoreboard", 90}}}}};
  for (int pass = 0; pass < 2; ++pass) {
    const std::shared_ptr<const SourceView> source = details_of({shape}).source;
    EXPECT_THAT(source->hottest_lines, ElementsAre(0, 1, 2));
    EXPECT_DOUBLE_EQ(*source->lines[0].costs.blamed_fraction, 0.9);
    EXPECT_DOUBLE_EQ(*source->lines[2].costs.sample_fraction, 0.9);
    EXPECT_DOUBLE_EQ(*source->total.blamed_samples, 100);
    for (test::SyntheticInstruction& instruction : shape.instructions) instruction.sass.clear();
  }
}

TEST(Source, SassIsTakenApart) {
  EXPECT_EQ(sass_opcode("@!P0 LDG.E.64 R2, desc[UR4][R4.64+0x10]"), "LDG.E.64");
  EXPECT_THAT(sass_registers("@!P0 LDG.E.64 R2, desc[UR4][R4.64+0x10]").written, ElementsAre(2, 3));
  EXPECT_THAT(sass_registers("STG.E [R4.64], R7").read, ElementsAre(4, 7));
  EXPECT_EQ(address_register("STL [R1+0x8], R9"), 1);
  EXPECT_EQ(address_register("LDG.E R2, desc[UR4][R4.64]"), 4);
  EXPECT_FALSE(address_register("LDC R1, c[0x0][0x28]"));
}

TEST(Rendering, SourceTextStaysText) {
  const std::string line = "a < b; </td><script>alert(1)</script> | \x1b[31m";
  SyntheticShape shape = {.instructions = {{2, "<b>", {{kExecuted, 10}, {"wait", 10}}}, {999, "", {{kExecuted, 1}}}}};
  const KernelDetails details = details_of({shape.busy(90, 10, 10, 10)}, "first\r\n" + line + "\r\n");
  Document document;
  add_kernel_details(document, details, true);
  const std::string html = render_html(document, "title");
  EXPECT_THAT(html, HasSubstr("&lt;script&gt;"));
  EXPECT_THAT(html, Not(HasSubstr("<script")));
  EXPECT_THAT(render_markdown(document), Not(HasSubstr("\x1b")));
  EXPECT_THAT(render_text(document, {}), Not(HasSubstr("\x1b")));
  EXPECT_EQ(json_of(details)["source"]["lines"].at(0)["text"].text(), line);
}

}  // namespace
}  // namespace kerf
