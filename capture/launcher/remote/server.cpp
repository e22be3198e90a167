#include <filesystem>

#include "capture/launcher/remote/frames.h"
#include "capture/launcher/remote/remote.h"
#include "capture/system/child.h"
#include "capture/system/host.h"
#include "support/error.h"
#include "support/own_executable.h"

namespace kerf::capture {
namespace {

using system::File;

constexpr int64_t kPollNs = 20 * system::kMillisecondNs;
// A child that outlives the program may keep its output open, and go on writing.
constexpr int64_t kLastWordsNs = system::kSecondNs;

// When the link drops the program goes on undisturbed: its output is thrown away, and its report stays here.
class Server {
 public:
  int run();

 private:
  void send(FrameKind kind, std::string_view bytes = {});
  void listen();
  std::optional<Frame> await_frame();
  void start(const std::vector<std::string>& arguments);
  bool relay(int64_t limit_ns);
  void obey(const Frame& frame);
  void feed_input();
  bool send_report();

  system::Interrupts interrupts_;  // a dropped link must not end this process
  File from_client_ = File::standard(0);
  File to_client_ = File::standard(1);
  FrameReader frames_;
  std::string report_path_;
  File report_;
  std::optional<system::Child> launcher_;
  File input_;
  File output_;
  File errors_;
  std::string unfed_;
};

int Server::run() {
  to_client_.write(std::string(kGreeting) + kProtocolVersion);
  const std::optional<Frame> request = await_frame();
  const auto arguments = request && request->kind == FrameKind::request ? unpack_words(request->bytes) : std::nullopt;
  if (!arguments) throw Error("--serve is the far end of --host, and was sent no request");
  const std::string folder = system::make_private_folder();
  report_path_ = folder + "/report.kerf";
  send(FrameKind::place, report_path_);
  start(*arguments);
  while (!launcher_->poll()) relay(kPollNs);
  for (const int64_t deadline_ns = system::now_ns() + kLastWordsNs; relay(0) && system::now_ns() < deadline_ns;) {
  }
  const bool may_grow = launcher_->has_survivors();
  while (send_report()) {
  }
  if (may_grow) {
    send(FrameKind::errors,
         "kerf-capture: warning: processes of the program are still running there. What they record goes only into " +
             report_path_ + ", which stays on that machine\n");
  }
  send(FrameKind::status, std::string(1, static_cast<char>(launcher_->wait())));
  std::optional<Frame> answer = await_frame();
  while (answer && answer->kind != FrameKind::received) answer = await_frame();
  std::error_code ignored;
  if (answer && !may_grow) std::filesystem::remove(report_path_, ignored);
  std::filesystem::remove(folder, ignored);
  return 0;
}

void Server::send(FrameKind kind, std::string_view bytes) {
  if (to_client_ && to_client_.write(encode_frame(kind, bytes)) != 0) to_client_ = {};
}

void Server::listen() {
  const std::string bytes = from_client_.read();
  frames_.add(bytes);
  if (bytes.empty()) from_client_ = {};
}

std::optional<Frame> Server::await_frame() {
  for (;; listen()) {
    if (std::optional<Frame> frame = frames_.next(); frame || !from_client_) return frame;
  }
}

void Server::start(const std::vector<std::string>& arguments) {
  system::Pipe input;
  system::Pipe output;
  system::Pipe errors;
  system::ChildSetup setup{.command = {own_executable().string(), "--serve-into", report_path_},
                           .input = &input.reading,
                           .output = &output.writing,
                           .errors = &errors.writing,
                           .own_group = true};
  setup.command.insert(setup.command.end(), arguments.begin(), arguments.end());
  launcher_.emplace(setup);
  input_ = std::move(input.writing);
  output_ = std::move(output.reading);
  errors_ = std::move(errors.reading);
}

// Whether the program had anything to say.
bool Server::relay(int64_t limit_ns) {
  const bool behind = send_report();
  const auto ready =
      system::wait_for({&from_client_, &output_, &errors_}, behind ? 0 : limit_ns, unfed_.empty() ? nullptr : &input_);
  if (ready.contains(&from_client_)) listen();
  for (const auto& [pipe, kind] : {std::pair{&output_, FrameKind::output}, {&errors_, FrameKind::errors}}) {
    if (!ready.contains(pipe)) continue;
    const std::string bytes = pipe->read();
    bytes.empty() ? void(*pipe = {}) : send(kind, bytes);
  }
  while (const std::optional<Frame> frame = frames_.next()) obey(*frame);
  if (const int signal = system::Interrupts::take()) launcher_->send(signal);
  feed_input();
  return ready.contains(&output_) || ready.contains(&errors_);
}

void Server::obey(const Frame& frame) {
  if (frame.kind == FrameKind::signal && frame.bytes.size() == 1) launcher_->send(frame.bytes[0]);
  if (frame.kind == FrameKind::output_closed) output_ = {};
  if (frame.kind == FrameKind::input) frame.bytes.empty() ? void(input_ = {}) : void(unfed_ = frame.bytes);
}

void Server::feed_input() {
  if (!from_client_ && unfed_.empty()) input_ = {};
  if (unfed_.empty()) return;
  if (!input_.write_some(unfed_)) {
    unfed_.clear();  // unanswered, so no more comes
  } else if (unfed_.empty()) {
    send(FrameKind::input_taken);
  }
}

// Whether there may be more.
bool Server::send_report() {
  if (!report_) report_ = File::open_to_read(report_path_);
  const std::string bytes = report_ && to_client_ ? report_.read() : "";
  if (!bytes.empty()) send(FrameKind::report, bytes);
  return !bytes.empty();
}

}  // namespace

int serve() { return Server().run(); }

}  // namespace kerf::capture
