#include "probes/gpu/loaded_code.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

#include "runtime/dynamic_section.hpp"

namespace wavelens::gpu {
namespace {

using Object = runtime::DynamicObject;

// It has no segments if the address is in no library.
Object object_at(const void* address) {
  struct Search {
    uintptr_t address;
    Object found;
  } search{reinterpret_cast<uintptr_t>(address)};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        auto& [wanted, found] = *static_cast<Search*>(data);
        const Object object{info->dlpi_addr, info->dlpi_name, {info->dlpi_phdr, info->dlpi_phnum}};
        if (object.segment_at(PT_LOAD, wanted) != nullptr) found = object;
        return found.segments.empty() ? 0 : 1;
      },
      &search);
  return search.found;
}

int protection_at(const void* place, uintptr_t page_mask) {
  const auto address = reinterpret_cast<uintptr_t>(place);
  const Object object = object_at(place);
  const Elf64_Phdr* segment = object.segment_at(PT_LOAD, address);
  if (segment == nullptr) return PROT_READ | PROT_WRITE;
  const Elf64_Phdr* sealed = object.segment_at(PT_GNU_RELRO, address);  // but for its last, partial page
  if (sealed != nullptr && address < ((object.bias + sealed->p_vaddr + sealed->p_memsz) & page_mask))
    return PROT_READ;
  return PROT_READ | ((segment->p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
         ((segment->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
}

}  // namespace

bool overwrite(void** place, void* value) {
  const auto page_mask = ~static_cast<uintptr_t>(getpagesize() - 1);
  void* page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(place) & page_mask);
  const int protection = protection_at(place, page_mask);
  const bool is_protected = (protection & PROT_WRITE) == 0;
  if (is_protected && mprotect(page, 1, protection | PROT_WRITE) != 0) return false;
  __atomic_store_n(place, value, __ATOMIC_RELEASE);
  if (is_protected) mprotect(page, 1, protection);
  return true;
}

bool redirect_import(const void* code, std::string_view name, void* replacement) {
  const Object object = object_at(code);
  bool is_found = false;
  object.for_each_import([&](const char* imported, const Elf64_Rela& relocation) {
    if (imported == name)
      is_found |= overwrite(reinterpret_cast<void**>(object.bias + relocation.r_offset), replacement);
  });
  return is_found;
}

void* exported_by(const void* code, std::string_view name) {
  const Object object = object_at(code);
  return object.segments.empty() ? nullptr : object.find(name);
}

void redirect_export(const void* code, std::string_view name, void* replacement) {
  if (exported_by(code, name) == nullptr) return;
  const Object owner = object_at(code);
  const Elf64_Sym* symbol = owner.dynamic_table<Elf64_Sym>(DT_SYMTAB);
  while (symbol->st_shndx == SHN_UNDEF || owner.dynamic_table<char>(DT_STRTAB) + symbol->st_name != name)
    ++symbol;
  struct Change {
    const void* original;
    void* replacement;
    uintptr_t owner_bias;
    std::string_view name;
  } change{reinterpret_cast<void*>(owner.bias + symbol->st_value), replacement, owner.bias, name};
  overwrite(reinterpret_cast<void**>(const_cast<Elf64_Addr*>(&symbol->st_value)),
            reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(replacement) - owner.bias));
  // An import that is not bound yet will be by the symbol.
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        const Change& wanted = *static_cast<Change*>(data);
        const Object object{info->dlpi_addr, info->dlpi_name, {info->dlpi_phdr, info->dlpi_phnum}};
        if (object.bias == wanted.owner_bias) return 0;
        object.for_each_import([&](const char* imported, const Elf64_Rela& relocation) {
          auto** place = reinterpret_cast<void**>(object.bias + relocation.r_offset);
          if (imported[0] == wanted.name[0] && imported == wanted.name && *place == wanted.original)
            overwrite(place, wanted.replacement);
        });
        return 0;
      },
      &change);
}

bool has_constant(const void* code, std::string_view text) {
  const Object object = object_at(code);
  for (const Elf64_Phdr& segment : object.segments) {
    const void* start = reinterpret_cast<const void*>(object.bias + segment.p_vaddr);
    if (segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R &&
        memmem(start, segment.p_filesz, text.data(), text.size()) != nullptr) {
      return true;
    }
  }
  return false;
}

void* keep_loaded(const void* code) {
  const char* path = object_at(code).path;
  void* handle = path == nullptr ? nullptr : dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) dlerror();
  return handle;
}

}  // namespace wavelens::gpu
