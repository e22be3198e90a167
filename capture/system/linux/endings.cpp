#include "capture/system/linux/endings.h"

#include <alloca.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

#include "capture/system/linux/imports.h"

namespace kerf::capture::system {
namespace {

constexpr int kFaults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
constexpr int kRequests[] = {SIGABRT, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGPIPE, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

pid_t owner = 0;
void (*on_ending)(Ending) = nullptr;
void (*on_going_on)() = nullptr;

// By process id, not by a flag: the child of a vfork shares this memory.
bool announce(Ending ending) {
  if (getpid() != owner) return false;
  const int saved = errno;
  on_ending(ending);
  errno = saved;
  return true;
}

bool is_request(int signal) { return std::ranges::find(kRequests, signal) != std::end(kRequests); }

bool has_handler(int signal, void (*handler)(int)) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == handler;
}

void on_signal(int signal) {
  // A handler that was installed past set_action() may call the one it replaced, not expecting to die of it.
  if (is_request(signal) && !has_handler(signal, on_signal)) return;
  announce(Ending::abrupt);
  std::signal(signal, SIG_DFL);
  raise(signal);  // blocked until this returns, so a core dump shows the place of the fault
}

void catch_if_fatal(int signal) {
  if (!has_handler(signal, SIG_DFL)) return;
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

void catch_if_watched(int signal) {
  if (is_request(signal) || std::ranges::find(kFaults, signal) != std::end(kFaults)) catch_if_fatal(signal);
}

// To the program, Kerf's handler is the default action: some programs go by whether there was a handler before theirs.
int set_action(int signal, const struct sigaction* action, struct sigaction* earlier) {
  const int result = sigaction(signal, action, earlier);
  if (result != 0) return result;
  if (earlier != nullptr && earlier->sa_handler == on_signal) *earlier = {};
  if (action != nullptr) catch_if_watched(signal);
  return 0;
}

sighandler_t set_handler(int signal, sighandler_t handler) {
  const sighandler_t earlier = std::signal(signal, handler);
  if (earlier != SIG_ERR) catch_if_watched(signal);
  return earlier == on_signal ? SIG_DFL : earlier;
}

void exit_at_once(int status) {
  announce(Ending::abrupt);
  _exit(status);
}

void exit_quickly(int status) {
  announce(Ending::abrupt);
  quick_exit(status);
}

// After Ctrl-C, Python restores the default action and sends itself the signal, as many programs do.
int send_signal(pid_t target, int signal) {
  if (target == getpid() && is_request(signal)) catch_if_fatal(signal);
  return kill(target, signal);
}

int raise_signal(int signal) {
  if (is_request(signal)) catch_if_fatal(signal);
  return raise(signal);
}

template <auto exec, class... Arguments>
int replace_program(const char* path, Arguments... arguments) {
  // Callers search PATH by trying each folder in turn.
  const bool hopeless = std::strchr(path, '/') != nullptr && access(path, X_OK) != 0;
  const bool announced = !hopeless && announce(Ending::abrupt);
  const int result = exec(path, arguments...);
  const int saved = errno;
  if (announced) on_going_on();
  errno = saved;
  return result;
}

template <auto exec>
int replace_program_by_list(const char* path, char* first, ...) {  // NOLINT(modernize-avoid-variadic-functions)
  va_list words;
  va_start(words, first);
  size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(words, char*)) ++count;
  va_end(words);
  // On the stack, since this may be the child of a vfork.
  auto** list = static_cast<char**>(alloca(count * sizeof(char*)));
  list[0] = first;
  va_start(words, first);
  for (size_t i = 1; i < count; ++i) list[i] = va_arg(words, char*);
  va_end(words);
  return replace_program<exec, char* const*>(path, list);
}

template <class Function>
void* address_of(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace

void watch_endings(void (*ending)(Ending), void (*goes_on)()) {
  owner = getpid();
  on_ending = ending;
  on_going_on = goes_on;
  std::atexit([] { announce(Ending::exit); });
  for (const int signal : kFaults) catch_if_fatal(signal);
  for (const int signal : kRequests) catch_if_fatal(signal);
  using Words = char* const*;
  redirect_imports({{"_exit", address_of(exit_at_once)},
                    {"_Exit", address_of(exit_at_once)},
                    {"quick_exit", address_of(exit_quickly)},
                    {"kill", address_of(send_signal)},
                    {"raise", address_of(raise_signal)},
                    {"sigaction", address_of(set_action)},
                    {"signal", address_of(set_handler)},
                    {"execl", address_of(replace_program_by_list<execv>)},
                    {"execlp", address_of(replace_program_by_list<execvp>)},
                    {"execv", address_of(replace_program<execv, Words>)},
                    {"execvp", address_of(replace_program<execvp, Words>)},
                    {"execve", address_of(replace_program<execve, Words, Words>)},
                    {"execvpe", address_of(replace_program<execvpe, Words, Words>)}});
}

}  // namespace kerf::capture::system
