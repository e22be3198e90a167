#include "capture/session/decoder.h"

#include <algorithm>

#include "capture/cupti/records.h"
#include "capture/system/host.h"
#include "format/model/kernel_name.h"

namespace kerf::capture {
namespace {

constexpr size_t kMaxRemembered = size_t{1} << 13;

const CUpti_ActivityAPI* as_call(const CUpti_Activity* record) {
  const bool is_call = record->kind == CUPTI_ACTIVITY_KIND_RUNTIME || record->kind == CUPTI_ACTIVITY_KIND_DRIVER;
  return is_call ? reinterpret_cast<const CUpti_ActivityAPI*>(record) : nullptr;
}

// 0 for a record that no call caused.
uint32_t correlation_of(const CUpti_Activity& record) {
  uint32_t correlation = 0;
  visit_record(record, [&correlation](const auto& typed) {
    if constexpr (requires { typed.correlationId; }) correlation = typed.correlationId;
  });
  return correlation;
}

// The runtime and the driver give these the same numbers.
bool ends_context(uint32_t result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
         result == CUDA_ERROR_ECC_UNCORRECTABLE ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

MemoryKind memory_kind(uint32_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE:
      return MemoryKind::pageable;
    case CUPTI_ACTIVITY_MEMORY_KIND_PINNED:
      return MemoryKind::pinned;
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE:
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC:
      return MemoryKind::device;
    case CUPTI_ACTIVITY_MEMORY_KIND_ARRAY:
      return MemoryKind::array;
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC:
      return MemoryKind::managed;
    default:
      return MemoryKind::unknown;
  }
}

Direction direction(uint32_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return Direction::host_to_device;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return Direction::device_to_host;
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
      return Direction::device_to_device;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return Direction::host_to_host;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return Direction::peer;
    default:
      return Direction::unknown;
  }
}

// By number, since the headers of CUDA 12 lack the later ones.
OverheadKind overhead_kind(uint32_t kind) {
  constexpr OverheadKind kByHighHalf[] = {OverheadKind::unknown,
                                          OverheadKind::profiler_flush,
                                          OverheadKind::profiler_instrumentation,
                                          OverheadKind::profiler_resource,
                                          OverheadKind::module_loading,
                                          OverheadKind::lazy_loading,
                                          OverheadKind::command_buffer_full,
                                          OverheadKind::profiler_buffer_request,
                                          OverheadKind::profiler_resource};
  if (kind == CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER) return OverheadKind::jit_compilation;
  return kind >> 16 < std::size(kByHighHalf) ? kByHighHalf[kind >> 16] : OverheadKind::unknown;
}

Dim3 dim3_of(uint32_t x, uint32_t y, uint32_t z) { return {x, y, z}; }

}  // namespace

bool is_hidden(const std::vector<RecordFilter>& filters, uint32_t correlation) {
  return correlation != 0 &&
         std::ranges::any_of(filters, [=](const RecordFilter& hides) { return hides(correlation); });
}

void Decoder::add(const Records& records, const Records& all, Timing without_time) {
  if (records.empty()) return;
  all_ = &all;
  now_ns_ = system::now_ns();
  call_times_ns_.clear();
  look_for_a_fault(all);
  // After a fault CUPTI has no timestamps even for what had finished, so nothing can be called unfinished.
  without_time_ = state_.fault != 0 ? Timing::untimed : without_time;
  for (const CUpti_Activity* record : records) add(*record);
}

void Decoder::look_for_a_fault(const Records& all) {
  if (state_.fault != 0) return;
  for (const CUpti_Activity* record : all) {
    const CUpti_ActivityAPI* call = as_call(record);
    if (call != nullptr && call->end != 0 && ends_context(call->returnValue)) {
      state_.fault = call->returnValue;
      return;
    }
  }
}

void Decoder::add(const CUpti_Activity& record) {
  if (!state_.filters.empty() && is_hidden(state_.filters, correlation_of(record))) return;
  visit_record(record, [this](const auto& typed) {
    if constexpr (requires { typed.copyKind; }) {
      add_copy(typed);
    } else {
      add_record(typed);
    }
  });
}

bool Decoder::is_sane(uint64_t start, uint64_t end) {
  if (start == 0 || end == 0) return false;
  if (start <= end && end <= INT64_MAX && time_ns(end) < now_ns_ + system::kSecondNs &&
      time_ns(start) > state_.start_ns - system::kSecondNs) {
    return true;
  }
  part_.diagnose(Severity::warning, "bad-timestamps",
                 "CUPTI gave times outside the run; such GPU work is kept as untimed, and other events are left out",
                 1);
  return false;
}

