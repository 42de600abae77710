// The instructions that aarch64/ and ppc64le/ supply.
#pragma once

#include <cstdint>

namespace wavelens::trace::machine {

uint32_t branch(const void* from, uint64_t to, bool is_call);

// Writes code that enters the tracer with the trampoline's address in a scratch register. The address of the
// entry is the trampoline's first word. The tracer comes back to what follows, which this returns.
uint32_t* write_way_in(uint32_t* code, uint64_t trampoline);

}  // namespace wavelens::trace::machine
