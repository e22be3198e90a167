// Questions and answers between one user's processes on one host. The socket has a name but no file.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace kerf::capture::system {

// Answers on a thread of its own until the process ends. Returns the socket's name, or "" if none can be made.
std::string serve(std::function<std::string(std::string_view question)> answer);

// None if there is no answer in time. No descriptor stays open.
std::optional<std::string> ask(const std::string& name, std::string_view question, int64_t limit_ns);

}  // namespace kerf::capture::system
