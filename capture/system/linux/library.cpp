#include "capture/system/linux/library.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include <filesystem>

#include "capture/system/child.h"
#include "capture/system/host.h"
#include "capture/system/linux/objects.h"
#include "support/own_executable.h"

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
  std::string found;
  for_each_object([&](const dl_phdr_info& object) {
    const std::string_view path = object.dlpi_name;
    if (found.empty() && path.substr(path.rfind('/') + 1).starts_with(prefix)) found = path;
  });
  return found;
}

uint64_t identity_of(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return 0;
  return file.st_ino << 32 ^ static_cast<uint64_t>(file.st_mtim.tv_sec * kSecondNs + file.st_mtim.tv_nsec);
}

std::vector<Module> modules_of(std::span<const uintptr_t> addresses) {
  std::vector<Module> modules(addresses.size());
  // The program's own file may have been rebuilt since it started.
  for_each_object(
      [&, program = own_executable().string(), identity = identity_of("/proc/self/exe")](const dl_phdr_info& object) {
        std::optional<Module> module;
        for (const Elf64_Phdr& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
          for (size_t i = 0; i < addresses.size() && segment.p_type == PT_LOAD; ++i) {
            if (addresses[i] - object.dlpi_addr - segment.p_vaddr >= segment.p_memsz) continue;
            if (!module && *object.dlpi_name == '\0') module = {program, object.dlpi_addr, identity};
            if (!module) {
              std::error_code error;
              module = {std::filesystem::absolute(object.dlpi_name, error), object.dlpi_addr,
                        identity_of(object.dlpi_name)};
            }
            modules[i] = *module;
          }
        }
      });
  return modules;
}

}  // namespace kerf::capture::system
