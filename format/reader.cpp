#include "format/reader.h"

#include <algorithm>
#include <map>

#include <array>
#include <exception>
#include "format/codec/decode.h"
#include "format/container/scanner.h"
#include "support/in_background.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

struct DecodedChunk {
  ChunkHeader header;
  bool valid = false;  // whether it keeps the format's rules
  Report content;
};

bool has_events(ChunkKind kind) { return kind == ChunkKind::data || kind == ChunkKind::pending; }
bool is_recording(ChunkKind kind) { return kind == ChunkKind::begin || kind == ChunkKind::end; }

// Reuses the memory of `spent`. A chunk of an unknown kind gives its recording alone.
Report decode(const ChunkHeader& header, std::span<const uint64_t> message, Report& spent) {
  Recording recording{.uid = header.recording_uid};
  if (has_events(header.kind)) {
    const size_t room_bytes = kMaxExpansion * header.compressed_bytes - header.message_bytes;
    return decode_content(message, recording, room_bytes / kUnpackedEventBytes, spent);
  }
  if (is_recording(header.kind)) {
    recording = decode_recording(message);
    recording.uid = header.recording_uid;
    recording.ended = header.kind == ChunkKind::end;
  }
  Report content;
  content.recordings.add(std::move(recording));
  return content;
}

// A few chunks in a row: enough to be worth a thread, and few enough to stay in the cache.
struct ChunkBatch {
  static constexpr size_t kEnoughBytes = size_t{1} << 20;

  std::array<DecodedChunk, 4> chunks;
  size_t count = 0;
  size_t bytes = 0;  // of their messages
  bool ends_input = false;
  std::exception_ptr error;  // what stopped the reading after them

  void fill(ChunkScanner& scanner) try {
    for (count = bytes = 0; count < chunks.size() && bytes < kEnoughBytes; ++count) {
      ends_input = !scanner.next();
      if (ends_input) return;
      DecodedChunk& chunk = chunks[count];
      chunk.header = scanner.header();
      bytes += chunk.header.message_bytes;
      try {
        chunk.content = decode(chunk.header, scanner.message(), chunk.content);
        chunk.valid = true;
      } catch (const Error&) {
        chunk.valid = false;
      }
    }
  } catch (...) {
    ends_input = true;
    error = std::current_exception();
  }
};

// Puts chunks together into recordings, and notices those that are missing or repeated.
class Assembler {
 public:
  explicit Assembler(ReportBuilder& builder) : builder_(builder) {
    for (const Recording& recording : builder.report().recordings) read_before_[recording.uid] = recording.ended;
  }

  void take(DecodedChunk& chunk) {
    const ChunkHeader& header = chunk.header;
    if (header.recording_uid == 0) return damage(kInvalid, 1);
    State& state = states_[header.recording_uid];
    const auto earlier = read_before_.find(header.recording_uid);
    if (earlier != read_before_.end() && !earlier->second) {
      return builder_.add({Severity::warning, "repeated-chunks",
                           "a recording came twice, and only the first copy was read, which has no end. If the other "
                           "is fuller, leave the first out",
                           1});
    }
    if (header.sequence < state.next_sequence || earlier != read_before_.end()) {
      return builder_.add({Severity::warning, "repeated-chunks", "the same data came twice, and was read once", 1});
    }
    if (header.sequence > state.next_sequence) {
      damage("chunks are missing, with the events in them", header.sequence - state.next_sequence);
    }
    if (header.minor > kFormatMinor) {
      builder_.add({Severity::note, "newer-format",
                    formatted("it has format version {}.{}: upgrade Kerf to see what came after {}.{}", header.major,
                              header.minor, kFormatMajor, kFormatMinor)});
    }
    state.next_sequence = uint64_t{header.sequence} + 1;
    state.pending.reset();
    if (!chunk.valid) return damage(kInvalid, 1);
    if (header.kind == ChunkKind::pending) {
      state.pending = std::exchange(chunk.content, Report());
    } else if (is_recording(header.kind)) {
      builder_.append(chunk.content);
    } else {
      if (!has_events(header.kind)) {
        builder_.add(
            {Severity::warning, "unknown-chunks", "chunks from a newer Kerf were skipped: upgrade to see them", 1});
      }
      builder_.extend(chunk.content);
    }
    if (chunk.content.event_count() > kMostEventsToReuse) chunk.content = Report();
  }

