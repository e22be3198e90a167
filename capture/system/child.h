// Starting programs, and passing signals on to them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "capture/system/file.h"

namespace kerf::capture::system {

struct ChildSetup {
  std::vector<std::string> command;
  std::vector<std::pair<std::string, std::string>> variables;  // added to ours
  const File* input = nullptr;                                 // ours, where these are null
  const File* output = nullptr;
  const File* errors = nullptr;
  bool own_group = false;           // it leads a new process group, as a shell's job does
  bool deaf_to_interrupts = false;  // Ctrl-C, which the terminal sends to the whole group, and its like
};

// As a shell has them: 0 when `program` can be run, 126 when it may not be, and 127 when it is not found.
int runnable_status(const std::string& program);

class Child {
 public:
  explicit Child(const ChildSetup& setup);  // throws Error

  uint32_t id() const { return id_; }
  // Its exit status, or 128 + the signal that ended it; none while it runs.
  std::optional<int> poll();
  int wait();
  // Whether processes that it started are still in the group that it led.
  bool has_survivors() const;
  // To its whole group, if it leads one. Nothing once it has ended.
  void send(int signal) const;

 private:
  std::optional<int> reap(int flags);

  uint32_t id_ = 0;
  bool own_group_;
  std::optional<int> status_;
};

// While one exists, the signals that ask a program to stop are noted, and no longer end this process.
class Interrupts {
 public:
  Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  // Sends them on to this child, but for those from the terminal, which reach it directly. 0 stops that.
  static void forward_to(uint32_t child);
  // From now on sends nothing on, since whoever signals this process signals its whole group.
  static void never_forward();
  // The last that came since the previous call; 0 for none.
  static int take();
};

struct Pipe {
  Pipe();  // throws Error
  File reading;
  File writing;
};

}  // namespace kerf::capture::system
