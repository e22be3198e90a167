#include "capture/system/linux/local_socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <memory>

#include "capture/system/file.h"
#include "capture/system/host.h"
#include "capture/system/linux/threads.h"

namespace kerf::capture::system {
namespace {

constexpr size_t kNameOffset = offsetof(sockaddr_un, sun_path) + 1;  // after the zero of an abstract name

File open_socket() { return File(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

void limit_waits(const File& file, int64_t limit_ns) {
  const timeval limit = {limit_ns / kSecondNs, limit_ns % kSecondNs / 1000};
  for (const int way : {SO_SNDTIMEO, SO_RCVTIMEO}) setsockopt(file.descriptor(), SOL_SOCKET, way, &limit, sizeof limit);
}

bool is_own_user(const File& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

// A message ends where its sender shuts its side.
bool send_message(const File& connection, std::string_view text) {
  return send(connection.descriptor(), text.data(), text.size(), MSG_NOSIGNAL) == std::ssize(text) &&
         shutdown(connection.descriptor(), SHUT_WR) == 0;
}

std::optional<std::string> receive_message(const File& connection) {
  std::string text;
  for (char piece[4096];;) {
    const ssize_t count = recv(connection.descriptor(), piece, sizeof piece, 0);
    if (count <= 0) return count == 0 ? std::optional(text) : std::nullopt;
    text.append(piece, static_cast<size_t>(count));
  }
}

}  // namespace

std::string serve(std::function<std::string(std::string_view)> answer) {
  const auto listener = std::make_shared<File>(open_socket());
  sockaddr_un address = {.sun_family = AF_UNIX};
  auto* any = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  // Without a name, the system chooses one.
  if (bind(listener->descriptor(), any, sizeof address.sun_family) != 0 ||
      listen(listener->descriptor(), SOMAXCONN) != 0 || getsockname(listener->descriptor(), any, &size) != 0 ||
      size <= kNameOffset) {
    return "";
  }
  start_thread("kerf-server", [listener, answer = std::move(answer)] {
    for (;;) {
      const File connection(accept4(listener->descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!connection) sleep_ns(kMillisecondNs);
      if (!connection || !is_own_user(connection)) continue;
      limit_waits(connection, kSecondNs);
      if (const std::optional<std::string> question = receive_message(connection))
        send_message(connection, answer(*question));
    }
  });
  return {address.sun_path + 1, size - kNameOffset};
}

std::optional<std::string> ask(const std::string& name, std::string_view question, int64_t limit_ns) {
  const File connection = open_socket();
  limit_waits(connection, limit_ns);
  sockaddr_un address = {.sun_family = AF_UNIX};
  const size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  if (connect(connection.descriptor(), reinterpret_cast<sockaddr*>(&address), kNameOffset + length) != 0 ||
      !is_own_user(connection) || !send_message(connection, question)) {
    return std::nullopt;
  }
  return receive_message(connection);
}

}  // namespace kerf::capture::system
