#pragma once

#include <ucontext.h>

#include <cstdint>

#include "unwind/arch.hpp"

namespace wavelens::unwind {

// A frame's registers by the numbers of arch.hpp. Any of them may be unknown.
class Registers {
 public:
  static Registers of_frame(uint64_t pc, uint64_t sp, uint64_t fp) {
    Registers registers;
    registers.set(arch::kPc, pc);
    registers.set(arch::kSp, sp);
    registers.set(arch::kFp, fp);
    return registers;
  }

  static Registers of_context(const ucontext_t& context) {
    Registers registers;
    for (unsigned i = 0; i < arch::kRegisterCount; ++i) registers.set(i, arch::register_in(context, i));
    return registers;
  }

  // Those of the calling function, at this point in it.
  [[gnu::always_inline]] static Registers here() {
    Registers registers;
    registers.known_ = arch::capture(registers.values_);
    return registers;
  }

  bool knows(uint64_t number) const { return number < arch::kRegisterCount && (known_ >> number & 1) != 0; }
  uint64_t get(uint64_t number) const { return values_[number]; }  // 0 if it was never known
  void set(unsigned number, uint64_t value) {
    values_[number] = value;
    known_ |= uint64_t{1} << number;
  }

 private:
  uint64_t values_[arch::kRegisterCount] = {};
  uint64_t known_ = 0;
};

}  // namespace wavelens::unwind
