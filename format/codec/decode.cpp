#include "format/codec/decode.h"

#include <capnp/message.h>
#include <capnp/serialize.h>

#include <algorithm>

#include "format/codec/columns.h"
#include "format/codec/wire_layout.h"
#include "format/model/builder.h"

namespace kerf {
namespace {

constexpr RecordingId kTheRecording(0);

std::string_view view(capnp::Data::Reader bytes) {
  return {reinterpret_cast<const char*>(bytes.begin()), bytes.size()};
}

std::string text(capnp::Data::Reader bytes, size_t limit = kMaxStringBytes) {
  return std::string(view(bytes).substr(0, limit));
}

// An enumerant from a later version reads as the first, which is `unknown`, or else as the most cautious one.
template <class Enum>
Enum known(uint32_t number) {
  if (number < enumerator_names(Enum{}).size()) return static_cast<Enum>(number);
  if constexpr (std::is_same_v<Enum, Timing>) return Timing::disturbed;
  if constexpr (std::is_same_v<Enum, RangeKind>) return RangeKind::start_end;
  if constexpr (std::is_same_v<Enum, Severity>) return Severity::loss;
  return Enum{};
}

std::optional<int64_t> time(int64_t value) {
  if (value == wire::NO_TIME) return std::nullopt;
  if (value < -kMaxTimeNs || value > kMaxTimeNs) throw Error("a time is out of range");
  return value;
}

// The traversal limit stops a small message from pointing at the same bytes over and over. Everything below fetches
// each list once, so an honest message needs no more than its own size.
template <class Decode>
auto with_chunk(std::span<const uint64_t> message, const Decode& decode) try {
  capnp::ReaderOptions options;
  options.traversalLimitInWords = 2 * message.size() + 1024;
  capnp::FlatArrayMessageReader reader({reinterpret_cast<const capnp::word*>(message.data()), message.size()}, options);
  return decode(reader.getRoot<wire::Chunk>());
} catch (const kj::Exception& error) {
  throw Error(error.getDescription().cStr());
}

// A list's elements can take no room in a message, but do once they are read. None that Kerf writes takes over four
// times as much.
class ListBudget {
 public:
  explicit ListBudget(std::span<const uint64_t> message)
      : left_bytes_(std::min<size_t>(8 * message.size_bytes(), size_t{128} << 20)) {}

  // Returns the list, whose elements are about to become T's.
  template <class T, class List>
  List take(List list) {
    if (list.size() > kMaxChunkEvents || list.size() * sizeof(T) > left_bytes_) throw Error("a list is too long");
    left_bytes_ -= list.size() * sizeof(T);
    return list;
  }

 private:
  size_t left_bytes_;
};

// Checks each reference against what `report` holds so far.
class Decoder {
 public:
  Decoder(Report& report, std::span<const uint64_t> message) : report_(report), lists_(message) {}

  void decode_content(wire::Chunk::Reader chunk, size_t events_left) {
    const auto strings = lists_.take<std::string>(chunk.getStrings());
    for (capnp::uint i = 1; i < strings.size(); ++i) report_.strings.texts.push_back(text(strings[i]));
    FieldReader<wire::Chunk::Reader> reader{*this, chunk};
    map_lists_before_sites(reader, report_);
    for_each_event_table(report_, [&](auto& table) {
      const auto [get_sites, init_sites, get_events, init_events] = chunk_fields(table);
      reader.list(table.sites, get_sites, init_sites);
      const wire::Events::Reader in = (chunk.*get_events)();
      if (in.getCount() > events_left) throw Error("a chunk has too many events for its size");
      events_left -= in.getCount();
      unpack_columns({in.getCount(), in.getBaseNs(), in.getBaseCorrelation(), view(in.getSites()), view(in.getGaps()),
                      view(in.getDurations()), view(in.getCorrelations())},
                     table.sites.size(), table);
    });
    map_lists_after_sites(reader, report_);
  }

