// Turns the code addresses of the program's processes into functions and lines, with libbacktrace.
#pragma once

#include <string>

namespace kerf::capture {

// Starts it on the first call. Returns what Settings::symbol_socket takes.
const std::string& symbol_server();

}  // namespace kerf::capture
