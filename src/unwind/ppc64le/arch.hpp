#pragma once

#include <ucontext.h>

#include <cstdint>

#include "unwind/memory.hpp"

namespace wavelens::unwind::arch {

constexpr unsigned kSp = 1;
constexpr unsigned kFp = 31;
constexpr unsigned kLink = 32;
constexpr unsigned kPc = 33;
constexpr unsigned kRegisterCount = 34;

// A signal's frame keeps the pc in a column of its own, since the link register is live too.
constexpr uint64_t register_of_column(uint64_t column) {
  return column < 32 ? column : column == 65 ? kLink : column == 67 ? kPc : kRegisterCount;
}

constexpr uint64_t fixed_value_of(uint64_t) {
  return 0;
}

constexpr uint64_t kCalleeSaved = uint64_t{0x3FFFF} << 14;  // r14 to r31

// These are also their places in a signal's context.
constexpr uint8_t kPerfRegisters[kRegisterCount] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                                    12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
                                                    24, 25, 26, 27, 28, 29, 30, 31, 36, 32};

constexpr uint64_t kTidInPthread = 208;

constexpr int kReturnAddressOffset = 16;

// What a signal's handler returns to under qemu. The kernel's own code for that has an unwind entry.
constexpr uint32_t kSignalReturn[] = {0x380000AC, 0x44000002};  // li r0, 172; sc

inline uint64_t register_in(const ucontext_t& context, unsigned number) {
  return context.uc_mcontext.gp_regs[kPerfRegisters[number]];
}

inline void set_pc_in(ucontext_t& context, uint64_t pc) {
  context.uc_mcontext.gp_regs[kPerfRegisters[kPc]] = pc;
}

[[gnu::always_inline]] inline uint64_t capture(uint64_t* values) {
  asm volatile(
      ".irp n, 1, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n"
      "std \\n, 8 * \\n(%0)\n"
      ".endr\n"
      "bcl 20, 31, 1f\n 1: mflr 0\n std 0, 264(%0)"
      :
      : "b"(values)
      : "r0", "lr", "memory");
  return kCalleeSaved | uint64_t{1} << kSp | uint64_t{1} << kPc;
}

inline uint64_t without_signature(uint64_t return_address) {
  return return_address;
}

// The context says by which vector the kernel was entered: that of sc, or of scv.
inline bool is_leaving_system_call(const ucontext_t& context) {
  constexpr unsigned kTrap = 40;
  const uint64_t vector = context.uc_mcontext.gp_regs[kTrap] & 0xFFE0;
  return vector == 0xC00 || vector == 0x3000;
}

bool follows_call(Memory& memory, uint64_t address);
bool is_unmarked_stack_bottom(Memory& memory, uint64_t address);

}  // namespace wavelens::unwind::arch
