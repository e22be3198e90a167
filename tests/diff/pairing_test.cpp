#include <gmock/gmock.h>

#include "diff/pairing/name_forms.h"
#include "tests/diff/program.h"

namespace kerf::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

std::vector<std::string> members(const Comparison& comparison, size_t replacement) {
  std::vector<std::string> names;
  for (const auto& member : comparison.replacements.at(replacement).members) {
    names.push_back(comparison.kernels[member.kernel].name());
  }
  return names;
}

TEST(NameForms, DropWhatCompilersAdd) {
  const std::pair<const char*, const char*> cases[] = {{"triton_poi_fused_add_12", "triton_poi_fused_add"},
                                                       {"softmax_0d1d2de3", "softmax"},
                                                       {"triton__0d1d", "triton"},
                                                       {"relax.constprop.0", "relax"},
                                                       {"fusion.3", "fusion"},
                                                       {"(anonymous namespace)::f", "f"},
                                                       {"_GLOBAL__N__a1b2_7_main_cu_9f::f", "f"},
                                                       {"run<{lambda(int)#2}>", "run<{lambda(int)}>"},
                                                       {"add[abi:v1][abi:cw51]", "add"},
                                                       {"gemm_v2", "gemm_v2"},
                                                       {"conv_1d", "conv_1d"},
                                                       {"_1", "_1"},
                                                       {"", ""}};
  for (const auto& [name, form] : cases) EXPECT_EQ(without_suffixes(name), form);
  EXPECT_EQ(without_constants("gemm2<float, 64u, -1, true, T<8> >"), "gemm2<float, #, #, #, T<#> >");
  EXPECT_EQ(without_template_arguments("ns::gemm<float, T<8> >"), "ns::gemm");
}

TEST(Pairing, AnEmptyNameIsAName) {
  const LaunchPlan plan = {.kernels = {{.name = ""}}};
  const std::vector<KernelPair> pairs = pair_by_name(plan, plan, {});
  ASSERT_EQ(pairs.size(), 1U);
  EXPECT_EQ(pairs[0].how, Pairing::name);
}

TEST(Pairing, FollowsANameThroughParametersSuffixesAndTemplateArguments) {
  const Comparison result = compare(
      {{{"void a(int)", 9 * kUs}, {"triton_add_3", 9 * kUs}, {"void t<float, 4>()", 9 * kUs}, {"u<float>", 9 * kUs}}},
      {{{"u<half>", 9 * kUs}, {"void t<float, 8>()", 9 * kUs}, {"triton_add_7", 9 * kUs}, {"void a(long)", 9 * kUs}}});
  ASSERT_EQ(result.kernels.size(), 4U);
  EXPECT_EQ(kernel(result, "a").pairing, Pairing::parameters);
  EXPECT_EQ(kernel(result, "triton_add_3").pairing, Pairing::suffix);
  EXPECT_EQ(kernel(result, "t<float, 4>").new_name, "t<float, 8>");
  EXPECT_EQ(kernel(result, "u<float>").pairing, Pairing::template_arguments);
}

TEST(Pairing, LeavesAnAmbiguousTemplateUnpaired) {
  const Comparison result = compare({{{"g<1>", 9 * kUs}, {"g<2>", 9 * kUs}}}, {{{"g<3>", 9 * kUs}}});
  EXPECT_EQ(kernel(result, "g<3>").time.verdict, Verdict::added);
  EXPECT_THAT(members(result, 0), UnorderedElementsAre("g<1>", "g<2>", "g<3>"));
}

TEST(Pairing, AChangedShapeIsTheSameKernelAndAReason) {
  const Comparison result = compare({{{"a", 400 * kUs, "", 16}}}, {{{"a", 20 * kUs, "", 4096}}});
  ASSERT_EQ(result.kernels.size(), 1U);
  EXPECT_EQ(result.kernels[0].reasons.at(0).code, "launch-shape");
  EXPECT_THAT(result.kernels[0].reasons[0].text, HasSubstr("grid 16 → 4096"));
}

TEST(Pairing, InfersRenamesFromPosition) {
  for (const bool marked : {true, false}) {
    const Comparison result =
        compare({{{"one", 9 * kUs, "", 1}, {"x", 9 * kUs}, {"two", 9 * kUs, "", 2}, {"y", 9 * kUs}}, 10, marked},
                {{{"eins", 9 * kUs, "", 3}, {"x", 9 * kUs}, {"zwei", 18 * kUs, "", 4}, {"y", 9 * kUs}}, 10, marked});
    EXPECT_EQ(kernel(result, "one").new_name, "eins");
    EXPECT_EQ(kernel(result, "two").new_name, "zwei");
    EXPECT_EQ(kernel(result, "two").pairing, Pairing::inferred);
    EXPECT_EQ(kernel(result, "two").time.verdict, Verdict::slower);
  }
}

