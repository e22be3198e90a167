// A number for each recent CUDA call, kept from its callback until its records come.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace kerf::capture {

// Any thread may call anything. Never destroyed.
class CallValues {
 public:
  CallValues() {
    if (slots_ == nullptr) throw std::bad_alloc();
  }

  void set(uint32_t correlation, uint32_t value) {
    slot_of(correlation).store(uint64_t{correlation} << 32 | value, std::memory_order_release);
  }

  // 0 for a call that has none.
  uint32_t of(uint32_t correlation) const {
    const uint64_t slot = slot_of(correlation).load(std::memory_order_acquire);
    return slot >> 32 == correlation ? static_cast<uint32_t>(slot) : 0;
  }

 private:
  // A call's record comes within a second or so, in which a program makes fewer calls than this, getters included.
  static constexpr size_t kSlots = size_t{1} << 21;

  std::atomic_ref<uint64_t> slot_of(uint32_t correlation) const {
    return std::atomic_ref(slots_[correlation % kSlots]);
  }

  // calloc() leaves the pages untouched until they are used.
  uint64_t* slots_ = static_cast<uint64_t*>(std::calloc(kSlots, sizeof(uint64_t)));
};

}  // namespace kerf::capture
