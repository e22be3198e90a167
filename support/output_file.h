#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

namespace kerf {

// A file that appears whole or not at all: it is written beside its place and renamed by commit(), so a failure at any
// point leaves an earlier file intact. Everything throws Error, naming the file and the cause.
class OutputFile {
 public:
  enum class Existing { refuse, replace };  // a refusal tells the user to pass --force

  OutputFile(std::filesystem::path path, Existing existing);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // On a terminal, control characters are spelt out.
  void write(std::string_view bytes);
  void commit();

  // For a library that writes the file itself, in place of write(). It exists, and is empty.
  const std::filesystem::path& temporary_path() const { return temporary_; }
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  void refuse_if_present() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;  // empty once committed, and for a device or pipe, which is written directly
  Existing existing_;
  std::ofstream stream_;
  bool may_be_terminal_ = false;
};

// Whether writing `output` would replace `input`, under any name or link.
bool would_replace(const std::filesystem::path& output, const std::filesystem::path& input);
// Throws Error if so.
void refuse_to_replace(const std::filesystem::path& output, const std::filesystem::path& input);

}  // namespace kerf
