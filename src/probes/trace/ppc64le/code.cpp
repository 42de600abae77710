#include "probes/trace/link_register/encoding.hpp"
#include "probes/trace/machine.hpp"

namespace wavelens::trace::machine {

void prepare() {}

int further_protection(const LoadedObject&) {
  return 0;
}

bool may_replace_return_addresses() {
  return true;
}

uint32_t branch(const void* from, uint64_t to, bool is_call) {
  const uint64_t distance = to - reinterpret_cast<uint64_t>(from);
  return 0x48000000 | static_cast<uint32_t>(distance & 0x3FFFFFC) | (is_call ? 1U : 0U);
}

// Reading the pc would take the link register, and a sample just then would lose its caller.
uint32_t* write_way_in(uint32_t* code, uint64_t trampoline) {
  const auto half = [&](unsigned shift) { return static_cast<uint32_t>(trampoline >> shift & 0xFFFF); };
  *code++ = 0x39800000 | half(32);  // li r12
  *code++ = 0x798C07C6;             // sldi r12, r12, 32
  *code++ = 0x658C0000 | half(16);  // oris r12, r12
  *code++ = 0x618C0000 | half(0);   // ori r12, r12
  *code++ = 0xE80C0000;             // ld r0, 0(r12)
  *code++ = 0x7C0903A6;             // mtctr r0
  *code++ = 0x4E800420;             // bctr
  return code;
}

void publish_code(std::span<uint8_t> code) {
  constexpr uint64_t kSmallestLine = 32;
  const auto start = reinterpret_cast<uint64_t>(code.data());
  for (uint64_t line = start - start % kSmallestLine; line < start + code.size(); line += kSmallestLine)
    asm volatile("dcbst 0, %0\n sync\n icbi 0, %0" : : "r"(line) : "memory");
  asm volatile("sync\n isync" ::: "memory");
}

}  // namespace wavelens::trace::machine

asm(R"(
.set STUBS_BYTES, 1 << 24
.set MOVED_INSTRUCTION, 20 + 28
.set FRAME_BYTES, 512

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

# The stubs' unwind entry, for which x86_64/hot_path.cpp gives the reasons. The address less one goes in the column
# that signals use. libgcc needs it exactly in the link register, to see whether the caller would have restored r2.
.macro site
  .byte 0x92, 65, 0, 0x09, 0xf0, 0x1a, 0x0c, 0, 0, 0, 1, 0x22  # (lr & -16) + STUBS_BYTES
.endm

.pushsection .eh_frame, "a", @progbits
.balign 8
1:.long 2f - . - 4, 0
  .byte 1
  .string "zRRRS"
  .byte 4, 0x78, 67
  .byte 3, 0x1b, 0x1b, 0x1b
  .balign 8, 0
2:.long 3f - . - 4
  .long . - 1b
  .long wavelens_stubs - ., STUBS_BYTES
  .byte 0
  .byte 0x0c, 1, 0  # cfa = r1
  .byte 0x16, 65, 13
  site
  .byte 0x06  # return_address
  .byte 0x16, 67, 22
  site
  .byte 0x12, 0x06, 0x16, 0x23, 14, 0x94, 2, 0x22, 0x31, 0x1c  # return_address + is_signal_return - 1
  .balign 8, 0
3:
.popsection

# Arguments and results are in r3 to r10, f1 to f13 and v2 to v13, and a nested function's chain is in r11. No compiler for it
# relies on what else a function leaves alone.
.macro each_saved integer, float, vector
  .irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
    \integer \n, 96 + 8 * \n(1)
  .endr
  .irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
    \float \n, 200 + 8 * \n(1)
  .endr
  .irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
    li 0, 288 + 16 * \n
    \vector \n, 1, 0
  .endr
.endm

.macro relink name, function, goes_on
.globl \name
.hidden \name
.type \name, @function
\name:
  .cfi_startproc
  mflr 0
  stdu 1, -FRAME_BYTES(1)
  .cfi_def_cfa_offset FRAME_BYTES
  std 0, FRAME_BYTES + 16(1)
  .cfi_offset 65, 16
  each_saved std, stfd, stvx
  bcl 20, 31, 1f
1:mflr 2
  addis 2, 2, .TOC. - 1b@ha
  addi 2, 2, .TOC. - 1b@l
  ld 3, FRAME_BYTES + 16(1)
  addi 4, 1, FRAME_BYTES
  mr 5, 12
  bl \function
  nop
  mtlr 3
  .cfi_restore 65
  each_saved ld, lfd, lvx
  addi 1, 1, FRAME_BYTES
  .cfi_def_cfa_offset 0
.if \goes_on
  addi 0, 12, MOVED_INSTRUCTION
  mtctr 0
  bctr
.else
  blr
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
