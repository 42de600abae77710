// A patch is one instruction. The trampoline's body has the way into the tracer, that instruction, and a
// branch to the next.

#include <bit>
#include <cstring>

#include "probes/trace/link_register/encoding.hpp"
#include "probes/trace/machine.hpp"
#include "unwind/arch.hpp"

namespace wavelens::trace::machine {

using ring::Trampoline;

// The assembly has this as a number. The longest code takes all up to `resume`.
static_assert(offsetof(Trampoline, body) == 20 && offsetof(Trampoline, resume) == 20 + 9 * sizeof(uint32_t));

// The second instruction is read only once the first is known not to be the last of its page.
bool is_bare_signal_return(uint64_t return_address) {
  const auto* code = reinterpret_cast<const uint32_t*>(return_address);
  using unwind::arch::kSignalReturn;
  return return_address != 0 && code[0] == kSignalReturn[0] && code[1] == kSignalReturn[1];
}

void aim_trampoline(Trampoline& trampoline, const ring::Patch& patch, uint64_t, const Entry* entry) {
  const auto address = reinterpret_cast<uint64_t>(&trampoline);
  std::memcpy(trampoline.head, entry, sizeof *entry);
  uint32_t* moved = write_way_in(reinterpret_cast<uint32_t*>(address + offsetof(Trampoline, body)), address);
  std::memcpy(moved, patch.original, sizeof *moved);
  moved[1] = branch(moved + 1, trampoline.resume, false);
}

Jump jump_to(const Trampoline& trampoline, const uint8_t* from) {
  return std::bit_cast<Jump>(branch(from, reinterpret_cast<uint64_t>(trampoline.body), false));
}

// The call tells the tracer which stub this is.
void write_stub(uint8_t* stub, const Site&) {
  const uint32_t call = branch(stub, reinterpret_cast<uint64_t>(wavelens_on_exit), true);
  std::memcpy(stub, &call, sizeof call);
}

void leave_trampoline(const Trampoline& trampoline, uint64_t& pc, uint64_t&, bool&) {
  const auto* next = reinterpret_cast<const uint32_t*>(pc);
  const bool has_run_moved = *next == branch(next, trampoline.resume, false);
  pc = trampoline.resume - (has_run_moved ? 0 : kJumpBytes);
}

uint64_t bytes_pushed_by_stub(uint64_t) {
  return 0;
}

}  // namespace wavelens::trace::machine