TEST(Pairing, InfersThatAllKernelsWereRenamedFromTheirShapes) {
  const Comparison result =
      compare({{{"a", 9 * kUs, "", 1}, {"b", 9 * kUs, "", 2}}}, {{{"c", 9 * kUs, "", 1}, {"d", 9 * kUs, "", 2}}});
  EXPECT_EQ(kernel(result, "a").new_name, "c");
  EXPECT_EQ(kernel(result, "b").new_name, "d");
}

TEST(Pairing, InfersARenameThatMovedInsideItsRange) {
  const Comparison result = compare({{{"a", 9 * kUs, "r"}, {"x", 9 * kUs, "r"}, {"b", 9 * kUs, "s"}}},
                                    {{{"x", 9 * kUs, "r"}, {"c", 9 * kUs, "r"}, {"d", 9 * kUs, "s"}}});
  EXPECT_EQ(kernel(result, "a").new_name, "c");
  EXPECT_EQ(kernel(result, "b").new_name, "d");
}

TEST(Pairing, DoesNotPairWhatWasRemovedInOnePlaceWithWhatWasAddedInAnother) {
  const Comparison result = compare({{{"a", 9 * kUs, "r"}, {"x", 9 * kUs, "r"}, {"y", 9 * kUs, "s"}}},
                                    {{{"x", 9 * kUs, "r"}, {"y", 9 * kUs, "s"}, {"b", 9 * kUs, "s"}}});
  EXPECT_EQ(kernel(result, "a").time.verdict, Verdict::removed);
  EXPECT_EQ(kernel(result, "b").time.verdict, Verdict::added);
  EXPECT_TRUE(result.replacements.empty());
  EXPECT_EQ(result.unpaired.value().base_ns, 90 * kUs);
}

TEST(Pairing, SetsAFusedKernelAgainstThoseItReplaced) {
  const Comparison result = compare({{{"mm", 50 * kUs, "attend"},
                                      {"mask", 20 * kUs, "attend"},
                                      {"softmax", 30 * kUs, "attend"},
                                      {"mm", 50 * kUs, "mlp"}}},
                                    {{{"flash", 40 * kUs, "attend"}, {"mm", 50 * kUs, "mlp"}}});
  ASSERT_EQ(result.replacements.size(), 1U);
  const Replacement& fusion = result.replacements[0];
  EXPECT_EQ(fusion.range, "step/attend");
  EXPECT_THAT(members(result, 0), testing::ElementsAre("mm", "softmax", "mask", "flash"));
  EXPECT_EQ(fusion.time.base_ns, 1000 * kUs);
  EXPECT_EQ(fusion.time.new_ns, 400 * kUs);
  EXPECT_THAT(kernel(result, "mask").reasons.at(0).text, HasSubstr("replaced by flash"));
}

TEST(Pairing, SeesAKernelAbsorbItsNeighbour) {
  const Comparison result =
      compare({{{"x", 9 * kUs}, {"gemm", 100 * kUs}, {"bias", 40 * kUs}}}, {{{"x", 9 * kUs}, {"gemm", 110 * kUs}}});
  EXPECT_THAT(members(result, 0), UnorderedElementsAre("gemm", "bias"));
}

TEST(Pairing, AnOverrideBeatsANameAndTakesAUniquePart) {
  const Program base{{{"ns::old<int>", 9 * kUs}, {"kept", 9 * kUs}, {"operator==", 9 * kUs}}};
  const Program next{{{"other", 9 * kUs}, {"kept", 9 * kUs}, {"third", 9 * kUs}}};
  const Comparison result = compare(base, next, {{"old=kept", "operator===other"}});
  EXPECT_EQ(kernel(result, "ns::old<int>").new_name, "kept");
  EXPECT_EQ(kernel(result, "ns::old<int>").pairing, Pairing::user);
  EXPECT_EQ(kernel(result, "other").base_name, "operator==");

  const std::pair<std::vector<std::string>, const char*> refusals[] = {
      {{"old"}, "OLD=NEW"},
      {{"gone=kept"}, "no base kernel is called 'gone'"},
      {{"old=th"}, "part of 2 new kernels"},
      {{"=kept"}, "no base kernel"},
      {{"old=kept", "old=third"}, "one partner"}};
  for (const auto& refusal : refusals) {
    EXPECT_THAT([&] { compare(base, next, {refusal.first}); }, ThrowsMessage<Error>(HasSubstr(refusal.second)));
  }
}

TEST(Pairing, InfersARenameBetweenRunsOfDifferentLengthsWithoutSteps) {
  const Comparison result =
      compare({{{"a", 9 * kUs}, {"x", 9 * kUs}}, 10, false}, {{{"b", 9 * kUs}, {"x", 9 * kUs}}, 30, false});
  EXPECT_EQ(kernel(result, "a").new_name, "b");
  EXPECT_THAT(warning_codes(result), Contains("different-length"));
}

}  // namespace
}  // namespace kerf::test
