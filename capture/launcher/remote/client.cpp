#include <csignal>
#include <cstring>
#include <filesystem>

#include "capture/launcher/closing.h"
#include "capture/launcher/remote/frames.h"
#include "capture/launcher/remote/remote.h"
#include "capture/launcher/series.h"
#include "capture/system/child.h"
#include "capture/system/host.h"
#include "support/cli/terminal.h"
#include "support/error.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

using system::File;

constexpr int64_t kPollNs = 50 * system::kMillisecondNs;
constexpr int64_t kGoodbyeNs = 2 * system::kSecondNs;
constexpr int kInterruptsToLeave = 3;

// The report on this machine. An earlier one is replaced only once the program has started there.
class LocalCopy {
 public:
  LocalCopy(std::string path, bool force) : report_{std::move(path)}, force_(force) {
    if (!force || !std::filesystem::is_regular_file(report_.path)) report_ = create_report(report_.path, force);
  }
  LocalCopy(const LocalCopy&) = delete;
  LocalCopy& operator=(const LocalCopy&) = delete;
  ~LocalCopy() {
    std::error_code ignored;
    if (report_.file && !started_) std::filesystem::remove(report_.path, ignored);
  }

  void append(std::string_view bytes) try {
    started_ = true;
    if (!failure_.empty()) return;
    if (!report_.file) report_ = create_report(report_.path, force_);
    if (const int error = report_.file.write(bytes)) {
      failure_ = formatted("cannot write {}: {}", report_.path, std::strerror(error));
    }
  } catch (const Error& error) {
    failure_ = error.what();
  }

  const std::string& path() const { return report_.path; }
  bool started() const { return started_; }
  const std::string& failure() const { return failure_; }

 private:
  NewReport report_;
  bool force_;
  bool started_ = false;
  std::string failure_;
};

std::vector<std::string> ssh_command(const Options& options) {
  // Commands start in the home folder there, and a quoted ~ would not be expanded.
  const std::string& kerf = options.remote_kerf;
  const std::string far_end = shell_word(kerf.starts_with("~/") ? "." + kerf.substr(1) : kerf) + " --serve";
  return {"/bin/sh", "-c",         "exec " + options.ssh + " -T -o ServerAliveInterval=15 -- \"$@\"",
          "sh",      options.host, far_end};
}

class Client {
 public:
  Client(const Options& options, LocalCopy* copy);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  // The status of the kerf-capture there; none when the link dropped first. Throws Error when there was no link.
  std::optional<int> run(const std::vector<std::string>& arguments);
  void confirm() { send(FrameKind::received); }
  const std::string& far_copy() const { return far_copy_; }
  int interrupt() const { return interrupt_; }

 private:
  void send(FrameKind kind, std::string_view bytes = {}) const { to_server_.write(encode_frame(kind, bytes)); }
  bool await_greeting();
  [[noreturn]] void explain_silence();
  bool pass_on_interrupt();
  void take(const Frame& frame);

  const Options& options_;
  LocalCopy* copy_;
  File input_ = File::standard(0);
  File output_ = File::standard(1);
  File errors_ = File::standard(2);
  File to_server_;
  File from_server_;
  std::optional<system::Child> ssh_;
  FrameReader frames_;
  bool may_send_input_ = true;
  int interrupt_ = 0;
  int interrupts_ = 0;
  std::string far_copy_;
  std::optional<int> status_;
};

Client::Client(const Options& options, LocalCopy* copy) : options_(options), copy_(copy) {
  system::Pipe there;
  system::Pipe back;
  renew_input();
  ssh_.emplace(system::ChildSetup{
      .command = ssh_command(options), .input = &there.reading, .output = &back.writing, .deaf_to_interrupts = true});
  to_server_ = std::move(there.writing);
  from_server_ = std::move(back.reading);
}

Client::~Client() {
  to_server_ = {};
  try {
    if (!system::wait_until(status_ ? kGoodbyeNs : 0, [this] { return ssh_->poll().has_value(); })) ssh_->send(SIGKILL);
    ssh_->wait();
  } catch (const Error& error) {
    print_message(kTool, error.what());
  }
}

std::optional<int> Client::run(const std::vector<std::string>& arguments) {
  if (!await_greeting()) return 128 + interrupt_;
  send(FrameKind::request, pack_words(arguments));
  while (!status_ && pass_on_interrupt()) {
    const auto ready = system::wait_for({&from_server_, may_send_input_ ? &input_ : nullptr}, kPollNs);
    if (ready.contains(&input_)) {
      send(FrameKind::input, input_.read());
      may_send_input_ = false;
    }
    if (!ready.contains(&from_server_)) continue;
    const std::string bytes = from_server_.read();
    if (bytes.empty()) break;
    frames_.add(bytes);
    while (const std::optional<Frame> frame = frames_.next()) take(*frame);
  }
  return status_;
}

