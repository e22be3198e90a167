#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace kerf {

constexpr char32_t kReplacementCharacter = 0xFFFD;

// Takes the first character off `text`, which must not be empty. A byte that starts none gives the replacement.
char32_t take_character(std::string_view& text);
void append_character(std::string& text, char32_t character);

// With the replacement character for every byte that is not part of a valid sequence.
std::string valid_utf8(std::string_view text);

// The columns that printable text takes in a terminal.
size_t display_width(std::string_view text);

// Printable text of at most `width` columns: where it is wider, its middle gives way to an ellipsis.
std::string elide(std::string_view text, size_t width);

// Paths are UTF-8 in Kerf's strings, on Windows too.
std::filesystem::path to_path(std::string_view text);
std::string from_path(const std::filesystem::path& path);
// The last part of a path from any system, such as the one that a report was captured on.
std::string_view file_name_of(std::string_view path);

}  // namespace kerf
