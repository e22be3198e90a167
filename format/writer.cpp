#include "format/writer.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "format/codec/encode.h"
#include "format/container/compression.h"
#include "format/model/translation.h"

namespace kerf {
namespace {

// A chunk is closed at either bound, far inside the format's limits.
constexpr size_t kChunkEvents = size_t{1} << 16;
constexpr size_t kChunkWeight = size_t{8} << 20;

// One chunk in the making: a small report of its own, with just the strings and sites that it uses.
class ChunkBuilder {
 public:
  ChunkBuilder(const Report& from, RecordingId recording) : translate_(from, builder_) {
    translate_.map_recording(recording, builder_.recording({.uid = from.recordings[recording].uid}), 0);
  }

  template <class Site>
  void add(const Event<Site>& event) {
    const auto [entry, added] = sites_.try_emplace(uint64_t{event_table_index<Site>()} << 32 | event.site.index);
    if (added) entry->second = translate_(event.site).index;
    builder_.add(Id<Site>(entry->second), event.start_ns, event.duration_ns, event.correlation);
    ++items_;
  }

  void add(const KernelProfile& profile) {
    translate_.copy(profile);
    weight_ += 16 * (profile.values.size() + profile.missing.size());
    for (const Instruction& instruction : profile.instructions) weight_ += 40 + 16 * instruction.counts.size();
    ++items_;
  }

  void add(const Series& series) {
    translate_.copy(series);
    items_ += series.samples.size();
  }

  void add(Diagnostic diagnostic) {
    diagnostic.recording = translate_(diagnostic.recording);
    weight_ += diagnostic.message.size();
    builder_.add(std::move(diagnostic));
    ++items_;
  }

  template <class T>
  void add(Id<T> place) {
    translate_(place);
    ++items_;
  }

  bool full() {
    const Report& report = builder_.report();
    for (; weighed_strings_ < report.strings.size(); ++weighed_strings_) {
      weight_ += report.strings.texts[weighed_strings_].size();
    }
    for (; weighed_files_ < report.source_files.size(); ++weighed_files_) {
      weight_ += report.source_files[Id<SourceFile>(weighed_files_)].text.size();
    }
    return items_ + report.frames.size() >= kChunkEvents || weight_ >= kChunkWeight;
  }

  Report take() { return builder_.take_part(); }

 private:
  ReportBuilder builder_;
  Translation translate_;
  std::unordered_map<uint64_t, uint32_t> sites_;
  size_t items_ = 0;
  size_t weight_ = 0;
  size_t weighed_strings_ = 0;
  size_t weighed_files_ = 0;
};

// Calls `visit(table, event)` for every event, the tables taking turns so that they advance together. A
// file that is cut then has the calls and ranges of the kernels that it has.
template <class Visit>
void for_each_event(const Report& report, const Visit& visit) {
  const size_t turns = report.event_count() / (kChunkEvents / 16) + 1;
  for (size_t turn = 0; turn < turns; ++turn) {
    for_each_event_table(report, [&](const auto& table) {
      const size_t end = table.size() * (turn + 1) / turns;
      for (size_t i = table.size() * turn / turns; i < end; ++i) visit(table, table[i]);
    });
  }
}

}  // namespace

struct ReportWriter::State {
  // Sorts what a part holds into chunks by recording, and emits each as it fills.
  class ChunkBuilders {
   public:
    ChunkBuilders(State& state, const Report& part) : state_(state), part_(part), chunks_(part.recordings.size()) {
      state.begin(part);
    }

    template <class... Item>
    void add(RecordingId recording, const Item&... item) {
      std::unique_ptr<ChunkBuilder>& chunk = chunks_[recording.index];
      if (!chunk) chunk = std::make_unique<ChunkBuilder>(part_, recording);
      chunk->add(item...);
      if (chunk->full()) close(chunk);
    }

    void close_all() {
      for (std::unique_ptr<ChunkBuilder>& chunk : chunks_) close(chunk);
    }

   private:
    void close(std::unique_ptr<ChunkBuilder>& chunk) {
      if (chunk) state_.emit(ChunkKind::data, chunk->take());
      chunk.reset();
    }

    State& state_;
    const Report& part_;
    std::vector<std::unique_ptr<ChunkBuilder>> chunks_;
  };

