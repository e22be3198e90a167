#include <gmock/gmock.h>

#include "capture/counters/hardware/snapshot.h"
#include "capture/counters/replay/profile_joiner.h"
#include "capture/counters/replay/profiled_kernel.h"
#include "capture/counters/source/cubin.h"
#include "tests/support/paths.h"

namespace kerf::capture {
namespace {

using testing::HasSubstr;

TEST(Listing, GivesInlinedCodeItsAuthorsLine) {
  const Listing listing = parse_listing(R"(	.section	.text._Z1kPf,"ax",@progbits
_Z1kPf:
        /*0000*/                   LDC R1, c[0x0][0x28] ;
	//## File "/opt/cuda/bin/../targets/x86_64-linux/include/atomic.hpp", line 84 inlined at "/src/a b.cu", line 3
	//## File "/src/a b.cu", line 3 inlined at "/src/a b.cu", line 7
	//## File "/src/a b.cu", line 7
        /*0010*/              @!P0 REDG.E.ADD desc[UR4][R2.64], R5 ;
        /*0020*/                   NOP;
	//## File "/src/a b.cu", line 8
.L_x_0:
        /*0030*/                   EXIT ;
        /*0040*/                   NOP;
)");
  EXPECT_EQ(listing, (Listing{{0x00, {"LDC R1, c[0x0][0x28]", "", 0}},
                              {0x10, {"@!P0 REDG.E.ADD desc[UR4][R2.64], R5", "/src/a b.cu", 3}},
                              {0x20, {"NOP", "/src/a b.cu", 3}},
                              {0x30, {"EXIT", "/src/a b.cu", 8}}}));
}

TEST(Cubin, FindsAFunctionByItsWholeName) {
  const std::string elf = test::read_file("/proc/self/exe");
  EXPECT_GT(symbol_index(elf, "_start").value_or(0), 0);
  EXPECT_EQ(symbol_index(elf, "_sta"), std::nullopt);
  for (const size_t size : {size_t{0}, size_t{40}, elf.size() / 2}) {
    EXPECT_EQ(symbol_index(std::string_view(elf).substr(0, size), "_start"), std::nullopt);
  }
}

TEST(Snapshot, PutsABufferBackAgainAndAgain) {
  for (const size_t size : {0, 1, 1 << 20, (1 << 20) + 1, 1 << 22, 5'000'003}) {
    std::vector<uint8_t> buffer(size);
    for (size_t i = 0; i < buffer.size(); ++i) buffer[i] = static_cast<uint8_t>(i % 820'000 * 7 / 5);
    const std::vector<uint8_t> original = buffer;
    Snapshot snapshot;
    snapshot.take(buffer);
    for (int round = 0; round < 2; ++round) {
      for (uint8_t& byte : buffer) ++byte;
      snapshot.restore(buffer);
      EXPECT_TRUE(buffer == original) << size;
    }
  }
}

TEST(ProfiledKernel, CarriesOverToTheNextRun) {
  ProfiledKernel kernel{"_Z1kv", 0, 1234, "why", {0, 1, 255}, 3};
  kernel.code = {{{"m", "what"}}, {{{7, "f"}, {{16, {{"m", uint64_t{1} << 40}}}}}}};
  kernel.code_failure = "no samples";
  const std::string packed = pack_profiled_kernel(kernel);
  EXPECT_EQ(unpack_profiled_kernel(packed).value().code, kernel.code);
  EXPECT_EQ(pack_profiled_kernel(unpack_profiled_kernel(packed).value()), packed);
  EXPECT_FALSE(unpack_profiled_kernel(packed.substr(0, packed.size() - 1)));
  EXPECT_FALSE(unpack_profiled_kernel(""));
}

TEST(Readings, NoShareOfPeakExceedsTheWhole) {
  const auto bounded = [](const char* name, double value) {
    Reading reading{{name}, value};
    bound_percentage(reading);
    return reading;
  };
  EXPECT_EQ(bounded("a.avg.pct_of_peak_sustained_elapsed", 100.7).value, 100);
  EXPECT_EQ(bounded("a.avg.pct_of_peak_sustained_elapsed", 100.7).missing, "");
  EXPECT_THAT(bounded("lts__t_sector_hit_rate.pct", 130).missing, HasSubstr("130%"));
  EXPECT_EQ(bounded("a.sum", 130).value, 130);
}

TEST(Readings, PassesFromUnequalLaunchesAreNotCombined) {
  EXPECT_EQ(unequal_work({50'000, 60'000, 52'000}, 0), "");
  EXPECT_EQ(unequal_work({2'000, 9'000}, 0), "");
  EXPECT_EQ(unequal_work({50'000, 2'000'000, 52'000}, 1), "");
  EXPECT_THAT(unequal_work({50'000, 200'000, 52'000}, 0), HasSubstr("from 50.0 µs to 200 µs"));
}

class LedgerTest : public testing::Test {
 protected:
  std::optional<Timing> trace(const char* name, uint32_t correlation, int64_t duration_ns = 50'000) {
    KernelSite site{part_.string(name), part_.stream({recording_, part_.device({recording_})})};
    return joiner_.review(part_.report(), correlation, duration_ns, site) ? std::optional(site.timing) : std::nullopt;
  }

  ProfileJoiner joiner_;
  ReportBuilder part_;
  RecordingId recording_ = part_.recording({});
};

TEST_F(LedgerTest, KeepsTheProfilersKernelsOutAndMarksDisturbedOnes) {
  joiner_.watch(4, true);
  for (const uint32_t correlation : {5, 5, 6, 9}) joiner_.hide(correlation);
  EXPECT_EQ(trace("k", 3), Timing::measured);
  EXPECT_EQ(trace("k", 4), Timing::disturbed);
  EXPECT_EQ(trace("WaitNs", 4), std::nullopt);
  EXPECT_EQ(trace("WaitNs", 7), Timing::measured);
  for (uint32_t correlation = 0; correlation < 12; ++correlation) {
    EXPECT_EQ(joiner_.hides(correlation), correlation == 5 || correlation == 6 || correlation == 9) << correlation;
  }
}

TEST_F(LedgerTest, HoldsAProfileUntilItsLaunchesAreTraced) {
  for (const uint32_t correlation : {1, 2, 3}) joiner_.watch(correlation, true);
  joiner_.submit({.correlation = 1, .readings = {{{"a.sum"}, 7}, {{"b.sum"}, 0, "why"}}, .pass_correlations = {2}});
  joiner_.submit({.correlation = 3});
  trace("k", 1);
  joiner_.publish(part_, recording_, false);
  EXPECT_TRUE(part_.report().profiles.empty());
  trace("k", 2);
  joiner_.publish(part_, recording_, true);
  const Report& report = part_.report();
  ASSERT_EQ(report.profiles.size(), 1);
  EXPECT_EQ(report.strings[report.kernels.sites[report.profiles[0].site].name], "k");
  EXPECT_EQ(report.profiles[0].values.at(0).value, 7);
  EXPECT_EQ(report.strings[report.profiles[0].missing.at(0).reason], "why");
  EXPECT_EQ(report.diagnostics.at(0).code, "counters-lost");
}

}  // namespace
}  // namespace kerf::capture
