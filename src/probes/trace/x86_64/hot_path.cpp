// What every traced call runs. A compiler may keep values in any register that it knows a callee to leave
// alone, so this changes none, nor the flags.

#include <cstddef>

#include "probes/trace/hot_path.hpp"

namespace wavelens::trace {

// The code below has these as numbers.
static_assert(offsetof(Writer, limit) == 8 && offsetof(Writer, events) == 16 &&
              offsetof(Writer, pauses) == 24 && offsetof(Writer, is_off) == 32);
static_assert(offsetof(WipedOnFork, spare_stacks_in_use) == 0);
static_assert(offsetof(Site, next) == 8 && offsetof(Site, is_untouchable) == 12);
static_assert(kStubsBytes == 1U << 24 && bucket_of(UINT64_MAX) == 0xFFFFF && bucket_of(4) == 1);
static_assert(offsetof(ring::Trampoline, body) - offsetof(ring::Trampoline, function) == 4);
static_assert(ring::CallRing::kSizeBits == 22 && ring::CallEvent::kKindShift == 22 &&
              ring::CallEvent::kLapShift == 26);
static_assert(static_cast<int>(ring::CallStep::kEnter) == 0 &&
              static_cast<int>(ring::CallStep::kTailEnter) == 1 &&
              static_cast<int>(ring::CallStep::kExit) == 2 && static_cast<int>(ring::CallStep::kCount) == 3 &&
              static_cast<int>(ring::CallStep::kCountOnly) == 4);

}  // namespace wavelens::trace

