#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace kerf {

// Finds rows that are stored elsewhere by their hash, so that nothing is stored twice. Open addressing.
class HashIndex {
 public:
  // The row with this hash for which `equals(row)` holds. Without one, it notes and returns `next`, which the caller
  // then stores.
  template <class Equals>
  uint32_t find_or_add(size_t hash, size_t next, const Equals& equals) {
    if (2 * used_ >= slots_.size()) grow();
    const auto short_hash = static_cast<uint32_t>(hash);
    for (size_t i = short_hash;; ++i) {
      Slot& slot = slots_[i & (slots_.size() - 1)];
      if (slot.row == kFree) {
        slot = {short_hash, static_cast<uint32_t>(next)};
        ++used_;
        return slot.row;
      }
      if (slot.hash == short_hash && equals(slot.row)) return slot.row;
    }
  }

  template <class Equals>
  std::optional<uint32_t> find(size_t hash, const Equals& equals) const {
    const auto short_hash = static_cast<uint32_t>(hash);
    for (size_t i = short_hash; !slots_.empty(); ++i) {
      const Slot& slot = slots_[i & (slots_.size() - 1)];
      if (slot.row == kFree) break;
      if (slot.hash == short_hash && equals(slot.row)) return slot.row;
    }
    return std::nullopt;
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;
  struct Slot {
    uint32_t hash = 0;
    uint32_t row = kFree;
  };

  void grow() {
    std::vector<Slot> larger(slots_.empty() ? 16 : 2 * slots_.size());
    for (const Slot& slot : slots_) {
      if (slot.row == kFree) continue;
      size_t i = slot.hash;
      while (larger[i & (larger.size() - 1)].row != kFree) ++i;
      larger[i & (larger.size() - 1)] = slot;
    }
    slots_.swap(larger);
  }

  std::vector<Slot> slots_;
  size_t used_ = 0;
};

}  // namespace kerf
