// File descriptors, and the report as a file that several processes append to.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

namespace kerf::capture::system {

class File {
 public:
  File() = default;
  // Takes it over, and moves it if it has the number of a closed standard stream, whose text would land in it.
  explicit File(int descriptor);
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  // Not inherited by children. A File that is false leaves the cause in errno.
  static File open_to_read(const std::string& path);
  static File create_new(const std::string& path);
  // Another descriptor for standard input (0), output (1) or error (2).
  static File standard(int number);

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

  // Up to 64 KiB; empty at the end or on an error.
  std::string read() const;
  // None for what cannot be read again, such as a pipe or a terminal.
  std::optional<int64_t> position() const;
  void move_to(int64_t position) const;
  bool is_pipe() const;

  // These return 0 or an errno.
  int write(std::string_view bytes) const;
  // All of `bytes` at the end of a report, or none, taking turns with other processes and hosts.
  int append(std::string_view bytes) const;

  // For a pipe: writes what fits now, and removes that from `bytes`. False when no one reads it any more.
  bool write_some(std::string& bytes) const;

  // Marks a report as being captured into, until this is closed or the process dies.
  void claim() const;
  bool is_claimed() const;

 private:
  int descriptor_ = -1;
};

// Waits until one of `readers` can be read or `writer` written, the time is up or a signal comes. Gives the readers
// that can. Files that are null or false are passed over.
std::set<const File*> wait_for(std::initializer_list<const File*> readers, int64_t limit_ns,
                               const File* writer = nullptr);

// A new folder under TMPDIR that only this user can enter. Throws Error.
std::string make_private_folder();

// Tells a report from a later one of the same name, by its first bytes. 0 where those cannot be read.
int64_t mark_of(const std::string& path);

// Opens the report for this one append, so that no descriptor stays in a program that might close or reuse it. Gives
// ESTALE when the file no longer has this mark, unless either is 0.
int append_to(const std::string& path, int64_t mark, std::string_view bytes);

}  // namespace kerf::capture::system
