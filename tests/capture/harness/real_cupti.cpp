#include "tests/capture/harness/real_cupti.h"

#include "capture/system/host.h"
#include "support/error.h"

namespace kerf::test {

std::string real_cupti_path() { return capture::system::variable("KERF_TEST_CUPTI").value_or(KERF_REAL_CUPTI); }

const capture::Cupti& real_cupti() {
  static const capture::Cupti cupti(real_cupti_path());
  return cupti;
}

void WithRealCupti::SetUp() try { real_cupti(); } catch (const Error& error) {
  if (std::string_view(error.what()).find("without a driver") == std::string_view::npos) throw;
  GTEST_SKIP() << error.what();
}

void WithCounterApi::SetUp() {
  WithRealCupti::SetUp();
  if (!IsSkipped() && !real_cupti().has_counters()) GTEST_SKIP() << "counters need CUPTI 12.6";
}

}  // namespace kerf::test
