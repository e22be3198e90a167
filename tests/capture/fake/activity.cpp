// The fake's activity buffers.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "tests/capture/fake/fake.h"

namespace kerf::fake {
namespace {

constexpr uint32_t kUnfinishedBit = 1U << 31;
constexpr size_t kTimesOffset = 16;
static_assert(offsetof(CUpti_ActivityKernel9, start) == kTimesOffset &&
              offsetof(CUpti_ActivityMemcpy5, start) == kTimesOffset &&
              offsetof(CUpti_ActivityMemset4, start) == kTimesOffset &&
              offsetof(CUpti_ActivityMemcpyPtoP4, start) == kTimesOffset);

struct Work {
  uint8_t* record;
  uint64_t order;
  int64_t start_ns;
  int64_t end_ns;
};

struct Buffer {
  std::thread::id thread;  // none once it is full
  uint8_t* memory = nullptr;
  size_t size = 0;
  size_t used = 0;
  std::vector<Work> unfinished;
};

struct State {
  pid_t process = getpid();
  std::mutex mutex;
  std::list<Buffer> buffers;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  CUpti_TimestampCallbackFunc clock = nullptr;
  std::atomic<bool> kinds[CUPTI_ACTIVITY_KIND_COUNT] = {};
  std::atomic<size_t> dropped = 0;
  int64_t kernels_to_drop = knob("DROP_KERNELS");
  int64_t timestamps_to_lose = knob("LOSE_TIMESTAMPS");
  bool too_old = knob("TOO_OLD_FOR_GPU") != 0;
  uint64_t launches = 0;
  bool zeroed = false;
  bool migrations_configured = false;
};

State& state() {
  static auto* kept = new State;
  // The real one waits here, for a thread that the fork did not copy.
  if (kept->process != getpid()) std::_Exit(99);
  return *kept;
}

size_t size_of(CUpti_ActivityKind kind) {
  static const size_t growth = knob("CUPTI_VERSION", 130001) >= 130000 ? 16 : 0;  // later releases append fields
  switch (kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return sizeof(CUpti_ActivityKernel9) + growth;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return sizeof(CUpti_ActivityMemcpy5) + growth;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return sizeof(CUpti_ActivityMemcpyPtoP4) + growth;
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return sizeof(CUpti_ActivityMemset4) + growth;
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return sizeof(CUpti_ActivityMemory3) + growth;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      return sizeof(CUpti_ActivityOverhead) + growth;
    case CUPTI_ACTIVITY_KIND_JIT:
      return sizeof(CUpti_ActivityJit) + growth;
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
      return sizeof(CUpti_ActivityGraphTrace) + growth;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      return sizeof(CUpti_ActivityUnifiedMemoryCounter2) + growth;
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
      return sizeof(CUpti_ActivityAPI) + growth;
    default:
      return 0;
  }
}

size_t known_size_of(CUpti_ActivityKind kind) {
  return size_of(kind) - (size_of(CUPTI_ACTIVITY_KIND_DRIVER) - sizeof(CUpti_ActivityAPI));
}

void mark(uint8_t* record, bool unfinished) {
  auto* kind = reinterpret_cast<uint32_t*>(record);
  *kind = unfinished ? *kind | kUnfinishedBit : *kind & ~kUnfinishedBit;
}

uint64_t first_unfinished(int64_t now) {
  uint64_t first = UINT64_MAX;
  for (const Buffer& buffer : state().buffers) {
    for (const Work& work : buffer.unfinished) first = work.end_ns > now ? std::min(first, work.order) : first;
  }
  return first;
}

// Fills in the times of finished work, and hands over the buffers that may go.
void deliver(std::unique_lock<std::mutex>& lock, bool only_full, bool forced) {
  std::list<Buffer> ready;
  const int64_t now = now_ns();
  const uint64_t stop = forced ? UINT64_MAX : first_unfinished(now);
  for (auto buffer = state().buffers.begin(); buffer != state().buffers.end();) {
    std::erase_if(buffer->unfinished, [now, stop](const Work& work) {
      if (work.order >= stop) return false;
      const uint64_t times[] = {timestamp(work.start_ns), timestamp(work.end_ns)};
      mark(work.record, false);
      const bool is_graph = reinterpret_cast<CUpti_Activity*>(work.record)->kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE;
      uint8_t* place = work.record + (is_graph ? offsetof(CUpti_ActivityGraphTrace, start) : kTimesOffset);
      if (work.end_ns <= now && state().timestamps_to_lose-- <= 0) std::memcpy(place, times, sizeof times);
      return true;
    });
    const bool goes = forced || (buffer->unfinished.empty() && (!only_full || buffer->thread == std::thread::id()));
    const auto current = buffer++;
    if (goes) ready.splice(ready.end(), state().buffers, current);
  }
  lock.unlock();
  for (const Buffer& buffer : ready) state().complete(nullptr, 0, buffer.memory, buffer.size, buffer.used);
  lock.lock();
}

Buffer& buffer_with_room(std::unique_lock<std::mutex>& lock, size_t bytes) {
  for (Buffer& buffer : state().buffers) {
    if (buffer.thread != std::this_thread::get_id()) continue;
    if (buffer.used + bytes <= buffer.size) return buffer;
    buffer.thread = {};
    deliver(lock, true, false);
    break;
  }
  Buffer buffer{std::this_thread::get_id()};
  size_t max_records = 0;
  state().request(&buffer.memory, &buffer.size, &max_records);
  if (buffer.memory == nullptr) std::abort();
  if (!state().zeroed) std::memset(buffer.memory, 0, buffer.size);
  return state().buffers.emplace_back(buffer);
}

void append(const void* record, const Work* work) {
  const CUpti_ActivityKind kind = static_cast<const CUpti_Activity*>(record)->kind;
  const bool is_call = kind == CUPTI_ACTIVITY_KIND_RUNTIME || kind == CUPTI_ACTIVITY_KIND_DRIVER;
  const bool is_kernel = kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || kind == CUPTI_ACTIVITY_KIND_KERNEL;
  if ((!is_call && !is_enabled(kind)) || (is_kernel && state().too_old)) return;
  std::unique_lock lock(state().mutex);
  if (is_kernel && state().kernels_to_drop-- > 0) {
    ++state().dropped;
    return;
  }
  Buffer& buffer = buffer_with_room(lock, size_of(kind));
  uint8_t* place = buffer.memory + buffer.used;
  std::memcpy(place, record, known_size_of(kind));
  buffer.used += size_of(kind);
  if (work == nullptr) return;
  mark(place, true);
  buffer.unfinished.push_back({place, ++state().launches, work->start_ns, work->end_ns});
}

}  // namespace

bool is_enabled(CUpti_ActivityKind kind) { return state().kinds[kind]; }

uint64_t timestamp(int64_t time_ns) {
  static const int64_t error_ns = knob("CLOCK_ERROR_NS");
  static const int64_t wall_clock_ns = std::chrono::system_clock::now().time_since_epoch().count() - now_ns();
  return time_ns + error_ns + (state().clock != nullptr ? 0 : wall_clock_ns);
}

void add_record(const void* record) { append(record, nullptr); }

void add_work(const void* record, int64_t start_ns, int64_t end_ns) {
  const Work work{nullptr, 0, start_ns, end_ns};
  append(record, &work);
}

void lose_timestamps() {
  const std::lock_guard lock(state().mutex);
  for (Buffer& buffer : state().buffers) {
    for (Work& work : buffer.unfinished) work.end_ns = INT64_MAX / 2;
  }
}

}  // namespace kerf::fake

