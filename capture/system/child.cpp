#include "capture/system/child.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "capture/system/host.h"
#include "support/error.h"

namespace kerf::capture::system {
namespace {

constexpr int kStopping[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
// These would end this process for a failed write, which it would rather report.
constexpr int kMuted[] = {SIGPIPE, SIGXFSZ};

std::atomic<pid_t> forwarding_to = 0;
std::atomic<int> last_signal = 0;
std::atomic<bool> forwards = true;

void note_signal(int signal, siginfo_t* info, void*) {
  if (std::ranges::find(kMuted, signal) != std::end(kMuted)) return;
  const int saved = errno;
  if (signal != SIGUSR1 && signal != SIGUSR2) last_signal = signal;
  const bool from_terminal = info->si_pid == 0 && info->si_code != SI_USER && (signal == SIGINT || signal == SIGQUIT);
  if (const pid_t child = forwarding_to; child != 0 && forwards && !from_terminal) kill(child, signal);
  errno = saved;
}

// A signal that is ignored, as under nohup, stays so, for the program too.
void set_unless_ignored(bool noting) {
  const auto set = [noting](int signal) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
    action = {};
    action.sa_handler = SIG_DFL;
    if (noting) {
      action.sa_sigaction = note_signal;
      action.sa_flags = SA_SIGINFO | SA_RESTART;
    }
    sigaction(signal, &action, nullptr);
  };
  std::ranges::for_each(kStopping, set);
  std::ranges::for_each(kMuted, set);
}

int status_of_file(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return 127;
  return S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0 ? 0 : 126;
}

[[noreturn]] void become(const ChildSetup& setup, const sigset_t& mask) {
  set_unless_ignored(false);
  if (setup.own_group) setpgid(0, 0);
  if (setup.deaf_to_interrupts) {
    for (const int signal : kStopping) std::signal(signal, SIG_IGN);
  }
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  if (setup.input != nullptr) dup2(setup.input->descriptor(), STDIN_FILENO);
  if (setup.output != nullptr) dup2(setup.output->descriptor(), STDOUT_FILENO);
  if (setup.errors != nullptr) dup2(setup.errors->descriptor(), STDERR_FILENO);
  for (const auto& [name, value] : setup.variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words;
  words.reserve(setup.command.size() + 1);
  for (const std::string& word : setup.command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(words[0], words.data());
  const int error = errno;
  std::fprintf(stderr, "kerf-capture: cannot run the program: %s\n", std::strerror(error));
  _exit(error == ENOENT ? 127 : 126);
}

}  // namespace

int runnable_status(const std::string& program) {
  if (program.find('/') != std::string::npos) return status_of_file(program);
  const std::string path = variable("PATH").value_or("/bin:/usr/bin");
  int best = 127;
  for (size_t start = 0, end = 0; start <= path.size() && !program.empty(); start = end + 1) {
    end = std::min(path.find(':', start), path.size());
    best = std::min(best, status_of_file((end > start ? path.substr(start, end - start) : ".") + '/' + program));
  }
  return best;
}

Child::Child(const ChildSetup& setup) : own_group_(setup.own_group) {
  std::signal(SIGCHLD, SIG_DFL);  // were it ignored, there would be no status to wait for
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &before);
  const pid_t child = fork();
  const int error = errno;
  if (child == 0) become(setup, before);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  if (child < 0) throw Error(std::string("cannot start a process: ") + std::strerror(error));
  id_ = child;
  if (own_group_) setpgid(child, child);  // whichever of the two comes first
}

bool Child::has_survivors() const { return own_group_ && status_ && kill(-static_cast<pid_t>(id_), 0) == 0; }

void Child::send(int signal) const {
  if (!status_) kill(own_group_ ? -static_cast<pid_t>(id_) : static_cast<pid_t>(id_), signal);
}

std::optional<int> Child::reap(int flags) {
  int status = 0;
  if (status_) return status_;
  const pid_t result = waitpid(static_cast<pid_t>(id_), &status, flags);
  if (result < 0 && errno != EINTR) throw Error(std::string("cannot wait for the program: ") + std::strerror(errno));
  if (result > 0) status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return status_;
}

std::optional<int> Child::poll() { return reap(WNOHANG); }

int Child::wait() {
  while (!reap(0)) {
  }
  return *status_;
}

Interrupts::Interrupts() { set_unless_ignored(true); }

Interrupts::~Interrupts() {
  forwarding_to = 0;
  set_unless_ignored(false);
}

void Interrupts::forward_to(uint32_t child) {
  forwarding_to = static_cast<pid_t>(child);
  if (const int early = last_signal; early != 0 && child != 0) kill(static_cast<pid_t>(child), early);
}

void Interrupts::never_forward() { forwards = false; }

int Interrupts::take() { return last_signal.exchange(0); }

Pipe::Pipe() {
  int ends[2];
  if (pipe(ends) != 0) throw Error(std::string("cannot make a pipe: ") + std::strerror(errno));
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  reading = File(ends[0]);
  writing = File(ends[1]);
}

}  // namespace kerf::capture::system
