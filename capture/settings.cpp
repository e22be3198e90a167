#include "capture/settings.h"

#include <charconv>

#include "support/version.h"

namespace kerf::capture {
namespace {

std::string to_word(bool value) { return value ? "1" : "0"; }
std::string to_word(int64_t value) { return std::to_string(value); }
std::string to_word(const std::string& value) { return value; }
std::string to_word(const std::vector<std::string>& value) { return pack_words(value); }

bool from_word(const std::string& word, bool& value) {
  value = word == "1";
  return value || word == "0";
}

bool from_word(const std::string& word, int64_t& value) {
  return std::from_chars(word.data(), word.data() + word.size(), value).ec == std::errc();
}

bool from_word(const std::string& word, std::string& value) {
  value = word;
  return true;
}

bool from_word(const std::string& word, std::vector<std::string>& value) {
  auto words = unpack_words(word);
  if (words) value = std::move(*words);
  return words.has_value();
}

}  // namespace

std::string pack_words(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += std::to_string(word.size()) + ':' + word;
  return text;
}

std::optional<std::vector<std::string>> unpack_words(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    size_t size = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
    text.remove_prefix(end - text.data());
    if (error != std::errc() || !text.starts_with(':') || size >= text.size()) return std::nullopt;
    words.emplace_back(text.substr(1, size));
    text.remove_prefix(1 + size);
  }
  return words;
}

std::string encode_settings(const Settings& settings) {
  std::vector<std::string> words{version()};
  for_each_setting(settings, [&words](const auto&... fields) { (words.push_back(to_word(fields)), ...); });
  return pack_words(words);
}

std::optional<Settings> decode_settings(std::string_view text) {
  const auto words = unpack_words(text);
  if (!words || words->empty() || words->front() != version()) return std::nullopt;
  Settings settings;
  size_t next = 1;
  bool good = true;
  for_each_setting(settings, [&](auto&... fields) {
    ((good = good && next < words->size() && from_word((*words)[next], fields), ++next), ...);
  });
  if (!good || next != words->size()) return std::nullopt;
  return settings;
}

}  // namespace kerf::capture
