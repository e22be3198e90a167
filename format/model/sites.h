// A site is all that an event says besides its time and correlation. Events repeat, so sites are stored once.
// Enumerators have the numbers of their namesakes in kerf.capnp. No site has padding: they hash as bytes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "format/model/frame.h"
#include "format/model/recording.h"

namespace kerf {

// Declares a kind of event: the names of one event and of their table, and all of the site's members. Copying between
// reports, and every output that has no layout of its own for the kind, follow from it.
#define KERF_SITE(Site, event_name, table_name, ...)             \
  static constexpr std::string_view kEventName = event_name;     \
  static constexpr std::string_view kTableName = table_name;     \
  static constexpr std::string_view kMemberNames = #__VA_ARGS__; \
  auto members() { return std::tie(__VA_ARGS__); }               \
  auto members() const { return std::tie(__VA_ARGS__); }         \
  bool operator==(const Site&) const = default

// All zero where the source did not record it.
struct Dim3 {
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t z = 0;

  constexpr uint64_t count() const { return uint64_t{x} * y * z; }
  constexpr bool known() const { return x != 0; }
  constexpr auto operator<=>(const Dim3&) const = default;
};

// What an event's duration is worth.
enum class Timing : uint32_t {
  measured,
  disturbed,   // timed while counters were collected, and so not the program's natural speed
  untimed,     // it was launched, but has no timestamps: the duration is 0 and the start only places it in order
  unfinished,  // still queued or running when the recording ended: duration and start as for untimed
};
constexpr auto enumerator_names(Timing) { return std::array{"measured", "disturbed", "untimed", "unfinished"}; }
constexpr bool has_duration(Timing timing) { return timing == Timing::measured || timing == Timing::disturbed; }

// Separates the names in KernelSite::graph_ranges.
constexpr char kRangeSeparator = '\x1f';

struct KernelSite {
  StringId name;  // demangled in full; see short_name()
  StreamId stream;
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;               // zero without clusters
  Maybe<uint32_t> registers;  // per thread
  Maybe<uint32_t> static_shared_bytes;
  Maybe<uint32_t> dynamic_shared_bytes;
  Maybe<uint32_t> local_bytes;     // per thread
  Maybe<uint32_t> carveout_bytes;  // the shared memory that each SM was set to
  Timing timing = Timing::measured;
  uint32_t cooperative = 0;  // 1 for a cooperative launch
  uint32_t graph = 0;        // 0 outside CUDA graphs
  StringId graph_ranges;     // the NVTX ranges open when the graph's node was captured, outermost first
  uint64_t graph_node = 0;
  FrameId graph_stack;  // in which the graph's node was captured; may be none

  // Of a communication kernel, where the source says so.
  StringId collective;  // such as "allreduce"
  StringId group;       // the same on every rank of the group
  StringId element_type;
  Maybe<uint32_t> group_size;
  // A hash of the compiled code, for a kernel whose module the program loaded itself; else 0. It tells apart the
  // variants that a compiler makes under one name.
  uint32_t code = 0;
  Maybe<uint64_t> collective_bytes;  // the larger of this rank's input and output

  KERF_SITE(KernelSite, "kernel", "kernels", name, stream, grid, block, cluster, registers, static_shared_bytes,
            dynamic_shared_bytes, local_bytes, carveout_bytes, timing, cooperative, graph, graph_ranges, graph_node,
            graph_stack, collective, group, element_type, group_size, code, collective_bytes);
};

enum class Direction : uint32_t { unknown, host_to_device, device_to_host, device_to_device, host_to_host, peer };
constexpr auto enumerator_names(Direction) {
  return std::array{"unknown", "host_to_device", "device_to_host", "device_to_device", "host_to_host", "peer"};
}
enum class MemoryKind : uint32_t { unknown, pageable, pinned, device, array, managed };
constexpr auto enumerator_names(MemoryKind) {
  return std::array{"unknown", "pageable", "pinned", "device", "array", "managed"};
}

struct CopySite {
  Maybe<uint64_t> bytes;
  StreamId stream;
  Direction direction = Direction::unknown;
  MemoryKind source = MemoryKind::unknown;
  MemoryKind destination = MemoryKind::unknown;
  DeviceId source_device;  // these two for peer copies only
  DeviceId destination_device;
  Timing timing = Timing::measured;
  uint32_t graph = 0;

  KERF_SITE(CopySite, "copy", "copies", bytes, stream, direction, source, destination, source_device,
            destination_device, timing, graph);
};

struct MemsetSite {
  Maybe<uint64_t> bytes;
  StreamId stream;
  MemoryKind memory = MemoryKind::unknown;
  Timing timing = Timing::measured;
  uint32_t graph = 0;

  KERF_SITE(MemsetSite, "memset", "memsets", bytes, stream, memory, timing, graph);
};

// A runtime or driver API call. The GPU work that it started has the same recording and correlation.
struct CallSite {
  StringId name;  // without a version suffix: "cudaLaunchKernel"
  ThreadId thread;
  Maybe<uint32_t> result;
  FrameId stack;  // none unless it was taken at the call; see also StackSite

