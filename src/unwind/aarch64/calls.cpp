#include <csignal>
#include <cstddef>

#include "base/raw_syscall.hpp"
#include "unwind/link_register.hpp"

namespace wavelens::unwind::arch {
namespace {

constexpr uint64_t kWord = sizeof(uint64_t);

// A frame record is the caller's frame pointer and then the return address.
bool read_record(Memory& memory, uint64_t record, LinkedFrame& caller) {
  caller = {.sp = record + 2 * kWord};
  if (!memory.read_word(record, caller.fp) || !memory.read_word(record + kWord, caller.pc)) return false;
  caller.pc = without_signature(caller.pc);
  return true;
}

}  // namespace

// Frames that hold SVE's vectors are sized by the number of words in one.
uint64_t fixed_value_of(uint64_t column) {
  constexpr uint64_t kVectorWords = 46;
  constexpr long kGetVectorLength = 51;
  const long bytes = column == kVectorWords ? raw_syscall(SYS_prctl, kGetVectorLength) : 0;
  return bytes <= 0 ? 0 : (bytes & 0xFFFF) / kWord;
}

bool follows_call(Memory& memory, uint64_t address) {
  uint32_t code = 0;
  if (address % sizeof code != 0 || !memory.read(address - sizeof code, &code, sizeof code)) return false;
  return (code & 0xFC000000) == 0x94000000 || (code & 0xFEFFF000) == 0xD63F0000;  // bl; blr and its kin
}

bool is_unmarked_stack_bottom(Memory&, uint64_t) {
  return false;
}

bool follow_link(Memory& memory, uint64_t sp, uint64_t fp, LinkedFrame& caller) {
  constexpr uint64_t kLargestFrame = 1U << 20;
  constexpr uint64_t kScannedBytes = 1U << 15;
  if (fp != 0) return fp - sp <= kLargestFrame && fp % kWord == 0 && read_record(memory, fp, caller);
  for (uint64_t record = sp; record < sp + kScannedBytes && read_record(memory, record, caller);
       record += kWord) {
    if (caller.fp - caller.sp <= kLargestFrame && follows_call(memory, caller.pc)) return true;
  }
  return false;
}

bool read_signal_frame(Memory& memory, uint64_t sp, Registers& registers) {
  const uint64_t first = sp + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);  // sp and pc follow
  for (unsigned number = 0; number < kRegisterCount; ++number) {
    uint64_t value = 0;
    if (!memory.read_word(first + number * kWord, value)) return false;
    registers.set(number, value);
  }
  return true;
}

}  // namespace wavelens::unwind::arch
