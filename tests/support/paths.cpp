#include "tests/support/paths.h"

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>
#include <stdexcept>

#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf::test {

std::string source_path(std::string_view relative) { return formatted("{}/{}", KERF_SOURCE_DIR, relative); }

std::string build_path(std::string_view relative) { return formatted("{}/{}", KERF_BINARY_DIR, relative); }

std::string testdata(std::string_view name) { return source_path(formatted("testdata/{}", name)); }

std::string tool(std::string_view name) { return build_path(formatted("bin/{}", name)); }

std::optional<std::string> corpus(std::string_view relative) {
  const char* folder = std::getenv("KERF_CORPUS");
  if (folder == nullptr || *folder == '\0') return std::nullopt;
  return formatted("{}/{}", folder, relative);
}

std::string read_file(const std::string& path) {
  const std::ifstream in(to_path(path), std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path);
  std::ostringstream bytes;
  bytes << in.rdbuf();
  return std::move(bytes).str();
}

void write_file(const std::string& path, std::string_view bytes) {
  std::ofstream out(to_path(path), std::ios::binary);
  if (!out.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush()) {
    throw std::runtime_error("cannot write " + path);
  }
}

Scratch::Scratch() {
  do {
    path_ = std::filesystem::temp_directory_path() / formatted("kerf-test-{:08x}", std::random_device()());
  } while (!std::filesystem::create_directory(path_));
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Scratch::path() const { return from_path(path_); }

std::string Scratch::operator/(std::string_view name) const { return from_path(path_ / to_path(name)); }

}  // namespace kerf::test