  void finish(const ChunkScanner& scanner) {
    for (const auto& [uid, state] : states_) {
      if (state.pending) builder_.extend(*state.pending);
    }
    if (scanner.oversized_chunks() > 0) damage(kInvalid, scanner.oversized_chunks());
    if (scanner.skipped_bytes() > 0) {
      damage("bytes that fail their checksum were skipped; copy the file again if the original is still there",
             scanner.skipped_bytes());
    }
    if (scanner.ends_inside_chunk()) {
      builder_.add({Severity::loss, std::string(kTruncatedCode),
                    "the file ends in the middle of a chunk: it was cut short, or is still being written"});
    }
  }

 private:
  static constexpr size_t kMostEventsToReuse = size_t{1} << 18;  // more than Kerf puts in a chunk
  static constexpr const char* kInvalid = "chunks that break the format's rules or limits were skipped";

  struct State {
    uint64_t next_sequence = 0;
    std::optional<Report> pending;
  };

  void damage(const char* message, uint64_t count) {
    builder_.add({Severity::loss, std::string(kDamagedCode), message, count});
  }

  ReportBuilder& builder_;
  std::map<uint64_t, bool> read_before_;  // from earlier files: whether each ended
  std::map<uint64_t, State> states_;
};

// One thread unpacks and decodes a batch while the caller's adds the last one to the builder. That step must keep the
// file's order and takes about as long, so further threads would only wait. `check` is called before each batch is
// added, while no other thread reads, and may throw.
void read_chunks(std::string_view head, ChunkScanner::Source source, ReportBuilder& builder,
                 const std::function<void()>& check) {
  constexpr size_t kBytesWorthAThread = size_t{1} << 18;
  if (head.empty()) throw Error("it is empty: nothing was written to it. Capture or copy it again");
  const bool meant_as_report = looks_like_report(head);
  ChunkScanner scanner(std::move(source));
  Assembler assembler(builder);
  bool any = false;
  std::vector<ChunkBatch> batches(2);
  batches[0].fill(scanner);
  for (size_t turn = 0;; turn ^= 1) {
    check();
    ChunkBatch& batch = batches[turn];
    auto next =
        in_background(!batch.ends_input && batch.bytes >= kBytesWorthAThread, [&] { batches[turn ^ 1].fill(scanner); });
    for (DecodedChunk& chunk : std::span(batch.chunks).first(batch.count)) assembler.take(chunk);
    any = any || batch.count > 0;
    if (batch.error) std::rethrow_exception(batch.error);
    if (batch.ends_input) break;
    next.get();
  }
  if (!any && !meant_as_report) throw Error("it is not a Kerf report. Make one with kerf-capture");
  if (!any && scanner.oversized_chunks() > 0) {
    throw Error(
        formatted("its chunks are past the format's limits: {} MiB, and {} times their packed size. Kerf writes "
                  "none such; capture it again",
                  kMaxChunkBytes >> 20, kMaxExpansion));
  }
  if (!any && scanner.skipped_bytes() > 0) {
    throw Error("it is a Kerf report, but damaged throughout. Copy it again, in binary mode");
  }
  assembler.finish(scanner);
}

}  // namespace

void read_into(InputFile& file, ReportBuilder& builder, const Progress& progress) {
  const auto source = [&](std::span<char> buffer) { return file.read(buffer); };
  read_chunks(file.head(kMaxHeaderBytes), source, builder, [&] {
    if (progress && !progress(file.share_read())) throw Cancelled();
  });
}

void read_into(const std::filesystem::path& path, ReportBuilder& builder, const Progress& progress) try {
  InputFile file(path);
  read_into(file, builder, progress);
} catch (const Error&) {
  rethrow_naming(path);
}

Report read_report(const std::filesystem::path& path, const Progress& progress) {
  ReportBuilder builder;
  read_into(path, builder, progress);
  return builder.finish();
}

Report parse_report(std::string_view bytes) {
  const auto source = [rest = bytes](std::span<char> buffer) mutable {
    const size_t got = rest.copy(buffer.data(), buffer.size());
    rest.remove_prefix(got);
    return got;
  };
  ReportBuilder builder;
  read_chunks(bytes.substr(0, kMaxHeaderBytes), source, builder, [] {});
  return builder.finish();
}

}  // namespace kerf
