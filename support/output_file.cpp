#include "support/output_file.h"

#include <cerrno>
#include <cstring>
#include <random>

#include "support/error.h"
#include "support/partial_files.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {

namespace fs = std::filesystem;

bool would_replace(const fs::path& output, const fs::path& input) {
  std::error_code missing;
  return fs::is_regular_file(input, missing) && fs::equivalent(input, output, missing);
}

void refuse_to_replace(const fs::path& output, const fs::path& input) {
  if (!would_replace(output, input)) return;
  throw Error(from_path(input) + " is both an input and the output: choose another name for the output");
}

OutputFile::OutputFile(fs::path path, Existing existing) : path_(std::move(path)), existing_(existing) {
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (fs::is_directory(status)) fail("it is a folder; name a file");
  const std::string name = from_path(path_);
  // These name what is open already, which may be a log that the shell is appending to.
  const bool open_already = name == "/dev/stdout" || name == "/dev/stderr" || name.starts_with("/dev/fd/") ||
                            name.starts_with("/proc/self/fd/");
  if (!open_already && !fs::is_other(status)) {
    refuse_if_present();
    if (fs::exists(status) && fs::is_symlink(path_, error)) path_ = fs::canonical(path_);
    temporary_ = path_.parent_path() / formatted(".kerf-{:08x}.part", std::random_device()());
    list_partial_file(temporary_);
  }
  stream_.open(temporary_.empty() ? path_ : temporary_,
               open_already ? std::ios::binary | std::ios::app : std::ios::binary);
  if (!stream_) {
    const std::string cause = errno == ENOENT ? "its folder does not exist; create it first" : std::strerror(errno);
    forget_partial_file(temporary_);
    fail(cause);
  }
  may_be_terminal_ = fs::is_character_file(status);
  if (!temporary_.empty() && fs::exists(status)) {
    fs::permissions(temporary_, status.permissions() | fs::perms::owner_write, error);
  }
}

OutputFile::~OutputFile() {
  stream_.close();
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
  forget_partial_file(temporary_);
}

void OutputFile::write(std::string_view bytes) {
  const std::string shown = may_be_terminal_ ? printable_lines(bytes) : std::string();
  if (may_be_terminal_) bytes = shown;
  if (!stream_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()))) fail(std::strerror(errno));
}

void OutputFile::commit() {
  stream_.close();
  if (!stream_) fail(std::strerror(errno));
  if (temporary_.empty()) return;
  refuse_if_present();
  std::error_code error;
  fs::rename(temporary_, path_, error);
  if (error) fail(error.message());
  forget_partial_file(temporary_);
  temporary_.clear();
}

void OutputFile::refuse_if_present() const {
  std::error_code ignored;
  if (existing_ == Existing::refuse && fs::exists(fs::symlink_status(path_, ignored))) {
    throw Error(from_path(path_) + " already exists: choose another name, or pass --force to replace it");
  }
}

void OutputFile::fail(const std::string& cause) const {
  throw Error("cannot write " + from_path(path_) + ": " + cause);
}

}  // namespace kerf