template <class Record>
Decoder::Placed Decoder::place(const Record& record) {
  if (state_.stream_ends_ns.size() > kMaxRemembered) state_.stream_ends_ns.clear();
  int64_t& stream_end_ns = state_.stream_ends_ns[uint32_t{record.streamId}];
  if (is_sane(record.start, record.end)) {
    stream_end_ns = std::max(stream_end_ns, time_ns(record.end));
    return {Timing::measured, time_ns(record.start), static_cast<int64_t>(record.end - record.start)};
  }
  const Timing timing = record.end == 0 ? without_time_ : Timing::untimed;
  if (timing == Timing::untimed && (record.start == 0 || record.end == 0) && !provisional_) ++state_.without_timestamps;
  const int64_t launch_ns = launch_time_ns(record.correlationId);
  return {timing, timing == Timing::unfinished ? std::max(launch_ns, stream_end_ns) : launch_ns, 0};
}

int64_t Decoder::launch_time_ns(uint32_t correlation) {
  if (call_times_ns_.empty()) {
    int64_t latest_ns = 0;
    for (const CUpti_Activity* record : *all_) {
      const CUpti_ActivityAPI* call = as_call(record);
      if (call == nullptr || call->end == 0 || time_ns(call->end) > now_ns_) continue;
      latest_ns = call_times_ns_[uint32_t{call->correlationId}] = time_ns(call->end);
    }
    call_times_ns_[0] = latest_ns != 0 ? latest_ns : now_ns_;  // for work whose call is in the next buffer
  }
  const auto known = call_times_ns_.find(correlation);
  return known != call_times_ns_.end() ? known->second : call_times_ns_[0];
}

StringId Decoder::kernel_name(const char* symbol) {
  StringId& id = kernel_names_[symbol];
  if (!id.empty()) return id;
  if (state_.demangled.size() > kMaxRemembered) state_.demangled.clear();
  const auto [entry, added] = state_.demangled.try_emplace(symbol != nullptr ? symbol : "(unnamed kernel)");
  if (added) entry->second = demangle(entry->first);
  return id = part_.builder().string(entry->second);
}

void Decoder::add_record(const CUpti_ActivityKernel9& record) {
  ++state_.kernels;
  const Placed placed = place(record);
  const bool cooperative = record.launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE ||
                           record.launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_MULTI_DEVICE;
  KernelSite site{.name = kernel_name(record.name),
                  .stream = part_.stream(record.deviceId, record.contextId, record.streamId),
                  .grid = dim3_of(record.gridX, record.gridY, record.gridZ),
                  .block = dim3_of(record.blockX, record.blockY, record.blockZ),
                  .cluster = dim3_of(record.clusterX, record.clusterY, record.clusterZ),
                  .registers = record.registersPerThread,
                  .static_shared_bytes = static_cast<uint32_t>(record.staticSharedMemory),
                  .dynamic_shared_bytes = static_cast<uint32_t>(record.dynamicSharedMemory),
                  .carveout_bytes = record.sharedMemoryExecuted,
                  .timing = provisional_ ? Timing::unfinished : placed.timing,
                  .cooperative = cooperative ? 1U : 0U,
                  .graph = record.graphId,
                  .graph_node = record.graphNodeId};
  if (site.graph_node != 0) {
    const auto [entry, added] = node_ranges_.try_emplace(site.graph_node);
    if (added) entry->second = part_.builder().string(state_.graph_ranges.path_of(site.graph_node));
    site.graph_ranges = entry->second;
  }
  for (const KernelHook& hook : state_.kernel_hooks) {
    if (!hook(record, site, part_)) return;
  }
  if (provisional_) site.timing = placed.timing;
  part_.builder().add(part_.builder().site(site), placed.start_ns, has_duration(site.timing) ? placed.duration_ns : 0,
                      record.correlationId);
}

template <class Record>
void Decoder::add_copy(const Record& record) {
  const Placed placed = place(record);
  CopySite site{.bytes = record.bytes,
                .stream = part_.stream(record.deviceId, record.contextId, record.streamId),
                .direction = direction(record.copyKind),
                .source = memory_kind(record.srcKind),
                .destination = memory_kind(record.dstKind),
                .timing = placed.timing,
                .graph = record.graphId};
  if constexpr (requires { record.srcDeviceId; }) {
    site.source_device = part_.device(record.srcDeviceId);
    site.destination_device = part_.device(record.dstDeviceId);
  }
  part_.builder().add(part_.builder().site(site), placed.start_ns, placed.duration_ns, record.correlationId);
}

void Decoder::add_record(const CUpti_ActivityMemset4& record) {
  const Placed placed = place(record);
  const MemsetSite site{record.bytes, part_.stream(record.deviceId, record.contextId, record.streamId),
                        memory_kind(record.memoryKind), placed.timing, record.graphId};
  part_.builder().add(part_.builder().site(site), placed.start_ns, placed.duration_ns, record.correlationId);
}

