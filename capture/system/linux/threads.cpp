#include "capture/system/linux/threads.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <memory>

#include "capture/system/host.h"
#include "support/error.h"

namespace kerf::capture::system {

uint32_t thread_id() { return static_cast<uint32_t>(syscall(SYS_gettid)); }

std::string thread_name(uint32_t thread) {
  std::string name = read_small_file("/proc/self/task/" + std::to_string(thread) + "/comm").value_or("");
  if (name.ends_with('\n')) name.pop_back();
  return name;
}

std::vector<std::string> command_line() {
  const std::string text = read_small_file("/proc/self/cmdline").value_or("");
  std::vector<std::string> words;
  for (size_t start = 0; start < text.size(); start += words.back().size() + 1) words.emplace_back(&text[start]);
  return words;
}

uintptr_t posix_thread() { return pthread_self(); }

bool copy_own_memory(uintptr_t address, void* to, size_t bytes) {
  const iovec local{to, bytes};
  const iovec remote{reinterpret_cast<void*>(address), bytes};
  return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == static_cast<ssize_t>(bytes);
}

void start_thread(const char* name, std::function<void()> body) {
  using Body = std::function<void()>;
  const auto run = [](void* data) -> void* {
    const std::unique_ptr<Body> owned(static_cast<Body*>(data));
    (*owned)();
    return nullptr;
  };
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  auto* handed = new Body(std::move(body));
  pthread_t thread{};
  const int error = pthread_create(&thread, nullptr, run, handed);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) {
    delete handed;
    throw Error(std::string("cannot start a thread: ") + std::strerror(error));
  }
  pthread_setname_np(thread, name);
  pthread_detach(thread);
}

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) { pthread_atfork(before, in_parent, in_child); }

Semaphore::Semaphore() { sem_init(&semaphore_, 0, 0); }

void Semaphore::post() { sem_post(&semaphore_); }

void Semaphore::wait(int64_t limit_ns) {
  const int64_t deadline_ns = unix_now_ns() + limit_ns;
  const timespec deadline{deadline_ns / kSecondNs, deadline_ns % kSecondNs};
  sem_timedwait(&semaphore_, &deadline);
  while (sem_trywait(&semaphore_) == 0) {
  }
}

ThreadEnd::ThreadEnd(void (*ended)(void*)) {
  if (pthread_key_create(&key_, ended) != 0) throw Error("no thread-local key is left");
}

void ThreadEnd::set(void* value) const { pthread_setspecific(key_, value); }

}  // namespace kerf::capture::system
