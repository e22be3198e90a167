#include "format/convert/chrome/element_types.h"

#include <utility>

namespace kerf {

std::optional<uint32_t> element_bytes(std::string_view type) {
  constexpr std::pair<std::string_view, uint32_t> kSizes[] = {
      {"Bool", 1},     {"bool", 1}, {"Byte", 1},   {"unsigned char", 1}, {"Char", 1},  {"signed char", 1},
      {"BFloat16", 2}, {"Half", 2}, {"Short", 2},  {"short int", 2},     {"Float", 4}, {"float", 4},
      {"Int", 4},      {"int", 4},  {"Double", 8}, {"double", 8},        {"Long", 8},  {"long int", 8}};
  constexpr std::string_view kNamespace = "c10::";
  if (type.starts_with(kNamespace)) type.remove_prefix(kNamespace.size());
  if (type.starts_with("Float8_")) return 1;
  for (const auto& [name, bytes] : kSizes) {
    if (name == type) return bytes;
  }
  return std::nullopt;
}

}  // namespace kerf
