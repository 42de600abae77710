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

// The loader finds the caller's RUNPATH, $ORIGIN and namespace by the return address, so the hooks must jump.
#if defined(__x86_64__)
asm(R"(
.macro jump_to_result_of hook, function
  endbr64
  .irp register, rdi, rsi, rdx
    push %\register
    .cfi_adjust_cfa_offset 8
  .endr
  call \function
  .irp register, rdx, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
  .endr
  jmp *%rax
.endm
)");
#elif defined(__aarch64__)
asm(R"(
.macro jump_to_result_of hook, function
  hint #34  // bti c
  stp x0, x1, [sp, #-32]!
  .cfi_def_cfa_offset 32
  stp x2, x30, [sp, #16]
  .cfi_rel_offset x30, 24
  bl \function
  mov x16, x0
  ldp x2, x30, [sp, #16]
  .cfi_restore x30
  ldp x0, x1, [sp], #32
  .cfi_def_cfa_offset 0
  br x16
.endm
)");
#else
asm(R"(
.macro jump_to_result_of hook, function
  addis 2, 12, .TOC. - \hook@ha
  addi 2, 2, .TOC. - \hook@l
  .localentry \hook, . - \hook
  mflr 0
  std 0, 16(1)
  .cfi_offset 65, 16
  stdu 1, -64(1)
  .cfi_def_cfa_offset 64
  .irp n, 3, 4, 5
    std \n, 8 + 8 * \n(1)
  .endr
  bl \function
  nop
  mr 12, 3
  .irp n, 3, 4, 5
    ld \n, 8 + 8 * \n(1)
  .endr
  addi 1, 1, 64
  .cfi_def_cfa_offset 0
  ld 0, 16(1)
  mtlr 0
  mtctr 12
  bctr
.endm
)");
#endif

asm(R"(
.pushsection .text.wavelens_loader_hooks, "ax", @progbits
.irp hook, dlopen, dlmopen
  .balign 16
  .globl \hook
  .type \hook, @function
\hook:
  .cfi_startproc
  jump_to_result_of \hook, wavelens_before_\hook
  .cfi_endproc
  .size \hook, . - \hook
.endr
.popsection
)");
