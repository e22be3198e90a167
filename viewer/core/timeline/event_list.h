// References to events, at about a byte each.
#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "format/model/report.h"

namespace kerf::view {

// A table's position in event_tables(), or after those, `projected`: an NVTX range as the GPU saw it. Only the kinds
// that the viewer treats apart have a name here.
enum class EventKind : uint32_t {
  kernel = event_table_index<KernelSite>(),
  copy = event_table_index<CopySite>(),
  memset = event_table_index<MemsetSite>(),
  call = event_table_index<CallSite>(),
  range = event_table_index<RangeSite>(),
  sync = event_table_index<SyncSite>(),
  projected = kEventTableCount,
};
constexpr size_t kEventKinds = kEventTableCount + 1;

template <class Site>
constexpr EventKind kind_of(const EventTable<Site>& /*table*/) {
  return static_cast<EventKind>(event_table_index<Site>());
}

// Calls `visit` with the table that holds the sites of this kind.
template <class Visit>
void with_table(const Report& report, EventKind kind, const Visit& visit) {
  for_each_event_table(report, [&](const auto& table) {
    if (kind_of(table) == (kind == EventKind::projected ? EventKind::range : kind)) visit(table);
  });
}

// An event's kind and its position in that kind's table.
class EventRef {
 public:
  static constexpr uint32_t kKindBits = std::bit_width(kEventKinds - 1);
  static constexpr size_t kMaxPositions = size_t{1} << (32 - kKindBits);

  EventRef() = default;
  EventRef(EventKind kind, size_t position)
      : bits_(static_cast<uint32_t>(position << kKindBits) | static_cast<uint32_t>(kind)) {}

  EventKind kind() const { return static_cast<EventKind>(bits_ % (1U << kKindBits)); }
  size_t position() const { return bits_ >> kKindBits; }
  auto operator<=>(const EventRef&) const = default;

 private:
  uint32_t bits_ = 0;
};

// Holds events of one kind, or kernels, copies and memsets together; positions must rise within a kind.
//
// Neighbours in a lane lie close together in their table. So each block of 32 keeps its first event of each kind, and
// for every event a kind and a distance from that one, in as few bits as the block needs. A block of
// one kind keeps only how many were skipped, which is often none.
class EventList {
 public:
  void push_back(EventRef event) {
    tail_.push_back(event);
    if (tail_.size() == kBlockSize) pack();
  }

  size_t size() const { return blocks_.size() * kBlockSize + tail_.size(); }

  EventRef operator[](size_t i) const {
    if (i / kBlockSize == blocks_.size()) return tail_[i % kBlockSize];
    const Block& block = blocks_[i / kBlockSize];
    // 32 codes of `width` bits fill `width` words.
    const size_t width =
        (i / kBlockSize + 1 < blocks_.size() ? (&block)[1].word : words_.size() - kSpareWords) - block.word;
    const size_t bit = i % kBlockSize * width;
    const uint32_t* word = &words_[block.word + bit / 32];
    const auto code =
        static_cast<uint32_t>((word[0] | uint64_t{word[1]} << 32) >> bit % 32 & ((uint64_t{1} << width) - 1));
    if (block.one_kind()) return {block.firsts[0].kind(), block.firsts[0].position() + i % kBlockSize + code};
    const EventRef first = block.firsts[code & 3];
    return {first.kind(), first.position() + (code >> 2)};
  }

 private:
  static constexpr size_t kBlockSize = 32;
  static constexpr size_t kSpareWords = 2;  // at the end, so that any code can be read from two words

  struct Block {
    std::array<EventRef, 3> firsts;
    uint32_t word = 0;  // where its codes start

    bool one_kind() const { return firsts[0] == firsts[1]; }
  };

  void pack();

  std::vector<Block> blocks_;
  std::vector<uint32_t> words_;
  std::vector<EventRef> tail_;
};

}  // namespace kerf::view
