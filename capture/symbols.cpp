#include "capture/symbols.h"

#include <cstdlib>

#include "capture/settings.h"

namespace kerf::capture {
namespace {

constexpr size_t kWords = 4;  // of a query, and of a symbol

uint64_t number(const std::string& word) { return std::strtoull(word.c_str(), nullptr, 10); }

}  // namespace

std::string encode_query(const SymbolQuery& query) {
  return pack_words(
      {query.module, std::to_string(query.identity), std::to_string(query.offset), query.relocatable ? "1" : "0"});
}

std::optional<SymbolQuery> decode_query(std::string_view text) {
  const std::vector<std::string> words = unpack_words(text).value_or(std::vector<std::string>());
  if (words.size() != kWords) return std::nullopt;
  return SymbolQuery{words[0], number(words[1]), number(words[2]), words[3] == "1"};
}

std::string encode_symbols(const std::vector<Symbol>& symbols) {
  std::string text;
  for (const Symbol& symbol : symbols)
    text +=
        pack_words({symbol.function, symbol.file, std::to_string(symbol.line), symbol.source_is_current ? "1" : "0"});
  return text;
}

std::vector<Symbol> decode_symbols(std::string_view text) {
  const std::vector<std::string> words = unpack_words(text).value_or(std::vector<std::string>());
  std::vector<Symbol> symbols;
  for (size_t i = 0; i + kWords <= words.size(); i += kWords)
    symbols.push_back({words[i], words[i + 1], static_cast<uint32_t>(number(words[i + 2])), words[i + 3] == "1"});
  return symbols;
}

}  // namespace kerf::capture