  KERF_SITE(CallSite, "call", "calls", name, thread, result, stack);
};

enum class RangeKind : uint32_t {
  push_pop,   // nests within its thread and domain
  start_end,  // may overlap others, and end on another thread than `thread`
  mark,       // an instant
  operation,  // a framework's operator, such as aten::mm; nests like push_pop
};
constexpr auto enumerator_names(RangeKind) { return std::array{"push_pop", "start_end", "mark", "operation"}; }

// An operator's correlation, where it has one, is its autograd sequence number plus 1: forward and backward share it.
struct RangeSite {
  StringId name;
  StringId domain;
  ThreadId thread;
  RangeKind kind = RangeKind::push_pop;
  uint32_t unclosed = 0;  // 1 when it was never closed: it then ends where the recording does

  // An operator's inputs, as JSON arrays in PyTorch's spelling: [[8,768],[]] and ["float","Scalar"]. May be empty.
  StringId shapes;
  StringId types;
  StringId values;  // likewise, of those that are no tensors: ["","[2, 2]","False"]
  FrameId stack;    // in which an operator began; none unless it was taken there

  KERF_SITE(RangeSite, "range", "ranges", name, domain, thread, kind, unclosed, shapes, types, values, stack);
};

enum class SyncKind : uint32_t { unknown, event, stream_waits_for_event, stream, context };
constexpr auto enumerator_names(SyncKind) {
  return std::array{"unknown", "event", "stream_waits_for_event", "stream", "context"};
}

struct SyncSite {
  RecordingId recording;
  StreamId stream;  // none for a whole context or an event
  SyncKind kind = SyncKind::unknown;
  StreamId event_stream;  // on which the awaited event was recorded; none if unknown or not a wait for an event
  // The wait's correlation less that of the call that recorded the event, modulo 2^32; 0 if unknown. It is a difference
  // so that sites repeat from step to step.
  uint32_t event_record_offset = 0;

  KERF_SITE(SyncSite, "sync", "syncs", recording, stream, kind, event_stream, event_record_offset);
};

// The correlation of the call that recorded the event which this wait is for.
constexpr std::optional<uint32_t> awaited_record(const SyncSite& site, uint32_t wait_correlation) {
  if (site.event_record_offset == 0) return std::nullopt;
  return wait_correlation - site.event_record_offset;
}

// An allocation or a release: an instant.
struct MemorySite {
  uint64_t address = 0;
  uint64_t bytes = 0;
  RecordingId recording;
  DeviceId device;  // none for host memory
  MemoryKind memory = MemoryKind::unknown;
  uint32_t release = 0;  // 1 for a release

  KERF_SITE(MemorySite, "memory", "memory", address, bytes, recording, device, memory, release);
};

enum class MigrationKind : uint32_t { unknown, host_to_device, device_to_host, peer, gpu_fault, cpu_fault };
constexpr auto enumerator_names(MigrationKind) {
  return std::array{"unknown", "host_to_device", "device_to_host", "peer", "gpu_fault", "cpu_fault"};
}

// Unified memory moving or faulting.
struct MigrationSite {
  uint64_t amount = 0;  // bytes moved, or the number of faults
  RecordingId recording;
  DeviceId device;
  MigrationKind kind = MigrationKind::unknown;
  uint32_t write = 0;  // 1 for a fault on a write

  KERF_SITE(MigrationSite, "migration", "migrations", amount, recording, device, kind, write);
};

enum class OverheadKind : uint32_t {
  unknown,
  jit_compilation,
  lazy_loading,
  module_loading,
  command_buffer_full,
  profiler_buffer_request,
  profiler_flush,
  profiler_instrumentation,
  profiler_resource,
};
constexpr auto enumerator_names(OverheadKind) {
  return std::array{"unknown",        "jit_compilation",          "lazy_loading",
                    "module_loading", "command_buffer_full",      "profiler_buffer_request",
                    "profiler_flush", "profiler_instrumentation", "profiler_resource"};
}

// Host time that the driver or the profiler took.
struct OverheadSite {
  RecordingId recording;
  ThreadId thread;  // may be none
  OverheadKind kind = OverheadKind::unknown;

  KERF_SITE(OverheadSite, "overhead", "overheads", recording, thread, kind);
};

// A span between two windows in which the process was not recording.
struct UnrecordedSite {
  RecordingId recording;

  KERF_SITE(UnrecordedSite, "unrecorded", "unrecorded", recording);
};

// A span in which a thread was in one stack. A thread's spans do not overlap.
struct StackSite {
  ThreadId thread;
  FrameId stack;

  KERF_SITE(StackSite, "stack", "stacks", thread, stack);
};

#undef KERF_SITE

// Calls `visit` with each member of `site`, in order.
template <class Site, class Visit>
void for_each_member(Site& site, const Visit& visit) {
  std::apply(
      [&visit](auto&... members) {
        static_assert((sizeof members + ...) == sizeof(Site), "KERF_SITE lacks a member, or the site has padding");
        (visit(members), ...);
      },
      site.members());
}

}  // namespace kerf
