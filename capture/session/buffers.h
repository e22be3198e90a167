// The memory that CUPTI writes activity records into, from the time it is lent until its records have been taken.
//
// CUPTI keeps a buffer back for as long as one record in it is unfinished, and a forced flush would cost that record
// its timing for good. So the finished records of a buffer that stays out are read where they lie.
#pragma once

#include <cupti_activity.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "capture/cupti/cupti.h"

namespace kerf::capture {

using Records = std::vector<const CUpti_Activity*>;

// Records of one buffer, valid until the next call on the pool that gives records.
struct Batch {
  Records all;         // in the buffer's order, for looking up neighbours
  Records fresh;       // those not handed over before
  Records unfinished;  // from peek(): GPU work that has had no end for two looks running
};

// When a record's activity ended: 0 while it has not, or when it has no timestamps.
uint64_t end_of(const CUpti_Activity& record);

class BufferPool {
 public:
  static constexpr size_t kBufferBytes = size_t{1} << 20;

  explicit BufferPool(const Cupti& cupti);

  // For CUPTI's callbacks, on any thread. A request is never refused, which would crash CUPTI before 12.9: when the
  // recorder falls too far behind, it is returned buffers that are dropped.
  uint8_t* lend();
  void give_back(uint8_t* memory, size_t valid_bytes);
  uint64_t take_dropped() { return dropped_.exchange(0); }

  // The rest is for the recorder's thread alone.
  size_t returned_count();
  bool next_returned(Batch& batch);
  // The oldest buffers that hold records and are still out.
  std::vector<uint8_t*> withheld();
  bool withholds_work();  // whether any of those has a record of GPU work
  // All the records of one of those, finished or not.
  const Records& look(uint8_t* memory);
  // Gives as fresh the records that have had the same end for two looks running, so none is caught half written.
  void peek(uint8_t* memory, Batch& batch);

 private:
  struct Buffer {
    uint8_t* memory = nullptr;
    size_t valid_bytes = 0;
    uint64_t serial = 0;
    bool peeked = false;
    std::vector<uint64_t> ends;  // of each record at the last look, or kTaken
  };

  void list_records(uint8_t* memory, size_t bytes, Records& records) const;
  size_t size_of(CUpti_ActivityKind kind);
  void recycle(std::unique_ptr<Buffer> buffer);

  decltype(&cuptiActivityGetNextRecord) next_record_;
  std::atomic<uint64_t> dropped_ = 0;
  std::unique_ptr<Buffer> current_;
  std::vector<uint64_t> snapshot_;
  Records in_snapshot_;
  std::map<CUpti_ActivityKind, size_t> record_bytes_;

  std::mutex mutex_;  // for the rest; never held across a call to CUPTI
  uint64_t last_serial_ = 0;
  std::map<uint8_t*, std::unique_ptr<Buffer>> lent_;
  std::deque<std::unique_ptr<Buffer>> returned_;
  size_t returned_bytes_ = 0;
  std::vector<uint8_t*> spare_;
};

}  // namespace kerf::capture
