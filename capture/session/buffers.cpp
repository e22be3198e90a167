#include "capture/session/buffers.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "capture/cupti/records.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

constexpr size_t kMaxReturnedBytes = size_t{48} << 20;
constexpr size_t kMaxSpare = 8;
constexpr size_t kMaxPeeked = 32;
constexpr size_t kMaxRecordBytes = 1024;
constexpr uint64_t kTaken = UINT64_MAX;
// Set in the kind of a record that CUPTI has yet to finish, and which it will not step past. That is in no header, but
// is so in 12.9 and 13.0. Under another CUPTI, a look would end at that record.
constexpr uint32_t kUnfinishedBit = 1U << 31;

bool is_gpu_work(const CUpti_Activity& record) {
  bool is_work = false;
  visit_work(record, [&is_work](const auto&) { is_work = true; });
  return is_work;
}

}  // namespace

uint64_t end_of(const CUpti_Activity& record) {
  uint64_t end = 0;
  visit_record(record, [&end](const auto& typed) {
    if constexpr (requires { typed.end; }) {
      end = typed.end;
    } else {
      end = typed.timestamp;
    }
  });
  return end;
}

BufferPool::BufferPool(const Cupti& cupti) : next_record_(KERF_LOOK_UP(cupti, cuptiActivityGetNextRecord)) {
  if (next_record_ == nullptr) throw Error(cupti.path() + " has no activity API");
}

uint8_t* BufferPool::lend() {
  auto buffer = std::make_unique<Buffer>();
  const std::lock_guard lock(mutex_);
  if (spare_.empty()) {
    // From malloc's heap, since a profiler that takes CUPTI over may pass it to free().
    buffer->memory = static_cast<uint8_t*>(std::calloc(kBufferBytes, 1));
    if (buffer->memory == nullptr) throw std::bad_alloc();
  } else {
    buffer->memory = spare_.back();
    spare_.pop_back();
  }
  buffer->serial = ++last_serial_;
  uint8_t* memory = buffer->memory;
  lent_[memory] = std::move(buffer);
  return memory;
}

void BufferPool::give_back(uint8_t* memory, size_t valid_bytes) {
  std::unique_lock lock(mutex_);
  auto entry = lent_.extract(memory);
  if (!entry) return;  // another profiler's
  std::unique_ptr<Buffer> buffer = std::move(entry.mapped());
  buffer->valid_bytes = std::min(valid_bytes, kBufferBytes);
  if (returned_bytes_ < kMaxReturnedBytes || buffer->peeked) {
    returned_bytes_ += buffer->valid_bytes + 4096;
    returned_.push_back(std::move(buffer));
    return;
  }
  lock.unlock();
  Records records;
  list_records(memory, buffer->valid_bytes, records);
  dropped_ += records.size();
  recycle(std::move(buffer));
}

void BufferPool::recycle(std::unique_ptr<Buffer> buffer) {
  std::memset(buffer->memory, 0, std::min(buffer->valid_bytes + 4096, kBufferBytes));
  const std::lock_guard lock(mutex_);
  if (spare_.size() < kMaxSpare) {
    spare_.push_back(buffer->memory);
  } else {
    std::free(buffer->memory);
  }
}

// Records differ in size from one CUPTI to the next, so only CUPTI can step through them.
void BufferPool::list_records(uint8_t* memory, size_t bytes, Records& records) const {
  records.clear();
  CUpti_Activity* record = nullptr;
  while (bytes > 0 && next_record_(memory, bytes, &record) == CUPTI_SUCCESS &&
         record->kind != CUPTI_ACTIVITY_KIND_INVALID) {
    records.push_back(record);
  }
}

size_t BufferPool::returned_count() {
  const std::lock_guard lock(mutex_);
  return returned_.size();
}

