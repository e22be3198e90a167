#include "format/model/kernel_name.h"

#include <cstdlib>
#include <memory>

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

namespace kerf {

std::string_view short_name(std::string_view demangled) {
  std::string_view name = demangled;
  // The compiler's own copies of a function: "f(int) [clone .kd]".
  if (const size_t clone = name.find(") [clone "); clone != std::string_view::npos) name = name.substr(0, clone + 1);
  if (name.ends_with(')')) {
    size_t depth = 0;
    size_t i = name.size();
    do {
      --i;
      if (name[i] == ')') ++depth;
      if (name[i] == '(') --depth;
    } while (depth > 0 && i > 0);
    if (depth == 0 && i > 0 && name[i - 1] != ' ') name = name.substr(0, i);
  }
  // A kernel returns void, but may spell it as a template: "std::enable_if<!(c), void>::type f<...>".
  if (name.starts_with("void ")) return name.size() > 5 ? name.substr(5) : name;
  if (name.size() == demangled.size()) return name;
  int angles = 0;
  int brackets = 0;
  for (size_t i = 0; i + 1 < name.size(); ++i) {
    const char c = name[i];
    if (c == '(' || c == '{' || c == '[') ++brackets;
    if (c == ')' || c == '}' || c == ']') --brackets;
    if (brackets != 0) continue;
    if (c == '<') ++angles;
    if (c == '>') --angles;
    if (c == ' ' && angles == 0) return name.substr(i + 1);
  }
  return name;
}

std::string demangle(const std::string& symbol) {
#if __has_include(<cxxabi.h>)
  if (symbol.starts_with("_Z")) {
    int status = 0;
    const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, &status),
                                                      std::free);
    if (status == 0 && text) return text.get();
  }
#endif
  return symbol;
}

}  // namespace kerf
