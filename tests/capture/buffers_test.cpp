// Against the real CUPTI, which steps through records with no GPU.
#include "capture/session/buffers.h"

#include <gmock/gmock.h>

#include <cstring>

#include "tests/capture/harness/real_cupti.h"

namespace kerf::capture {
namespace {

using testing::ElementsAre;
using Buffers = test::WithRealCupti;

constexpr uint32_t kUnfinishedKernel = 0x8000000a;  // as seen on an H200
constexpr size_t kCallBytes = 40;

std::vector<uint64_t> ends_of(const Records& records) {
  std::vector<uint64_t> ends;
  for (const CUpti_Activity* record : records) ends.push_back(end_of(*record));
  return ends;
}

void put(uint8_t* place, uint32_t kind, size_t end_offset, uint64_t end) {
  std::memcpy(place, &kind, sizeof kind);
  std::memcpy(place + end_offset, &end, sizeof end);
}

TEST_F(Buffers, EachRecordAroundARunningKernelIsTakenOnce) {
  BufferPool pool(test::real_cupti());
  uint8_t* memory = pool.lend();
  EXPECT_THAT(pool.withheld(), ElementsAre());

  put(memory, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, offsetof(CUpti_ActivityKernel9, end), 11);
  size_t kernel_bytes = sizeof(CUpti_ActivityKernel9);
  for (; kernel_bytes < 512; kernel_bytes += 8) {  // later releases have longer records
    put(memory + kernel_bytes, kUnfinishedKernel, offsetof(CUpti_ActivityKernel9, end), 0);
    if (pool.look(memory).size() == 2) break;
    put(memory + kernel_bytes, 0, offsetof(CUpti_ActivityKernel9, end), 0);
  }
  put(memory + 2 * kernel_bytes, CUPTI_ACTIVITY_KIND_RUNTIME, offsetof(CUpti_ActivityAPI, end), 33);
  EXPECT_THAT(pool.withheld(), ElementsAre(memory));

  Batch batch;
  pool.peek(memory, batch);
  EXPECT_THAT(ends_of(batch.all), ElementsAre(11, 0, 33));
  EXPECT_THAT(batch.fresh, ElementsAre());
  pool.peek(memory, batch);
  EXPECT_THAT(ends_of(batch.fresh), ElementsAre(11, 33));
  EXPECT_THAT(ends_of(batch.unfinished), ElementsAre(0));
  EXPECT_EQ(std::memcmp(memory + kernel_bytes, &kUnfinishedKernel, sizeof kUnfinishedKernel),
            0);  // CUPTI's own is untouched

  put(memory + kernel_bytes, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, offsetof(CUpti_ActivityKernel9, end), 22);
  pool.give_back(memory, 2 * kernel_bytes + kCallBytes);
  ASSERT_TRUE(pool.next_returned(batch));
  EXPECT_THAT(ends_of(batch.fresh), ElementsAre(22));
}

}  // namespace
}  // namespace kerf::capture
