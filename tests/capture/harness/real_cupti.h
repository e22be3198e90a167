// The real CUPTI that tests without a GPU use: the one that KERF_TEST_CUPTI names, or else the toolkit's.
#pragma once

#include <gtest/gtest.h>

#include "capture/cupti/cupti.h"

namespace kerf::test {

std::string real_cupti_path();
const capture::Cupti& real_cupti();

// Its tests are skipped with a CUPTI that does nothing without a driver, where there is none.
class WithRealCupti : public testing::Test {
 protected:
  void SetUp() override;
};

// These also with one that is too old for counters.
class WithCounterApi : public WithRealCupti {
 protected:
  void SetUp() override;
};

}  // namespace kerf::test
