#include <cstddef>

#include "unwind/link_register.hpp"

namespace wavelens::unwind::arch {
namespace {

// Below a signal's context.
constexpr uint64_t kSignalGap = 128 + 16;

}  // namespace

bool follows_call(Memory& memory, uint64_t address) {
  uint32_t code = 0;
  if (address % sizeof code != 0 || !memory.read(address - sizeof code, &code, sizeof code)) return false;
  const uint32_t opcode = code >> 26;
  const uint32_t kind = code >> 1 & 0x3FF;
  const bool is_branch = opcode == 16 || opcode == 18 || (opcode == 19 && (kind == 16 || kind == 528));
  return is_branch && (code & 1) != 0;
}

// The chain of frames shows every stack's end.
bool is_unmarked_stack_bottom(Memory&, uint64_t) {
  return false;
}

// Every frame begins with the address of its caller's, and the last with 0.
bool follow_link(Memory& memory, uint64_t sp, uint64_t fp, LinkedFrame& caller) {
  caller = {.fp = fp, .is_sp_exact = true};
  uint64_t next = 0;
  if (!memory.read_word(sp, caller.sp)) return false;
  if (caller.sp == 0) return true;
  if (caller.sp <= sp || !memory.read_word(caller.sp, next)) return false;
  if (!memory.read_word(caller.sp + kReturnAddressOffset, caller.pc)) return false;
  if (next == 0 && !follows_call(memory, caller.pc)) caller.pc = 0;
  return true;
}

bool read_signal_frame(Memory& memory, uint64_t sp, Registers& registers) {
  const uint64_t first = sp + kSignalGap + offsetof(ucontext_t, uc_mcontext.gp_regs);
  for (unsigned number = 0; number < kRegisterCount; ++number) {
    uint64_t value = 0;
    if (!memory.read_word(first + kPerfRegisters[number] * sizeof value, value)) return false;
    registers.set(number, value);
  }
  return true;
}

}  // namespace wavelens::unwind::arch
