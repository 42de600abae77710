#include "probes/trace/link_register/encoding.hpp"
#include "probes/trace/machine.hpp"

extern "C" {
[[gnu::visibility("hidden"), gnu::used]] bool wavelens_has_sve;
}

namespace wavelens::trace::machine {
namespace {

bool guards_branches = false;

// The segment is one note, whose properties have a type, a size and a value.
bool asks_for_guarded_branches(const LoadedObject& object) {
  constexpr uint32_t kProperties = 0x6474E553;
  constexpr uint32_t kFeatures = 0xC0000000;
  for (const Elf64_Phdr& segment : object.segments) {
    if (segment.p_type != kProperties) continue;
    const std::span words(reinterpret_cast<const uint32_t*>(object.bias + segment.p_vaddr),
                          segment.p_filesz / 4);
    for (size_t at = 4; at + 2 < words.size(); at += 2 + (size_t{words[at + 1]} + 7) / 8 * 2) {
      if (words[at] == kFeatures) return (words[at + 2] & 1) != 0;
    }
  }
  return false;
}

}  // namespace

void prepare() {
  constexpr uint64_t kSve = 1 << 22;
  constexpr uint64_t kBti = 1 << 17;
  wavelens_has_sve = (getauxval(AT_HWCAP) & kSve) != 0;
  guards_branches = (getauxval(AT_HWCAP2) & kBti) != 0;
}

int further_protection(const LoadedObject& object) {
  constexpr int kGuarded = 0x10;  // PROT_BTI
  return guards_branches && asks_for_guarded_branches(object) ? kGuarded : 0;
}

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

// A caller may keep values in any register but x16 and x17 if it knows the function to leave them alone. A write to
// a vector register, or a system call, also clears what SVE adds to them.
.arch_extension sve
.set INTEGER_BYTES, 176

.macro each_integer operation
  \operation x0, x1, [x29, #16]
  \operation x2, x3, [x29, #32]
  \operation x4, x5, [x29, #48]
  \operation x6, x7, [x29, #64]
  \operation x8, x9, [x29, #80]
  \operation x10, x11, [x29, #96]
  \operation x12, x13, [x29, #112]
  \operation x14, x15, [x29, #128]
  \operation x17, x18, [x29, #144]
.endm

.macro each_vector operation
  adrp x16, wavelens_has_sve
  ldrb w16, [x16, :lo12:wavelens_has_sve]
  cbnz w16, 1f
  sub sp, x29, #32 * 16
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \operation q\n, [sp, #\n * 16]
  .endr
  b 2f
1:addvl x16, x29, #-32
  addvl sp, x16, #-2
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \operation z\n, [x16, #\n, mul vl]
  .endr
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    \operation p\n, [sp, #\n, mul vl]
  .endr
2:
.endm

.macro relink name, function, goes_on
.globl \name
.hidden \name
.type \name, @function
\name:
  .cfi_startproc
  hint #34  // bti c
  stp x29, x30, [sp, #-INTEGER_BYTES]!
  .cfi_def_cfa_offset INTEGER_BYTES
  .cfi_rel_offset x29, 0
  .cfi_rel_offset x30, 8
  mov x29, sp
  .cfi_def_cfa_register x29
  each_integer stp
  mrs x16, nzcv
  str x16, [x29, #160]
  each_vector str
  mov x0, x30
  add x1, x29, #INTEGER_BYTES
  mov x2, x17
  bl \function
  str x0, [x29, #8]
  each_vector ldr
  ldr x16, [x29, #160]
  msr nzcv, x16
  each_integer ldp
  mov sp, x29
  .cfi_def_cfa_register sp
  ldp x29, x30, [sp], #INTEGER_BYTES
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
