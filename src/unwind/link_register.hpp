// What the unwinder needs of a processor whose calls leave the return address in a register.
#pragma once

#include <cstdint>

#include "unwind/memory.hpp"
#include "unwind/registers.hpp"

namespace wavelens::unwind::arch {

// A frame as the ABI links it to the one that it called.
struct LinkedFrame {
  uint64_t pc = 0;
  uint64_t sp = 0;
  uint64_t fp = 0;
  bool is_sp_exact = false;  // otherwise it may be higher, and the fp leads to where the frame saved its own
};

// `fp` is 0 if it is not known.
bool follow_link(Memory& memory, uint64_t sp, uint64_t fp, LinkedFrame& caller);

// Those that the signal interrupted, from the stack pointer that its handler began with.
bool read_signal_frame(Memory& memory, uint64_t sp, Registers& registers);

}  // namespace wavelens::unwind::arch
