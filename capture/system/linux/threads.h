// Threads of a process that is not ours.
#pragma once

#include <semaphore.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace kerf::capture::system {

uint32_t thread_id();
std::string thread_name(uint32_t thread);  // empty once it has ended
std::vector<std::string> command_line();
uintptr_t posix_thread();  // pthread_self()

// From memory that another thread may unmap: where a plain read would fault, this is false.
bool copy_own_memory(uintptr_t address, void* to, size_t bytes);

// Detached, and deaf to signals: the program's own threads go on getting them all. Throws if it cannot start.
void start_thread(const char* name, std::function<void()> body);

// As pthread_atfork. Any may be null.
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

// Wakes one thread that waits.
class Semaphore {
 public:
  Semaphore();
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;

  void post();  // safe in a signal handler
  void wait(int64_t limit_ns);

 private:
  sem_t semaphore_{};
};

// Calls `ended(value)` when a thread that has set a value ends. Unlike a thread_local's destructor, it does not run
// for the thread that calls exit(), which may go on to use the value.
class ThreadEnd {
 public:
  explicit ThreadEnd(void (*ended)(void*));
  void set(void* value) const;

 private:
  unsigned key_ = 0;
};

}  // namespace kerf::capture::system
