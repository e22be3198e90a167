#include "format/codec/encode.h"

#include <capnp/message.h>
#include <capnp/serialize.h>

#include <algorithm>

#include "format/codec/columns.h"
#include "kerf.capnp.h"
#include "support/error.h"

namespace kerf {
namespace {

capnp::Data::Reader blob(std::string_view bytes) {
  return {reinterpret_cast<const capnp::byte*>(bytes.data()), bytes.size()};
}

template <class Container>
capnp::uint count(const Container& items) {
  return static_cast<capnp::uint>(items.size());
}

void put_texts(const std::vector<std::string>& texts, capnp::List<capnp::Data>::Builder out) {
  for (capnp::uint i = 0; i < out.size(); ++i) out.set(i, blob(texts[i]));
}

void put(const std::pair<std::string, std::string>& pair, wire::Recording::Pair::Builder out) {
  out.setKey(blob(pair.first));
  out.setValue(blob(pair.second));
}

void put(const Device& device, wire::Device::Builder out) {
  out.setOrdinal(device.ordinal);
  out.setUuid(blob(device.uuid));
  out.setName(blob(device.name));
  out.setChip(blob(device.chip));
  out.setComputeMajor(*device.compute_major);
  out.setComputeMinor(*device.compute_minor);
  out.setSmCount(*device.sm_count);
  out.setMaxThreadsPerSm(*device.max_threads_per_sm);
  out.setMaxBlocksPerSm(*device.max_blocks_per_sm);
  out.setRegistersPerSm(*device.registers_per_sm);
  out.setSharedBytesPerSm(*device.shared_bytes_per_sm);
  out.setMaxSharedBytesPerBlock(*device.max_shared_bytes_per_block);
  out.setL2Bytes(*device.l2_bytes);
  out.setSmClockKhz(*device.sm_clock_khz);
  out.setMemoryClockKhz(*device.memory_clock_khz);
  out.setMemoryBytes(*device.memory_bytes);
  out.setMemoryBytesPerS(*device.memory_bytes_per_s);
}

void put(const Stream& stream, wire::Stream::Builder out) {
  out.setDevice(stream.device.index);
  out.setContext(stream.context);
  out.setNumber(stream.number);
  out.setName(stream.name.index);
}

void put(const Thread& thread, wire::Thread::Builder out) {
  out.setNumber(thread.number);
  out.setName(thread.name.index);
}

void put(const KernelSite& site, wire::KernelSite::Builder out) {
  out.setName(site.name.index);
  out.setStream(site.stream.index);
  out.setGridX(site.grid.x);
  out.setGridY(site.grid.y);
  out.setGridZ(site.grid.z);
  out.setBlockX(site.block.x);
  out.setBlockY(site.block.y);
  out.setBlockZ(site.block.z);
  out.setClusterX(site.cluster.x);
  out.setClusterY(site.cluster.y);
  out.setClusterZ(site.cluster.z);
  out.setRegisters(*site.registers);
  out.setStaticSharedBytes(*site.static_shared_bytes);
  out.setDynamicSharedBytes(*site.dynamic_shared_bytes);
  out.setLocalBytes(*site.local_bytes);
  out.setCarveoutBytes(*site.carveout_bytes);
  out.setTiming(static_cast<wire::Timing>(site.timing));
  out.setCooperative(site.cooperative != 0);
  out.setGraph(site.graph);
  out.setGraphRanges(site.graph_ranges.index);
  out.setGraphNode(site.graph_node);
}

void put(const CopySite& site, wire::CopySite::Builder out) {
  out.setBytes(*site.bytes);
  out.setStream(site.stream.index);
  out.setDirection(static_cast<wire::CopySite::Direction>(site.direction));
  out.setSource(static_cast<wire::MemoryKind>(site.source));
  out.setDestination(static_cast<wire::MemoryKind>(site.destination));
  out.setSourceDevice(site.source_device.index);
  out.setDestinationDevice(site.destination_device.index);
  out.setTiming(static_cast<wire::Timing>(site.timing));
  out.setGraph(site.graph);
}

void put(const MemsetSite& site, wire::MemsetSite::Builder out) {
  out.setBytes(*site.bytes);
  out.setStream(site.stream.index);
  out.setMemory(static_cast<wire::MemoryKind>(site.memory));
  out.setTiming(static_cast<wire::Timing>(site.timing));
  out.setGraph(site.graph);
}

void put(const CallSite& site, wire::CallSite::Builder out) {
  out.setName(site.name.index);
  out.setThread(site.thread.index);
  out.setResult(*site.result);
}

void put(const RangeSite& site, wire::RangeSite::Builder out) {
  out.setName(site.name.index);
  out.setDomain(site.domain.index);
  out.setThread(site.thread.index);
  out.setKind(static_cast<wire::RangeSite::Kind>(site.kind));
  out.setUnclosed(site.unclosed != 0);
}

void put(const SyncSite& site, wire::SyncSite::Builder out) {
  out.setStream(site.stream.index);
  out.setKind(static_cast<wire::SyncSite::Kind>(site.kind));
}

void put(const MemorySite& site, wire::MemorySite::Builder out) {
  out.setAddress(site.address);
  out.setBytes(site.bytes);
  out.setDevice(site.device.index);
  out.setMemory(static_cast<wire::MemoryKind>(site.memory));
  out.setRelease(site.release != 0);
}

void put(const MigrationSite& site, wire::MigrationSite::Builder out) {
  out.setAmount(site.amount);
  out.setDevice(site.device.index);
  out.setKind(static_cast<wire::MigrationSite::Kind>(site.kind));
  out.setWrite(site.write != 0);
}

void put(const Metric& metric, wire::Metric::Builder out) {
  out.setName(blob(metric.name));
  out.setUnit(blob(metric.unit));
  out.setDescription(blob(metric.description));
}

void put(const SourceFile& file, wire::SourceFile::Builder out) {
  out.setPath(blob(file.path));
  out.setText(blob(file.text));
}

void put(const MetricValue& value, wire::KernelProfile::Value::Builder out) {
  out.setMetric(value.metric.index);
  out.setCollection(static_cast<wire::KernelProfile::Collection>(value.collection));
  out.setValue(value.value);
}

void put(const MissingValue& missing, wire::KernelProfile::Missing::Builder out) {
  out.setMetric(missing.metric.index);
  out.setReason(missing.reason.index);
}

void put(const InstructionCount& counted, wire::KernelProfile::Count::Builder out) {
  out.setMetric(counted.metric.index);
  out.setCount(counted.count);
}

void put(const Series& series, wire::Series::Builder out) {
  out.setDevice(series.device.index);
  out.setMetric(series.metric.index);
  auto times = out.initTimesNs(count(series.samples));
  auto values = out.initValues(count(series.samples));
  for (capnp::uint i = 0; i < times.size(); ++i) {
    times.set(i, series.samples[i].time_ns - (i == 0 ? 0 : series.samples[i - 1].time_ns));
    values.set(i, series.samples[i].value);
  }
}

void put(const Diagnostic& diagnostic, wire::Diagnostic::Builder out) {
  out.setSeverity(static_cast<wire::Diagnostic::Severity>(diagnostic.severity));
  out.setCode(blob(diagnostic.code));
  out.setMessage(blob(diagnostic.message));
  out.setCount(diagnostic.count);
  out.setWholeFile(!diagnostic.recording.valid());
}

void put(const Instruction& instruction, wire::KernelProfile::Instruction::Builder out);
void put(const KernelProfile& profile, wire::KernelProfile::Builder out);

template <class Container, class Parent, class List>
void put_all(const Container& items, Parent parent, List (Parent::*init)(capnp::uint)) {
  if (items.empty()) return;
  List list = (parent.*init)(count(items));
  capnp::uint i = 0;
  for (const auto& item : items) put(item, list[i++]);
}

void put(const Instruction& instruction, wire::KernelProfile::Instruction::Builder out) {
  out.setOffset(instruction.offset);
  out.setFunction(instruction.function.index);
  out.setSass(instruction.sass.index);
  out.setSourceFile(instruction.source.file.index);
  out.setLine(instruction.source.line);
  put_all(instruction.counts, out, &decltype(out)::initCounts);
}

void put(const KernelProfile& profile, wire::KernelProfile::Builder out) {
  out.setSite(profile.site.index);
  out.setCorrelation(profile.correlation);
  put_all(profile.values, out, &decltype(out)::initValues);
  put_all(profile.missing, out, &decltype(out)::initMissing);
  auto metrics = out.initInstructionMetrics(count(profile.instruction_metrics));
  for (capnp::uint i = 0; i < metrics.size(); ++i) metrics.set(i, profile.instruction_metrics[i].index);
  put_all(profile.instructions, out, &decltype(out)::initInstructions);
  out.setSourceNote(profile.source_note.index);
}

void put_recording(const Recording& recording, wire::Recording::Builder out) {
  out.setRole(static_cast<wire::Recording::Role>(recording.role));
  out.setProducer(blob(recording.producer));
  out.setProducerVersion(blob(recording.producer_version));
  out.setHost(blob(recording.host));
  out.setPid(*recording.pid);
  out.setParentPid(*recording.parent_pid);
  put_texts(recording.command, out.initCommand(count(recording.command)));
  out.setRank(*recording.rank);
  out.setWorldSize(*recording.world_size);
  out.setClockName(blob(recording.clock.name));
  out.setUnixOffsetNs(recording.clock.unix_offset_ns.value_or(wire::NO_TIME));
  out.setClockErrorNs(recording.clock.error_ns.value_or(wire::NO_TIME));
  out.setStartNs(recording.start_ns.value_or(wire::NO_TIME));
  out.setEndNs(recording.end_ns.value_or(wire::NO_TIME));
  out.setExitStatus(recording.exit_status.value_or(-1));
  put_all(recording.settings, out, &decltype(out)::initSettings);
  put_all(recording.versions, out, &decltype(out)::initVersions);
  put_texts(recording.sections, out.initSections(count(recording.sections)));
  auto coverage = out.getCoverage();
  coverage.setTimeline(recording.coverage.timeline);
  coverage.setKernels(recording.coverage.kernels);
  coverage.setCopies(recording.coverage.copies);
  coverage.setCalls(recording.coverage.calls);
  coverage.setAllCalls(recording.coverage.all_calls);
  coverage.setRanges(recording.coverage.ranges);
  coverage.setSyncs(recording.coverage.syncs);
  coverage.setMemory(recording.coverage.memory);
  coverage.setMigrations(recording.coverage.migrations);
}

using Chunk = wire::Chunk::Builder;

// Notes where each plane starts that is long enough to pay for an entropy table of its own.
void put_events(const EventRows& rows, Chunk chunk, wire::Events::Builder (Chunk::*init)(),
                std::vector<const capnp::byte*>& planes) {
  constexpr size_t kShortestOwnBlock = 256;
  if (rows.empty()) return;
  const Columns<std::string> columns = pack_columns(rows);
  wire::Events::Builder out = (chunk.*init)();
  out.setCount(columns.count);
  out.setBaseNs(columns.base_ns);
  out.setBaseCorrelation(columns.base_correlation);
  out.setSites(blob(columns.sites));
  out.setGaps(blob(columns.gaps));
  out.setDurations(blob(columns.durations));
  out.setCorrelations(blob(columns.correlations));
  if (rows.size() < kShortestOwnBlock) return;
  for (capnp::Data::Builder column : {out.getSites(), out.getGaps(), out.getDurations(), out.getCorrelations()}) {
    for (size_t offset = 0; offset < column.size(); offset += rows.size()) planes.push_back(column.begin() + offset);
  }
}

void put_content(const Report& content, Chunk out, std::vector<const capnp::byte*>& planes) {
  put_texts(content.strings.texts, out.initStrings(count(content.strings)));
  put_all(content.devices, out, &Chunk::initDevices);
  put_all(content.streams, out, &Chunk::initStreams);
  put_all(content.threads, out, &Chunk::initThreads);
  put_all(content.kernels.sites, out, &Chunk::initKernelSites);
  put_all(content.copies.sites, out, &Chunk::initCopySites);
  put_all(content.memsets.sites, out, &Chunk::initMemsetSites);
  put_all(content.calls.sites, out, &Chunk::initCallSites);
  put_all(content.ranges.sites, out, &Chunk::initRangeSites);
  put_all(content.syncs.sites, out, &Chunk::initSyncSites);
  put_all(content.memory.sites, out, &Chunk::initMemorySites);
  put_all(content.migrations.sites, out, &Chunk::initMigrationSites);
  put_all(content.metrics, out, &Chunk::initMetrics);
  put_all(content.source_files, out, &Chunk::initSourceFiles);
  put_all(content.profiles, out, &Chunk::initProfiles);
  put_all(content.series, out, &Chunk::initSeries);
  put_all(content.diagnostics, out, &Chunk::initDiagnostics);
  put_events(content.kernels, out, &Chunk::initKernels, planes);
  put_events(content.copies, out, &Chunk::initCopies, planes);
  put_events(content.memsets, out, &Chunk::initMemsets, planes);
  put_events(content.calls, out, &Chunk::initCalls, planes);
  put_events(content.ranges, out, &Chunk::initRanges, planes);
  put_events(content.syncs, out, &Chunk::initSyncs, planes);
  put_events(content.memory, out, &Chunk::initMemory, planes);
  put_events(content.migrations, out, &Chunk::initMigrations, planes);
}

// The offsets that the addresses `planes` have once the segments are laid end to end in `flat_bytes` bytes.
std::vector<size_t> flat_offsets(capnp::MessageBuilder& message, size_t flat_bytes,
                                 const std::vector<const capnp::byte*>& planes) {
  std::vector<size_t> offsets;
  const auto segments = message.getSegmentsForOutput();
  size_t start = flat_bytes;
  for (size_t i = segments.size(); i-- > 0;) {
    const auto bytes = segments[i].asBytes();
    start -= bytes.size();
    for (const capnp::byte* plane : planes) {
      const auto offset = reinterpret_cast<uintptr_t>(plane) - reinterpret_cast<uintptr_t>(bytes.begin());
      if (offset < bytes.size()) offsets.push_back(start + offset);
    }
  }
  std::ranges::sort(offsets);
  return offsets;
}

}  // namespace

EncodedChunk encode_chunk(const ChunkHeader& header, const Report& content) try {
  KERF_ASSERT(content.recordings.size() == 1);
  constexpr capnp::uint kFirstSegmentWords = 1 << 15;
  capnp::MallocMessageBuilder message(kFirstSegmentWords);
  Chunk out = message.initRoot<wire::Chunk>();
  out.setKind(static_cast<wire::Chunk::Kind>(header.kind));
  out.setRecordingUid(header.recording_uid);
  out.setSequence(header.sequence);
  std::vector<const capnp::byte*> planes;
  if (header.kind == ChunkKind::begin || header.kind == ChunkKind::end) {
    put_recording(*content.recordings.begin(), out.initRecording());
  } else {
    put_content(content, out, planes);
  }
  const kj::Array<capnp::word> flat = capnp::messageToFlatArray(message);
  const auto bytes = flat.asChars();
  return {{bytes.begin(), bytes.size()}, flat_offsets(message, bytes.size(), planes)};
} catch (const kj::Exception& error) {
  throw Error(std::string("cannot encode a chunk: ") + error.getDescription().cStr());
}

}  // namespace kerf
