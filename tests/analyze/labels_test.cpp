// Labels and categories of kernels, users' patterns, and whom advice is addressed to.
#include <gmock/gmock.h>

#include <random>

#include "analyze/labels/kernel_patterns.h"
#include "analyze/rules/audience.h"
#include "support/error.h"

namespace kerf::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Labels, KeepTheMeaningfulWord) {
  struct Case {
    const char* name;
    const char* label;
    KernelCategory category;
    const char* library;
  };
  constexpr Case kCases[] = {
      {"at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, std::array<char*, 3ul> >",
       "add (float)", KernelCategory::elementwise, "PyTorch"},
      {"internal::gemvx::kernel<int, int, __half, __half, float>", "gemvx (half)", KernelCategory::matrix_product,
       "cuBLAS"},
      {"pytorch_flash::flash_bwd_dq_dk_dv_loop_seqk_parallel_kernel<Traits>", "flash attention backward",
       KernelCategory::attention, "PyTorch"},
      {"triton_poi_fused_add_all_reduce_3", "fused add_all_reduce", KernelCategory::elementwise, "torch.compile"},
      {"ncclDevKernel_AllReduce_Sum_bf16_RING_LL", "NCCL AllReduce", KernelCategory::communication, "NCCL"},
      {"triad<float>", "triad<float>", KernelCategory::other, ""},
      {"step<Reduce>", "step<Reduce>", KernelCategory::other, ""},
  };
  for (const Case& one : kCases) {
    const KernelClass kind = KernelPatterns::load("")->classify(one.name);
    EXPECT_EQ(kind.label, one.label);
    EXPECT_EQ(kind.category, one.category) << one.name;
    EXPECT_EQ(kind.library, one.library) << one.name;
  }
}

TEST(Labels, AUsersPatternsComeFirstAndFallBackKeyByKey) {
  const KernelPatterns patterns(R"(
    [[kernel]]
    match = '^acme::(\w+)_kernel<'
    label = "acme $1$type$7"
    traits = ["softmax"]
    [[kernel]]
    match = '^nvjet'
    library = "")",
                                "mine.toml");
  const KernelClass own = patterns.classify("acme::softmax_kernel<float>");
  EXPECT_EQ(own.label, "acme softmax (float)");
  EXPECT_EQ(own.category, KernelCategory::normalization);
  EXPECT_TRUE(own.has(KernelTrait::softmax));
  EXPECT_EQ(patterns.classify("nvjet_tst_128x128_64x6_2x1_v_bz_TNT").library, "");
}

TEST(Labels, AWrongEntryIsRefusedWithItsLine) {
  const auto refused = [](const std::string& entry, const char* cause) {
    EXPECT_THAT([&] { KernelPatterns("[[kernel]]\n" + entry, "mine.toml"); },
                ThrowsMessage<Error>(testing::AllOf(HasSubstr("mine.toml:"), HasSubstr(cause))));
  };
  refused("match = '('", "not a regular expression");
  refused("label = 'a'", "match");
  refused("match = 'a'\ncategory = 'gemm'", "matrix product");
  refused("match = 'a'\ntraits = ['fast']", "fp32-units");
  refused("match = 'a'\nlable = 'b'", "lable");
}

TEST(Labels, DamagedPatternsAreRefusedOrGiveALabel) {
  const std::string whole = "[[kernel]]\nmatch = '^(a)(b)?'\nlabel = '$1$2$type'\ntraits = ['softmax']\n";
  std::mt19937 random(7);
  int accepted = 0;
  for (int round = 0; round < 150; ++round) {
    std::string text = whole;
    text[random() % text.size()] = "$()[]'\\9\n\xff"[random() % 10];
    try {
      EXPECT_FALSE(KernelPatterns(text, "mine.toml").classify("ab<half>").label.empty()) << text;
      ++accepted;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("mine.toml"));
    }
  }
  EXPECT_GT(accepted, 0);
}

TEST(Audience, ALibrarysCallerHearsOnlyOfTensors) {
  Finding grid = {.rule = "small-grid", .severity = Severity::warning, .remedy = "Launch more blocks."};
  ASSERT_TRUE(address_finding({"cuDNN"}, grid));
  EXPECT_EQ(grid.severity, Severity::note);
  EXPECT_THAT(grid.remedy, HasSubstr("shapes and layout"));
  Finding occupancy = {.rule = "low-occupancy", .remedy = "Use fewer registers."};
  EXPECT_FALSE(address_finding({"cuDNN"}, occupancy));
  ASSERT_TRUE(address_finding({}, occupancy));
  EXPECT_EQ(occupancy.remedy, "Use fewer registers.");
  ASSERT_TRUE(address_finding({.triton = true}, occupancy));
  EXPECT_THAT(occupancy.remedy, HasSubstr("num_stages"));
}

}  // namespace
}  // namespace kerf::test
