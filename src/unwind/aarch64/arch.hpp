#pragma once

#include <ucontext.h>

#include <cstdint>

#include "unwind/memory.hpp"

namespace wavelens::unwind::arch {

constexpr unsigned kFp = 29;
constexpr unsigned kLink = 30;
constexpr unsigned kSp = 31;
constexpr unsigned kPc = 32;
constexpr unsigned kRegisterCount = 33;

constexpr uint64_t register_of_column(uint64_t column) {
  return column;
}

uint64_t fixed_value_of(uint64_t column);

constexpr uint64_t kCalleeSaved = uint64_t{0x7FF} << 19;  // x19 to x29

constexpr uint8_t kPerfRegisters[kRegisterCount] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                    11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                                    22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};

constexpr uint64_t kTidInPthread = 208;

constexpr int kReturnAddressOffset = 0;

// What a signal's handler returns to.
constexpr uint32_t kSignalReturn[] = {0xD2801168, 0xD4000001};  // mov x8, #139; svc 0

inline uint64_t register_in(const ucontext_t& context, unsigned number) {
  const mcontext_t& saved = context.uc_mcontext;
  return number == kPc ? saved.pc : number == kSp ? saved.sp : saved.regs[number];
}

inline void set_pc_in(ucontext_t& context, uint64_t pc) {
  context.uc_mcontext.pc = pc;
}

// The link register is named as changed, so that the function has saved it.
[[gnu::always_inline]] inline uint64_t capture(uint64_t* values) {
  asm volatile(
      "stp x19, x20, [%0, #152]\n stp x21, x22, [%0, #168]\n stp x23, x24, [%0, #184]\n"
      "stp x25, x26, [%0, #200]\n stp x27, x28, [%0, #216]\n str x29, [%0, #232]\n"
      "mov x16, sp\n adr x17, .\n stp x16, x17, [%0, #248]"
      :
      : "r"(values)
      : "x16", "x17", "x30", "memory");
  return kCalleeSaved | uint64_t{1} << kSp | uint64_t{1} << kPc;
}

// xpaclri, which does nothing where there is no pointer authentication.
inline uint64_t without_signature(uint64_t return_address) {
  register uint64_t link asm("x30") = return_address;
  asm("hint #7" : "+r"(link));
  return link;
}

// No register tells. The pc is at the instruction if the call is to be restarted, and otherwise after it.
inline bool is_leaving_system_call(const ucontext_t& context) {
  constexpr uint32_t kSystemCall = 0xD4000001;
  const auto* next = reinterpret_cast<const uint32_t*>(context.uc_mcontext.pc);
  return next[0] == kSystemCall || (context.uc_mcontext.pc % 4096 != 0 && next[-1] == kSystemCall);
}

bool follows_call(Memory& memory, uint64_t address);
bool is_unmarked_stack_bottom(Memory& memory, uint64_t address);

}  // namespace wavelens::unwind::arch
