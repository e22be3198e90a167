#pragma once

#include <optional>
#include <vector>

#include "format/model/hash_index.h"

namespace kerf {

// Numbers the pairs of a range and a kernel, of which there can be millions. Neighbouring launches share their range,
// so a small table for each range stays in the cache where one large table would not.
class PlaceIndex {
 public:
  // Notes and returns `next` for a new pair.
  uint32_t find_or_add(uint32_t range, uint32_t kernel, size_t next) {
    if (range >= by_range_.size()) by_range_.resize(range + 1);
    return by_range_[range].find_or_add(kernel, next, is_same);
  }

  std::optional<uint32_t> find(uint32_t range, uint32_t kernel) const {
    return range < by_range_.size() ? by_range_[range].find(kernel, is_same) : std::nullopt;
  }

 private:
  static bool is_same(uint32_t /*place*/) { return true; }  // the kernel's number is its own hash

  std::vector<HashIndex> by_range_;
};

}  // namespace kerf