bool BufferPool::next_returned(Batch& batch) {
  if (current_) recycle(std::move(current_));
  {
    const std::lock_guard lock(mutex_);
    if (returned_.empty()) return false;
    current_ = std::move(returned_.front());
    returned_.pop_front();
    returned_bytes_ -= current_->valid_bytes + 4096;
  }
  list_records(current_->memory, current_->valid_bytes, batch.all);
  batch.fresh.clear();
  batch.unfinished.clear();
  for (size_t i = 0; i < batch.all.size(); ++i) {
    if (i >= current_->ends.size() || current_->ends[i] != kTaken) batch.fresh.push_back(batch.all[i]);
  }
  return true;
}

std::vector<uint8_t*> BufferPool::withheld() {
  std::map<uint64_t, uint8_t*> by_age;
  const std::lock_guard lock(mutex_);
  for (const auto& [memory, buffer] : lent_) {
    if (reinterpret_cast<const volatile CUpti_Activity*>(memory)->kind != CUPTI_ACTIVITY_KIND_INVALID) {
      by_age[buffer->serial] = memory;
    }
  }
  std::vector<uint8_t*> oldest;
  for (auto entry = by_age.begin(); entry != by_age.end() && oldest.size() < kMaxPeeked; ++entry) {
    oldest.push_back(entry->second);
  }
  return oldest;
}

bool BufferPool::withholds_work() {
  return std::ranges::any_of(withheld(), [this](uint8_t* memory) {
    return std::ranges::any_of(look(memory), [](const CUpti_Activity* record) { return is_gpu_work(*record); });
  });
}

const Records& BufferPool::look(uint8_t* memory) {
  snapshot_.resize((kBufferBytes + kMaxRecordBytes) / sizeof(uint64_t));  // the last record may be cut short
  auto* copy = reinterpret_cast<uint8_t*>(snapshot_.data());
  in_snapshot_.clear();
  {
    const std::lock_guard lock(mutex_);  // or the buffer might be dropped, and freed, meanwhile
    if (!lent_.contains(memory)) return in_snapshot_;
    std::memcpy(copy, memory, kBufferBytes);
  }
  CUpti_Activity* record = nullptr;
  for (size_t offset = 0; offset < kBufferBytes; offset += size_of(record->kind)) {
    uint32_t kind = 0;
    std::memcpy(&kind, copy + offset, sizeof kind);
    kind &= ~kUnfinishedBit;
    std::memcpy(copy + offset, &kind, sizeof kind);
    if (kind == CUPTI_ACTIVITY_KIND_INVALID || next_record_(copy, kBufferBytes, &record) != CUPTI_SUCCESS) break;
    in_snapshot_.push_back(record);
  }
  return in_snapshot_;
}

// Has CUPTI take one step through memory that holds this kind wherever a record could start.
size_t BufferPool::size_of(CUpti_ActivityKind kind) {
  size_t& size = record_bytes_[kind];
  if (size != 0) return size;
  std::vector<uint32_t> words(kMaxRecordBytes, kind);
  auto* start = reinterpret_cast<uint8_t*>(words.data());
  auto* record = reinterpret_cast<CUpti_Activity*>(start);
  next_record_(start, words.size() * sizeof(uint32_t), &record);
  size = reinterpret_cast<uint8_t*>(record) - start;
  return size = size != 0 ? size : kBufferBytes;
}

void BufferPool::peek(uint8_t* memory, Batch& batch) {
  batch = {};
  Buffer* buffer = nullptr;
  {
    const std::lock_guard lock(mutex_);
    const auto entry = lent_.find(memory);
    if (entry == lent_.end()) return;
    buffer = entry->second.get();
    buffer->peeked = true;  // from here on, only this thread recycles it
  }
  batch.all = look(memory);
  const size_t seen = buffer->ends.size();
  buffer->ends.resize(std::max(seen, batch.all.size()));
  for (size_t i = 0; i < batch.all.size(); ++i) {
    uint64_t& before = buffer->ends[i];
    if (before == kTaken) continue;
    const uint64_t end = end_of(*batch.all[i]);
    if (end != 0 && end == before) {
      batch.fresh.push_back(batch.all[i]);
      before = kTaken;
      continue;
    }
    if (end == 0 && i < seen && is_gpu_work(*batch.all[i])) batch.unfinished.push_back(batch.all[i]);
    before = end;
  }
}

}  // namespace kerf::capture
