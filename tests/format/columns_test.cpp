#include "format/codec/columns.h"

#include <gtest/gtest.h>

#include <random>
#include <tuple>

namespace kerf::test {
namespace {

auto row(const EventRows& rows, size_t i) {
  return std::tuple(rows.start_ns(i), rows.duration_ns(i), rows.correlation(i), rows.site_index(i));
}

// The counts lie around the decoder's blocks of 512, and a width of 0 makes columns with no planes.
TEST(Columns, UnpackToWhatWasPackedAtEveryCountAndWidth) {
  std::mt19937_64 random(1);
  for (const size_t count : {1, 2, 255, 511, 512, 513, 1023, 1024, 1025, 1700}) {
    for (const int bits : {0, 1, 8, 9, 17, 32, 33, 41, 55}) {
      const auto number = [&] { return static_cast<int64_t>(random() & ((uint64_t{1} << bits) - 1)); };
      EventRows rows;
      for (size_t i = 0; i < count; ++i) {
        rows.append(number(), number(), static_cast<uint32_t>(number()), static_cast<uint32_t>(number() >> 1));
      }
      const Columns<std::string> packed = pack_columns(rows);
      EventRows unpacked;
      unpack_columns({packed.count, packed.base_ns, packed.base_correlation, packed.sites, packed.gaps,
                      packed.durations, packed.correlations},
                     SIZE_MAX, unpacked);
      ASSERT_EQ(unpacked.size(), count);
      for (size_t i = 0; i < count; ++i) ASSERT_EQ(row(unpacked, i), row(rows, i)) << count << " of " << bits;
    }
  }
}

}  // namespace
}  // namespace kerf::test
