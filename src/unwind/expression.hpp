#pragma once

#include <cstdint>

#include "unwind/memory.hpp"
#include "unwind/reader.hpp"
#include "unwind/registers.hpp"

namespace wavelens::unwind {

// Evaluates a DWARF expression of the kind found in unwind tables, with `*initial` on the stack if it is
// given. False if it is malformed, or needs a register or memory that cannot be had.
bool evaluate(const Region& code, const Registers& registers, Memory& memory, const uint64_t* initial,
              uint64_t& result);

}  // namespace wavelens::unwind
