#include "probes/trace/link_register/encoding.hpp"
#include "probes/trace/machine.hpp"

namespace wavelens::trace::machine {

// With a guarded control stack, the processor would take a stub's return address for an attack.
bool may_replace_return_addresses() {
  register uint64_t features asm("x16") = 1;
  asm volatile("hint #40" : "+r"(features));  // chkfeat, which clears the bit if that is on
  return features != 0;
}

uint32_t branch(const void* from, uint64_t to, bool is_call) {
  const uint64_t words = (to - reinterpret_cast<uint64_t>(from)) / sizeof(uint32_t);
  return (is_call ? 0x94000000 : 0x14000000) | static_cast<uint32_t>(words & 0x3FFFFFF);
}

uint32_t* write_way_in(uint32_t* code, uint64_t trampoline) {
  const uint64_t words = (trampoline - reinterpret_cast<uint64_t>(code)) / sizeof(uint32_t);
  *code++ = 0x10000011 | static_cast<uint32_t>(words & 0x7FFFF) << 5;  // adr x17, trampoline
  *code++ = 0xF9400230;                                                // ldr x16, [x17]
  *code++ = 0xD61F0200;                                                // br x16
  return code;
}

void publish_code(std::span<uint8_t> code) {
  auto* start = reinterpret_cast<char*>(code.data());
  __builtin___clear_cache(start, start + code.size());
}

}  // namespace wavelens::trace::machine

asm(R"(
.set STUBS_BYTES, 1 << 24
.set MOVED_INSTRUCTION, 20 + 12

.pushsection .bss.wavelens_stubs, "aw", @nobits
.balign 65536
.globl wavelens_stubs, wavelens_sites
.hidden wavelens_stubs, wavelens_sites
wavelens_stubs:
  .zero STUBS_BYTES
.size wavelens_stubs, STUBS_BYTES
wavelens_sites:
  .zero STUBS_BYTES
.popsection

// The stubs' unwind entry, for which x86_64/hot_path.cpp gives the reasons. x30 has the stub's address, which the
// traced function may have signed.
.pushsection .eh_frame, "a", @progbits
.balign 8
1:.long 2f - . - 4, 0
  .byte 1
  .string "zRRRS"
  .byte 4, 0x78, 30
  .byte 3, 0x1b, 0x1b, 0x1b
  .balign 8, 0
2:.long 3f - . - 4
  .long . - 1b
  .long wavelens_stubs - ., STUBS_BYTES
  .byte 0
  .byte 0x0c, 31, 0  // cfa = sp
  // site = (x30 & 0xFFFFFFFFFFF0) + STUBS_BYTES; x30 = site.return_address + site.is_signal_return - 1
  .byte 0x16, 30, 28, 0x8e, 0, 0x0e, 0xf0, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0, 0x1a
  .byte 0x0c, 0, 0, 0, 1, 0x22, 0x12, 0x06, 0x16, 0x23, 14, 0x94, 2, 0x22, 0x31, 0x1c
  .balign 8, 0
3:
.popsection

// Arguments and results are in x0 to x8 and q0 to q7. A nested function's chain is in x9, x15 or x18.
.macro each_saved operation
  \operation x0, x1, [sp, #16]
  \operation x2, x3, [sp, #32]
  \operation x4, x5, [sp, #48]
  \operation x6, x7, [sp, #64]
  \operation x8, x9, [sp, #80]
  \operation x15, x18, [sp, #96]
  \operation x16, x17, [sp, #112]
  \operation q0, q1, [sp, #128]
  \operation q2, q3, [sp, #160]
  \operation q4, q5, [sp, #192]
  \operation q6, q7, [sp, #224]
.endm

.macro relink name, function, goes_on
.globl \name
.hidden \name
.type \name, @function
\name:
  .cfi_startproc
  hint #34  // bti c
  stp x29, x30, [sp, #-256]!
  .cfi_def_cfa_offset 256
  .cfi_rel_offset x29, 0
  .cfi_rel_offset x30, 8
  mov x29, sp
  each_saved stp
  mov x0, x30
  add x1, sp, #256
  mov x2, x17
  bl \function
  str x0, [sp, #8]
  each_saved ldp
  ldp x29, x30, [sp], #256
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
.if \goes_on
  add x17, x17, #MOVED_INSTRUCTION
  br x17
.else
  ret
.endif
  .cfi_endproc
.size \name, . - \name
.endm

.pushsection .text.wavelens_hot_path, "ax", @progbits
.balign 64
relink wavelens_on_entry, wavelens_enter, 1
relink wavelens_on_shielded_entry, wavelens_leave, 1
relink wavelens_on_exit, wavelens_leave, 0
.popsection
)");
