#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace kerf {

// A user's regular expression. It matches anywhere in a text, in linear time; an empty one matches everything.
class Pattern {
 public:
  // Throws Error, naming `origin`, when it cannot be read.
  Pattern(const std::string& expression, std::string_view origin);

  // Text that holds the expression's very characters matches too, so that a name can be pasted as it is.
  bool matches(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

// An expression that matches `text` and nothing else.
std::string exact_pattern(const std::string& text);

// Such as "1.5s", "200ms", "40us" or "800ns". Throws Error, naming `origin`, for anything else.
int64_t parse_duration_ns(std::string_view text, std::string_view origin);
// Such as "0.5" or "40", to six places. None for anything else.
std::optional<double> parse_number(std::string_view text);
// As for a duration, "48KiB", "1.5GB" or "512B".
int64_t parse_bytes(std::string_view text, std::string_view origin);

}  // namespace kerf
