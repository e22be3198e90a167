#include "format/codec/encode.h"

#include <capnp/message.h>
#include <capnp/serialize.h>

#include <algorithm>

#include "format/codec/columns.h"
#include "format/codec/wire_layout.h"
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

template <class Field, class Member>
Field to_wire(const Member& member) {
  if constexpr (std::is_same_v<Member, std::string>) {
    return blob(member);
  } else if constexpr (std::is_same_v<Member, RecordingId>) {
    return !member.valid();  // a diagnostic's wholeFile
  } else if constexpr (std::is_same_v<Member, std::optional<int64_t>>) {
    return member.value_or(wire::NO_TIME);
  } else if constexpr (std::is_same_v<Member, std::optional<int32_t>>) {
    return member.value_or(-1);
  } else if constexpr (requires { member.index; }) {
    return member.index;
  } else if constexpr (requires { member.has_value(); }) {
    return *member;
  } else {
    return static_cast<Field>(member);
  }
}

void put(const SourceFile& file, wire::SourceFile::Builder out) {
  out.setPath(blob(file.path));
  out.setText(blob(file.text));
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

template <class Value, class Builder>
void put(const Value& value, Builder out);

template <class Builder>
struct FieldWriter {
  Builder out;

  template <class Field>
  void field(const auto& member, auto /*get*/, void (Builder::*set)(Field)) {
    (out.*set)(to_wire<Field>(member));
  }
  void optional_id(auto member, auto get, auto set) { field(member, get, set); }
  void group(const auto& member, auto /*get*/, auto get_builder) { put(member, (out.*get_builder)()); }

  void list(const auto& items, auto /*get*/, auto init) {
    if (items.empty()) return;
    auto elements = (out.*init)(count(items));
    capnp::uint i = 0;
    for (const auto& item : items) {
      if constexpr (requires { blob(item); }) {
        elements.set(i++, blob(item));
      } else if constexpr (requires { item.index; }) {
        elements.set(i++, item.index);
      } else {
        put(item, elements[i++]);
      }
    }
  }
};

template <class Value, class Builder>
void put(const Value& value, Builder out) {
  if constexpr (requires { Value::kEventName; }) {
    static_assert(maps_every_member<typename Builder::Builds, Value>(), "wire_layout.h lacks a member of this site");
  }
  FieldWriter<Builder> writer{out};
  map_fields<typename Builder::Builds>(writer, value);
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
  FieldWriter<Chunk> writer{out};
  writer.list(content.strings.texts, nullptr, &Chunk::initStrings);
  map_lists_before_sites(writer, content);
  for_each_event_table(content, [&](const auto& table) {
    const auto [get_sites, init_sites, get_events, init_events] = chunk_fields(table);
    writer.list(table.sites, get_sites, init_sites);
  });
  map_lists_after_sites(writer, content);
  for_each_event_table(content, [&](const auto& table) {
    const auto [get_sites, init_sites, get_events, init_events] = chunk_fields(table);
    put_events(table, out, init_events, planes);
  });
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
    put(*content.recordings.begin(), out.initRecording());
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
