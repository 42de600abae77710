#pragma once

#include <ucontext.h>

#include <cstdint>

#include "unwind/memory.hpp"

namespace wavelens::unwind::arch {

// The numbers of registers. The link is where a call leaves the return address; here that is no register.
constexpr unsigned kFp = 6;
constexpr unsigned kSp = 7;
constexpr unsigned kPc = 16;
constexpr unsigned kLink = kPc;
constexpr unsigned kRegisterCount = 17;

// For DWARF's number. At least kRegisterCount for one that unwinding does not need.
constexpr uint64_t register_of_column(uint64_t column) {
  return column;
}

// Of a column that is the same in all frames, or 0.
constexpr uint64_t fixed_value_of(uint64_t) {
  return 0;
}

// rbx, rbp and r12 to r15: a function that says nothing of them has left them as its caller had them.
constexpr uint64_t kCalleeSaved = 1U << 3 | 1U << 6 | 0xFU << 12;

// perf's number for each of them.
constexpr uint8_t kPerfRegisters[kRegisterCount] = {0,  3,  2,  1,  4,  5,  6,  7, 16,
                                                    17, 18, 19, 20, 21, 22, 23, 8};

// Where glibc keeps a thread's id, from its pthread_t.
constexpr uint64_t kTidInPthread = 720;

// Where the return address is kept, from the frame's canonical address. 0 if each function chooses.
constexpr int kReturnAddressOffset = -8;

inline uint64_t register_in(const ucontext_t& context, unsigned number) {
  constexpr uint8_t kSlots[kRegisterCount] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                              REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                              REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  return context.uc_mcontext.gregs[kSlots[number]];
}

inline void set_pc_in(ucontext_t& context, uint64_t pc) {
  context.uc_mcontext.gregs[REG_RIP] = static_cast<greg_t>(pc);
}

// Some processors sign a return address before they store it.
inline uint64_t without_signature(uint64_t return_address) {
  return return_address;
}

// Stores the registers that unwinding needs, by their numbers, and returns which they are.
[[gnu::always_inline]] inline uint64_t capture(uint64_t* values) {
  asm volatile(
      "movq %%rbx, 24(%0)\n movq %%rbp, 48(%0)\n movq %%rsp, 56(%0)\n"
      "movq %%r12, 96(%0)\n movq %%r13, 104(%0)\n movq %%r14, 112(%0)\n movq %%r15, 120(%0)\n"
      "leaq 0(%%rip), %%rax\n movq %%rax, 128(%0)"
      :
      : "D"(values)
      : "rax", "memory");
  return kCalleeSaved | 1U << kSp | 1U << kPc;
}

// Whether the thread was interrupted on its way out of a system call. The instruction leaves its return
// address in rcx, and a call that is to be restarted has been wound back over its two bytes.
inline bool is_leaving_system_call(const ucontext_t& context) {
  const greg_t distance = context.uc_mcontext.gregs[REG_RCX] - context.uc_mcontext.gregs[REG_RIP];
  return distance == 0 || distance == 2;
}

struct Call {
  bool found = false;
  uint64_t target = 0;  // 0 if the call is indirect
};

// The call instruction that ends at `address`, as there is before every true return address.
Call call_before(Memory& memory, uint64_t address);

// How many bytes the function that starts here seems to take off the stack pointer at once. It may take more.
uint64_t locals_made_at(Memory& memory, uint64_t function);

// Whether a return address is that under a context of glibc's makecontext, or under a thread of musl. Neither
// has an end marker.
bool is_unmarked_stack_bottom(Memory& memory, uint64_t address);

// Where a call of this address ends up, if it is a PLT entry. Otherwise the address itself.
uint64_t past_plt(Memory& memory, uint64_t address);

// Whether the code only jumps elsewhere, as a PLT entry does.
bool is_jump_stub(Memory& memory, uint64_t address);

}  // namespace wavelens::unwind::arch