  template <class Field, class Member>
  void read(Field in, Member& member) {
    if constexpr (requires { typename Field::Reads; }) {
      if constexpr (requires { member.recording; }) member.recording = kTheRecording;
      FieldReader<Field> reader{*this, in};
      map_fields<typename Field::Reads>(reader, member);
    } else if constexpr (std::is_enum_v<Member>) {
      member = known<Member>(static_cast<uint32_t>(in));
    } else {
      member = in;
    }
  }

 private:
  template <class Reader>
  struct FieldReader {
    Decoder& decoder;
    Reader in;

    void field(auto& member, auto get, auto /*set*/) { decoder.read((in.*get)(), member); }
    void group(auto& member, auto get, auto set) { field(member, get, set); }
    void optional_id(auto& member, auto get, auto set) {
      if ((in.*get)() != wire::NONE32) field(member, get, set);
    }

    template <class List>
    void list(List& items, auto get, auto /*init*/) {
      using T = std::iter_value_t<decltype(items.begin())>;
      for (const auto element : decoder.lists_.template take<T>((in.*get)())) {
        T item{};
        if constexpr (std::is_same_v<T, std::string>) {
          item = text(element, kMaxSourceBytes);  // such as a section's TOML
        } else {
          decoder.read(element, item);
        }
        if constexpr (std::is_same_v<List, Table<T>>) {
          items.add(std::move(item));
        } else {
          items.push_back(std::move(item));
        }
      }
    }
  };

  static void read(capnp::Data::Reader in, std::string& member) { member = text(in); }
  static void read(int64_t in, std::optional<int64_t>& time_ns) { time_ns = time(in); }
  static void read(int32_t in, std::optional<int32_t>& status) {
    if (in != -1) status = in;
  }
  static void read(bool whole_file, RecordingId& id) { id = whole_file ? RecordingId() : kTheRecording; }

  void read(uint32_t index, StringId& id) {
    if (index >= report_.strings.size()) throw Error("a string is out of range");
    id = {index};
  }

  template <class T>
  void read(uint32_t index, Id<T>& id) {
    const auto tables = std::tie(report_.devices, report_.streams, report_.threads, report_.metrics,
                                 report_.source_files, report_.kernels.sites, report_.frames);
    if (index >= std::get<Table<T>&>(tables).size()) throw Error("a reference is out of range");
    id = Id<T>(index);
  }

  static void read(wire::SourceFile::Reader in, SourceFile& file) {
    file = {text(in.getPath()), text(in.getText(), SIZE_MAX)};
  }

  void read(wire::Series::Reader in, Series& series) {
    series.recording = kTheRecording;
    read(in.getDevice(), series.device);
    read(in.getMetric(), series.metric);
    const auto times = lists_.take<Sample>(in.getTimesNs());
    const auto values = in.getValues();
    if (times.size() != values.size()) throw Error("a series has unequal lists");
    uint64_t sum = 0;
    for (capnp::uint i = 0; i < times.size(); ++i) {
      sum += static_cast<uint64_t>(times[i]);
      series.samples.push_back({time(static_cast<int64_t>(sum)).value_or(0), values[i]});
    }
  }

  Report& report_;
  ListBudget lists_;
};

}  // namespace

Recording decode_recording(std::span<const uint64_t> message) {
  return with_chunk(message, [message](wire::Chunk::Reader chunk) {
    Report nothing;
    Recording recording;
    Decoder(nothing, message).read(chunk.getRecording(), recording);
    return recording;
  });
}

Report decode_content(std::span<const uint64_t> message, const Recording& recording, size_t max_events, Report& spent) {
  return with_chunk(message, [&](wire::Chunk::Reader chunk) {
    Report report;
    for_each_event_table(report, [&]<class Site>(EventTable<Site>& table) {
      std::swap<EventRows>(table, table_of<Site>(spent));
      table.clear_events();
    });
    report.recordings.add(recording);
    Decoder(report, message).decode_content(chunk, max_events);
    return report;
  });
}

}  // namespace kerf
