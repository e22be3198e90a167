// What a process asks the launcher about a code address, and the answer. Debug information can take seconds and
// gigabytes to read, which must not happen inside the program.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kerf::capture {

struct SymbolQuery {
  std::string module;
  uint64_t identity = 0;  // system::identity_of() the file that the process loaded
  uint64_t offset = 0;
  bool relocatable = false;
};

struct Symbol {
  std::string function;  // as the linker spells it
  std::string file;      // empty without debug information
  uint32_t line = 0;
  bool source_is_current = false;  // the file is no newer than the module
};

std::string encode_query(const SymbolQuery& query);
std::optional<SymbolQuery> decode_query(std::string_view text);

// Inlined functions come before the one that holds them.
std::string encode_symbols(const std::vector<Symbol>& symbols);
std::vector<Symbol> decode_symbols(std::string_view text);

}  // namespace kerf::capture