// False when interrupted. The far end says nothing more until it has been answered.
bool Client::await_greeting() {
  std::string heard;
  while ((interrupt_ = system::Interrupts::take()) == 0) {
    if (system::wait_for({&from_server_}, kPollNs).empty()) continue;
    const std::string bytes = from_server_.read();
    heard += bytes;
    const size_t start = heard.find(kGreeting);
    const bool greeted = start != std::string::npos && heard.size() > start + kGreeting.size();
    if (greeted || bytes.empty()) errors_.write(std::string_view(heard).substr(0, start));
    if (bytes.empty()) explain_silence();
    if (!greeted) continue;
    if (heard[start + kGreeting.size()] == kProtocolVersion) return true;
    throw Error(formatted("the kerf-capture on {} is of another version: copy this release there", options_.host));
  }
  return false;
}

void Client::explain_silence() {
  const int status = ssh_->wait();
  if (status == 255) throw Error(formatted("ssh could not connect. Make 'ssh {} true' work first", options_.host));
  if (status != 126 && status != 127) {
    throw Error(
        formatted("{} on {} ended with status {} before it answered", options_.remote_kerf, options_.host, status));
  }
  throw Error(
      formatted("either ssh is missing here, or {} on {}. Copy kerf-capture and libkerf_inject.so into one folder "
                "there, and pass "
                "--remote-kerf FOLDER/kerf-capture",
                options_.remote_kerf, options_.host));
}

// False when the user has had enough of waiting for an answer.
bool Client::pass_on_interrupt() {
  const int signal = system::Interrupts::take();
  if (signal == 0) return true;
  interrupt_ = signal;
  send(FrameKind::signal, std::string(1, static_cast<char>(signal)));  // POSIX fixes the numbers of these four
  if (++interrupts_ == kInterruptsToLeave - 1)
    print_message(kTool, "interrupt again to leave without waiting for the program");
  return interrupts_ < kInterruptsToLeave;
}

void Client::take(const Frame& frame) {
  if (frame.kind == FrameKind::place) far_copy_ = frame.bytes;
  if (frame.kind == FrameKind::report && copy_ != nullptr) copy_->append(frame.bytes);
  if (frame.kind == FrameKind::output && output_.write(frame.bytes) != 0) send(FrameKind::output_closed);
  if (frame.kind == FrameKind::errors) errors_.write(frame.bytes);
  if (frame.kind == FrameKind::input_taken) may_send_input_ = true;
  if (frame.kind == FrameKind::status && !frame.bytes.empty()) status_ = static_cast<unsigned char>(frame.bytes[0]);
}

std::vector<std::string> arguments_for(const Options& options, const std::vector<std::string>& command) {
  std::vector<std::string> arguments = options.words;
  if (!command.empty() && arguments.back() != "--") arguments.emplace_back("--");
  arguments.insert(arguments.end(), command.begin(), command.end());
  return arguments;
}

int capture_run(const Options& options, const PlannedRun& run) {
  LocalCopy copy(run.path, options.force);
  Client client(options, &copy);
  const std::optional<int> status = client.run(arguments_for(options, run.command));
  const bool whole = status && copy.failure().empty();
  if (whole) client.confirm();
  if (copy.started() && copy.failure().empty()) print_closing(copy.path(), options.quiet || run.number != 0);
  if (!whole) {
    const std::string cause = status ? copy.failure() : "the link is gone, and the program may still be running there";
    const std::string remedy = ". The whole report stays in " + options.host + ":" + client.far_copy();
    print_message(kTool, cause + (client.far_copy().empty() ? "" : remedy));
  }
  if (status.value_or(0) != 0) return *status;
  // A series of runs stops at an interrupt, even if the program took it calmly.
  if (client.interrupt() != 0 && (!status || run.number != 0)) return 128 + client.interrupt();
  return whole ? 0 : kExitOwnFailure;
}

}  // namespace

int capture_remotely(const Options& options) {
  if (makes_report(options)) {
    return run_plan(plan_runs(options), [&options](const PlannedRun& run) { return capture_run(options, run); });
  }
  const system::Interrupts interrupts;
  const std::optional<int> status = Client(options, nullptr).run(arguments_for(options, options.command));
  if (!status) throw Error(formatted("the link to {} is gone", options.host));
  return *status;
}

}  // namespace kerf::capture
