// Which member of the model is which field of kerf.capnp, said once for both directions.
//
// map_fields() hands each member of a struct to `map`, with the accessors that Cap'n Proto generated for its field. The
// encoder's map sets the field, the decoder's checks it and sets the member, and a third adds up the members' sizes at
// compile time, so that a site with a member missing here does not compile. A `recording` member has no field: a chunk
// belongs to one recording.
#pragma once

#include <concepts>
#include <tuple>
#include <type_traits>

#include "format/model/report.h"
#include "kerf.capnp.h"

namespace kerf {

template <class T, class Model>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Model>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define KERF_LAYOUT(Model)                                  \
  template <class Wire, class Map, MaybeConst<Model> Value> \
  constexpr void map_fields([[maybe_unused]] Map& map, [[maybe_unused]] Value& value)
#define KERF_FIELD(member, Name) map.field(value.member, &Wire::Reader::get##Name, &Wire::Builder::set##Name)
#define KERF_OPTIONAL_ID(member, Name) \
  map.optional_id(value.member, &Wire::Reader::get##Name, &Wire::Builder::set##Name)
#define KERF_LIST(member, Name) map.list(value.member, &Wire::Reader::get##Name, &Wire::Builder::init##Name)

// A kind of event: the fields of Chunk that hold its sites and its events, and then the layout of its site.
#define KERF_EVENT_LAYOUT(Site, Events)                                                         \
  constexpr auto chunk_fields(const EventTable<Site>&) {                                        \
    return std::tuple(&wire::Chunk::Reader::get##Site##s, &wire::Chunk::Builder::init##Site##s, \
                      &wire::Chunk::Reader::get##Events, &wire::Chunk::Builder::init##Events);  \
  }                                                                                             \
  KERF_LAYOUT(Site)
// NOLINTEND(bugprone-macro-parentheses)

KERF_EVENT_LAYOUT(KernelSite, Kernels) {
  KERF_FIELD(name, Name);
  KERF_FIELD(stream, Stream);
  KERF_FIELD(grid.x, GridX);
  KERF_FIELD(grid.y, GridY);
  KERF_FIELD(grid.z, GridZ);
  KERF_FIELD(block.x, BlockX);
  KERF_FIELD(block.y, BlockY);
  KERF_FIELD(block.z, BlockZ);
  KERF_FIELD(cluster.x, ClusterX);
  KERF_FIELD(cluster.y, ClusterY);
  KERF_FIELD(cluster.z, ClusterZ);
  KERF_FIELD(registers, Registers);
  KERF_FIELD(static_shared_bytes, StaticSharedBytes);
  KERF_FIELD(dynamic_shared_bytes, DynamicSharedBytes);
  KERF_FIELD(local_bytes, LocalBytes);
  KERF_FIELD(carveout_bytes, CarveoutBytes);
  KERF_FIELD(timing, Timing);
  KERF_FIELD(cooperative, Cooperative);
  KERF_FIELD(graph, Graph);
  KERF_FIELD(graph_ranges, GraphRanges);
  KERF_FIELD(graph_node, GraphNode);
  KERF_OPTIONAL_ID(graph_stack, GraphStack);
  KERF_FIELD(collective, Collective);
  KERF_FIELD(group, Group);
  KERF_FIELD(element_type, ElementType);
  KERF_FIELD(group_size, GroupSize);
  KERF_FIELD(code, Code);
  KERF_FIELD(collective_bytes, CollectiveBytes);
}

KERF_EVENT_LAYOUT(CopySite, Copies) {
  KERF_FIELD(bytes, Bytes);
  KERF_FIELD(stream, Stream);
  KERF_FIELD(direction, Direction);
  KERF_FIELD(source, Source);
  KERF_FIELD(destination, Destination);
  KERF_OPTIONAL_ID(source_device, SourceDevice);
  KERF_OPTIONAL_ID(destination_device, DestinationDevice);
  KERF_FIELD(timing, Timing);
  KERF_FIELD(graph, Graph);
}

KERF_EVENT_LAYOUT(MemsetSite, Memsets) {
  KERF_FIELD(bytes, Bytes);
  KERF_FIELD(stream, Stream);
  KERF_FIELD(memory, Memory);
  KERF_FIELD(timing, Timing);
  KERF_FIELD(graph, Graph);
}

KERF_EVENT_LAYOUT(CallSite, Calls) {
  KERF_FIELD(name, Name);
  KERF_FIELD(thread, Thread);
  KERF_FIELD(result, Result);
  KERF_OPTIONAL_ID(stack, Stack);
}

KERF_EVENT_LAYOUT(RangeSite, Ranges) {
  KERF_FIELD(name, Name);
  KERF_FIELD(domain, Domain);
  KERF_FIELD(thread, Thread);
  KERF_FIELD(kind, Kind);
  KERF_FIELD(unclosed, Unclosed);
  KERF_FIELD(shapes, Shapes);
  KERF_FIELD(types, Types);
  KERF_FIELD(values, Values);
  KERF_OPTIONAL_ID(stack, Stack);
}

KERF_EVENT_LAYOUT(SyncSite, Syncs) {
  KERF_OPTIONAL_ID(stream, Stream);
  KERF_FIELD(kind, Kind);
  KERF_OPTIONAL_ID(event_stream, EventStream);
  KERF_FIELD(event_record_offset, EventRecordOffset);
}

KERF_EVENT_LAYOUT(MemorySite, Memory) {
  KERF_FIELD(address, Address);
  KERF_FIELD(bytes, Bytes);
  KERF_OPTIONAL_ID(device, Device);
  KERF_FIELD(memory, Memory);
  KERF_FIELD(release, Release);
}

KERF_EVENT_LAYOUT(MigrationSite, Migrations) {
  KERF_FIELD(amount, Amount);
  KERF_OPTIONAL_ID(device, Device);
  KERF_FIELD(kind, Kind);
  KERF_FIELD(write, Write);
}

KERF_EVENT_LAYOUT(OverheadSite, Overheads) {
  KERF_OPTIONAL_ID(thread, Thread);
  KERF_FIELD(kind, Kind);
}

KERF_EVENT_LAYOUT(UnrecordedSite, Unrecorded) {}

KERF_EVENT_LAYOUT(StackSite, Stacks) {
  KERF_FIELD(thread, Thread);
  KERF_FIELD(stack, Stack);
}

KERF_LAYOUT(Frame) {
  KERF_OPTIONAL_ID(caller, Caller);
  KERF_FIELD(kind, Kind);
  KERF_FIELD(function, Function);
  KERF_FIELD(file, File);
  KERF_FIELD(line, Line);
  KERF_FIELD(text, Text);
}

using TextPair = std::pair<std::string, std::string>;

KERF_LAYOUT(TextPair) {
  KERF_FIELD(first, Key);
  KERF_FIELD(second, Value);
}

KERF_LAYOUT(Coverage) {
  KERF_FIELD(timeline, Timeline);
  KERF_FIELD(kernels, Kernels);
  KERF_FIELD(copies, Copies);
  KERF_FIELD(calls, Calls);
  KERF_FIELD(all_calls, AllCalls);
  KERF_FIELD(ranges, Ranges);
  KERF_FIELD(syncs, Syncs);
  KERF_FIELD(memory, Memory);
  KERF_FIELD(migrations, Migrations);
  KERF_FIELD(overheads, Overheads);
}

KERF_LAYOUT(Recording) {
  KERF_FIELD(role, Role);
  KERF_FIELD(producer, Producer);
  KERF_FIELD(producer_version, ProducerVersion);
  KERF_FIELD(host, Host);
  KERF_FIELD(pid, Pid);
  KERF_FIELD(parent_pid, ParentPid);
  KERF_LIST(command, Command);
  KERF_FIELD(rank, Rank);
  KERF_FIELD(world_size, WorldSize);
  KERF_FIELD(clock.name, ClockName);
  KERF_FIELD(clock.unix_offset_ns, UnixOffsetNs);
  KERF_FIELD(clock.error_ns, ClockErrorNs);
  KERF_FIELD(start_ns, StartNs);
  KERF_FIELD(end_ns, EndNs);
  KERF_FIELD(exit_status, ExitStatus);
  KERF_LIST(settings, Settings);
  KERF_LIST(versions, Versions);
  KERF_LIST(sections, Sections);
  KERF_LIST(tags, Tags);
  map.group(value.coverage, &Wire::Reader::getCoverage, &Wire::Builder::getCoverage);
}

KERF_LAYOUT(Device) {
  KERF_FIELD(ordinal, Ordinal);
  KERF_FIELD(uuid, Uuid);
  KERF_FIELD(name, Name);
  KERF_FIELD(chip, Chip);
  KERF_FIELD(compute_major, ComputeMajor);
  KERF_FIELD(compute_minor, ComputeMinor);
  KERF_FIELD(sm_count, SmCount);
  KERF_FIELD(max_threads_per_sm, MaxThreadsPerSm);
  KERF_FIELD(max_blocks_per_sm, MaxBlocksPerSm);
  KERF_FIELD(registers_per_sm, RegistersPerSm);
  KERF_FIELD(shared_bytes_per_sm, SharedBytesPerSm);
  KERF_FIELD(max_shared_bytes_per_block, MaxSharedBytesPerBlock);
  KERF_FIELD(l2_bytes, L2Bytes);
  KERF_FIELD(sm_clock_khz, SmClockKhz);
  KERF_FIELD(memory_clock_khz, MemoryClockKhz);
  KERF_FIELD(memory_bytes, MemoryBytes);
  KERF_FIELD(memory_bytes_per_s, MemoryBytesPerS);
}

KERF_LAYOUT(Stream) {
  KERF_FIELD(device, Device);
  KERF_FIELD(context, Context);
  KERF_FIELD(number, Number);
  KERF_FIELD(name, Name);
}

KERF_LAYOUT(Thread) {
  KERF_FIELD(number, Number);
  KERF_FIELD(name, Name);
}

KERF_LAYOUT(Metric) {
  KERF_FIELD(name, Name);
  KERF_FIELD(unit, Unit);
  KERF_FIELD(description, Description);
}

KERF_LAYOUT(MetricValue) {
  KERF_FIELD(metric, Metric);
  KERF_FIELD(collection, Collection);
  KERF_FIELD(value, Value);
}

KERF_LAYOUT(MissingValue) {
  KERF_OPTIONAL_ID(metric, Metric);
  KERF_FIELD(reason, Reason);
}

KERF_LAYOUT(InstructionCount) {
  KERF_FIELD(metric, Metric);
  KERF_FIELD(count, Count);
}

KERF_LAYOUT(Instruction) {
  KERF_FIELD(offset, Offset);
  KERF_FIELD(function, Function);
  KERF_FIELD(sass, Sass);
  KERF_OPTIONAL_ID(source.file, SourceFile);
  KERF_FIELD(source.line, Line);
  KERF_LIST(counts, Counts);
}

KERF_LAYOUT(KernelProfile) {
  KERF_FIELD(site, Site);
  KERF_FIELD(correlation, Correlation);
  KERF_LIST(values, Values);
  KERF_LIST(missing, Missing);
  KERF_LIST(instruction_metrics, InstructionMetrics);
  KERF_LIST(instructions, Instructions);
  KERF_FIELD(source_note, SourceNote);
}

KERF_LAYOUT(Diagnostic) {
  KERF_FIELD(severity, Severity);
  KERF_FIELD(code, Code);
  KERF_FIELD(message, Message);
  KERF_FIELD(count, Count);
  KERF_FIELD(recording, WholeFile);
}

// A chunk's lists that are not sites. Sites refer to the first four, and the others may refer to sites.
template <class Map, class AnyReport, class Wire = wire::Chunk>
void map_lists_before_sites(Map& map, AnyReport& value) {
  KERF_LIST(devices, Devices);
  KERF_LIST(streams, Streams);
  KERF_LIST(threads, Threads);
  KERF_LIST(frames, Frames);
}

template <class Map, class AnyReport, class Wire = wire::Chunk>
void map_lists_after_sites(Map& map, AnyReport& value) {
  KERF_LIST(metrics, Metrics);
  KERF_LIST(source_files, SourceFiles);
  KERF_LIST(profiles, Profiles);
  KERF_LIST(series, Series);
  KERF_LIST(diagnostics, Diagnostics);
}

#undef KERF_EVENT_LAYOUT
#undef KERF_LIST
#undef KERF_OPTIONAL_ID
#undef KERF_FIELD
#undef KERF_LAYOUT

struct MappedBytes {
  size_t bytes = 0;

  constexpr void field(const auto& member, auto /*get*/, auto /*set*/) { bytes += sizeof member; }
  constexpr void optional_id(const auto& member, auto get, auto set) { field(member, get, set); }
};

template <class Wire, class Site>
constexpr bool maps_every_member() {
  MappedBytes mapped;
  const Site site{};
  if constexpr (requires { site.recording; }) mapped.bytes = sizeof site.recording;
  map_fields<Wire>(mapped, site);
  return mapped.bytes == sizeof(Site);
}

}  // namespace kerf
