// What must hold with every release of the real CUPTI. `./dev cupti-test` runs it against each.
#include <gmock/gmock.h>

#include <set>

#include "capture/cupti/activities.h"
#include "capture/system/host.h"
#include "tests/capture/harness/real_cupti.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::capture {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using RealCupti = test::WithRealCupti;

TEST_F(RealCupti, CallsThatMapMemoryOrUpdateGraphsAreRecordedAndPollsAreNot) {
  std::set<std::string> names;
  for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
    call_ids(test::real_cupti(), domain,
             [&names](std::string_view name) { return call_matters(name) && names.emplace(name).second; });
  }
  EXPECT_THAT(names, testing::IsSupersetOf({"cudaLaunchKernel", "cuMemMap", "cuMemSetAccess", "cudaGraphExecUpdate"}));
  EXPECT_THAT(names, Not(Contains(HasSubstr("Query"))));
  if (test::real_cupti().api_version() < kCupti12_6) return;
  EXPECT_THAT(names, testing::IsSupersetOf(
                         {"cuCtxRecordEvent", "cuCtxWaitEvent", "cuGreenCtxRecordEvent", "cuGreenCtxWaitEvent"}));
}

TEST(RealCuptiTools, NeitherCrashNorMisnameIt) {
  const auto run = [](std::vector<std::string> words) {
    words.insert(words.begin(), {test::tool("kerf-capture"), "--cupti", test::real_cupti_path()});
    return test::run(words);
  };
  const std::string release = system::variable("KERF_TEST_CUPTI_RELEASE").value_or("1[23]\\.[0-9]");
  const bool needs_driver = system::Library(test::real_cupti_path()).symbol("cuptiActivityEnable_v2") != nullptr;
  const std::string named = needs_driver && driver_version() < 13000 ? "is CUPTI 13.2 or later" : release;
  const test::Outcome doctor = run({"--doctor"});
  EXPECT_THAT(doctor.status, AnyOf(0, 125));
  EXPECT_THAT(doctor.out, testing::ContainsRegex(named == release ? "CUPTI +(12.0 or )?" + release : named));

  const test::Outcome listed = run({"--list-metrics", "--chip", "GH100"});
  if (listed.status == 0) {
    EXPECT_THAT(listed.out, HasSubstr("dram__bytes_read.sum"));
  } else {
    EXPECT_EQ(listed.status, 125);
    EXPECT_THAT(listed.err, testing::AllOf(testing::ContainsRegex(named), HasSubstr("--cupti")));
  }
}

}  // namespace
}  // namespace kerf::capture
