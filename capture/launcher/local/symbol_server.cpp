#include "capture/launcher/local/symbol_server.h"

#include <backtrace.h>

#include <filesystem>
#include <map>

#include "capture/symbols.h"
#include "capture/system/linux/library.h"
#include "capture/system/linux/local_socket.h"

namespace kerf::capture {
namespace {

namespace fs = std::filesystem;

void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

// libbacktrace takes the file that it is given for this process's own, and so places it where the launcher lies.
std::vector<Symbol> look_up(backtrace_state* file, const SymbolQuery& query) {
  static const uintptr_t own_base = system::modules_of({{reinterpret_cast<uintptr_t>(&ignore_error)}}).front().base;
  const uintptr_t address = query.offset + (query.relocatable ? own_base : 0);
  std::vector<Symbol> symbols;
  const auto add_line = [](void* data, uintptr_t, const char* source, int line, const char* function) {
    if (source != nullptr && line > 0) {
      static_cast<std::vector<Symbol>*>(data)->push_back(
          {function != nullptr ? function : "", fs::path(source).lexically_normal(), static_cast<uint32_t>(line)});
    }
    return 0;
  };
  backtrace_pcinfo(file, address, add_line, &ignore_error, &symbols);
  const auto add_name = [](void* data, uintptr_t, const char* function, uintptr_t, uintptr_t) {
    auto& found = *static_cast<std::vector<Symbol>*>(data);
    if (function != nullptr) (found.empty() ? found.emplace_back() : found.back()).function = function;
  };
  backtrace_syminfo(file, address, add_name, &ignore_error, &symbols);
  std::error_code error;
  for (Symbol& symbol : symbols) {
    const fs::file_time_type edited = fs::last_write_time(symbol.file, error);
    symbol.source_is_current = !error && edited <= fs::last_write_time(query.module, error);
  }
  return symbols;
}

}  // namespace

const std::string& symbol_server() {
  // Its states cannot be freed, and keep pointing to their paths.
  using Files = std::map<std::pair<std::string, uint64_t>, backtrace_state*>;
  static const std::string name = system::serve([files = Files()](std::string_view question) mutable -> std::string {
    const std::optional<SymbolQuery> query = decode_query(question);
    if (!query || query->identity == 0 || system::identity_of(query->module) != query->identity) return "";
    const auto [file, added] = files.try_emplace({query->module, query->identity});
    if (added) file->second = backtrace_create_state(file->first.first.c_str(), 0, &ignore_error, nullptr);
    return file->second != nullptr ? encode_symbols(look_up(file->second, *query)) : "";
  });
  return name;
}

}  // namespace kerf::capture
