#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kerf {

// A file or pipe read once from start to end. Its Errors give the cause alone: see rethrow_naming().
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  // The first `count` bytes, or all if there are fewer. They are still to be read. Call it before read().
  std::string_view head(size_t count);
  // Fills `buffer` as far as the file goes, and returns how far that was.
  size_t read(std::span<char> buffer);
  // From 0 to 1; always 0 for a pipe.
  double share_read() const;
  std::optional<uint64_t> size() const { return size_; }

 private:
  size_t read_stream(std::span<char> buffer);

  std::ifstream stream_;
  std::string head_;
  std::optional<uint64_t> size_;
  uint64_t position_ = 0;
};

// Rethrows the Error being handled with the file's name in front. Cancelled passes unchanged.
[[noreturn]] void rethrow_naming(const std::filesystem::path& path);

}  // namespace kerf
