#include "support/partial_files.h"

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace kerf {
namespace {

using Character = std::filesystem::path::value_type;

// A handler may run on any thread at any time, so it reads only memory that is never freed.
struct Slot {
  std::atomic<bool> listed = false;
  std::array<Character, 4096> path{};
};
std::array<Slot, 4> slots;
std::mutex slots_mutex;

void remove_and_end(int signal) {
  for (const Slot& slot : slots) {
#ifdef _WIN32
    if (slot.listed) _wunlink(slot.path.data());
#else
    if (slot.listed) unlink(slot.path.data());
#endif
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void list_partial_file(const std::filesystem::path& path) {
  const std::lock_guard lock(slots_mutex);
  for (Slot& slot : slots) {
    if (slot.listed || path.native().size() >= slot.path.size()) continue;
    slot.path[path.native().copy(slot.path.data(), slot.path.size())] = 0;
    slot.listed = true;
    return;
  }
}

void forget_partial_file(const std::filesystem::path& path) {
  const std::lock_guard lock(slots_mutex);
  for (Slot& slot : slots) {
    if (path.native() == slot.path.data()) slot.listed = false;
  }
}

void remove_partial_files_on_signals() {
  const auto handle = [](int signal) {
    if (std::signal(signal, remove_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  };
  handle(SIGINT);
  handle(SIGTERM);
#ifdef SIGHUP
  handle(SIGHUP);
#endif
}

}  // namespace kerf
