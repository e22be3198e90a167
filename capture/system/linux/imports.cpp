#include "capture/system/linux/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <set>
#include <span>
#include <utility>

#include "capture/system/linux/objects.h"

namespace kerf::capture::system {
namespace {

#if defined(__x86_64__)
constexpr uint32_t kJumpSlot = R_X86_64_JUMP_SLOT;
constexpr uint32_t kDataSlot = R_X86_64_GLOB_DAT;
#elif defined(__aarch64__)
constexpr uint32_t kJumpSlot = R_AARCH64_JUMP_SLOT;
constexpr uint32_t kDataSlot = R_AARCH64_GLOB_DAT;
#endif

struct State {
  std::vector<Redirection> redirections;
  std::set<const void*> done;  // objects, by their program headers
  unsigned long long loads = 0;
  unsigned long long unloads = 0;
};

State& state() {
  static auto* kept = new State;  // used while the process exits
  return *kept;
}

class Object {
 public:
  explicit Object(const dl_phdr_info& info) : base_(info.dlpi_addr) {
    const auto own = reinterpret_cast<uintptr_t>(&state);
    for (const Elf64_Phdr& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
      const uintptr_t start = base_ + segment.p_vaddr;
      const uintptr_t end = start + segment.p_memsz;
      if (segment.p_type == PT_DYNAMIC) dynamic_ = reinterpret_cast<const Elf64_Dyn*>(start);
      if (segment.p_type == PT_GNU_RELRO) sealed_ = {page_of(start), page_of(end)};
      if (segment.p_type == PT_LOAD && own >= start && own < end) is_own_ = true;
    }
  }

  void redirect() const {
    if (is_own_ || dynamic_ == nullptr || value(DT_SYMTAB) == 0) return;
    redirect(table<Elf64_Rela>(DT_JMPREL), 0, value(DT_PLTRELSZ));
    redirect(table<Elf64_Rela>(DT_RELA), value(DT_RELACOUNT), value(DT_RELASZ));  // the relative ones come first
  }

 private:
  static uintptr_t page_of(uintptr_t address) { return address & -static_cast<uintptr_t>(getpagesize()); }

  uintptr_t value(int64_t tag) const {
    for (const Elf64_Dyn* entry = dynamic_; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  // The loader has made these absolute, except where the dynamic section is read-only.
  template <class T>
  const T* table(int64_t tag) const {
    const uintptr_t address = value(tag);
    return reinterpret_cast<const T*>(address < base_ ? base_ + address : address);
  }

  void redirect(const Elf64_Rela* relocations, size_t first, size_t bytes) const {
    const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
    const auto* names = table<char>(DT_STRTAB);
    for (size_t i = first; i < bytes / sizeof(Elf64_Rela); ++i) {
      const uint32_t type = ELF64_R_TYPE(relocations[i].r_info);
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocations[i].r_info)];
      if ((type != kJumpSlot && type != kDataSlot) || symbol.st_shndx != SHN_UNDEF) continue;
      const std::string_view name = names + symbol.st_name;
      for (const Redirection& redirection : state().redirections) {
        if (redirection.name == name) store(base_ + relocations[i].r_offset, redirection.replacement);
      }
    }
  }

  void store(uintptr_t slot, void* replacement) const {
    std::atomic_ref<void*> content(*reinterpret_cast<void**>(slot));
    if (content.load() == nullptr) return;  // a weak import that found nothing
    const bool sealed = slot >= sealed_.first && slot < sealed_.second;
    void* page = reinterpret_cast<void*>(page_of(slot));
    if (sealed && mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) != 0) return;
    content.store(replacement);
    if (sealed) mprotect(page, getpagesize(), PROT_READ);
  }

  uintptr_t base_;
  const Elf64_Dyn* dynamic_ = nullptr;
  std::pair<uintptr_t, uintptr_t> sealed_;  // made read-only after relocation
  bool is_own_ = false;
};

}  // namespace

void redirect_imports(const std::vector<Redirection>& more) {
  state().redirections.insert(state().redirections.end(), more.begin(), more.end());
  state().done.clear();
  state().loads = 0;
  redirect_new_imports();
}

void redirect_new_imports() {
  State& known = state();
  std::set<const void*> fresh;
  unsigned long long loads = known.loads;
  for_each_object([&](const dl_phdr_info& object) {
    if (object.dlpi_adds == known.loads) return;
    loads = object.dlpi_adds;
    if (std::exchange(known.unloads, object.dlpi_subs) != object.dlpi_subs) known.done.clear();
    if (!known.done.contains(object.dlpi_phdr)) fresh.insert(object.dlpi_phdr);
  });
  known.loads = loads;
  if (fresh.empty()) return;
  // An object is listed before it is relocated. This takes the loader's lock, and so waits for any that is half loaded.
  dlclose(dlopen(nullptr, RTLD_LAZY));
  for_each_object([&](const dl_phdr_info& object) {
    if (!fresh.contains(object.dlpi_phdr)) return;
    Object(object).redirect();
    known.done.insert(object.dlpi_phdr);
  });
}

}  // namespace kerf::capture::system
