#include "probes/instrument/stub/loader.hpp"

#include <cstring>

#include "runtime/dynamic_section.hpp"

namespace wavelens::instrument {
namespace {

// A loader's code follows its header with no gap.
runtime::DynamicObject object_around(const void* code) {
  constexpr uintptr_t kPage = 4096;
  uintptr_t start = reinterpret_cast<uintptr_t>(code) & ~(kPage - 1);
  while (std::memcmp(reinterpret_cast<const void*>(start), ELFMAG, SELFMAG) != 0) start -= kPage;
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(start);
  return {start, nullptr, {reinterpret_cast<const Elf64_Phdr*>(start + header.e_phoff), header.e_phnum}};
}

}  // namespace

Loader::Loader(const void* code) {
  const runtime::DynamicObject loader = object_around(code);
  const auto* is_secure = static_cast<const int*>(loader.find("__libc_enable_secure"));
  const auto* objects = static_cast<const r_debug*>(loader.find("_r_debug"));
  if (is_secure != nullptr && *is_secure == 0 && objects != nullptr) first_ = objects->r_map;
}

// The list cannot change meanwhile: the loader holds its lock while it initialises, or the program has not
// begun.
void* Loader::find(std::string_view name) const {
  for (const link_map* map = first_; map != nullptr; map = map->l_next) {
    if (map->l_ld == nullptr) continue;
    const Elf64_Phdr dynamic{.p_type = PT_DYNAMIC,
                             .p_vaddr = reinterpret_cast<uintptr_t>(map->l_ld) - map->l_addr};
    if (void* address = runtime::DynamicObject{map->l_addr, map->l_name, {&dynamic, 1}}.find(name))
      return address;
  }
  return nullptr;
}

}  // namespace wavelens::instrument
