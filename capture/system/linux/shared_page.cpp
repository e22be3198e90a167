#include "capture/system/linux/shared_page.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "capture/system/host.h"
#include "support/error.h"

namespace kerf::capture::system {
namespace {

constexpr size_t kPageBytes = 4096;
constexpr std::string_view kLinkPrefix = "/memfd:kerf-control-";

std::string folder_of(uint32_t process) { return "/proc/" + std::to_string(process); }

// The descriptor's path, then what it must be a link to.
std::string address_of(const std::string& path) {
  std::error_code ignored;
  const std::string link = std::filesystem::read_symlink(path, ignored).string();
  return link.starts_with(kLinkPrefix) ? path + ' ' + link : "";
}

void* map(const File& file) {
  void* memory = mmap(nullptr, kPageBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

}  // namespace

SharedPage::SharedPage() : file_(memfd_create(("kerf-control-" + std::to_string(unix_now_ns())).c_str(), MFD_CLOEXEC)) {
  if (file_ && ftruncate(file_.descriptor(), kPageBytes) == 0) memory_ = map(file_);
  if (memory_ == nullptr) throw Error(std::string("cannot get a page of shared memory: ") + std::strerror(errno));
  fchmod(file_.descriptor(), 0600);
  address_ = address_of(folder_of(process_id()) + "/fd/" + std::to_string(file_.descriptor()));
}

SharedPage::~SharedPage() { munmap(memory_, kPageBytes); }

void* open_shared_page(const std::string& address) {
  const std::string path = address.substr(0, address.find(' '));
  if (address.empty() || address_of(path) != address) return nullptr;
  const File file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  return file ? map(file) : nullptr;
}

std::string shared_page_of(uint32_t process) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_of(process) + "/fd", error), end; !error && entry != end;
       entry.increment(error)) {
    if (std::string address = address_of(entry->path().string()); !address.empty()) return address;
  }
  return "";
}

Ownership ownership_of(uint32_t process) {
  struct stat status{};
  if (stat(folder_of(process).c_str(), &status) != 0) return Ownership::missing;
  return status.st_uid == geteuid() ? Ownership::ours : Ownership::foreign;
}

std::string variable_of(uint32_t process, const std::string& name) {
  const std::string text = '\0' + read_small_file(folder_of(process) + "/environ").value_or("");
  const size_t start = text.find('\0' + name + '=');
  return start == std::string::npos ? "" : &text[start + name.size() + 2];
}

}  // namespace kerf::capture::system