void Decoder::add_record(const CUpti_ActivityAPI& record) {
  const Activities::Call& call = state_.activities.call(record);
  if (call.name.empty() || record.threadId == state_.own_thread || state_.pauses.contains(time_ns(record.start)) ||
      !is_sane(record.start, record.end)) {
    return;
  }
  if (call.launches_kernel && record.returnValue == 0) ++state_.launch_calls;
  if (state_.calling_threads.size() > kMaxRemembered) state_.calling_threads.clear();
  state_.calling_threads.insert(uint32_t{record.threadId});
  ReportBuilder& builder = part_.builder();
  CallSite site{builder.string(call.name), part_.thread(record.threadId), record.returnValue};
  for (const CallHook& hook : state_.call_hooks) hook(record.correlationId, site, part_);
  builder.add(builder.site(site), time_ns(record.start), record.end - record.start, record.correlationId);
}

// As a kernel with no launch shape, so that every reader counts it as GPU work.
void Decoder::add_record(const CUpti_ActivityGraphTrace& record) {
  const Placed placed = place(record);
  ReportBuilder& builder = part_.builder();
  const KernelSite site{.name = builder.string("CUDA graph " + std::to_string(record.graphId)),
                        .stream = part_.stream(record.deviceId, record.contextId, record.streamId),
                        .timing = placed.timing,
                        .graph = record.graphId};
  builder.add(builder.site(site), placed.start_ns, placed.duration_ns, record.correlationId);
}

void Decoder::add_record(const CUpti_ActivityOverhead& record) {
  OverheadSite site{.recording = part_.recording(), .kind = overhead_kind(record.overheadKind)};
  const bool has_thread = record.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
  const uint32_t thread = has_thread ? record.objectId.pt.threadId : 0;
  // Buffers are also handled on CUPTI's thread and on Kerf's, which holds up nothing.
  const bool of_buffers =
      site.kind == OverheadKind::profiler_flush || site.kind == OverheadKind::profiler_buffer_request;
  if ((of_buffers && !state_.calling_threads.contains(thread)) || !is_sane(record.start, record.end)) return;
  if (state_.pauses.contains(time_ns(record.start))) return;
  if (has_thread) site.thread = part_.thread(thread);
  part_.builder().add(part_.builder().site(site), time_ns(record.start), record.end - record.start);
}

// The driver's compiler has a kind of overhead record too, but CUPTI gives none for PTX that it compiles on loading.
void Decoder::add_record(const CUpti_ActivityJit& record) {
  if (record.jitOperationType != CUPTI_ACTIVITY_JIT_OPERATION_COMPILE || !is_sane(record.start, record.end)) return;
  const OverheadSite site{.recording = part_.recording(), .kind = OverheadKind::jit_compilation};
  part_.builder().add(part_.builder().site(site), time_ns(record.start), record.end - record.start,
                      record.correlationId);
}

void Decoder::add_record(const CUpti_ActivityMemory3& record) {
  if (!is_sane(record.timestamp, record.timestamp)) return;
  MemorySite site{.address = record.address,
                  .bytes = record.bytes,
                  .recording = part_.recording(),
                  .memory = memory_kind(record.memoryKind),
                  .release = record.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE ? 1U : 0U};
  if (site.memory != MemoryKind::pageable && site.memory != MemoryKind::pinned && record.deviceId != UINT32_MAX) {
    site.device = part_.device(record.deviceId);
  }
  part_.builder().add(part_.builder().site(site), time_ns(record.timestamp), 0, record.correlationId);
}

void Decoder::add_record(const CUpti_ActivityUnifiedMemoryCounter2& record) {
  MigrationSite site{.amount = record.value, .recording = part_.recording()};
  uint64_t end = record.end;
  switch (record.counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
      site.kind = MigrationKind::host_to_device;
      break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
      site.kind = MigrationKind::device_to_host;
      break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD:
      site.kind = MigrationKind::peer;
      break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
      site.kind = MigrationKind::gpu_fault;
      site.write = record.flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_ACCESS_TYPE_WRITE ? 1 : 0;
      break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT:  // its value is an address, and it has no end
      site.kind = MigrationKind::cpu_fault;
      site.amount = 1;
      end = record.start;
      break;
    default:
      return;
  }
  if (!is_sane(record.start, end)) return;
  const uint32_t ordinal = site.kind == MigrationKind::device_to_host ? record.srcId : record.dstId;
  if (site.kind != MigrationKind::cpu_fault && ordinal != UINT32_MAX) site.device = part_.device(ordinal);
  part_.builder().add(part_.builder().site(site), time_ns(record.start), end - record.start);
}

}  // namespace kerf::capture
