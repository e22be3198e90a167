#include "capture/system/linux/library.h"

#include <dlfcn.h>
#include <link.h>

namespace kerf::capture::system {

Library::Library(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) error_ = dlerror();
}

std::string Library::path() const {
  link_map* map = nullptr;
  return handle_ != nullptr && dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

std::string Library::soname() const {
  link_map* map = nullptr;
  if (handle_ == nullptr || dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return "";
  ElfW(Addr) strings = 0;
  const ElfW(Dyn)* name = nullptr;
  for (const ElfW(Dyn)* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    if (entry->d_tag == DT_SONAME) name = entry;
  }
  if (strings < map->l_addr) strings += map->l_addr;  // the loader does not relocate a read-only table
  return name != nullptr ? reinterpret_cast<const char*>(strings + name->d_un.d_val) : "";
}

void* Library::symbol(const char* name) const { return handle_ != nullptr ? dlsym(handle_, name) : nullptr; }

void* symbol_seen_from(const void* code, const char* name) {
  if (void* global = dlsym(RTLD_DEFAULT, name)) return global;
  Dl_info object{};
  void* handle = dladdr(code, &object) != 0 ? dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  return handle != nullptr ? dlsym(handle, name) : nullptr;
}

std::string loaded_library(std::string_view prefix) {
  struct Search {
    std::string_view prefix;
    std::string found;
  } search{prefix};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* data) {
        auto& wanted = *static_cast<Search*>(data);
        const std::string_view path = object->dlpi_name;
        if (!path.substr(path.rfind('/') + 1).starts_with(wanted.prefix)) return 0;
        wanted.found = path;
        return 1;
      },
      &search);
  return search.found;
}

}  // namespace kerf::capture::system
