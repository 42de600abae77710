// A runtime that is loaded into a running process comes after libc, so nothing would call its hooks. This
// puts them where a preloaded one has them, by changing the imports that lead to libc.

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "probes/gpu/loaded_code.hpp"
#include "runtime/dynamic_section.hpp"

namespace wavelens::instrument {
namespace {

using runtime::DynamicObject;

constexpr std::string_view kNewLibraryHook = "__gmon_start__";

// Ours that have hooks, in the order in which they would be preloaded.
DynamicObject hooking[2];
size_t hooking_count;
void* next_new_library_hook;

template <class Visit>
void for_each_object(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        const DynamicObject object{info->dlpi_addr, info->dlpi_name, {info->dlpi_phdr, info->dlpi_phnum}};
        return (*static_cast<Visit*>(data))(object) ? 0 : 1;
      },
      &visit);
}

bool is_named(const DynamicObject& object, std::string_view prefix) {
  const char* slash = std::strrchr(object.path, '/');
  return std::string_view(slash == nullptr ? object.path : slash + 1).starts_with(prefix);
}

bool is_part_of_libc(const DynamicObject& object) {
  return is_named(object, "libc.so") || is_named(object, "libpthread.so") || is_named(object, "libdl.so");
}

// A hook goes on to libc, and so would pass over another library that stands in front of that.
bool leads_to_libc(const char* name) {
  bool is_libcs = false;
  for_each_object([&](const DynamicObject& object) {
    if (object.find(name) == nullptr) return true;
    is_libcs = is_part_of_libc(object);
    return false;
  });
  return is_libcs;
}

void* hook_named(const char* name) {
  for (const DynamicObject& object : std::span(hooking, hooking_count)) {
    if (void* hook = object.find(name)) return leads_to_libc(name) ? hook : nullptr;
  }
  return nullptr;
}

extern "C" [[gnu::visibility("hidden")]] void wavelens_new_library();

void bind_hooks(const DynamicObject& object) {
  if (is_named(object, "libwavelens_") || is_part_of_libc(object) || is_named(object, "ld-linux")) return;
  object.for_each_import([&](const char* name, const Elf64_Rela& relocation) {
    const uint64_t type = ELF64_R_TYPE(relocation.r_info);
    if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) return;
    auto** slot = reinterpret_cast<void**>(object.bias + relocation.r_offset);
    void* hook = hook_named(name);
    if (name == kNewLibraryHook && *slot == nullptr) hook = reinterpret_cast<void*>(wavelens_new_library);
    if (hook != nullptr) gpu::overwrite(slot, hook);
  });
}

// The loader's lock is held or the program has not begun, so no object is half loaded.
[[gnu::constructor]] void at_load() {
  next_new_library_hook = dlsym(RTLD_NEXT, kNewLibraryHook.data());
  for_each_object([](const DynamicObject& object) {
    if (is_named(object, "libwavelens_trace") || is_named(object, "libwavelens_runtime"))
      hooking[hooking_count++] = object;
    return hooking_count < std::size(hooking);
  });
  for_each_object([](const DynamicObject& object) {
    bind_hooks(object);
    return true;
  });
}

void do_nothing() {}

}  // namespace

// Returns the function to go on to. Until at_load, the callers are our own libraries.
extern "C" [[gnu::used]] void* wavelens_before_new_library(uintptr_t caller) {
  if (next_new_library_hook == nullptr) return reinterpret_cast<void*>(do_nothing);
  const int saved_errno = errno;
  for_each_object([&](const DynamicObject& object) {
    if (object.segment_at(PT_LOAD, caller) == nullptr) return true;
    bind_hooks(object);
    return false;
  });
  errno = saved_errno;
  return next_new_library_hook;
}

}  // namespace wavelens::instrument

// The runtime's hook of this name knows the new library by its return address, so this must jump to it.
asm(R"(
  .text
  .globl __gmon_start__, wavelens_new_library
  .hidden wavelens_new_library
  .type __gmon_start__, @function
__gmon_start__:
wavelens_new_library:
  .cfi_startproc
  endbr64
  mov (%rsp), %rdi
  push %rdi
  .cfi_adjust_cfa_offset 8
  call wavelens_before_new_library
  pop %rdi
  .cfi_adjust_cfa_offset -8
  jmp *%rax
  .cfi_endproc
  .size __gmon_start__, . - __gmon_start__
)");