asm(R"(
.set STUBS_BYTES, 1 << 24
.set STACK_BYTES, 1 << 15
.set SAVED_BYTES, 64 + 2688
.set TAIL_ENTER, 1 << 22
.set EXIT, 2 << 22
.set COUNT, 3 << 22
.set COUNT_ONLY, 4 << 22

.pushsection .bss.wavelens_stubs, "aw", @nobits
.balign 4096
.globl wavelens_stubs, wavelens_sites
.hidden wavelens_stubs, wavelens_sites
wavelens_stubs:
  .zero STUBS_BYTES
.size wavelens_stubs, STUBS_BYTES
wavelens_sites:
  .zero STUBS_BYTES
.popsection

# An unwinder that meets a stub finds the true return address in the stub's site. The frame has no size, and libgcc
# tells frames apart by their stack pointers unless one is a signal's. So it is marked as such, and gives the
# address less one, as an unwinder then does not. The libunwind of nongnu.org would look for a signal's context in
# it, but reads only four letters of the augmentation, so the S comes fifth.
.pushsection .eh_frame, "a", @progbits
.balign 8
1:.long 2f - . - 4, 0
  .byte 1
  .string "zRRRS"
  .byte 1, 0x78, 16  # code and data alignment, and the return address's number
  .byte 3, 0x1b, 0x1b, 0x1b  # addresses are 32-bit distances
  .balign 8, 0
2:.long 3f - . - 4
  .long . - 1b
  .long wavelens_stubs - ., STUBS_BYTES
  .byte 0
  # cfa = rsp + ((rip & 15) >= 10 ? 8 : 0)
  .byte 0x0f, 11, 0x77, 0, 0x80, 0, 0x3f, 0x1a, 0x3a, 0x2a, 0x33, 0x24, 0x22
  # rip = *((rip & -16) + STUBS_BYTES) - 1
  .byte 0x16, 16, 14, 0x80, 0, 0x09, 0xf0, 0x1a, 0x0c, 0, 0, 0, 1, 0x22, 0x06, 0x31, 0x1c
  .balign 8, 0
3:
.popsection

.local spare_stacks
.comm spare_stacks, 64 * STACK_BYTES, 4096

.pushsection .rodata
.balign 8
.Lbrief_pause: .quad 0, 50000
.popsection

.macro save registers:vararg
  .irp register, \registers
    push %\register
    .cfi_adjust_cfa_offset 8
  .endr
.endm

.macro restore registers:vararg
  .irp register, \registers
    pop %\register
    .cfi_adjust_cfa_offset -8
  .endr
.endm

# These two follow and precede those for rax.
.macro save_scratch
  lahf
  seto %al
  save rcx, rdx, rsi, rdi, r8, rax
.endm

.macro restore_scratch
  restore rax, r8, rdi, rsi, rdx, rcx
  add $127, %al
  sahf
.endm

# Leaves the thread's writer in rsi, if that has room.
.macro find_writer otherwise
  mov wavelens_writer@gottpoff(%rip), %rsi
  mov %fs:(%rsi), %rsi
  test %rsi, %rsi
  jz \otherwise
  mov (%rsi), %rax
  cmp 8(%rsi), %rax
  jae \otherwise
.endm

.macro make_room again, otherwise
  test %rsi, %rsi
  jz 1f
  cmpb $0, 32(%rsi)
  jne \otherwise
1:lea wavelens_make_room(%rip), %rax
  call call_saving_all
  test %al, %al
  jnz \again
  jmp \otherwise
.endm

.macro read_ticks by_kernel
  cmpb $0, wavelens_asks_kernel_for_time(%rip)
  jne \by_kernel
  rdtsc
.endm

# Takes the ticks in edx and eax, the kind and function in edi, and the return address at that offset.
.macro write_event offset
  mov $16, %ecx
  xadd %rcx, (%rsi)
  mov %ecx, %r8d
  shl $4, %r8d
  and $0xFC000000, %r8d
  or %r8d, %edi
  and $0x3FFFFF, %ecx
  add 16(%rsi), %rcx
  lea \offset(%rsp), %r8
  shl $16, %r8
  mov %dx, %r8w
  mov %r8, (%rcx)
  mov %eax, 8(%rcx)
  mov %edi, 12(%rcx)
  prefetchw 1024(%rcx)
.endm

.pushsection .text.wavelens_hot_path, "ax", @progbits

# From a trampoline, which has pushed rax and put its body's address there. Under the return address go rax, the
# body's address and the stub's, where no signal touches them even once the stack pointer is back above them.
.balign 64
.globl wavelens_on_entry
.hidden wavelens_on_entry
.type wavelens_on_entry, @function
wavelens_on_entry:
  .cfi_startproc
  .cfi_def_cfa_offset 16
  endbr64
  save rax, rax
  save_scratch
.Lentry_again:
  find_writer .Lentry_needs_room
  mov 24(%rsi), %rax
  cmpl $0, (%rax)
  jne .Lto_body
  mov 56(%rsp), %rax
  mov -4(%rax), %edi
  lea wavelens_is_throttled(%rip), %rax
  cmpb $0, (%rax, %rdi)
  jne .Lcount
  mov 72(%rsp), %rdx
  lea wavelens_sites(%rip), %r8
  lea wavelens_buckets(%rip), %rcx
  mov %edx, %eax
  and $0x3FFFFC, %eax
  mov (%rcx, %rax), %eax
.Lcompare_site:
  cmp (%r8, %rax), %rdx
  jne .Lother_site
  cmpl $0, 12(%r8, %rax)
  jne .Lcount_only
  lea -STUBS_BYTES(%r8, %rax), %rax
  mov %rax, 48(%rsp)
  read_ticks .Lentry_by_kernel
.Lentry_has_ticks:
  write_event 72
  .cfi_remember_state
  restore_scratch
  mov 16(%rsp), %rax
  lea 32(%rsp), %rsp
  .cfi_def_cfa_offset 0
  jmp *-32(%rsp)
  .cfi_restore_state

.Lother_site:
  mov 8(%r8, %rax), %eax
  test %eax, %eax
  jnz .Lcompare_site
  # Only a jump from a traced function brings a stub's address.
  lea STUBS_BYTES(%rdx), %rax
  sub %r8, %rax
  cmp $STUBS_BYTES, %rax
  jae .Lnew_site
  or $TAIL_ENTER, %edi
  read_ticks .Ltail_by_kernel
.Lwrite_and_go_on:
  write_event 72
.Lto_body:
  .cfi_remember_state
  restore_scratch
  mov 16(%rsp), %rax
  lea 24(%rsp), %rsp
  .cfi_def_cfa_offset 8
  jmp *-16(%rsp)
  .cfi_restore_state

.Lcount:
  or $COUNT, %edi
  jmp .Lwrite_and_go_on
.Lnew_site:
  lea wavelens_add_site(%rip), %rax
  call call_saving_all
  test %al, %al
  jnz .Lentry_again
.Lcount_only:
  or $COUNT_ONLY, %edi
  jmp .Lwrite_and_go_on
.Lentry_needs_room:
  make_room .Lentry_again, .Lto_body
.Lentry_by_kernel:
  call ask_kernel_for_time
  jmp .Lentry_has_ticks
.Ltail_by_kernel:
  call ask_kernel_for_time
  jmp .Lwrite_and_go_on

# The same for a function that must see who called it.
.globl wavelens_on_shielded_entry
.hidden wavelens_on_shielded_entry
wavelens_on_shielded_entry:
  .cfi_def_cfa_offset 16
  endbr64
  save rax, rax
  save_scratch
  mov 72(%rsp), %rax
  lea wavelens_stubs(%rip), %rcx
  sub %rcx, %rax
  cmp $STUBS_BYTES, %rax
  jae .Lto_body
  and $-16, %rax
  mov STUBS_BYTES(%rcx, %rax), %rax
  mov %rax, 72(%rsp)
.Lshield_again:
  find_writer .Lshield_needs_room
  mov $EXIT, %edi
  read_ticks .Ltail_by_kernel
  jmp .Lwrite_and_go_on
.Lshield_needs_room:
  make_room .Lshield_again, .Lto_body
  .cfi_endproc
.size wavelens_on_entry, . - wavelens_on_entry

# From a stub, which has pushed the true return address.
.balign 64
.globl wavelens_on_exit
.hidden wavelens_on_exit
.type wavelens_on_exit, @function
wavelens_on_exit:
  .cfi_startproc
  save rax
  save_scratch
.Lexit_again:
  find_writer .Lexit_needs_room
  mov $EXIT, %edi
  read_ticks .Lexit_by_kernel
.Lexit_has_ticks:
  write_event 56
.Lreturn:
  .cfi_remember_state
  restore_scratch
  restore rax
  ret
  .cfi_restore_state
.Lexit_needs_room:
  make_room .Lexit_again, .Lreturn
.Lexit_by_kernel:
  call ask_kernel_for_time
  jmp .Lexit_has_ticks
  .cfi_endproc
.size wavelens_on_exit, . - wavelens_on_exit

# The monotonic clock, where rdtsc would leave its count.
.type ask_kernel_for_time, @function
ask_kernel_for_time:
  .cfi_startproc
  save rsi, rdi, r11, rax, rax
  mov $228, %eax
  mov $1, %edi
  mov %rsp, %rsi
  syscall
  restore rdx, rax
  imul $1000000000, %rdx
  add %rdx, %rax
  mov %rax, %rdx
  shr $32, %rdx
  restore r11, rdi, rsi
  ret
  .cfi_endproc
.size ask_kernel_for_time, . - ask_kernel_for_time

.macro change_mask how
  mov $14, %eax
  mov $\how, %edi
  mov %rsp, %rsi
  mov %rsp, %rdx
  mov $8, %r10d
  syscall
.endm

# Calls rax with the argument in rdx, and saves what save_scratch has not, and rsi and rdi. The thread's stack may be
# nearly used up, so it borrows one, and holds signals off meanwhile.
.type call_saving_all, @function
call_saving_all:
  .cfi_startproc
  save rsi, rdi, r9, r10, r11, rbx
  .cfi_rel_offset rbx, 0
  mov %rax, %r9
  mov %rdx, %r8
  push $-1
  .cfi_adjust_cfa_offset 8
  change_mask 0
  jmp 2f
1:mov $35, %eax
  lea .Lbrief_pause(%rip), %rdi
  xor %esi, %esi
  syscall
2:mov wavelens_shared(%rip), %rbx
  not %rbx
  bsf %rbx, %rbx
  jz 1b
  lock bts %rbx, wavelens_shared(%rip)
  jc 2b
  imul $STACK_BYTES, %rbx, %rax
  lea spare_stacks + STACK_BYTES - SAVED_BYTES(%rip), %rdx
  add %rdx, %rax
  mov %rsp, (%rax)
  mov %rax, %rsp
  .cfi_remember_state
  # cfa = *rsp + 64
  .cfi_escape 0x0f, 5, 0x77, 0, 0x06, 0x23, 64
  mov %r8, %rdi
  xor %edx, %edx
  mov $0xE7, %eax  # x87, SSE, AVX and AVX-512
  cmpb $0, wavelens_has_xsave(%rip)
  je 3f
  xsave64 64(%rsp)
  call *%r9
  mov %eax, %r9d
  xor %edx, %edx
  mov $0xE7, %eax
  xrstor64 64(%rsp)
  jmp 4f
3:fxsave64 64(%rsp)
  call *%r9
  mov %eax, %r9d
  fxrstor64 64(%rsp)
4:mov (%rsp), %rsp
  .cfi_restore_state
  lock btr %rbx, wavelens_shared(%rip)
  change_mask 2
  restore rax, rbx
  .cfi_restore rbx
  mov %r9d, %eax
  restore r11, r10, r9, rdi, rsi
  ret
  .cfi_endproc
.size call_saving_all, . - call_saving_all
.popsection
)");
