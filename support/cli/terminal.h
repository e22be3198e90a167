// Standard output for results, standard error for messages.
#pragma once

#include <cstdio>
#include <optional>
#include <string_view>

namespace kerf {

// On Windows: UTF-8, escape sequences and no newline translation. Nothing elsewhere.
void prepare_terminal();

bool is_terminal(std::FILE* stream);
// A terminal that is not dumb, and no NO_COLOR.
bool wants_colour(std::FILE* stream);
// None when it is no terminal.
std::optional<size_t> terminal_width(std::FILE* stream);

// Throws Error when it cannot all be written, as on a full disk.
void write_stdout(std::string_view text);

// "TOOL: message" on standard error, as one line: control characters are spelt out.
void print_message(std::string_view tool, std::string_view message);

}  // namespace kerf
