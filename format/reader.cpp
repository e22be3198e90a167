#include "format/reader.h"

#include <algorithm>
#include <map>

#include "format/codec/decode.h"
#include "format/container/scanner.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

// Puts chunks together into recordings, and notices those that are missing or repeated.
class Assembler {
 public:
  explicit Assembler(ReportBuilder& builder) : builder_(builder) {
    for (const Recording& recording : builder.report().recordings) read_before_[recording.uid] = recording.ended;
  }

  void take(const ChunkHeader& header, std::span<const uint64_t> message) {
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
    Report content;
    try {
      content = decode(header, message);
    } catch (const Error&) {
      return damage(kInvalid, 1);
    }
    if (header.kind == ChunkKind::pending) {
      state.pending = std::move(content);
    } else if (header.kind == ChunkKind::begin || header.kind == ChunkKind::end) {
      builder_.append(content);
    } else {
      builder_.extend(content);
      spent_ = std::move(content);
    }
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
  static constexpr const char* kInvalid = "chunks that break the format's rules or limits were skipped";

  struct State {
    uint64_t next_sequence = 0;
    std::optional<Report> pending;
  };

  Report decode(const ChunkHeader& header, std::span<const uint64_t> message) {
    Recording recording{.uid = header.recording_uid};
    if (header.kind == ChunkKind::data || header.kind == ChunkKind::pending) {
      const size_t room_bytes = kMaxExpansion * header.compressed_bytes - header.message_bytes;
      return decode_content(message, recording, room_bytes / kUnpackedEventBytes, spent_);
    }
    if (header.kind == ChunkKind::begin || header.kind == ChunkKind::end) {
      recording = decode_recording(message);
      recording.uid = header.recording_uid;
      recording.ended = header.kind == ChunkKind::end;
    } else {
      builder_.add(
          {Severity::warning, "unknown-chunks", "chunks from a newer Kerf were skipped: upgrade to see them", 1});
    }
    Report content;
    content.recordings.add(std::move(recording));
    return content;
  }

  void damage(const char* message, uint64_t count) {
    builder_.add({Severity::loss, std::string(kDamagedCode), message, count});
  }

  ReportBuilder& builder_;
  std::map<uint64_t, bool> read_before_;  // from earlier files: whether each ended
  std::map<uint64_t, State> states_;
  Report spent_;
};

void read_chunks(std::string_view head, ChunkScanner::Source source, ReportBuilder& builder) {
  if (head.empty()) throw Error("it is empty: nothing was written to it. Capture or copy it again");
  const bool meant_as_report = looks_like_report(head);
  ChunkScanner scanner(std::move(source));
  Assembler assembler(builder);
  bool any = false;
  for (; scanner.next(); any = true) assembler.take(scanner.header(), scanner.message());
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
  const auto source = [&](std::span<char> buffer) {
    if (progress && !progress(file.share_read())) throw Cancelled();
    return file.read(buffer);
  };
  read_chunks(file.head(kMaxHeaderBytes), source, builder);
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
  read_chunks(bytes.substr(0, kMaxHeaderBytes), source, builder);
  return builder.finish();
}

}  // namespace kerf