  void emit(ChunkKind kind, const Report& content) {
    const uint64_t uid = content.recordings.begin()->uid;
    ChunkHeader header{.kind = kind, .recording_uid = uid, .sequence = next_sequence[uid]++};
    const EncodedChunk encoded = encode_chunk(header, content);
    std::string frame = compressor.compress(encoded.message, encoded.breaks);
    pad_frame(frame, (encoded.message.size() + kUnpackedEventBytes * content.event_count()) / kMaxExpansion + 1);
    if (std::max(encoded.message.size(), frame.size()) > kMaxChunkBytes) {
      throw Error("one kernel's profile is larger than a chunk may be: capture it with --no-source");
    }
    header.message_bytes = static_cast<uint32_t>(encoded.message.size());
    header.compressed_bytes = static_cast<uint32_t>(frame.size());
    std::string chunk;
    append_header(chunk, header);
    sink(chunk + frame);
  }

  void emit(ChunkKind kind, const Recording& recording) {
    Report content;
    content.recordings.add(recording);
    emit(kind, content);
  }

  void begin(const Report& part) {
    for (const Recording& recording : part.recordings) {
      if (!next_sequence.contains(recording.uid)) emit(ChunkKind::begin, recording);
    }
  }

  Sink sink;
  Compressor compressor;
  std::map<uint64_t, uint32_t> next_sequence;
};

ReportWriter::ReportWriter(Sink sink, int compression_level)
    : state_(new State{std::move(sink), Compressor(compression_level)}) {}

ReportWriter::~ReportWriter() = default;

void ReportWriter::write(const Report& part) {
  State::ChunkBuilders chunks(*state_, part);
  for (const Device& device : part.devices) chunks.add(device.recording, part.devices.id_of(device));
  for (const Stream& stream : part.streams) {
    if (!stream.name.empty()) chunks.add(stream.recording, part.streams.id_of(stream));
  }
  for (const Thread& thread : part.threads) {
    if (!thread.name.empty()) chunks.add(thread.recording, part.threads.id_of(thread));
  }
  for_each_event(
      part, [&](const auto& table, const auto& event) { chunks.add(part.recording_of(table.site(event)), event); });
  for (const KernelProfile& profile : part.profiles) {
    chunks.add(part.recording_of(part.kernels.sites[profile.site]), profile);
  }
  for (const Series& series : part.series) {
    for (auto first = series.samples.begin(); first != series.samples.end();) {
      const auto last = first + std::min<ptrdiff_t>(kChunkEvents, series.samples.end() - first);
      chunks.add(series.recording, Series{series.recording, series.device, series.metric, {first, last}});
      first = last;
    }
  }
  chunks.close_all();
}

void ReportWriter::write_diagnostics(const Report& part) {
  if (part.recordings.empty()) throw Error("there is nothing to write: the input holds no recording");
  State::ChunkBuilders chunks(*state_, part);
  for (const Diagnostic& diagnostic : part.diagnostics) {
    chunks.add(diagnostic.recording.valid() ? diagnostic.recording : RecordingId(0), diagnostic);
  }
  chunks.close_all();
}

void ReportWriter::write_pending(const Report& part) {
  KERF_ASSERT(part.recordings.size() == 1);
  state_->begin(part);
  ChunkBuilder chunk(part, RecordingId(0));
  for_each_event(part, [&chunk](const auto&, const auto& event) {
    if (!chunk.full()) chunk.add(event);
  });
  state_->emit(ChunkKind::pending, chunk.take());
}

void ReportWriter::end(const Report& part) {
  state_->begin(part);
  for (const Recording& recording : part.recordings) {
    if (recording.ended) state_->emit(ChunkKind::end, recording);
  }
}

namespace {

void write_whole(const Report& report, ReportWriter::Sink sink) {
  ReportWriter writer(std::move(sink));
  writer.write(report);
  writer.write_diagnostics(report);
  writer.end(report);
}

}  // namespace

std::string serialize_report(const Report& report) {
  std::string bytes;
  write_whole(report, [&bytes](std::string_view chunk) { bytes += chunk; });
  return bytes;
}

void write_report(const Report& report, const std::filesystem::path& path, OutputFile::Existing existing) {
  OutputFile file(path, existing);
  write_whole(report, [&file](std::string_view chunk) { file.write(chunk); });
  file.commit();
}

}  // namespace kerf
