#include "support/input_file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "support/error.h"
#include "support/text/utf8.h"

namespace kerf {

InputFile::InputFile(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) throw Error("it is a folder; name a file in it");
  stream_.open(path, std::ios::binary);
  if (!stream_) {
    if (errno != ENOENT) throw Error(std::strerror(errno));
    const std::filesystem::path target = std::filesystem::read_symlink(path, error);
    throw Error(error ? "there is no such file; check the path"
                      : "it is a link to " + from_path(target) +
                            ", which does not exist; restore that or remove the link");
  }
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (!error) size_ = size;
}

size_t InputFile::read_stream(std::span<char> buffer) {
  stream_.read(buffer.data(), static_cast<std::streamsize>(buffer.size()));
  if (stream_.bad()) throw Error(std::string("reading failed: ") + std::strerror(errno));
  return static_cast<size_t>(stream_.gcount());
}

std::string_view InputFile::head(size_t count) {
  if (const size_t held = head_.size(); held < count) {
    head_.resize(count);
    head_.resize(held + read_stream(std::span(head_).subspan(held)));
  }
  return std::string_view(head_).substr(0, count);
}

size_t InputFile::read(std::span<char> buffer) {
  size_t got = position_ < head_.size() ? head_.copy(buffer.data(), buffer.size(), position_) : 0;
  got += read_stream(buffer.subspan(got));
  position_ += got;
  return got;
}

double InputFile::share_read() const {
  return size_.value_or(0) == 0 ? 0 : std::min(1.0, static_cast<double>(position_) / static_cast<double>(*size_));
}

void rethrow_naming(const std::filesystem::path& path) {
  try {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    throw Error(from_path(path) + ": " + error.what());
  }
}

}  // namespace kerf
