// Another tool's file as a stream of UTF-8, whether it was gzipped, saved as UTF-16 or given a byte-order mark.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "format/reader.h"

namespace kerf::convert {

class Source {
 public:
  // How a compressed file ended. A plain one cannot tell, and is always whole.
  enum class Ending { whole, cut, damaged };

  // `file` is open at `path`, with nothing read yet, and outlives the source.
  Source(std::filesystem::path path, InputFile& file, Progress progress);
  ~Source();

  // The first 64 KiB or so, which are still to be read.
  std::string_view head() const { return head_; }
  // Gives at least one byte until the file ends.
  size_t read(std::span<char> buffer);
  // Known once read() has given nothing.
  Ending ending() const { return ending_; }

  // The last 64 KiB or so, read apart. A gzipped file is unpacked once more for it; a pipe gives nothing.
  std::string tail() const;
  // The same for the same bytes, on every system. It covers 16 MiB spread over a larger file, and a pipe's head
  // and name, since two pipes may well begin alike.
  uint64_t fingerprint() const;

  // Whether path() can be opened again and holds the very bytes that read() gives.
  bool is_plain_file() const { return file_.size() && !inflater_ && encoding_ == Encoding::utf8; }
  const std::filesystem::path& path() const { return path_; }
  // For an importer that opens path() itself. Throws Cancelled.
  void report_progress(double share) const;

 private:
  enum class Encoding { utf8, utf16_little, utf16_big };
  struct Inflater;

  size_t read_unpacked(std::span<char> buffer);
  std::string from_utf16(std::string_view bytes);

  std::filesystem::path path_;
  InputFile& file_;
  Progress progress_;
  std::unique_ptr<Inflater> inflater_;
  Ending ending_ = Ending::whole;
  Encoding encoding_ = Encoding::utf8;
  char32_t high_surrogate_ = 0;
  std::string head_;
  std::string decoded_;
  std::string_view ready_;  // what is left to hand out of head_ or decoded_
};

// Folds `bytes` into `seed`. Never 0, so that it can serve as a recording's uid.
uint64_t stable_hash(uint64_t seed, std::string_view bytes);

}  // namespace kerf::convert
