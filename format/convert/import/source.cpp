#include "format/convert/import/source.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <new>
#include <utility>

#include "format/container/chunk_header.h"
#include "format/convert/import/zlib_api.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf::convert {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 16;
constexpr uint64_t kFreelyUnpackedBytes = uint64_t{16} << 20;
constexpr uint64_t kFingerprintBlocks = 256;
constexpr std::string_view kGzipMagic = "\x1f\x8b";

std::string_view read_at(std::ifstream& stream, uint64_t offset, std::string& block) {
  stream.seekg(static_cast<std::streamoff>(offset));
  stream.read(block.data(), static_cast<std::streamsize>(block.size()));
  return {block.data(), static_cast<size_t>(stream.gcount())};
}

}  // namespace

struct Source::Inflater {
  Inflater() {
    if (zlib::begin(stream) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { zlib::end(stream); }

  size_t read(InputFile& file, std::span<char> buffer, Ending& ending) {
    stream.next_out = reinterpret_cast<uint8_t*>(buffer.data());
    stream.avail_out = static_cast<uint32_t>(buffer.size());
    while (stream.avail_out > 0 && !done) {
      if (stream.avail_in == 0) {
        stream.next_in = reinterpret_cast<uint8_t*>(packed.data());
        stream.avail_in = static_cast<uint32_t>(file.read(packed));
        packed_bytes += stream.avail_in;
      }
      // Gzip files may be joined end to end, and may be padded.
      if (between_members && (stream.avail_in == 0 || static_cast<char>(*stream.next_in) != kGzipMagic[0])) break;
      const int status = zlib::unpack(stream);
      between_members = status == Z_STREAM_END;
      if (between_members) {
        zlib::reset(stream);
      } else if (status != Z_OK) {
        ending = status == Z_BUF_ERROR ? Ending::cut : Ending::damaged;
        done = true;
      }
    }
    if (stream.avail_out > 0) done = true;
    unpacked_bytes += buffer.size() - stream.avail_out;
    if (unpacked_bytes > kFreelyUnpackedBytes + kMaxExpansion * packed_bytes) {
      throw Error(formatted(
          "it unpacks to over {} times its size, the limit for gzip. If you trust it, unpack it first", kMaxExpansion));
    }
    return buffer.size() - stream.avail_out;
  }

  zlib::Stream stream = {};
  std::string packed = std::string(kBlockBytes, '\0');
  uint64_t packed_bytes = 0;
  uint64_t unpacked_bytes = 0;
  bool between_members = false;
  bool done = false;
};

Source::Source(std::filesystem::path path, InputFile& file, Progress progress)
    : path_(std::move(path)), file_(file), progress_(std::move(progress)), head_(kBlockBytes, '\0') {
  if (file_.head(kGzipMagic.size()) == kGzipMagic) inflater_ = std::make_unique<Inflater>();
  head_.resize(read_unpacked(head_));
  // Without a mark, UTF-16 shows in the zero half of each ASCII character.
  const auto zeros_at = [this](size_t i) {
    return head_.size() >= 4 && head_[i] == 0 && head_[i + 2] == 0 && head_[1 - i] != 0 && head_[3 - i] != 0;
  };
  if (head_.starts_with("\xff\xfe") || zeros_at(1)) encoding_ = Encoding::utf16_little;
  if (head_.starts_with("\xfe\xff") || zeros_at(0)) encoding_ = Encoding::utf16_big;
  if (encoding_ != Encoding::utf8) head_ = from_utf16(head_);
  while (head_.starts_with("\xef\xbb\xbf")) head_.erase(0, 3);
  ready_ = head_;
}

Source::~Source() = default;

void Source::report_progress(double share) const {
  if (progress_ && !progress_(share)) throw Cancelled();
}

size_t Source::read_unpacked(std::span<char> buffer) {
  report_progress(file_.share_read());
  return inflater_ ? inflater_->read(file_, buffer, ending_) : file_.read(buffer);
}

std::string Source::from_utf16(std::string_view bytes) {
  const size_t high = encoding_ == Encoding::utf16_big ? 0 : 1;
  std::string text;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const char32_t unit = static_cast<uint8_t>(bytes[i + high]) << 8 | static_cast<uint8_t>(bytes[i + 1 - high]);
    const char32_t first = std::exchange(high_surrogate_, 0);
    const bool low_half = (unit & 0xFC00) == 0xDC00;
    if (first != 0 && low_half) {
      append_character(text, 0x10000 + ((first & 0x3FF) << 10 | (unit & 0x3FF)));
      continue;
    }
    if (first != 0 || low_half) append_character(text, kReplacementCharacter);
    if ((unit & 0xFC00) == 0xD800) {
      high_surrogate_ = unit;
    } else if (!low_half) {
      append_character(text, unit);
    }
  }
  return text;
}

size_t Source::read(std::span<char> buffer) {
  if (ready_.empty() && encoding_ == Encoding::utf8) return read_unpacked(buffer);
  if (ready_.empty()) {
    decoded_.resize(kBlockBytes);
    decoded_.resize(read_unpacked(decoded_));
    decoded_ = from_utf16(decoded_);
    ready_ = decoded_;
  }
  const size_t got = ready_.copy(buffer.data(), buffer.size());
  ready_.remove_prefix(got);
  return got;
}

std::string Source::tail() const {
  if (!file_.size()) return {};
  std::string block(kBlockBytes, '\0');
  if (is_plain_file()) {
    std::ifstream stream(path_, std::ios::binary);
    return std::string(read_at(stream, *file_.size() - std::min<uint64_t>(*file_.size(), kBlockBytes), block));
  }
  InputFile file(path_);
  Source again(path_, file, [this](double) { return !progress_ || progress_(file_.share_read()); });
  if (again.inflater_) zlib::skip_checksum(again.inflater_->stream);  // the main reading checks it
  std::string before;
  std::string last;
  while (true) {
    block.resize(4 * kBlockBytes);
    block.resize(again.read(block));
    if (block.empty()) return before + last;
    before.swap(last);
    last.swap(block);
  }
}

uint64_t Source::fingerprint() const {
  if (!file_.size()) return stable_hash(stable_hash(0, from_path(path_)), head_);
  const uint64_t size = *file_.size();
  const uint64_t stride = std::max<uint64_t>(kBlockBytes, size / kFingerprintBlocks);
  std::ifstream stream(path_, std::ios::binary);
  std::string block(kBlockBytes, '\0');
  uint64_t hash = size;
  for (uint64_t offset = 0; offset + kBlockBytes < size; offset += stride) {
    hash = stable_hash(hash, read_at(stream, offset, block));
  }
  return stable_hash(hash, read_at(stream, size - std::min<uint64_t>(size, kBlockBytes), block));
}

uint64_t stable_hash(uint64_t seed, std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  const auto fold = [&seed](uint64_t word) {
    seed = (seed ^ word) * 0x9E3779B97F4A7C15;
    seed ^= seed >> 29;
  };
  fold(bytes.size());
  uint64_t word = 0;
  for (; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    fold(word);
  }
  for (const char byte : bytes) fold(static_cast<uint8_t>(byte));
  return seed == 0 ? 1 : seed;
}

}  // namespace kerf::convert
