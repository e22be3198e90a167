// Users' text stays text: everything from a report passes through one of these on its way out. All give valid UTF-8,
// but for the shell's, which keep every byte.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kerf {

// One line for a terminal or a window: control and direction-changing characters are spelt out, as in "\x1b".
std::string printable(std::string_view text);
// Likewise, but the lines stay.
std::string printable_lines(std::string_view text);

// For element content and quoted attributes.
std::string html_text(std::string_view text);

// One line that GitHub's Markdown shows as it is, in a paragraph or a table cell, with no link or mention.
std::string markdown_text(std::string_view text);

// A CSV field. Text that a spreadsheet would run as a formula gets a leading apostrophe, so keep numbers out of it.
std::string csv_text(std::string_view text);

// With its quotes.
void append_json_string(std::string& out, std::string_view text);

// What a POSIX shell reads back as exactly this word, or these words.
std::string shell_word(std::string_view word);
std::string shell_command(const std::vector<std::string>& words);

}  // namespace kerf
