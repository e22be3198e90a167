#include "format/codec/columns.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "support/error.h"

namespace kerf {
namespace {

template <class Unsigned>
Unsigned zigzag(Unsigned difference) {
  return difference << 1 ^ (Unsigned{0} - (difference >> (8 * sizeof(Unsigned) - 1)));
}

template <class Unsigned>
Unsigned unzigzag(Unsigned coded) {
  return coded >> 1 ^ (Unsigned{0} - (coded & 1));
}

template <class Value>
std::string to_planes(size_t count, const Value& value) {
  std::vector<uint64_t> values(count);
  uint64_t bits = 0;
  for (size_t i = 0; i < count; ++i) bits |= values[i] = value(i);
  const size_t width = (std::bit_width(bits) + 7) / 8;
  std::string planes(width * count, '\0');
  for (size_t plane = 0; plane < width; ++plane) {
    char* out = planes.data() + plane * count;
    for (size_t i = 0; i < count; ++i) out[i] = static_cast<char>(values[i] >> (8 * plane));
  }
  return planes;
}

// Decoding goes a block at a time, so that the numbers stay in the first-level cache.
constexpr size_t kBlock = 512;

template <class Unsigned>
class PlaneReader {
 public:
  PlaneReader(std::string_view planes, size_t count) : planes_(planes), count_(count) {
    if (planes.size() % count != 0 || planes.size() / count > sizeof(Unsigned))
      throw Error("a column has a wrong size");
  }

  // What lies past the column's last number means nothing.
  const std::array<Unsigned, kBlock>& block(size_t first) {
    for (size_t offset = first, shift = 0; offset < planes_.size(); offset += count_, shift += 8) {
      const std::string_view bytes = planes_.substr(offset, kBlock);
      if (bytes.size() == kBlock) {
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it reads kBlock bytes
        add_plane(bytes.data(), shift, values_.data());
      } else {
        std::array<char, kBlock> padded{};
        std::ranges::copy(bytes, padded.begin());
        add_plane(padded.data(), shift, values_.data());
      }
    }
    return values_;
  }

 private:
  // A fixed length and pointers that cannot overlap let the compiler vectorize these loops.
  static void add_plane(const char* __restrict bytes, size_t shift, Unsigned* __restrict values) {
    if (shift == 0) {
      for (size_t i = 0; i < kBlock; ++i) values[i] = static_cast<unsigned char>(bytes[i]);
    } else {
      for (size_t i = 0; i < kBlock; ++i) values[i] |= Unsigned{static_cast<unsigned char>(bytes[i])} << shift;
    }
  }

  std::string_view planes_;
  size_t count_;
  std::array<Unsigned, kBlock> values_{};
};

}  // namespace

Columns<std::string> pack_columns(const EventRows& rows) {
  const size_t count = rows.size();
  if (count == 0) return {};
  return {
      .count = static_cast<uint32_t>(count),
      .base_ns = rows.start_ns(0),
      .base_correlation = rows.correlation(0),
      .sites = to_planes(count, [&](size_t i) { return rows.site_index(i); }),
      .gaps = to_planes(
          count,
          [&](size_t i) { return i == 0 ? 0 : zigzag(static_cast<uint64_t>(rows.start_ns(i) - rows.end_ns(i - 1))); }),
      .durations = to_planes(count, [&](size_t i) { return static_cast<uint64_t>(rows.duration_ns(i)); }),
      .correlations = to_planes(
          count, [&](size_t i) { return i == 0 ? 0 : zigzag(rows.correlation(i) - rows.correlation(i - 1)); }),
  };
}

void unpack_columns(const Columns<std::string_view>& columns, size_t site_count, EventRows& rows) {
  const size_t count = columns.count;
  if (count == 0) return;
  if (count > kMaxChunkEvents) throw Error("a chunk has too many events");
  PlaneReader<uint32_t> site_planes(columns.sites, count);
  PlaneReader<uint64_t> gap_planes(columns.gaps, count);
  PlaneReader<uint64_t> duration_planes(columns.durations, count);
  PlaneReader<uint32_t> correlation_planes(columns.correlations, count);
  rows.reserve(rows.size() + count);
  auto end = static_cast<uint64_t>(columns.base_ns);
  uint32_t correlation = columns.base_correlation;
  for (size_t first = 0; first < count; first += kBlock) {
    const size_t size = std::min(kBlock, count - first);
    const auto& sites = site_planes.block(first);
    const auto& gaps = gap_planes.block(first);
    const auto& durations = duration_planes.block(first);
    const auto& correlations = correlation_planes.block(first);
    for (size_t i = 0; i < size; ++i) {
      const uint64_t start = end + unzigzag(gaps[i]);
      const auto start_ns = static_cast<int64_t>(start);
      if (sites[i] >= site_count || start_ns < -kMaxTimeNs || start_ns > kMaxTimeNs || durations[i] > kMaxDurationNs) {
        throw Error("an event is out of range");
      }
      end = start + durations[i];
      correlation += unzigzag(correlations[i]);
      rows.append(start_ns, static_cast<int64_t>(durations[i]), correlation, sites[i]);
    }
  }
}

}  // namespace kerf