using namespace kerf::fake;

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  const std::lock_guard lock(state().mutex);
  state().request = request;
  state().complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  if (knob("REFUSE_CLOCK") != 0) return CUPTI_ERROR_NOT_SUPPORTED;
  if (std::abs(static_cast<int64_t>(clock()) - now_ns()) > int64_t{60'000'000'000}) return CUPTI_ERROR_NOT_SUPPORTED;
  state().clock = clock;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t*, void* value) {
  if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER) state().zeroed = *static_cast<uint8_t*>(value) != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig*, uint32_t) {
  if (knob("NO_UNIFIED_MEMORY") != 0) return CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED;
  state().migrations_configured = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (const int64_t refusal = knob("ENABLE_ERROR")) return static_cast<CUptiResult>(refusal);
  if (kind == knob("REFUSE_KIND") || size_of(kind) == 0) return CUPTI_ERROR_NOT_COMPATIBLE;
  if (kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER && !state().migrations_configured)
    return CUPTI_ERROR_NOT_READY;
  state().kinds[kind] = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  // The real one can crash, and deadlock.
  if (kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) std::abort();
  if (knob("CUPTI_VERSION") == 130000 || knob("DISABLING_DEADLOCKS") != 0) std::abort();
  state().kinds[kind] = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  if (knob("FLUSH_HANGS") != 0) pause();
  std::unique_lock lock(state().mutex);
  deliver(lock, false, (flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != 0);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* dropped) {
  *dropped = state().dropped.exchange(0);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t valid_bytes, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<uint8_t*>(*record) + size_of((*record)->kind);
  if (next >= buffer + valid_bytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  if (size_of(reinterpret_cast<CUpti_Activity*>(next)->kind) == 0) return CUPTI_ERROR_INVALID_KIND;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}
