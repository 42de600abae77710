// A library in another namespace, or one bound with RTLD_DEEPBIND, reaches a C library without passing our
// hooks. If it handled SIGTRAP, as LLVM does, it would take a sample for a crash. So sampling leaves that
// signal before such a library is loaded.

#include <dlfcn.h>

#include "runtime/libc.hpp"
#include "runtime/signals.hpp"

namespace wavelens::runtime {
namespace {

void* load_nothing() {
  return nullptr;
}

}  // namespace

// Each gets its hook's arguments, and returns the function to go on to.
extern "C" [[gnu::used]] const void* wavelens_before_dlopen(const char*, int mode) {
  if ((mode & RTLD_DEEPBIND) != 0) leave_sigtrap();
  return libc().open_library;
}

extern "C" [[gnu::used]] const void* wavelens_before_dlmopen(Lmid_t space, const char*, int mode) {
  if (space != LM_ID_BASE || (mode & RTLD_DEEPBIND) != 0) leave_sigtrap();
  const void* next = libc().open_in_namespace;
  return next != nullptr ? next : reinterpret_cast<const void*>(load_nothing);
}

}  // namespace wavelens::runtime

// The loader finds the caller's RUNPATH, $ORIGIN and namespace by the return address, so these must jump.
#define WAVELENS_NAKED __attribute__((naked))
#define WAVELENS_JUMP_TO_RESULT_OF(function)  \
  asm("push %rdi; .cfi_adjust_cfa_offset 8\n" \
      "push %rsi; .cfi_adjust_cfa_offset 8\n" \
      "push %rdx; .cfi_adjust_cfa_offset 8\n" \
      "call " #function                       \
      "\n"                                    \
      "pop %rdx; .cfi_adjust_cfa_offset -8\n" \
      "pop %rsi; .cfi_adjust_cfa_offset -8\n" \
      "pop %rdi; .cfi_adjust_cfa_offset -8\n" \
      "jmp *%rax")

WAVELENS_HOOK WAVELENS_NAKED void* dlopen(const char*, int) noexcept {
  WAVELENS_JUMP_TO_RESULT_OF(wavelens_before_dlopen);
}

WAVELENS_HOOK WAVELENS_NAKED void* dlmopen(Lmid_t, const char*, int) noexcept {
  WAVELENS_JUMP_TO_RESULT_OF(wavelens_before_dlmopen);
}
